"""Landmarks by k-means, and squared distances to them. Labels play no part, so unlabeled rows help."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from aucrank._core.matrices import dense, row_range
from aucrank._core.operators import DenseOperator, MatrixOperator, SparseOperator
from aucrank._core.rows import Rows, Source
from aucrank._core.sampling import draw_sample
from aucrank._core.threads import block_rows, in_threads, one_blas_thread, spans
from aucrank._core.types import Floats, Ints
from aucrank._features.scaling import Scaling

_LEAST_ROWS = 5000
_ROWS_PER_LANDMARK = 10
_MAX_ITER = 20
# k-means ends once the centres' squared moves add up to this share of a column's mean variance.
_SETTLED = 1e-3
# An outlier is in this share of the farthest rows, at so many times the mean squared distance from the centre.
_OUTLYING_SHARE, _OUTLYING_FACTOR = 0.01, 8
_DENSE_CELLS = 1 << 24


def uniform_sample(source: Source, most: int, seed: int) -> Rows:
    """About `most` rows, drawn without regard to their groups."""
    return draw_sample(source, seed, most=list(source.counts * (most / source.counts.sum())))


def distinct_rows(rows: Rows, scaling: Scaling, seed: int) -> tuple[MatrixOperator, Floats]:
    """The scaled distinct rows and the weight of each, ordered alike whatever the input's order, units or type."""
    _, first, copies = np.unique(rows.hashes, return_index=True, return_inverse=True)
    weights = np.bincount(copies, rows.weights).astype(np.float64)
    points = scaling.operator(rows.X)
    order: Ints = points.matvec(np.random.default_rng(seed).standard_normal(scaling.width))[first].argsort()
    points = points.take(first[order])
    if points.shape[0] * points.shape[1] <= _DENSE_CELLS:
        points = DenseOperator(points.to_array())
    return points, weights[order]


def find_landmarks(source: Source, scaling: Scaling, n_landmarks: int, seed: int) -> Floats:
    """At most `n_landmarks` k-means centres of a sample, in scaled units: fewer if there are fewer distinct rows."""
    sample = uniform_sample(source, max(_LEAST_ROWS, _ROWS_PER_LANDMARK * n_landmarks), seed)
    points, weights = distinct_rows(sample, scaling, seed)
    if points.shape[0] <= n_landmarks:
        return points.to_array()
    inliers = _inliers(points.squared_norms, weights)
    if len(inliers) > n_landmarks:
        points, weights = points.take(inliers), weights[inliers]
    with one_blas_thread():
        centres = k_means(points, weights, n_landmarks, seed)
    # Rounding hides the last bits, which differ between dense and sparse input.
    return np.asarray(centres.astype(np.float32), dtype=np.float64)


def k_means(points: MatrixOperator, weights: Floats, k: int, seed: int) -> Floats:
    """Lloyd's steps from greedy k-means++ starts. A centre that loses all its points stays where it is."""
    by_row = points.values if isinstance(points, SparseOperator) else np.ascontiguousarray(points.values)
    n_points, nearest = points.shape[0], np.empty(points.shape[0], np.int64)
    centres, step = points.take(_spread_points(points, weights, k, seed)).to_array(), 8 * block_rows(k)
    blocks = [(rows, replace(points, values=row_range(points.values, rows))) for rows in spans(n_points, step)]
    mean = points.rmatvec(np.full(n_points, 1 / n_points))
    settled = _SETTLED * (points.squared_norms.mean() - mean @ mean) / len(mean)

    def assign(block: tuple[slice, MatrixOperator]) -> None:
        distances = block[1].matvec(-2 * centres.T)
        distances += np.einsum("ij,ij->i", centres, centres)
        nearest[block[0]] = distances.argmin(axis=1)

    for _ in range(_MAX_ITER):
        in_threads(assign, blocks)
        totals = np.bincount(nearest, weights, k)
        shares = sparse.csc_array(
            (weights / totals[nearest].clip(1e-300), nearest, np.arange(n_points + 1)), (k, n_points)
        )
        means = dense(shares @ by_row) - (points.offset if isinstance(points, SparseOperator) else 0)
        before, centres = centres, np.where(totals[:, None] > 0, means, centres)
        if np.sum((centres - before) ** 2) <= settled:
            break
    return centres


def _spread_points(points: MatrixOperator, weights: Floats, k: int, seed: int) -> Ints:
    """Each next point is the best of a few, drawn by their squared distance from those chosen so far."""
    random = np.random.RandomState(seed)
    drawn, chosen, nearest = np.array([random.choice(len(weights), p=weights / weights.sum())]), [], np.inf
    for _ in range(k):
        distances = np.minimum(squared_distances(points, points.take(drawn).to_array()).T, nearest)
        best = int((distances @ weights).argmin())
        chosen.append(drawn[best])
        nearest = distances[best]
        reached = (weights * nearest).cumsum()
        drawn = reached.searchsorted(reached[-1] * random.uniform(size=2 + int(np.log(k)))).clip(max=len(weights) - 1)
    return np.array(chosen)


def _inliers(squared_norms: Floats, weights: Floats) -> Ints:
    """All but the outliers. k-means would spend whole landmarks on those, and leave the many with fewer."""
    order = squared_norms.argsort()
    reached = weights[order].cumsum()
    farthest = squared_norms[order[np.searchsorted(reached, (1 - _OUTLYING_SHARE) * reached[-1])]]
    usual = np.average(squared_norms, weights=weights)
    return np.flatnonzero(squared_norms <= max(farthest * (1 + 1e-9), _OUTLYING_FACTOR * usual))


def squared_distances(points: MatrixOperator, landmarks: Floats) -> Floats:
    """One row per point and one column per landmark."""
    distances = points.matvec(-2 * landmarks.T)
    distances += points.squared_norms[:, None]
    distances += np.einsum("ij,ij->i", landmarks, landmarks)
    return np.maximum(distances, 0, out=distances)
