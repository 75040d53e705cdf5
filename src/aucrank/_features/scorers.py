"""Frozen models: a feature map and its weights."""

import numpy as np

from aucrank._core.matrices import is_sparse, map_rows
from aucrank._core.protocols import FeatureMap
from aucrank._core.records import record
from aucrank._core.types import Floats, Matrix


@record("linear_scorer")
class LinearScorer:
    """X·coef, with coef in the units of the input."""

    coef: Floats

    def score(self, X: Matrix) -> Floats:
        if is_sparse(X):
            return np.asarray(X @ self.coef)
        return np.asarray(map_rows(self._score_block, X))

    def _score_block(self, block: Floats) -> Floats:
        coef = self.coef.reshape(block.shape[1])  # einsum would stretch a single weight over every column.
        # BLAS rounds a row differently by its place in the block, which would break the ties of identical rows.
        return np.asarray(np.einsum("ij,j->i", np.ascontiguousarray(block, dtype=np.float64), coef))


@record("mapped_scorer")
class MappedScorer:
    """features(X)·coef, a block at a time."""

    features: FeatureMap
    coef: Floats

    def score(self, X: Matrix) -> Floats:
        width = min(self.features.width // 12, 64)
        return np.asarray(map_rows(lambda block: self.features.operator(block).matvec(self.coef), X, width=width + 1))
