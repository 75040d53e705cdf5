"""An approximate inverse of the Hessian, from the operator's weighted Gram matrix.

In score space a pair risk's Hessian is its diagonal D less a part of nearly low rank, so ZᵀDZ misses only a few
directions, which conjugate gradients find in as many steps.
"""

import numpy as np
from scipy.linalg import blas, lapack

from aucrank._core.protocols import Operator
from aucrank._core.types import Floats
from aucrank._solvers.conjugate_gradients import LinearMap


class Preconditioner:
    """Approximately (ZᵀDZ + ridge·I)⁻¹. A wide one is kept until it costs more steps than a new one would."""

    def __init__(self) -> None:
        self._inverse: LinearMap | None = None
        self._patience = 0.0

    def at(self, operator: Operator, curvature: Floats, ridge: float) -> LinearMap:
        if self._inverse is None or self._patience <= 0:
            factors = operator.gram(curvature)
            if factors[0].ndim == 1 and operator.shape[0] < operator.shape[1]:
                factors = (_levelled(factors[0], operator.shape[0]),)
            self._inverse = _inverse(factors, curvature.sum(), ridge)
            self._patience = len(factors[-1]) / 100 if factors[-1].ndim == 2 else 8
        return self._inverse

    def review(self, n_products: int) -> None:
        """Learn from the conjugate-gradient steps that the last Newton step took."""
        self._patience -= max(n_products - 1, 1)


def _levelled(diagonal: Floats, n_rows: int) -> Floats:
    """The diagonal with one value for all columns but those that outweigh a typical row.

    With fewer rows than columns, most eigenvalues equal the ridge, and together they cost conjugate gradients one step.
    Scaling each column by itself would spread them out, and the steps would grow without end as the ridge shrinks.
    """
    apart = n_rows // 4 + 1
    return np.asarray(np.maximum(diagonal, np.sort(diagonal)[:-apart].sum() / apart))


def _inverse(factors: tuple[Floats, ...], total: float, ridge: float) -> LinearMap:
    if len(factors) == 2:
        return _kronecker_inverse(factors[0] / max(total, 1e-300), factors[1], ridge)
    if factors[0].ndim == 2:
        return _cholesky_inverse(factors[0], ridge)
    inverse = 1 / _floored(factors[0], ridge)
    return lambda vector: inverse * vector


def _floored(values: Floats, ridge: float) -> Floats:
    return np.maximum(values, 0) + (max(ridge, 1e-14 * values.max()) or 1.0)


def _cholesky_inverse(gram: Floats, ridge: float) -> LinearMap:
    diagonal = _floored(gram.diagonal(), ridge)
    for padding in (1e-12, 1e-6, 1e-3, 1.0):  # Sums in float32 can leave a singular Gram matrix slightly indefinite.
        np.fill_diagonal(gram, diagonal * (1 + padding))
        factor, failed = lapack.dpotrf(gram.T, lower=True, clean=False)
        if not failed:
            break
    return lambda vector: np.asarray(blas.dtrsv(factor, blas.dtrsv(factor, vector, lower=True), lower=True, trans=1))


def _kronecker_inverse(left: Floats, right: Floats, ridge: float) -> LinearMap:
    """(left ⊗ right + ridge·I)⁻¹: in the eigenbasis of the small left factor it is block diagonal."""
    values, basis = np.linalg.eigh(left)
    blocks = [_inverse((value * right,), 1.0, ridge) for value in np.maximum(values, 0)]

    def apply(vector: Floats) -> Floats:
        rotated = basis.T @ vector.reshape(len(values), -1)
        return np.asarray(basis @ np.array([block(row) for block, row in zip(blocks, rotated, strict=True)])).ravel()

    return apply
