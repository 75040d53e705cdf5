"""Which rows are one observation, and so must share a fold: an entity's rows, and copies of a row.

Rows that are equal only because the table has few possible values are separate observations.
"""

from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from aucrank._core.hashing import row_hashes, scramble
from aucrank._core.labels import U
from aucrank._core.matrices import take_rows
from aucrank._core.rows import Rows
from aucrank._core.types import Bools, Floats, Hashes, Ints, Matrix

# Equal rows are put down to chance if independent columns would give at least this many of them. Dependent columns
# give more, by up to the second factor.
_LEAST_EXPECTED, _DEPENDENCE = 5, 20
_MOST_CHANCE_COLUMNS = 1024
# With fewer different labeled rows, their numbers of repeats can have a common divisor by accident.
_LEAST_FOR_DIVISOR = 8
# Links that would chain more keys than this together are coincidences, and would leave nothing to hold out.
_MOST_LINKED = 50


def observation_keys(rows: Rows, values: Hashes | None = None) -> tuple[Hashes, Hashes]:
    """Keys that are equal for copies of a row, and fold keys, which are also equal within an entity.

    `values` is a hash of each row's values, by default `rows.hashes`.
    """
    copies = _copy_keys(rows, rows.hashes if values is None else values)
    if rows.keys is None or len(np.unique(rows.keys)) == len(rows):
        return copies, copies
    _, first, same = np.unique(copies, return_index=True, return_inverse=True)
    return copies, linked(rows.keys, np.arange(len(rows)), first[same])


def linked(keys: Hashes, rows: Ints, partners: Ints) -> Hashes:
    """The keys once each of `rows` shares one with its partner. Linked rows get the lowest of their keys."""
    distinct, node = np.unique(keys, return_inverse=True)
    links = sparse.coo_array((np.ones(len(rows)), (node[rows], node[partners])), shape=(len(distinct),) * 2)
    component = connected_components(links, directed=False)[1]
    _, lowest, sizes = np.unique(component, return_index=True, return_counts=True)
    return np.where(sizes[component] <= _MOST_LINKED, distinct[lowest[component]], distinct)[node]


def _copy_keys(rows: Rows, values: Hashes) -> Hashes:
    ascending = np.sort(values)
    if not (ascending[_LEAST_EXPECTED - 1 :] == ascending[: 1 - _LEAST_EXPECTED]).any():
        return values
    _, first, kind, repeats = np.unique(values, return_index=True, return_inverse=True, return_counts=True)
    by_chance = _equal_by_chance(take_rows(rows.X, first), repeats, rows.layout.summaries)[kind]
    # Number the repeats of each row within its group. They are interchangeable, so the rows' order does not matter.
    _, run, lengths = np.unique(kind * 3 + rows.groups, return_inverse=True, return_counts=True)
    number = np.empty(len(rows), dtype=np.int64)
    number[run.argsort(kind="stable")] = np.arange(len(rows)) - np.repeat(lengths.cumsum() - lengths, lengths)
    # Where every labeled row comes in twos, say, the table was doubled, and each two are copies after all.
    labeled = lengths[np.unique(run[rows.groups != U])]
    number //= np.gcd.reduce(labeled) if len(labeled) >= _LEAST_FOR_DIVISOR else 1
    return np.where(by_chance, scramble(values + scramble((3 * number + rows.groups).astype(np.uint64))), values)


def _equal_by_chance(distinct: Matrix, repeats: Ints, summaries: tuple[int, ...]) -> Bools:
    """For each distinct row, whether its columns' own frequencies explain how often it occurs."""
    columns, expected = sparse.csc_array(distinct), np.full(len(repeats), float(repeats.sum()))
    if summaries:  # They count as one column.
        expected *= _shares(np.unique(row_hashes(columns[:, list(summaries)].tocsr()), return_inverse=True)[1], repeats)
        columns = columns[:, np.setdiff1d(np.arange(columns.shape[1]), summaries)]
    if np.count_nonzero(np.diff(columns.indptr)) > _MOST_CHANCE_COLUMNS:
        return np.zeros(len(repeats), dtype=bool)
    # Neighbouring columns that are never non-zero together encode one category, and count as one column.
    codes = np.zeros(len(repeats), dtype=np.int64)
    for start, stop in pairwise(columns.indptr):
        filled = columns.indices[start:stop]
        if codes[filled].any():
            expected *= _shares(codes, repeats)
            codes[:] = 0
        codes[filled] = codes.max() + 1 + np.unique(columns.data[start:stop], return_inverse=True)[1]
    expected *= _shares(codes, repeats)
    return np.asarray((expected >= _LEAST_EXPECTED * (1 - 1e-9)) & (repeats <= _DEPENDENCE * expected))


def _shares(codes: Ints, repeats: Ints) -> Floats:
    return np.asarray(np.bincount(codes, repeats)[codes] / repeats.sum())
