"""The additive feature map: a few ramps per column, between its quantiles."""

import numpy as np
from scipy import sparse

from aucrank._core.matrices import as_knots, dense, is_sparse, map_rows
from aucrank._core.operators import DenseOperator, MatrixOperator, SparseOperator, storage_type
from aucrank._core.records import record
from aucrank._core.rows import Source, checked_columns
from aucrank._core.sampling import draw_sample, representative_weights
from aucrank._core.types import Floats, Ints, Matrix
from aucrank._features.scorers import MappedScorer

# The outermost ramps keep rare extremes in order without letting one outlier flatten the rest.
_QUANTILES = np.array([0, 0.02, 0.25, 0.5, 0.75, 0.98, 1])
# A column with a smaller share of non-zeros, such as an n-gram, gets a single ramp.
_RARE_SHARE = 0.02


@record("ramps")
class Ramps:
    """Feature j is height_j·clip((x[column_j] − low_j) / (high_j − low_j), 0, 1)."""

    columns: Ints
    low: Floats
    high: Floats
    height: Floats

    @property
    def width(self) -> int:
        return len(self.columns)

    def transform(self, X: Matrix) -> Floats:
        return self._rise(dense(X[:, self.columns]), slice(None))

    def operator(self, X: Matrix, *, single: bool = False) -> MatrixOperator:
        if not is_sparse(X):
            dtype = storage_type(len(X), self.width, single=single)
            return DenseOperator(map_rows(self.transform, X, width=self.width, tail=(self.width,), dtype=dtype))
        at_zero, picked = self._rise(np.zeros(self.width), slice(None)), X[:, self.columns]
        values = self._rise(picked.data, picked.indices) - at_zero[picked.indices]
        return SparseOperator(sparse.csr_array((values, picked.indices, picked.indptr), picked.shape), -at_zero)

    def scorer(self, coef: Floats) -> MappedScorer:
        return MappedScorer(self, coef)

    def _rise(self, values: Floats, ramps: Ints | slice) -> Floats:
        low, high = self.low[ramps], self.high[ramps]
        rise: Floats = np.clip(values, low, high)
        rise -= low
        rise *= self.height[ramps] / (high - low)
        return rise


def fit_ramps(source: Source, *, standardize: bool, seed: int) -> Ramps:
    """Ramps are 1 high. Without `standardize`, rare columns keep their own units, as a block of text needs."""
    checked_columns(source)
    sample = draw_sample(source, seed)
    X = sparse.csc_array(sample.X) if sample.is_sparse else sample.X
    weights = representative_weights(sample, source.counts)
    low, high = as_knots(X.min(axis=0)).ravel(), as_knots(X.max(axis=0)).ravel()
    rare = (X != 0).T @ weights < _RARE_SHARE * weights.sum()

    single = np.flatnonzero(rare & (high > low))
    spread = high[single] - low[single]
    pieces = [(single, low[single], high[single], np.ones(len(single)) if standardize else spread)]
    for column in np.flatnonzero(~rare & (high > low)):
        knots = _knots(as_knots(X[:, [column]]).ravel(), weights)
        pieces.append((np.full(len(knots) - 1, column), knots[:-1], knots[1:], np.ones(len(knots) - 1)))
    if not (high > low).any():
        return Ramps(np.zeros(1, dtype=np.intp), np.zeros(1), np.ones(1), np.zeros(1))
    columns, lows, highs, heights = (np.concatenate(part) for part in zip(*pieces, strict=True))
    return Ramps(columns, lows, highs, heights)


def _knots(values: Floats, weights: Floats) -> Floats:
    distinct, position = np.unique(values, return_inverse=True)
    mass = np.bincount(position, weights)
    # One very common value, usually 0, would swallow most of the quantiles.
    reached = np.minimum(mass, 0.25 * mass.sum()).cumsum()
    return np.unique(distinct[np.searchsorted(reached, _QUANTILES * reached[-1] * (1 - 1e-12))])
