"""A basis for the span of the rows. The penalty keeps every solution inside it, so n features can replace d > n."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack, solve_triangular

from aucrank._core.matrices import dense
from aucrank._core.operators import FULL_GRAM_WIDTH, SparseOperator
from aucrank._core.types import Floats, Ints

# A solve in the basis costs about n³, and a slow one without it about this much for each stored cell.
_WORK_PER_CELL = 5000


@dataclass(frozen=True)
class RowSpace:
    """Coordinates F with F·Fᵀ = the Gram matrix, in an orthonormal basis built from the `pivots` rows."""

    coordinates: Floats
    pivots: Ints

    def projected(self, scores: Floats) -> Floats:
        """The weights in this basis that give the rows these scores."""
        return np.asarray(solve_triangular(self.coordinates[self.pivots], scores[self.pivots], lower=True))

    def row_weights(self, coef: Floats) -> Floats:
        """The combination of the pivot rows that equals `coef` in this basis."""
        return np.asarray(solve_triangular(self.coordinates[self.pivots], coef, lower=True, trans="T"))


def row_space(gram: Floats) -> RowSpace:
    """Factor a Gram matrix by pivoted Cholesky in O(n³), overwriting it. Some row must be non-zero."""
    factor, order, rank, _ = lapack.dpstrf(gram.T, lower=True, overwrite_a=True)
    order = order - 1
    for column in range(1, rank):
        factor[:column, column] = 0
    coordinates = np.empty((len(order), rank))
    coordinates[order] = factor[:, :rank]
    return RowSpace(coordinates, order[:rank])


def sparse_row_space(operator: SparseOperator) -> RowSpace | None:
    """The basis for sparse rows, where they are so few and so long that it costs less than a slow solve."""
    (n_rows, width), values, offset = operator.shape, operator.values, operator.offset
    if n_rows >= min(width, FULL_GRAM_WIDTH) or n_rows**3 > _WORK_PER_CELL * values.nnz:
        return None
    shifts = values @ offset - offset @ offset / 2
    gram = dense(values @ values.T) - shifts - shifts[:, None]
    return row_space(gram) if gram.diagonal().max() > 0 else None
