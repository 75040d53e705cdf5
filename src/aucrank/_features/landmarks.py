"""Landmarks by k-means, and squared distances to them. Labels play no part, so unlabeled rows help."""

import warnings

import numpy as np

from aucrank._core.operators import DenseOperator, MatrixOperator, SparseOperator
from aucrank._core.rows import Rows, Source
from aucrank._core.sampling import draw_sample
from aucrank._core.types import Floats, Ints, Matrix
from aucrank._features.scaling import Scaling

_LEAST_ROWS = 5000
_ROWS_PER_LANDMARK = 10
_MAX_ITER = 20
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
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    sample = uniform_sample(source, max(_LEAST_ROWS, _ROWS_PER_LANDMARK * n_landmarks), seed)
    points, weights = distinct_rows(sample, scaling, seed)
    if points.shape[0] <= n_landmarks:
        return points.to_array()
    inliers = _inliers(points.squared_norms, weights)
    if len(inliers) > n_landmarks:
        points, weights = points.take(inliers), weights[inliers]
    values: Matrix = points.values
    if isinstance(points, SparseOperator):  # k-means takes 32-bit indices only.
        values.indices, values.indptr = values.indices.astype(np.int32), values.indptr.astype(np.int32)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Coinciding centres are harmless here.
        kmeans = KMeans(n_landmarks, n_init=1, max_iter=_MAX_ITER, tol=1e-3, random_state=seed)
        centres = kmeans.fit(values, sample_weight=weights).cluster_centers_
    if isinstance(points, SparseOperator):
        centres = centres - points.offset
    # k-means adds up its threads' sums in any order. Rounding hides that, so a seed gives one model.
    return np.asarray(centres.astype(np.float32), dtype=np.float64)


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
