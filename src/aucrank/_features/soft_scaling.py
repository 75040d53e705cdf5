"""The input as dense columns that keep their shape, for positives that lie far out in a tail."""

import numpy as np

from aucrank._core.matrices import dense, map_rows
from aucrank._core.moments import column_moments
from aucrank._core.records import record
from aucrank._core.types import Floats, Ints, Matrix
from aucrank._features.robust_scaling import USUAL_DEVIATION, RobustScaling

# Beyond this many standard deviations a value grows only as its logarithm.
_KNEE = 3.0


@record("soft_scaling")
class SoftScaling:
    columns: Ints
    # The centre is measured from a value of the column, so that a large offset costs no digits.
    origin: Floats
    centre: Floats
    factor: Floats

    def transform(self, X: Matrix) -> Floats:
        """In float32, as `RobustScaling` is."""

        def soften(block: Matrix) -> Floats:
            centred = dense(block[:, self.columns]) - self.origin - self.centre
            return np.asarray(_KNEE * np.arcsinh(centred * (self.factor / _KNEE)))

        return np.asarray(map_rows(soften, X, tail=self.columns.shape, dtype=np.float32))


def fit_soft_scaling(X: Matrix, weights: Floats, robust: RobustScaling) -> SoftScaling:
    """Standardize the columns of `robust`. Indicators and vectors, whose curves are straight, keep its slopes."""
    first = robust.starts[:-1]
    moments = column_moments(dense(X[:, robust.columns]) - robust.knots[first], weights)
    factor = np.divide(1, np.sqrt(moments.variance), out=np.zeros(len(first)), where=moments.variance > 0)
    straight = np.flatnonzero(np.diff(robust.starts) == 2)
    rise, run = (values[first[straight] + 1] - values[first[straight]] for values in (robust.levels, robust.knots))
    factor[straight] = rise / run / USUAL_DEVIATION
    return SoftScaling(robust.columns, robust.knots[first], moments.mean, factor)
