"""Scores that compare the positives' density at a row with that of the other rows."""

import numpy as np

from aucrank._core.matrices import dense
from aucrank._core.operators import DenseOperator
from aucrank._core.records import record
from aucrank._core.types import Floats, Matrix
from aucrank._features.landmarks import squared_distances

# No row counts as nearer to a positive than this share of all rows are.
_LEAST_SHARE = 0.002


@record("ellipsoids")
class Ellipsoids:
    """For each of some Student's t densities, minus its logarithm, up to a constant and a factor."""

    centres: Floats
    whitenings: Floats

    def transform(self, X: Matrix) -> Floats:
        spheres = (
            (dense(X) - centre) @ whitening for centre, whitening in zip(self.centres, self.whitenings, strict=True)
        )
        squares = np.column_stack([np.einsum("ij,ij->i", sphere, sphere) for sphere in spheres])
        return np.asarray(np.log(X.shape[1] + 5 + squares))


@record("neighbourhoods")
class Neighbourhoods:
    """For each power: the log of the mean, over the positives, of the share of all rows that are nearer to it, to minus
    that power. That share is taken to be (squared distance + floor)^slope · exp(offset).
    """

    positives: Floats
    shares: Floats
    floor: float
    slopes: Floats
    offsets: Floats
    powers: Floats

    def transform(self, X: Matrix) -> Floats:
        distances = squared_distances(DenseOperator(dense(X)), self.positives) + self.floor
        nearer = np.log(np.exp(np.minimum(np.log(distances) * self.slopes + self.offsets, 60)) + _LEAST_SHARE)
        return np.column_stack(
            [np.log(np.einsum("ij,j->i", np.exp(-power * nearer), self.shares)) for power in self.powers]
        )
