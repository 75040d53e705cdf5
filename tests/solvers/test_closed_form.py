import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from aucrank import SAMPURA, SAMULT, KHyperplane, LocalCoder, RankSVM
from aucrank._core.labels import read_labels
from aucrank._core.risks import RandomHalves, cell_of
from aucrank._core.rows import Rows
from aucrank._solvers.closed_form import Quadratic
from aucrank._validation.folds import plan_folds
from tests.oracles import assert_close, column_std, make_pnu, pair_ridge, pair_risk, sides

GROUPS = {"PNU": (15, 20, 40), "PU": (15, 0, 40), "NU": (0, 20, 40), "PN": (15, 20, 0)}
SHAPES = {"moments": (4, np.asarray), "row space": (130, np.asarray), "conjugate gradients": (450, sparse.csr_array)}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("groups", GROUPS)
@pytest.mark.parametrize("shape", SHAPES)
def test_samult_equals_the_sum_over_pairs(shape, groups, standardize, weighted):
    d, form = SHAPES[shape]
    X, y = make_pnu(*GROUPS[groups], d=d)
    weights = np.random.default_rng(1).uniform(0.1, 3, len(y)) if weighted else None
    model = SAMULT(gamma=0.3, alpha=0.7, standardize=standardize).fit(form(X), y, weights)
    scale, terms = column_std(X, weights) if standardize else 1, sides(y, (0.3, 0.7, 0.7))
    expected = pair_ridge(X / scale, terms, 0.7, weights)
    assert_close(model.coef_, expected / scale)
    objective = pair_risk(X / scale @ expected, terms, "squared", weights) + 0.7 * expected @ expected
    assert model.objective_ == pytest.approx(objective, rel=1e-9)


@pytest.mark.parametrize("weights", [(0, 1, 0), (0.3, 0.7, 0), (2, 0.1, 5)])
def test_free_pair_weights(weights):
    X, y = make_pnu()
    for model in (SAMULT(), RankSVM(loss="squared")):
        model.set_params(gamma=weights, alpha=0.1, standardize=False).fit(X, y)
        assert_close(model.coef_, pair_ridge(X, sides(y, weights), 0.1))
        assert model.gamma_ == weights


@pytest.mark.parametrize("groups", ["PNU", "PU", "NU"])
@pytest.mark.parametrize("shape", SHAPES)
def test_sampura_is_the_mean_of_its_members_pair_sums(shape, groups):
    d, form = SHAPES[shape]
    X, y = make_pnu(*GROUPS[groups], d=d)
    rows = Rows(X, read_labels(y).groups)
    folds = plan_folds(rows, 5, seed=7)
    cells = cell_of(rows.groups, folds.slots(rows.hashes))
    p, n, u = y == 1, y == 0, np.isnan(y)
    members, splits = [], set()
    for terms in RandomHalves(3, 7).members(np.bincount(cells, minlength=3 * folds.n_slots) > 0):
        raised = u & (terms[0].upper[cells] if n.any() else ~terms[0].lower[cells])
        assert raised.sum() == u.sum() / 2
        pairs = [(1, a, b) for a, b in [(p | raised, n), (p, n | (u & ~raised))] if a.any() and b.any()]
        members.append(pair_ridge(X, pairs, 0.5))
        splits.add(raised.tobytes())
    assert len(splits) == 3
    model = SAMPURA(n_estimators=3, alpha=0.5, standardize=False, random_state=7).fit(form(X), y)
    assert_close(model.coef_, np.mean(members, axis=0))


def test_k_hyperplane_equals_the_sum_over_pairs_of_the_expanded_rows():
    X, y = make_pnu()
    codes = LocalCoder(3).fit_transform(X)
    bordered = np.column_stack([(X - X.mean(axis=0)) / X.std(axis=0), np.ones(len(X))])
    Z = (codes[:, :, None] * bordered[:, None]).reshape(len(X), -1)
    expected = Z @ pair_ridge(Z, sides(y), 0.01)
    for model in (KHyperplane(3, loss="squared"), SAMULT(features="k-hyperplane", n_landmarks=3, gamma=0.5)):
        model.set_params(alpha=0.01).fit(X, y)
        assert_close(model.decision_function(X) - model.intercept_, expected)
    model = KHyperplane(3, loss="squared", alpha=0.01).fit(X, y)
    assert_close((codes * (X @ model.coef_.T + model.offsets_)).sum(axis=1), expected)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(seed=st.integers(0, 2**32), shift=st.integers(-(2**16), 2**16), gamma=st.floats(0, 1))
def test_row_order_and_a_shift_of_the_columns_change_nothing(seed, shift, gamma):
    X, y = make_pnu(seed=seed)
    X, order = (X * 1024).round() / 1024, np.random.default_rng(seed).permutation(len(y))
    moved = SAMULT(gamma=gamma, alpha=0.1).fit(X[order] + shift * np.arange(4), y[order])
    assert_close(moved.coef_, SAMULT(gamma=gamma, alpha=0.1).fit(X, y).coef_)


def test_one_decomposition_gives_the_whole_path():
    root = np.random.default_rng(0).standard_normal((20, 8))
    quadratic, alphas = Quadratic(root.T @ root, root[0], 1.0), np.logspace(-6, 3, 10)
    for alpha, coef in zip(alphas, quadratic.path(alphas).T, strict=True):
        assert_close(coef, np.linalg.solve(quadratic.H + alpha * np.eye(8), quadratic.h))


@pytest.mark.parametrize("unit", [1, 1e9])
def test_no_penalty_on_singular_columns_gives_the_least_squares_scores(unit):
    X, y = make_pnu()
    padded = np.column_stack([X * [unit, 1, 1, 1], X[:, 1], np.full(len(X), 0.1)])
    model = SAMULT(gamma=0.5, alpha=0, standardize=False).fit(padded, y)
    assert_close(padded @ model.coef_, X @ pair_ridge(X, sides(y), 0))


def test_wide_columns_of_wildly_unequal_scale():
    X, y = make_pnu(d=100)
    X[:, 0] *= 1e9
    assert_close(
        X @ SAMULT(gamma=0.5, alpha=1, standardize=False).fit(X, y).coef_, X @ pair_ridge(X, sides(y), 1), 1e-7
    )


def test_very_wide_sparse_rows_equal_the_sum_over_pairs_on_their_filled_columns():
    X, y = make_pnu(d=30)
    filled = np.arange(30) * 3000
    wide = sparse.csr_array((X.ravel(), np.tile(filled, len(X)), np.arange(0, X.size + 1, 30)), (len(X), 100_000))
    model = SAMULT(gamma=0.5, alpha=0.01, standardize=False).fit(wide, y)
    assert_close(model.coef_[filled], pair_ridge(X, sides(y), 0.01))
    assert np.count_nonzero(model.coef_) == 30
