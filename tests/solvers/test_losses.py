import numpy as np
import pytest

from aucrank._core.labels import read_labels
from aucrank._core.risks import PairWeights, pairs_of
from aucrank._core.rows import Rows
from aucrank._features.local_coding import fit_local_coding
from aucrank._solvers.conjugate_gradients import newton_step
from aucrank._solvers.losses import SMOOTH_LOSSES, RiskAt, mean_hinge
from aucrank._solvers.newton import Derivatives, Problem
from tests.oracles import assert_close, make_pnu, pair_risk, sides

ABC = (0.2, 0.7, 0.4)


def setup(weighted, seed=0, **sizes):
    X, y = make_pnu(seed=seed, **sizes)
    weights = np.random.default_rng(seed).integers(0, 4, len(y)).astype(float) if weighted else None
    groups = read_labels(y).groups
    (terms,) = PairWeights(*ABC).members(np.ones(3, dtype=bool))
    return X, y, weights, Rows(X, groups, weights), pairs_of(terms, groups, weights)


def central_differences(function, point, directions, step=1e-6):
    return np.array([(function(point + step * v) - function(point - step * v)) / (2 * step) for v in directions])


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("kind", ["smooth", "tied", "zero", "far", "separated"])
def test_values_equal_the_sum_over_pairs(kind, weighted):
    X, y, weights, _, pairs = setup(weighted)
    separated = np.nan_to_num(y, nan=0.5) * 4
    scores = {"smooth": X[:, 0], "tied": X[:, 0].round(), "zero": 0 * X[:, 0], "far": X[:, 0] + 1e5}.get(
        kind, separated
    )
    for name, loss in SMOOTH_LOSSES.items():
        expected = pair_risk(scores, sides(y, ABC), name, weights)
        assert RiskAt(loss, pairs, scores).value == pytest.approx(expected, rel=1e-9)
    assert mean_hinge(pairs, scores) == pytest.approx(pair_risk(scores, sides(y, ABC), "hinge", weights), rel=1e-9)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("name", SMOOTH_LOSSES)
def test_derivatives_in_score_space_match_finite_differences(name, weighted):
    X, y, weights, _, pairs = setup(weighted)
    loss, scores, basis = SMOOTH_LOSSES[name], X[:, 0], np.eye(len(y))
    risk = RiskAt(loss, pairs, scores)
    slopes = central_differences(lambda s: pair_risk(s, sides(y, ABC), name, weights), scores, basis)
    hessian = central_differences(lambda s: RiskAt(loss, pairs, s).gradient, scores, basis)
    assert_close(risk.gradient, slopes, 1e-7)
    assert_close(risk.curvature, hessian.diagonal(), 1e-7)
    assert_close(risk.hessian_product(X[:, 1]), hessian @ X[:, 1], 1e-7)


@pytest.mark.parametrize("name", SMOOTH_LOSSES)
def test_derivatives_through_the_implicit_operator_match_finite_differences(name):
    X, _, _, rows, pairs = setup(weighted=True, d=12)
    operator = fit_local_coding(rows, 3, standardize=True, seed=0).operator(X)
    problem = Problem(operator, pairs, SMOOTH_LOSSES[name], alpha=0.05)
    coef, direction = np.random.default_rng(1).standard_normal((2, operator.shape[1]))
    derivatives = Derivatives(problem, problem.at(coef))
    gradient, hessian = derivatives.gradient, derivatives.hessian_product
    assert_close(gradient, central_differences(lambda w: problem.at(w).objective, coef, np.eye(len(coef))), 1e-7)
    (product,) = central_differences(lambda w: Derivatives(problem, problem.at(w)).gradient, coef, [direction])
    assert_close(hessian(direction), product, 1e-7)


@pytest.mark.parametrize("radius", [0.05, 0.4, np.inf])
def test_a_step_reports_its_true_gain_and_stops_at_the_radius(radius):
    random = np.random.default_rng(0)
    root, gradient, scales = random.standard_normal((30, 12)), random.standard_normal(12), random.uniform(1, 3, 12)
    H = root.T @ root
    step = newton_step(H.__matmul__, gradient, lambda v: v / scales, accuracy=1e-12, radius=radius, max_products=50)
    p = step.direction
    assert step.gain == pytest.approx(-(gradient @ p + p @ H @ p / 2), rel=1e-9)
    assert np.linalg.norm(p) == pytest.approx(min(radius, np.linalg.norm(np.linalg.solve(H, gradient))), rel=1e-9)
    if radius == np.inf:
        assert_close(p, -np.linalg.solve(H, gradient))
