import numpy as np
from scipy import sparse

from aucrank._core.hashing import row_hashes
from aucrank._core.labels import P, U
from aucrank._core.rows import Rows
from aucrank._core.sampling import draw_sample


def test_hashes_depend_on_values_only():
    X = np.random.default_rng(0).integers(0, 3, (5000, 40))
    expected = row_hashes(X)
    signed_zeros = np.where(X == 0, -0.0, X)
    for form in (X.astype(np.uint8), X.astype(np.float32), np.asfortranarray(X), sparse.csr_array(X), signed_zeros):
        np.testing.assert_array_equal(row_hashes(form), expected)
    np.testing.assert_array_equal(row_hashes(X[::-1]), expected[::-1])


def test_different_rows_get_different_hashes():
    signs = 1.0 - 2 * (np.arange(1 << 16)[:, None] >> np.arange(16) & 1)
    assert len(np.unique(row_hashes(signs))) == len(signs)


def test_sample_keeps_small_groups_and_spreads_over_large_ones():
    groups = np.full(100_000, U, dtype=np.int8)
    groups[-30:] = P
    sample = draw_sample(Rows(np.arange(100_000)[:, None], groups), seed=3, most=1000)
    assert sample.counts[P] == 30
    positions = sample.X[sample.groups == U, 0]
    np.testing.assert_allclose(np.bincount(positions // 10_000), 100, atol=5)
    np.testing.assert_allclose(np.bincount(positions % 10), 100, atol=10)


def test_sample_ignores_the_partitioning():
    X, groups = np.arange(9000)[:, None], np.full(9000, U, dtype=np.int8)

    class Chunked:
        counts = Rows(X, groups).counts

        def reduce(self, work, merge):
            return merge(work(Rows(X[:777], groups[:777])), work(Rows(X[777:], groups[777:], start=777)))

    np.testing.assert_array_equal(draw_sample(Chunked(), 1, 200).X, draw_sample(Rows(X, groups), 1, 200).X)


def test_a_sample_of_a_sample_still_knows_where_its_rows_came_from():
    positions = np.arange(9000)
    rows = Rows(positions[:, None], np.full(9000, P, dtype=np.int8), reviewed=positions % 3 == 0, keys=7 * positions)
    sample = draw_sample(draw_sample(rows, 0, 3000), 0, 1000)
    assert abs(len(sample) - 1000) <= 5
    np.testing.assert_array_equal(sample.positions, sample.X[:, 0])
    np.testing.assert_array_equal(sample.reviewed, sample.positions % 3 == 0)
    np.testing.assert_array_equal(sample.fold_keys, 7 * sample.positions)
