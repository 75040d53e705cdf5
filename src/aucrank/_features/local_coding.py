"""The K-hyperplane feature map: z(x) = γ(x) ⊗ (x, 1), with γ the locality-constrained linear code of x."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from aucrank._core.matrices import map_rows, unbuffered
from aucrank._core.operators import DenseOperator, MatrixOperator, gram_sample
from aucrank._core.records import record
from aucrank._core.rows import Source, checked_columns
from aucrank._core.types import Floats, Ints, Matrix
from aucrank._features.landmarks import find_landmarks, squared_distances
from aucrank._features.scaling import Scaling, fit_scaling
from aucrank._features.scorers import MappedScorer

DEFAULT_LANDMARKS = 6
DEFAULT_LOCALITY = 0.3

_RIDGE = 1e-9
_FULL_GRAM_WIDTH = 1024


@record("local_coding")
class LocalCoding:
    scaling: Scaling
    # One row per landmark, in scaled units.
    landmarks: Floats
    # μ, the price of leaning on a far landmark.
    locality: float

    @property
    def width(self) -> int:
        return len(self.landmarks) * (self.scaling.width + 1)

    def codes(self, X: Matrix) -> Floats:
        """γ for each row. It minimizes ‖x − Σ γ_k·b_k‖² + μ·Σ ‖x − b_k‖²·γ_k² subject to Σ γ_k = 1."""
        return self._codes(self.scaling.operator(X)).T

    def transform(self, X: Matrix) -> Floats:
        return self.operator(X).to_array()

    def operator(self, X: Matrix, *, single: bool = False) -> "LocalOperator":
        points = self.scaling.operator(X, single=single)
        return LocalOperator(points, self._codes(points))

    def scorer(self, coef: Floats) -> MappedScorer:
        return MappedScorer(self, coef)

    def hyperplanes(self, coef: Floats) -> tuple[Floats, Floats]:
        """Each landmark's weights and offset, in the units of the input."""
        planes = coef.reshape(len(self.landmarks), -1)
        weights = planes[:, :-1] * self.scaling.factor
        return weights, planes[:, -1] - weights @ self.scaling.centre

    def _codes(self, points: MatrixOperator) -> Floats:
        k = len(self.landmarks)
        between = squared_distances(DenseOperator(self.landmarks), self.landmarks)

        def code_block(distances: Floats) -> Floats:
            with unbuffered():
                return _solve_codes(np.ascontiguousarray(distances.T), between, self.locality).T

        codes = map_rows(code_block, squared_distances(points, self.landmarks), width=k * k // 4, tail=(k,))
        return np.ascontiguousarray(codes.T)


def _solve_codes(distances: Floats, between: Floats, locality: float) -> Floats:
    """Solve (C + μ·diag(d²))z = 1 for all rows at once, where C_jk = (b_j − x)·(b_k − x), and return z / Σz.

    Rows run along the last axis, so each step of the LDLᵀ factorization is one vector operation for all of them.
    """
    k, n_rows = distances.shape
    # The ridge keeps the system regular for a row that sits on a landmark.
    diagonal = (1 + locality) * distances + (_RIDGE * distances.sum(axis=0) + 1e-150)
    lower, pivots, solution = np.empty((k, k, n_rows)), np.empty((k, n_rows)), np.ones((k, n_rows))
    for j in range(k):
        column = distances[j:] + distances[j]
        column -= between[j:, j, None]
        column *= 0.5
        column[0] = diagonal[j]
        if j:
            column -= np.einsum("min,mn->in", lower[:j, j:], lower[:j, j] * pivots[:j])
        pivots[j] = column[0]
        np.divide(column, pivots[j], out=lower[j, j:])
        solution[j + 1 :] -= lower[j, j + 1 :] * solution[j]
    solution /= pivots
    for j in range(k - 2, -1, -1):
        solution[j] -= np.einsum("in,in->n", lower[j, j + 1 :], solution[j + 1 :])
    return np.asarray(solution / solution.sum(axis=0))


@dataclass(frozen=True)
class LocalOperator:
    """The n × K(d + 1) feature matrix, held as its n × d points and K × n codes."""

    points: MatrixOperator
    codes: Floats

    @property
    def shape(self) -> tuple[int, int]:
        return self.points.shape[0], len(self.codes) * (self.points.shape[1] + 1)

    def matvec(self, coef: Floats) -> Floats:
        planes = coef.reshape(len(self.codes), -1)
        if self._single_codes is not None:
            planes = planes.astype(np.float32)
            scores = planes[:, :-1] @ self.points.values.T
            scores += planes[:, -1:]
            return np.asarray(np.einsum("kn,kn->n", self._single_codes, scores), dtype=np.float64)
        local_scores = self.points.matvec(planes[:, :-1].T)
        return np.asarray(np.einsum("kn,nk->n", self.codes, local_scores) + planes[:, -1] @ self.codes)

    def rmatvec(self, values: Floats) -> Floats:
        shared = self.codes * values if self._single_codes is None else self._single_codes * values.astype(np.float32)
        return np.column_stack([self.points.rmatvec(shared.T).T, shared.sum(axis=1)]).ravel()

    @cached_property
    def _single_codes(self) -> Floats | None:
        """Beside narrow float32 points, widening the products to float64 would take as long as they do."""
        values = self.points.values
        return self.codes.astype(np.float32) if values.dtype == np.float32 and np.isfortran(values) else None

    def gram(self, weights: Floats) -> tuple[Floats, ...]:
        if self.shape[1] <= _FULL_GRAM_WIDTH:
            rows, weights = gram_sample(self.points, weights, self.shape[1])
            # Single precision halves the cost where the cost matters.
            dtype = np.float32 if len(rows) * self.shape[1] ** 2 > 1 << 25 else np.float64
            roots = np.sqrt(weights)
            features = self.take(rows).to_array(roots, dtype)
            # Codes sum to 1, so the offsets can shift all scores alike. Only centring shows that this costs nothing.
            unit: Floats = (roots / (np.linalg.norm(roots) or 1)).astype(dtype)
            features -= np.outer(unit @ features, unit).T
            return (np.asarray(features.T @ features, dtype=np.float64),)
        (inner,) = self.points.gram(weights)
        if inner.ndim == 1:
            bordered = np.append(inner, weights.sum())
        else:
            bordered = np.pad(inner, (0, 1))
            bordered[-1, -1] = weights.sum()
        return (self.codes * weights) @ self.codes.T, bordered

    def take(self, rows: Ints) -> "LocalOperator":
        return LocalOperator(self.points.take(rows), self.codes.take(rows, axis=1))

    def to_array(self, row_factors: Floats | float = 1.0, dtype: Any = np.float64) -> Floats:
        n_rows, n_columns = self.points.shape
        points = np.ones((n_columns + 1, n_rows), dtype)
        points[:-1] = self.points.to_array().T
        codes = (self.codes * row_factors).astype(dtype)
        with unbuffered():
            products: Floats = codes[:, None] * points
        return products.reshape(self.shape[1], n_rows).T


def fit_local_coding(
    source: Source, n_landmarks: int, *, standardize: bool, seed: int, locality: float = DEFAULT_LOCALITY
) -> LocalCoding:
    scaling = fit_scaling(checked_columns(source), standardize=standardize)
    return LocalCoding(scaling, find_landmarks(source, scaling, n_landmarks, seed), locality)
