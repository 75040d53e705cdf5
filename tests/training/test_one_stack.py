"""What every estimator and command shares: the folds, the merit and the solver dispatch."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import aucrank
from aucrank._core.labels import read_labels
from aucrank._jobs.methods import METHODS
from aucrank._validation.cross_fitting import Folds
from aucrank._validation.merit import Merit
from tests.oracles import make_pnu


@pytest.mark.parametrize("weighted", [False, True])
def test_the_merit_is_the_two_aucs_weighted_by_their_precision(weighted):
    X, y = make_pnu(20, 5, 80)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y)) if weighted else np.ones(len(y))
    aucs, precisions = [], []
    for lower in (np.isnan(y), y == 0):
        rows = (y == 1) | lower
        aucs.append(roc_auc_score(y[rows] == 1, X[rows, 0], sample_weight=weights[rows]))
        precisions.append(1 / (1 / weights[y == 1].sum() + 1 / weights[lower].sum()))
    merit = Merit(read_labels(y).groups, weights if weighted else None, with_positives=True)
    assert merit.of(X[:, 0]) == pytest.approx(np.average(aucs, weights=precisions))


@pytest.mark.parametrize("method", [name for name in METHODS if name not in ("kernel", "k-hyperplane")])
def test_a_method_and_its_baseline_are_judged_on_the_same_folds(method, monkeypatch):
    X, y = make_pnu(20, 0, 100, gap=3)
    judged, cross_fit = [], Folds.cross_fit

    def recorded(self, train_without):
        judged.append([fold.tolist() for fold in self.held_out])
        return cross_fit(self, train_without)

    monkeypatch.setattr(Folds, "cross_fit", recorded)
    aucrank.rank(pl.DataFrame(X).with_columns(y=pl.Series(y).fill_nan(None)), label="y", positive=1, method=method)
    assert len(judged) >= 2
    assert all(folds == judged[0] for folds in judged)


def test_a_stray_negative_or_two_cost_no_folds():
    assert aucrank.AutoRanker(time_budget=1e-9).fit(*make_pnu(20, 2, 100)).selection_.n_folds == 5
