"""Near copies: rows far closer to each other than to any other row, as reposted texts or monthly bills are."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from aucrank._core.matrices import take_rows
from aucrank._core.types import Bools, Floats, Ints, Matrix

_NEIGHBOURS = 40
# Near copies lie within this share of the distance to the next row, and such a gap must be this unlikely by chance.
_GAP, _CHANCE = 0.6, 1e-4
# At most this many labeled rows are searched first, to see whether near copies are common.
_PROBES = 2000
# They are if the first share of those rows has a labeled near copy, or the second share has any.
_COMMON_LABELED, _COMMON = 0.15, 0.4


def near_copies(points: Matrix, labeled: Bools) -> tuple[Ints, Ints]:
    """Rows, and for each a near copy of it. The points are distinct, and in random order.

    Where near copies are common, those of unlabeled rows count too: a model scores an unlabeled row lower for having
    seen its copy, which would flatter the positives.
    """
    probes = np.flatnonzero(labeled)[:_PROBES]
    if len(labeled) <= _NEIGHBOURS or not len(probes):
        return probes[:0], probes[:0]
    search = NearestNeighbors(n_neighbors=_NEIGHBOURS + 1, algorithm="brute").fit(points)
    distances, neighbours = search.kneighbors(take_rows(points, probes))
    close = _before_a_gap(distances[:, 1:])
    among_labeled = close & labeled[neighbours[:, 1:]]
    if among_labeled.any(axis=1).mean() >= _COMMON_LABELED or close[:, 0].mean() >= _COMMON:
        probes, (distances, neighbours) = np.arange(len(labeled)), search.kneighbors(points)
        close = _before_a_gap(distances[:, 1:])
    else:
        close = among_labeled
    return probes[close.nonzero()[0]], neighbours[:, 1:][close]


def _before_a_gap(distances: Floats) -> Bools:
    """Which of each row's ascending distances come before its widest significant gap.

    Among evenly spread rows in m dimensions, the j-th distance is below r times the next with chance r^(m·j).
    """
    logs = np.log(distances + 1e-6 * distances[:, -1:] + 1e-30)
    dimension = np.log(2) / max(float(np.median(logs[:, -1] - logs[:, _NEIGHBOURS // 2 - 1])), 1e-3)
    gaps, place = np.diff(logs, axis=1), np.arange(1, _NEIGHBOURS)
    gaps *= (gaps >= -np.log(_GAP)) & (dimension * place * gaps >= -np.log(_CHANCE))
    return np.asarray(np.arange(_NEIGHBOURS) < ((gaps.argmax(axis=1) + 1) * gaps.any(axis=1))[:, None])
