"""Near copies: rows far closer to each other than to any other row, as reposted texts or monthly bills are."""

import numpy as np

from aucrank._core.matrices import dense, is_sparse, take_rows
from aucrank._core.threads import for_blocks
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
    distances, neighbours = _nearest(points, probes)
    close = _before_a_gap(distances[:, 1:])
    among_labeled = close & labeled[neighbours[:, 1:]]
    if among_labeled.any(axis=1).mean() >= _COMMON_LABELED or close[:, 0].mean() >= _COMMON:
        distances, neighbours = _nearest(points, probes := np.arange(len(labeled)))
        close = _before_a_gap(distances[:, 1:])
    else:
        close = among_labeled
    return probes[close.nonzero()[0]], neighbours[:, 1:][close]


def _nearest(points: Matrix, probes: Ints) -> tuple[Floats, Ints]:
    """For each probe, the ascending distances to its nearest points, of which it is the first, and those points."""
    points = points.astype(np.float64, copy=False)
    norms = np.asarray((points * points if not is_sparse(points) else points.multiply(points)).sum(axis=1)).ravel()
    others = points.T.tocsr() * -2 if is_sparse(points) else points.T * -2
    distances, nearest = np.empty((len(probes), _NEIGHBOURS + 1)), np.empty((len(probes), _NEIGHBOURS + 1), np.int64)

    def search(rows: slice) -> None:
        squares = dense(take_rows(points, probes[rows]) @ others)
        squares += norms
        some = squares.argpartition(_NEIGHBOURS, axis=1)[:, : _NEIGHBOURS + 1]
        nearest[rows] = np.take_along_axis(some, np.take_along_axis(squares, some, 1).argsort(axis=1), 1)
        distances[rows] = np.take_along_axis(squares, nearest[rows], 1) + norms[probes[rows], None]

    for_blocks(search, len(probes), 64, blocks_per_task=2)
    return np.sqrt(distances.clip(0)), nearest


def _before_a_gap(distances: Floats) -> Bools:
    """Which of each row's ascending distances come before its widest significant gap.

    Among evenly spread rows in m dimensions, the j-th distance is below r times the next with chance r^(m·j).
    """
    logs = np.log(distances + 1e-6 * distances[:, -1:] + 1e-30)
    dimension = np.log(2) / max(float(np.median(logs[:, -1] - logs[:, _NEIGHBOURS // 2 - 1])), 1e-3)
    gaps, place = np.diff(logs, axis=1), np.arange(1, _NEIGHBOURS)
    gaps *= (gaps >= -np.log(_GAP)) & (dimension * place * gaps >= -np.log(_CHANCE))
    return np.asarray(np.arange(_NEIGHBOURS) < ((gaps.argmax(axis=1) + 1) * gaps.any(axis=1))[:, None])
