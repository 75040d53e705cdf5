"""Looking for another kind of positive, once the known kinds have run dry."""

import numpy as np

from aucrank._core.operators import DenseOperator
from aucrank._core.types import Bools, Floats, Ints
from aucrank._features.landmarks import squared_distances

# The most of a batch that explores.
_MOST_SHARE = 0.5
# Each row that explores is the best of so many draws.
_DRAWS = 8


def exploring_places(answers: Bools, n_positives: int, n_open: int, count: int) -> Ints:
    """The places in the next batch that explore, given the answers so far in their order.

    Another kind may be as common as the known ones, and one find of it leads to the rest. So exploring pays once the
    hit rate since the last find but one is under twice the hit rate that it could have itself.
    """
    finds = np.flatnonzero(answers)
    dry = len(answers) - (finds[-2] if len(finds) > 1 else 0)
    share = _MOST_SHARE * max(1 - 1.5 * n_open / max(2 * dry * n_positives, 1), 0)
    # Counted from the first check, so that batches of one row get their share too.
    return np.flatnonzero(np.diff(np.floor(share * (len(answers) + np.arange(count + 1)))))


def unexplored(points: Floats, rejected: Floats, count: int, random: np.random.Generator) -> Ints:
    """Rows that each stand for many others that are far from every rejected row, as k-means++ seeds its centres."""
    rows, chosen = DenseOperator(points), list[int]()
    distances = squared_distances(rows, rejected).min(axis=1) if len(rejected) else np.ones(len(points))
    while len(chosen) < count and distances.any():
        drawn = random.choice(len(points), _DRAWS, p=distances / distances.sum())
        nearer = np.minimum(squared_distances(rows, points[drawn]), distances[:, None])
        best = int(nearer.sum(axis=0).argmin())
        distances = nearer[:, best]
        chosen.append(drawn[best])
        distances[chosen] = 0
    return np.array(chosen, dtype=np.intp)
