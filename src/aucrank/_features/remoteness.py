"""How far a row lies from the usual ones. It needs no label, so it matters most where there are few."""

import numpy as np

from aucrank._core.matrices import dense, map_rows
from aucrank._core.operators import DenseOperator
from aucrank._core.records import record
from aucrank._core.types import Floats, Hashes, Ints, Matrix
from aucrank._features.landmarks import squared_distances

_NEIGHBOURS = 5
# Rows whose squared distance is under this share of the mean one count as the same row.
_SAME_SHARE = 0.01


@record("remoteness")
class Remoteness:
    """The logarithm of a row's mean squared distance to its nearest landmarks, after a projection onto `axes`.

    A landmark within `reach` is left out, so that landmarks and their copies are measured as any other row is.
    """

    axes: Floats | None
    landmarks: Floats
    reach: float

    def transform(self, X: Matrix, keys: Hashes | None = None, landmark_keys: Hashes | None = None) -> Floats:
        """One column. Given keys, a landmark of a row's own entity is left out too."""

        def measure(rows: Ints) -> Floats:
            points = dense(X[rows[:, 0]])
            distances = squared_distances(
                DenseOperator(points if self.axes is None else points @ self.axes), self.landmarks
            )
            is_own = distances < self.reach
            if keys is not None:
                is_own |= keys[rows] == landmark_keys
            distances = distances.astype(np.float32)
            distances[is_own] = self.reach / _SAME_SHARE
            count = min(_NEIGHBOURS, len(self.landmarks))
            nearest = np.sort(np.partition(distances, count - 1, axis=1)[:, :count])
            return np.asarray(np.log(nearest.mean(axis=1, keepdims=True) + self.reach))

        rows = np.arange(X.shape[0])[:, None]
        return np.asarray(map_rows(measure, rows, width=len(self.landmarks), tail=(1,), dtype=np.float32))


def fit_remoteness(points: Floats, keys: Hashes, axes: Floats | None) -> tuple[Remoteness, Hashes]:
    """Take as landmarks those `points` that are no copy of an earlier one, and return their keys too."""
    points = dense(points) if axes is None else dense(points) @ axes
    distances = squared_distances(DenseOperator(points), points)
    reach, is_kept = _SAME_SHARE * float(distances.mean()) or 1.0, np.ones(len(points), dtype=bool)
    for row, is_same in enumerate(np.triu((distances < reach) | (keys[:, None] == keys), 1)):
        if is_kept[row]:
            is_kept[is_same] = False
    return Remoteness(axes, points[is_kept], reach), keys[is_kept]
