"""Entities and copies share a fold, and rows that are equal by chance do not."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold

from aucrank import SAMULT, AutoRanker, BoostedRanker, InputError, PNUKFold, metrics, out_of_fold_scores
from tests.oracles import assert_close


def entities(noise, n=120, repeats=5, d=6, known=24, seed=0):
    """Similar rows for each entity, and labels that have nothing to do with them."""
    random, groups = np.random.default_rng(seed), np.arange(n).repeat(repeats)
    X = random.standard_normal((n, d))[groups] + noise * random.standard_normal((len(groups), d))
    return X, np.where(groups < known, 1, np.nan), groups


def plans(n=1500, known=60):
    """Two one-hot category columns, and the truth that they predict."""
    random = np.random.default_rng(0)
    plan, autopay = random.integers(3, size=n), random.integers(2, size=n)
    truth = random.random(n) < np.array([0.02, 0.05, 0.5])[plan] * (1.5 - autopay)
    X = np.column_stack([np.eye(3)[plan], np.eye(2)[autopay]])
    return X, np.where(truth & (truth.cumsum() <= known), 1, np.nan), truth


def test_entities_are_held_out_whole_and_count_once():
    X, y, groups = entities(noise=0.5)
    assert AutoRanker(compact=False).fit(X, y).quality_.auc_pu.low > 0.6
    model = AutoRanker(compact=False).fit(X, y, groups=[f"c{group}" for group in groups])
    assert model.quality_.auc_pu.low < 0.5 < model.quality_.auc_pu.high
    assert model.quality_.curve.sizes[0] == pytest.approx(24, abs=2)


def test_near_copies_are_found_without_being_declared():
    found = [AutoRanker(compact=False).fit(*entities(noise=0.03, seed=seed)[:2]).quality_ for seed in range(5)]
    assert [quality.curve.sizes[0] for quality in found] == pytest.approx([24] * 5)
    assert np.mean([quality.auc_pu.value for quality in found]) == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize("model", [SAMULT(features="kernel"), BoostedRanker()], ids=repr)
def test_tuning_does_not_reward_learning_entities_by_heart(model):
    X, y, groups = entities(noise=0.4)
    assert clone(model).fit(X, y, groups=groups).score(X, y) < clone(model).fit(X, y).score(X, y) - 0.003


def test_the_splitter_and_out_of_fold_scores_keep_groups_together():
    X, y, groups = entities(noise=0.4)
    for training, held_out in PNUKFold().split(pd.DataFrame(X), y, groups):
        assert not set(groups[training]) & set(groups[held_out])
        assert np.nansum(y[held_out]) in (20, 25)
    forest, y = ExtraTreesClassifier(20, random_state=0), np.nan_to_num(y)
    assert metrics.auc(y, out_of_fold_scores(forest, X, y)) > 0.8
    assert metrics.auc(y, out_of_fold_scores(forest, X, y, groups=groups)) < 0.65


@pytest.mark.parametrize("splitter", [PNUKFold(3), GroupKFold(3)], ids=repr)
def test_groups_pass_through_metadata_routing(splitter):
    X, y, groups = entities(noise=0.4)
    with sklearn.config_context(enable_metadata_routing=True):
        search = GridSearchCV(SAMULT(), {"alpha": [1]}, cv=splitter, error_score="raise")
        assert 0.2 < search.fit(X, np.nan_to_num(y), groups=groups).best_score_ < 0.7


def test_groups_on_dask_give_the_fit_in_memory():
    X, y, groups = entities(noise=0.5)
    model = AutoRanker(time_budget=1e-9)
    expected = clone(model).fit(X, y, groups=groups)
    for given in (groups, da.from_array(groups, 77)):
        found = clone(model).fit(da.from_array(X, (203, 6)), y, groups=given)
        np.testing.assert_array_equal(found.out_of_fold_.clusters, expected.out_of_fold_.clusters)
        assert_close(found.out_of_fold_.scores, expected.out_of_fold_.scores)


def test_a_missing_group_is_no_entity_and_a_short_list_is_refused():
    X, y, _ = entities(noise=1)
    assert AutoRanker(time_budget=1e-9).fit(X, y, groups=[None] * 590 + ["a"] * 10).selection_.n_folds == 5
    with pytest.raises(InputError, match="each of the 600 rows"):
        SAMULT().fit(X, y, groups=[1, 2])


def test_rows_equal_by_chance_are_separate_observations():
    X, y, truth = plans()
    model, unlabeled = AutoRanker().fit(X, y), np.isnan(y)
    scores, auc = model.decision_function(X), model.quality_.auc_pu
    assert (
        auc.low
        < metrics.auc_pu([1] * truth.sum() + [np.nan] * unlabeled.sum(), [*scores[truth], *scores[unlabeled]])
        < auc.high
    )
    assert auc.high - auc.low < 0.16


def test_a_doubled_table_of_few_distinct_rows_is_still_doubled():
    X = np.eye(100)[np.random.default_rng(0).integers(100, size=1000)].repeat(2, axis=0)
    quality = AutoRanker(time_budget=1e-9).fit(X, np.where(np.arange(2000) < 60, 1, np.nan)).quality_
    assert quality.auc_pu.low < 0.5
