"""The partial AUC risk and its solver, against listed pairs."""

import numpy as np
import pytest
from scipy import optimize
from sklearn.metrics import roc_auc_score

import aucrank
from aucrank._solvers.losses import RiskAt
from aucrank._solvers.partial_auc import top_loss
from aucrank._validation.merit import Merit
from tests.oracles import LOSSES, assert_close, make_pnu, sides
from tests.solvers.test_losses import ABC, central_differences, setup


def listed_top_risk(scores, terms, max_fpr, weights=None):
    total, weights = 0, np.ones(len(scores)) if weights is None else weights
    for weight, upper, lower in terms:
        room = max_fpr * weights[lower].sum()
        for row in sorted(np.flatnonzero(lower), key=lambda row: -scores[row]):
            taken = min(weights[row], room)
            room -= taken
            losses = LOSSES["squared_hinge"](scores[upper] - scores[row])
            total += weight * np.average(losses, weights=weights[upper]) * taken / (max_fpr * weights[lower].sum())
    return total


@pytest.mark.parametrize("max_fpr", [0.01, 0.23, 0.5, 1])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_risk_equals_the_sum_over_the_top_pairs(max_fpr, weighted):
    X, y, weights, _, pairs = setup(weighted)
    for scores in (X[:, 0], X[:, 0].round(), 0 * X[:, 0], X[:, 0] + 1e5, np.nan_to_num(y, nan=0.5) * 4):
        expected = listed_top_risk(scores, sides(y, ABC), max_fpr, weights)
        assert RiskAt(top_loss(max_fpr, 0), pairs, scores).value == pytest.approx(expected, rel=1e-9)
        assert -1e-9 <= RiskAt(top_loss(max_fpr, 1e-4), pairs, scores).value - expected <= sum(ABC) * 1e-4 / 2


@pytest.mark.parametrize("ramp", [0.5, 20])
@pytest.mark.parametrize("weighted", [False, True])
def test_derivatives_match_finite_differences(ramp, weighted):
    X, y, _, _, pairs = setup(weighted)
    loss, scores, basis = top_loss(0.23, ramp), X[:, 0] / 3, np.eye(len(y))
    risk = RiskAt(loss, pairs, scores)
    assert_close(risk.gradient, central_differences(lambda s: RiskAt(loss, pairs, s).value, scores, basis), 1e-6)
    (product,) = central_differences(lambda s: RiskAt(loss, pairs, s).gradient, scores, [X[:, 1]])
    assert_close(risk.hessian_product(X[:, 1]), product, 1e-6)


@pytest.mark.parametrize("solver", ["line_search", "trust_region"])
@pytest.mark.parametrize("sizes", [(20, 40, 0), (20, 0, 40), (15, 20, 30)])
def test_ranksvm_reaches_the_minimum_of_the_listed_pairs(sizes, solver):
    X, y = make_pnu(*sizes, d=2, gap=3)
    model = aucrank.RankSVM(alpha=0.01, max_fpr=0.6, standardize=False, solver=solver).fit(X, y)

    def objective(coef):
        return listed_top_risk(X @ coef, sides(y), 0.6) + 0.01 * coef @ coef

    best = optimize.minimize(objective, [0.1, 0.1], method="Nelder-Mead", options={"xatol": 1e-7, "fatol": 1e-10})
    assert model.objective_ == pytest.approx(objective(model.coef_), rel=1e-9)
    assert model.objective_ == pytest.approx(best.fun, rel=2e-5) and best.fun < 0.99 * objective(np.zeros(2))


@pytest.mark.parametrize("max_fpr", [1e-9, 1e-300])
def test_a_share_below_one_row_means_the_highest_row(max_fpr):
    X, y = make_pnu(20, 40, 0, d=2, gap=3)
    tiny, one_row = (aucrank.RankSVM(alpha=0.01, max_fpr=share).fit(X, y) for share in (max_fpr, 1 / 40))
    assert one_row.coef_.any()
    assert_close(tiny.coef_, one_row.coef_, 1e-9)


def two_columns(n, share, seed):
    """The first column orders the bulk. Only the second keeps a small cluster of negatives off the top."""
    random = np.random.default_rng(seed)
    truth = random.random(n) < share
    X = random.normal(size=(n, 2)) + truth[:, None] * [2.5, 1]
    X[~truth & (random.random(n) < 0.04)] += [4, -1]
    return X, truth


@pytest.mark.parametrize("share", [0.01, 0.1])
def test_it_ranks_the_top_better_from_positive_and_unlabeled_rows(share):
    """With a tenth of U positive, the exact minimum is the constant model."""
    (known, is_known), (U, _), (test, truth) = (
        two_columns(800, 0.1, 0),
        two_columns(3000, share, 1),
        two_columns(9000, 0.2, 2),
    )
    X, y = np.vstack([known[is_known], U]), np.repeat([1, np.nan], [is_known.sum(), len(U)])
    top, plain = (
        aucrank.RankSVM(alpha=1e-3, max_fpr=limit).fit(X, y).decision_function(test) for limit in (0.05, None)
    )
    assert roc_auc_score(truth, top, max_fpr=0.02) > roc_auc_score(truth, plain, max_fpr=0.02) + 0.01


@pytest.mark.parametrize(
    "estimator",
    [
        aucrank.RankSVM(n_folds=2),
        aucrank.KHyperplane(2, alpha=0.01),
        aucrank.KernelRankSVM(10, bandwidth=1, alpha=0.01),
        aucrank.BoostedRanker(20),
    ],
    ids=lambda e: type(e).__name__,
)
def test_each_estimator_takes_it_and_keeps_it_in_its_file(estimator, tmp_path):
    X, y = make_pnu(30, 30, 60, gap=3)
    plain = estimator.set_params(max_fpr=1).fit(X, y).decision_function(X)
    aucrank.save(estimator.set_params(max_fpr=0.2).fit(X, y), tmp_path / "model.zip")
    model = aucrank.load(tmp_path / "model.zip")
    assert model.max_fpr == 0.2 and not np.allclose(model.decision_function(X), plain)
    assert model.score(X[~np.isnan(y)], y[~np.isnan(y)]) > 0.9
    for wrong in (0, 5, "top", True):
        with pytest.raises(aucrank.InputError, match="max_fpr"):
            estimator.set_params(max_fpr=wrong).fit(X, y)


def test_only_the_squared_hinge_has_a_top():
    with pytest.raises(aucrank.InputError, match='needs the loss "squared_hinge"'):
        aucrank.RankSVM(loss="squared", max_fpr=0.1).fit(*make_pnu())


def test_the_merit_is_the_partial_auc():
    X, y = make_pnu(30, 50, 0)
    area = Merit(np.where(y == 1, 0, 1), None, with_positives=True).of(X[:, 0], 0.2)
    assert (1 + (area - 0.1) / 0.9) / 2 == pytest.approx(roc_auc_score(y, X[:, 0], max_fpr=0.2))
