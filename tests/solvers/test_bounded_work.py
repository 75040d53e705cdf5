"""Sparse rows that are fewer than their columns, and nearly copies of each other, are the hardest for the solver."""

import numpy as np
import polars as pl
import pytest
from scipy import sparse

import aucrank
from aucrank import SAMULT, RankingWarning, RankSVM
from aucrank._solvers import newton
from aucrank._training import operator_route, tuning
from tests.oracles import assert_close, sides


def twins(apart):
    """Each row twice, the second time with a change whose size varies over `apart` orders of magnitude."""
    random, n_rows, width = np.random.default_rng(0), 100, 1500
    first, change = random.random((2, n_rows, width)) < 0.03
    X = np.vstack([first, first + change * np.logspace(0, -apart, n_rows)[:, None]]) * random.uniform(0.1, 1, width)
    return sparse.csr_array(X), np.where(random.random(2 * n_rows) < 0.2, 1, np.nan)


@pytest.fixture
def products(monkeypatch):
    """The width of each Hessian product."""
    made, multiply = [], newton.Derivatives.hessian_product
    monkeypatch.setattr(newton.Derivatives, "hessian_product", lambda *a: made.append(len(a[1])) or multiply(*a))
    return made


@pytest.fixture
def whole_grid(monkeypatch):
    """Every weaker penalty seems to gain, as it does when held-out rows have twins in training."""
    judge = tuning.cross_validate
    monkeypatch.setattr(tuning, "cross_validate", lambda *a: (0 * m + i for i, m in enumerate(judge(*a))))


def test_the_products_do_not_grow_as_the_penalty_vanishes(products):
    SAMULT(alpha=1e-9, standardize=False).fit(*twins(apart=0))
    assert len(products) < 100


@pytest.mark.usefixtures("whole_grid")
def test_slow_tuning_moves_to_the_rows_span_and_ends_at_the_optimum(products):
    X, y = twins(apart=3)
    model = SAMULT(standardize=False, n_folds=2).fit(X, y)
    assert products.count(X.shape[1]) < 500 and len(products) < 700

    X, ((_, upper, lower),) = X.toarray(), sides(y)
    gap = X[upper].mean(axis=0) - X[lower].mean(axis=0)
    root = np.vstack([gap, *((X[side] - X[side].mean(axis=0)) / side.sum() ** 0.5 for side in (upper, lower))])
    left, values, right = np.linalg.svd(root, full_matrices=False)
    assert_close(model.coef_, (left[0] * values / (values**2 + model.alpha_)) @ right, 1e-6)


@pytest.mark.usefixtures("whole_grid")
def test_tuning_stops_at_the_bound_and_says_so(products, monkeypatch):
    monkeypatch.setattr(operator_route, "sparse_row_space", lambda _: None)  # As with many thousands of rows.
    monkeypatch.setattr(newton, "_STEP_PRODUCTS", 20)
    monkeypatch.setattr(newton, "_MEAN_PRODUCTS", 4)
    with pytest.warns(RankingWarning, match="search for the penalty stopped"):
        SAMULT(standardize=False, n_folds=2).fit(*twins(apart=3))
    assert len(products) < 500


@pytest.mark.parametrize("loss", ["squared", "squared_hinge"])
def test_a_solve_stops_at_the_bound_and_says_so(products, loss, monkeypatch):
    monkeypatch.setattr(newton, "_MEAN_PRODUCTS", 3)
    with pytest.warns(RankingWarning, match="limit of work"):
        RankSVM(alpha=1e-12, loss=loss, standardize=False).fit(*twins(apart=4))
    assert len(products) == 300


def test_the_summary_tells_of_a_solve_that_stopped_short(monkeypatch):
    monkeypatch.setattr("aucrank._training.solving._NEWTON_STEPS", 1)
    table = pl.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), schema=["a", "b"]).with_row_index("id")
    with pytest.warns(RankingWarning):
        result = aucrank.rank(table, id="id", positives=table.top_k(12, by="a")["id"].to_list(), method="ranksvm")
    assert any("limit of work" in warning for warning in result.summary.warnings)


def test_rare_columns_cost_few_products(monkeypatch):
    """Their rows soon clear their margins, and a sampled preconditioner must still find them."""
    random, products = np.random.default_rng(0), []
    X = np.hstack([random.normal(size=(12_000, 5)), random.random((12_000, 60)) < 0.0005])
    y = (X[:, 0] + random.normal(size=len(X)) / 2 > 0) | X[:, 5:].any(axis=1)
    product = newton.Derivatives.hessian_product
    monkeypatch.setattr(newton.Derivatives, "hessian_product", lambda *given: products.append(1) or product(*given))
    RankSVM(alpha=1e-6).fit(X, y)
    assert len(products) < 60
