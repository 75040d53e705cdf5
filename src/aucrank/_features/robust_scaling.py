"""The input as dense, bounded columns, on which distances and tree splits behave whatever the units and outliers."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from aucrank._core.matrices import as_knots, dense, is_sparse, map_rows
from aucrank._core.records import record
from aucrank._core.types import Floats, Ints, Matrix

_TAIL = np.array([0.0003, 0.001, 0.003, 0.01, 0.02])
_QUANTILES = np.sort(np.concatenate([_TAIL, np.linspace(0, 1, 33), 1 - _TAIL]))
_MOST_DEVIATIONS = 4
# An indicator has all its rows at the ends of its range, so at full range it would outweigh any measurement.
_INDICATOR_RANGE = 0.55
# Above _NARROW columns, the rarely filled ones are left out. Above _WIDE, only the _NARROW most filled are kept.
_NARROW, _WIDE = 256, 1024
_RARE_SHARE = 0.02
# The closed forms take time in the cube of the width.
_MOST_IN_VECTORS = 4096
# A vector varies as much as at most so many ordinary columns together, each of which has about this deviation.
_VECTOR_WEIGHT, USUAL_DEVIATION = 16, 0.22


@record("view")
class RobustScaling:
    """Some columns, each through a rising piecewise-linear curve that is flat beyond the values seen."""

    columns: Ints
    # Column j's curve runs through knots[starts[j]:starts[j + 1]] and the same slice of levels.
    starts: Ints
    knots: Floats
    levels: Floats
    # Whether every column that varies is among `columns`.
    complete: bool

    def transform(self, X: Matrix) -> Floats:
        """In float32, so that rounding in the input's units cannot move a row across a tree's split."""
        width = len(self.columns)
        if is_sparse(X):
            return np.asarray(map_rows(self._bend, X, tail=(width,), dtype=np.float32))
        return self._bend(X)

    def _bend(self, X: Matrix) -> Floats:
        picked = dense(X[:, self.columns]).T if is_sparse(X) else [X[:, column] for column in self.columns]
        bent = np.empty((len(self.columns), X.shape[0]), dtype=np.float32)
        for index, values in enumerate(picked):
            piece = slice(self.starts[index], self.starts[index + 1])
            bent[index] = np.interp(values.astype(np.float64), self.knots[piece], self.levels[piece])
        return bent.T


def fit_robust_scaling(X: Matrix, weights: Floats, vectors: Sequence[range] = ()) -> RobustScaling:
    """The columns of each of the `vectors` are all kept, and share one straight line, which keeps its geometry."""
    curves: dict[int, tuple[Floats, Floats]] = {}
    for vector in vectors:
        if len(curves) + len(vector) <= _MOST_IN_VECTORS:
            curves.update(zip(vector, _lines(as_knots(X[:, vector.start : vector.stop]), weights), strict=True))
    varying = columns_by_use(X, weights)
    columns = varying = varying[~np.isin(varying, list(curves))]
    if len(varying) > _NARROW:
        common = np.count_nonzero(_filled_shares(X, weights)[varying] >= _RARE_SHARE)
        columns = varying[: max(min(common, _WIDE if len(varying) <= _WIDE else _NARROW), 1)]
    columns = columns if len(columns) or curves else np.zeros(1, dtype=np.intp)
    for column, values in zip(columns.tolist(), dense(X[:, columns]).T, strict=True):
        curves[column] = _curve(as_knots(values), weights)
    knots, levels = zip(*(curves[column] for column in sorted(curves)), strict=True)
    kept, starts = np.array(sorted(curves), dtype=np.intp), np.cumsum([0, *map(len, knots)])
    return RobustScaling(kept, starts, np.concatenate(knots), np.concatenate(levels), len(columns) >= len(varying))


def columns_by_use(X: Matrix, weights: Floats) -> Ints:
    """The columns that vary: the most often non-zero first and, among equals, the widest in range."""
    stored = sparse.csc_array(X) if is_sparse(X) else X
    ranges = dense(stored.max(axis=0)).ravel() - dense(stored.min(axis=0)).ravel()
    order = np.lexsort((-ranges, -_filled_shares(X, weights)))
    return np.asarray(order[ranges[order] > 0])


def _filled_shares(X: Matrix, weights: Floats) -> Floats:
    sums = (X != 0).T @ weights if is_sparse(X) else np.einsum("ij,i->j", X != 0, weights)
    return np.asarray((sums / weights.sum()).round(9))


def _lines(vectors: Floats, weights: Floats) -> Iterator[tuple[Floats, Floats]]:
    mean = np.average(vectors, axis=0, weights=weights)
    variance = float(np.average((vectors - mean) ** 2, axis=0, weights=weights).sum()) or 1.0
    slope = USUAL_DEVIATION * np.sqrt(min(len(mean), _VECTOR_WEIGHT) / variance)
    for low, high, middle in zip(vectors.min(axis=0), vectors.max(axis=0), mean, strict=True):
        ends = np.unique([low, high])
        yield ends, slope * (ends - middle)


def _curve(column: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The mean of the clipped value and of its quantile, each scaled to a range of 1, and centred."""
    values, position = np.unique(column, return_inverse=True)
    if len(values) == 1:
        return values, np.zeros(1)
    mass = np.bincount(position, weights) / weights.sum()
    reached = mass.cumsum()
    offsets = (values - values[0]) / (values[-1] - values[0])
    offsets -= mass @ offsets
    reach = _MOST_DEVIATIONS * np.sqrt(mass @ offsets**2)
    clipped, quantiles = offsets.clip(-reach, reach), reached - mass / 2
    levels = (clipped / np.ptp(clipped) + quantiles / np.ptp(quantiles)) / 2
    levels = (levels - mass @ levels) * (_INDICATOR_RANGE if len(values) == 2 else 1)
    if len(values) <= len(_QUANTILES):
        return values, levels
    kept = np.unique([*reached.searchsorted(_QUANTILES[:-1] - 1e-9), len(values) - 1])
    return values[kept], levels[kept]
