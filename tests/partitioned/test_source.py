"""Fits on parts, streamed and on a cluster, against the same fits in memory."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone

import aucrank
from aucrank._core.labels import read_labels
from aucrank._core.rows import Rows, checked_columns
from aucrank._core.sampling import SAMPLE_ROWS
from aucrank._distributed.connecting import connect
from aucrank._distributed.executors import LocalExecutor
from aucrank._distributed.source import PartitionedSource
from aucrank._features.local_coding import fit_local_coding
from aucrank._features.scaling import fit_scaling
from tests.oracles import assert_close, make_pnu

# More rows than the tuning sample holds, or the fit would never return to the parts.
X, Y = make_pnu(150, 200, SAMPLE_ROWS + 4000, d=5)
ROWS = Rows(X, read_labels(Y).groups)


def in_parts(rows, cuts, executor, block=5000):
    def part(first, last):
        starts = range(first, last, block)
        blocks = [replace(rows.take(np.arange(start, min(start + block, last))), start=start) for start in starts]
        return partial(iter, blocks)

    bounds = [0, *cuts, len(rows)]
    parts = list(map(part, bounds[:-1], bounds[1:]))
    return PartitionedSource(parts, rows.counts, rows.n_features, rows.is_sparse, executor)


@pytest.fixture(scope="module", params=["streamed", "cluster"])
def executor(request):
    with connect(request.getfixturevalue("cluster").address if request.param == "cluster" else None) as executor:
        yield executor


@pytest.mark.parametrize("model", [aucrank.SAMULT(alpha=0.1, gamma=0.3), aucrank.SAMULT()], ids=["fixed", "tuned"])
def test_samult_equals_the_fit_in_memory(model, executor):
    expected = clone(model).fit(X, Y)
    found = clone(model)._fit_source(in_parts(ROWS, [1, 1, 13_000], executor))
    assert_close(found.coef_, expected.coef_, 1e-9)
    assert found.intercept_ == pytest.approx(expected.intercept_, rel=1e-9)


@pytest.mark.parametrize("model", [aucrank.RankSVM(alpha=1e-3), aucrank.KHyperplane(3, alpha=1e-3)], ids=repr)
def test_newton_reaches_the_objective_in_memory(model, executor):
    found = clone(model)._fit_source(in_parts(ROWS, [9000, 9000], executor))
    assert found.objective_ == pytest.approx(clone(model).fit(X, Y).objective_, rel=1e-6)


@pytest.mark.parametrize("cuts", [[12_000], [7, 3000, 20_001]])
def test_sampura_depends_on_the_seed_and_not_on_the_parts(cuts, executor):
    model = aucrank.SAMPURA(alpha=0.1, n_estimators=4)
    found = clone(model)._fit_source(in_parts(ROWS, cuts, executor)).coef_
    assert_close(found, clone(model).fit(X, Y).coef_, 1e-9)
    assert np.abs(found - model.set_params(random_state=1).fit(X, Y).coef_).max() > 1e-6


def test_pegasos_draws_the_same_pairs(executor):
    model = aucrank.RankSVM(alpha=1e-2, loss="hinge", max_iter=200)
    assert_close(clone(model)._fit_source(in_parts(ROWS, [9000], executor)).coef_, model.fit(X, Y).coef_, 1e-6)


def test_weights_reach_the_solver():
    weights = np.random.default_rng(0).integers(0, 9, len(Y)).astype(float)
    model = aucrank.RankSVM(alpha=1e-3)
    found = clone(model)._fit_source(in_parts(replace(ROWS, weights=weights), [9000], LocalExecutor()))
    assert found.objective_ == pytest.approx(model.fit(X, Y, weights).objective_, rel=1e-6)


@pytest.mark.parametrize("kind", ["dense", "sparse", "kronecker"])
def test_operator_equals_the_one_in_memory(kind):
    random = np.random.default_rng(0)
    values = random.standard_normal((400, 200)) * (random.random((400, 200)) < 0.2)
    rows = Rows(sparse.csr_array(values) if kind == "sparse" else values, np.arange(400) % 3)
    features = fit_scaling(checked_columns(rows), standardize=True)
    if kind == "kronecker":
        features = fit_local_coding(rows, 6, standardize=True, seed=0)
    design = in_parts(rows, [0, 130, 130, 399], LocalExecutor(), 50).design(features.operator, lambda rows: rows.groups)
    np.testing.assert_array_equal(design.cells, rows.groups)

    whole = features.operator(rows.X)
    choices = [np.arange(0, 400, 2), np.arange(5, 400, 20), random.integers(0, 400, 90)]
    pairs = [(design.operator, whole), *((design.operator.take(chosen), whole.take(chosen)) for chosen in choices)]
    again = np.array([3, 3, 0, 17])
    for found, expected in pairs + [(found.take(again), expected.take(again)) for found, expected in pairs]:
        assert found.shape == expected.shape
        coef, weights = random.standard_normal(found.shape[1]), random.random(found.shape[0])
        weights[1 : len(weights) * 3 // 4] = 0
        assert_close(found.matvec(coef), expected.matvec(coef))
        assert_close(found.rmatvec(weights), expected.rmatvec(weights))
        assert not found.rmatvec(0 * weights).any()
        for factor, expected_factor in zip(found.gram(weights), expected.gram(weights), strict=True):
            assert_close(factor, expected_factor)


def test_a_bad_cell_is_named_by_its_row_in_the_whole(executor):
    bad = X.copy()
    bad[17_123, 2] = np.nan
    with pytest.raises(aucrank.InputError, match=r"^X contains NaN at row index 17123, column index 2\."):
        aucrank.SAMULT()._fit_source(in_parts(replace(ROWS, X=bad), [9000], executor))


def test_rows_that_change_between_passes_are_refused():
    source = in_parts(ROWS, [9000], LocalExecutor())
    with pytest.raises(aucrank.InputError, match="changed between two passes"):
        aucrank.SAMULT()._fit_source(replace(source, parts=source.parts[:1]))


def test_a_killed_worker_changes_nothing(cluster, monkeypatch):
    from aucrank._distributed.operator import Stack

    model, product, count = aucrank.RankSVM(alpha=1e-3), Stack.rmatvec, []

    def product_then_crash(self, values):
        count.append(1)
        if len(count) == 3:
            cluster.kill_worker()
        return product(self, values)

    with connect(cluster.address) as executor:
        source = in_parts(ROWS, range(4000, 24_000, 4000), executor)
        expected = clone(model)._fit_source(source)
        monkeypatch.setattr(Stack, "rmatvec", product_then_crash)
        found = clone(model)._fit_source(source)
    assert len(cluster.workers) == 1
    cluster.add_workers(1)
    np.testing.assert_array_equal(found.coef_, expected.coef_)
