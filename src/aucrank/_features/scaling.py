"""The linear feature map: each column centred and, by default, divided by its standard deviation."""

import numpy as np
from scipy import sparse

from aucrank._core.matrices import dense, is_sparse
from aucrank._core.moments import Moments, column_moments
from aucrank._core.operators import DenseOperator, MatrixOperator, SparseOperator, storage_type
from aucrank._core.records import record
from aucrank._core.threads import block_rows, for_blocks
from aucrank._core.types import Floats, Matrix
from aucrank._features.scorers import LinearScorer


@record("scaling")
class Scaling:
    """(x − centre)·factor. A constant column's factor is 0."""

    centre: Floats
    factor: Floats

    @property
    def width(self) -> int:
        return len(self.centre)

    def transform(self, X: Matrix) -> Floats:
        block = dense(X) - self.centre
        block *= self.factor
        return block

    def restore(self, points: Floats) -> Floats:
        """Scaled points in the units of the input."""
        return np.divide(points, self.factor, out=np.zeros_like(points), where=self.factor > 0) + self.centre

    def operator(self, X: Matrix, *, single: bool = False) -> MatrixOperator:
        if is_sparse(X):
            return self._sparse_operator(X)
        # Products and NumPy's loops are slow along short rows, so a narrow matrix is held column by column.
        narrow = self.width < 64
        values = np.empty(X.shape, storage_type(*X.shape, single=single), order="F" if narrow else "C")

        def fill(block: slice) -> None:
            centred = np.array(X[block], dtype=np.float64, order="F" if narrow else "C")
            centred -= self.centre
            centred *= self.factor
            values[block] = centred

        for_blocks(fill, len(X), block_rows(self.width))
        return DenseOperator(values)

    def scorer(self, coef: Floats) -> LinearScorer:
        return LinearScorer(coef * self.factor)

    def _sparse_operator(self, X: Matrix) -> SparseOperator:
        offset = self.centre * self.factor
        # Implicit centring loses digits to a large offset, but a column with one has few zeros to fill in anyway.
        far = np.flatnonzero(np.abs(offset) > 1000)
        if len(far):
            centres = sparse.csr_array((self.centre[far], far, [0, len(far)]), shape=(1, self.width))
            X = X - centres[np.zeros(X.shape[0], dtype=np.intp)]
            offset[far] = 0
        values = sparse.csr_array((X.data * self.factor[X.indices], X.indices, X.indptr), shape=X.shape)
        return SparseOperator(values, offset)


def fit_scaling(columns: Moments, *, standardize: bool) -> Scaling:
    variance = columns.variance
    varies = variance > 0
    if not standardize:
        return Scaling(columns.mean, varies.astype(np.float64))
    return Scaling(columns.mean, np.divide(1, np.sqrt(variance), out=np.zeros_like(variance), where=varies))


def block_scaling(X: Matrix, weights: Floats) -> Scaling:
    """Columns keep their own units, as a block of text needs, but none may have a standard deviation above 1."""
    columns = column_moments(X, weights)
    return Scaling(columns.mean, (columns.variance > 0) / np.maximum(np.sqrt(columns.variance), 1))
