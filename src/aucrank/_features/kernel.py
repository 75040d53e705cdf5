"""Kernel features: coordinates in an orthonormal basis for the span of some landmarks (Nyström).

With every training row as a landmark this is the exact kernel machine, since ‖w‖² in that basis is βᵀKβ.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.linalg import lapack

from aucrank._core.errors import InputError
from aucrank._core.matrices import map_rows
from aucrank._core.operators import DenseOperator, storage_type
from aucrank._core.records import record
from aucrank._core.rows import Source, checked_columns
from aucrank._core.types import Floats, Matrix
from aucrank._features.landmarks import distinct_rows, find_landmarks, squared_distances, uniform_sample
from aucrank._features.scaling import Scaling, fit_scaling

DEFAULT_KERNEL_LANDMARKS = 300
# The first wins a tie.
BANDWIDTHS = (0.7, 1.4, 0.35, 0.18)
# An exact fit holds about three n × n float64 arrays: 3.5 GB at this many rows.
MAX_EXACT_ROWS = 12_000
MAX_LANDMARK_CELLS = 1 << 28


@record("kernel")
class Kernel:
    """k(x, b) = exp(−sharpness·‖x − b‖²) for each landmark b, or x·b where sharpness is None."""

    scaling: Scaling
    landmarks: Floats
    sharpness: float | None

    def similarities(self, X: Matrix) -> Floats:
        points = self.scaling.operator(X)
        if self.sharpness is None:
            return points.matvec(self.landmarks.T)
        return _decayed(squared_distances(points, self.landmarks), self.sharpness)


@record("kernel_scorer")
class KernelScorer:
    kernel: Kernel
    coef: Floats

    def score(self, X: Matrix) -> Floats:
        def score_block(block: Matrix) -> Floats:
            return np.asarray(np.einsum("ij,j->i", self.kernel.similarities(block), self.coef))

        return np.asarray(map_rows(score_block, X, width=len(self.coef)))


@record("kernel_map")
class KernelMap:
    kernel: Kernel
    # Turns similarities to the landmarks into orthonormal coordinates.
    whitening: Floats
    bandwidth: float | None

    @property
    def width(self) -> int:
        return len(self.whitening)

    def transform(self, X: Matrix) -> Floats:
        return self.kernel.similarities(X) @ self.whitening

    def operator(self, X: Matrix, *, single: bool = False) -> DenseOperator:
        dtype = storage_type(X.shape[0], self.width, single=single)
        return DenseOperator(map_rows(self.transform, X, width=self.width, tail=(self.width,), dtype=dtype))

    def scorer(self, coef: Floats) -> KernelScorer:
        return KernelScorer(self.kernel, self.whitening @ coef)


def fit_kernel_maps(
    source: Source, n_landmarks: int | None, bandwidths: Sequence[float | None], *, standardize: bool, seed: int
) -> Iterator[KernelMap]:
    """One map per bandwidth, on the same landmarks: k-means centres or, for None, every distinct row.

    A bandwidth is the Gaussian's σ in units of the rows' root-mean-square distance from their mean. None is linear.
    """
    columns = checked_columns(source)
    scaling = fit_scaling(columns, standardize=standardize)
    n_rows = int(source.counts.sum())
    _require_room(n_rows, n_landmarks, scaling.width)
    if n_landmarks is None:
        landmarks = distinct_rows(uniform_sample(source, 2 * n_rows, seed), scaling, seed)[0].to_array()
    else:
        landmarks = find_landmarks(source, scaling, n_landmarks, seed)
    spread = float(columns.variance @ scaling.factor**2) or 1.0
    for bandwidth in bandwidths:
        yield kernel_map(scaling, landmarks, bandwidth, spread)


def kernel_map(scaling: Scaling, landmarks: Floats, bandwidth: float | None, spread: float) -> KernelMap:
    """`spread` is the scaled rows' total variance. Landmarks that add nothing to the others' span are dropped."""
    sharpness = None if bandwidth is None else 1 / (2 * bandwidth**2 * spread)
    gram: Floats
    if sharpness is None:
        gram = landmarks @ landmarks.T
    else:
        gram = _decayed(squared_distances(DenseOperator(landmarks), landmarks), sharpness)
    factor, order, rank, _ = lapack.dpstrf(gram.T, tol=1e-10 * gram.diagonal().max(), lower=True, overwrite_a=True)
    if rank == 0:
        return KernelMap(Kernel(scaling, landmarks[:1], sharpness), np.zeros((1, 1)), bandwidth)
    inverse, _ = lapack.dtrtri(factor[:rank, :rank], lower=True, overwrite_c=True)
    return KernelMap(Kernel(scaling, landmarks[order[:rank] - 1], sharpness), np.triu(inverse.T), bandwidth)


def _decayed(distances: Floats, sharpness: float) -> Floats:
    distances *= -sharpness
    np.maximum(distances, -60, out=distances)  # Further down lie subnormal numbers, which are very slow.
    return np.exp(distances, out=distances)


def _require_room(n_rows: int, n_landmarks: int | None, n_columns: int) -> None:
    count = min(n_rows, n_landmarks or n_rows)
    if count > MAX_EXACT_ROWS:
        raise InputError(
            f"A kernel on {count:,} landmarks (an exact kernel has one per row) is past the memory limit of "
            f"{MAX_EXACT_ROWS:,}. Set n_landmarks, for example to 1000, which works with any number of rows."
        )
    if count * n_columns > MAX_LANDMARK_CELLS:
        raise InputError(
            f"{count:,} landmarks of {n_columns:,} columns are past the limit of {MAX_LANDMARK_CELLS:,} cells. "
            "Lower n_landmarks, or use a linear method, which suits data this wide."
        )
