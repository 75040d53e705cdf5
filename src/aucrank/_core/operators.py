"""Operators over explicit matrices."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from aucrank._core.matrices import dense, row_range, take_rows
from aucrank._core.sampling import importance_sample
from aucrank._core.threads import block_rows, for_blocks, sum_blocks
from aucrank._core.types import Floats, Ints, Matrix

# Past this width a full Gram matrix costs more than the conjugate-gradient steps that it saves.
FULL_GRAM_WIDTH = 2048
_GRAM_ROWS = 1500
_GRAM_ROWS_PER_FEATURE = 10
# A matrix of up to so many cells keeps their squares from one Newton step to the next.
_KEPT_SQUARES = 1 << 21


def storage_type(n_rows: int, width: int, *, single: bool) -> Any:
    """float32 where it is allowed and the matrix is large enough for memory traffic to set the pace."""
    return np.float32 if single and n_rows * width > 1 << 18 else np.float64


def gram_sample(points: "MatrixOperator", weights: Floats, width: int) -> tuple[Ints, Floats]:
    """Rows and weights that give nearly the whole Gram matrix of `width` features, which are made from the points."""
    most = max(_GRAM_ROWS, _GRAM_ROWS_PER_FEATURE * width)
    rows, stands_for = importance_sample(weights if len(weights) <= most else points.leverages(weights), most)
    return rows, weights[rows] * stands_for


@dataclass(frozen=True)
class DenseOperator:
    """Z = values. Products also take a matrix, one column per vector."""

    values: Floats

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape[0], self.values.shape[1]

    def matvec(self, coef: Floats) -> Floats:
        values, coef = self.values, coef.astype(self.values.dtype, copy=False)
        if coef.ndim == 2 and values.flags.f_contiguous:
            return np.asarray(coef.T @ values.T, dtype=np.float64).T
        products = np.empty((len(values), *coef.shape[1:]), dtype=values.dtype)
        coef = np.ascontiguousarray(coef) if len(coef) <= 512 else coef  # Whichever layout BLAS is faster with.
        for_blocks(lambda rows: np.matmul(values[rows], coef, out=products[rows]), len(values), *self._blocks(coef))
        return np.asarray(products, dtype=np.float64)

    def rmatvec(self, values: Floats) -> Floats:
        vectors = values.astype(self.values.dtype, copy=False).T

        def product(rows: slice) -> Floats:
            return np.asarray(vectors[..., rows] @ self.values[rows], dtype=np.float64)

        return np.asarray(sum_blocks(product, len(values), *self._blocks(values)).T)

    def gram(self, weights: Floats) -> tuple[Floats, ...]:
        width = self.shape[1]
        rows, weights = gram_sample(self, weights, width)
        full = width <= FULL_GRAM_WIDTH

        def product(span: slice) -> Floats:
            block = take_rows(self.values, rows[span])
            block *= np.sqrt(weights[span]).astype(block.dtype)[:, None]
            return np.asarray(block.T @ block if full else np.einsum("ij,ij->j", block, block), dtype=np.float64)

        if len(rows) == 0:
            return (np.zeros((width, width) if full else width),)
        return (sum_blocks(product, len(rows), 4 * block_rows(width, least=512 if full else 16), 1 if full else 8),)

    def leverages(self, weights: Floats) -> Floats:
        """Each row's shares of the weighted columns' squares, added up, with one more column of ones.

        A rare column's rows count even where their weights have all but vanished. A preconditioner that missed them
        would cost conjugate gradients a step for each such column.
        """
        values, shares = self.values, np.empty(len(weights), self.values.dtype)
        own, is_small = (weights / (weights.sum() or 1)).astype(values.dtype), values.size <= _KEPT_SQUARES
        step = max(len(values), 1) if is_small else block_rows(self.shape[1])

        def squares(rows: slice) -> Floats:
            return self._squares if is_small else np.square(values[rows])

        totals = sum_blocks(lambda rows: own[rows] @ squares(rows), len(values), step, 32)
        inverse = 1 / np.maximum(totals, 1e-20 * totals.max(initial=1e-10))
        for_blocks(lambda rows: np.matmul(squares(rows), inverse, out=shares[rows]), len(values), step, 32)
        return np.asarray(weights * (shares + 1))

    @cached_property
    def _squares(self) -> Floats:
        return np.square(self.values)

    def take(self, rows: Ints) -> "DenseOperator":
        return DenseOperator(take_rows(self.values, rows))

    @cached_property
    def squared_norms(self) -> Floats:
        return np.asarray(np.einsum("ij,ij->i", self.values, self.values), dtype=np.float64)

    def to_array(self) -> Floats:
        return self.values

    def _blocks(self, vectors: Floats) -> tuple[int, int]:
        """The rows of a block and the blocks of a thread's task, for a product with these vectors."""
        rows = 2 * block_rows(self.shape[1])
        if vectors.ndim == 1 or vectors.shape[1] > 8:
            return 32 * rows, 1
        # With a few vectors BLAS spends most of a large product repacking Z, but takes a small block as it is.
        # NumPy keeps the interpreter to itself during a small product, so a narrow Z gains little from threads.
        return rows, 16 if self.shape[1] < 128 else 4


@dataclass(frozen=True)
class SparseOperator:
    """Z = values − offset in every row, where values is CSR and stays so."""

    values: Matrix
    offset: Floats

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape[0], self.values.shape[1]

    def matvec(self, coef: Floats) -> Floats:
        products, coef = np.empty((self.shape[0], *coef.shape[1:])), np.ascontiguousarray(coef)
        shift = self.offset @ coef

        def multiply(rows: slice) -> None:
            products[rows] = row_range(self.values, rows) @ coef - shift

        for_blocks(multiply, self.shape[0], self._task_rows, 1)
        return products

    def rmatvec(self, values: Floats) -> Floats:
        if len(values) <= self._task_rows:
            total = self._transposed @ values
        else:
            total = sum_blocks(lambda r: row_range(self.values, r).T @ values[r], len(values), self._task_rows, 1)
        return np.asarray(total - np.multiply.outer(self.offset, values.sum(axis=0)))

    def gram(self, weights: Floats) -> tuple[Floats, ...]:
        values = self.values
        sums = values.T @ weights
        if self.shape[1] > FULL_GRAM_WIDTH // 4:  # Sparse products are cheap, so a full matrix pays off less.
            squares = self._squares().T @ weights
            return (np.maximum(squares - self.offset * (2 * sums - weights.sum() * self.offset), 0),)
        cross = np.outer(sums - weights.sum() / 2 * self.offset, self.offset)
        return (dense(values.T @ values.multiply(weights[:, None])) - cross - cross.T,)

    def leverages(self, weights: Floats) -> Floats:
        """Roughly: long rows hold the rare columns."""
        return np.asarray(weights * (self.squared_norms + 1))

    def take(self, rows: Ints) -> "SparseOperator":
        return SparseOperator(self.values[rows], self.offset)

    @cached_property
    def squared_norms(self) -> Floats:
        squares = self._squares() @ np.ones(self.shape[1])
        return np.asarray(squares - 2 * (self.values @ self.offset) + self.offset @ self.offset)

    def to_array(self) -> Floats:
        return dense(self.values) - self.offset

    @cached_property
    def _transposed(self) -> Matrix:
        """A view, kept since making one takes as long as a small product."""
        return self.values.T

    @cached_property
    def _task_rows(self) -> int:
        """Each task of a transpose product fills a vector as wide as Z, so it must have several times more to do."""
        n_tasks = min(self.values.nnz // max(4 * self.shape[1], 1 << 20), 16) or 1
        return -(-self.shape[0] // n_tasks) or 1

    def _squares(self) -> Matrix:
        return type(self.values)((self.values.data**2, self.values.indices, self.values.indptr), shape=self.shape)


MatrixOperator = DenseOperator | SparseOperator
