"""Scorers made of other scorers."""

import numpy as np

from aucrank._core.matrices import map_rows
from aucrank._core.protocols import Scorer, Transformer
from aucrank._core.records import record
from aucrank._core.types import Floats, Ints, Matrix

# Members have a fixed cost a call, and use all cores themselves, so blocks are large and taken in turn.
_BLOCK_ROWS = 16_384


@record("sum_scorer")
class SumScorer:
    members: tuple[Scorer, ...]

    def score(self, X: Matrix) -> Floats:
        return sum((member.score(X) for member in self.members), np.zeros(X.shape[0]))


@record("weighted_scorer")
class WeightedScorer:
    weight: float
    inner: Scorer

    def score(self, X: Matrix) -> Floats:
        return self.weight * self.inner.score(X)


@record("view_scorer")
class ScaledScorer:
    """A scorer of scaled rows. The field names are those that model files hold."""

    view: Transformer
    inner: Scorer

    def score(self, X: Matrix) -> Floats:
        blocks = (X[start : start + _BLOCK_ROWS] for start in range(0, X.shape[0], _BLOCK_ROWS))
        return np.concatenate([np.zeros(0), *(self.inner.score(self.view.transform(block)) for block in blocks)])


@record("columns_scorer")
class ColumnsScorer:
    columns: Ints
    inner: Scorer

    def score(self, X: Matrix) -> Floats:
        return self.inner.score(X[:, self.columns])


@record("projection")
class Projection:
    """X·axes, after X's own columns where `extends` is set."""

    axes: Floats
    extends: bool = False

    def transform(self, X: Matrix) -> Floats:
        width = self.axes.shape[1]
        projected = map_rows(lambda block: block @ self.axes, X, tail=(width,), dtype=np.float32)
        return np.asarray(np.hstack([X, projected]) if self.extends else projected)


@record("projected_scorer")
class ProjectedScorer:
    projection: Transformer
    inner: Scorer

    def score(self, X: Matrix) -> Floats:
        return self.inner.score(self.projection.transform(X))


@record("joined")
class Joined:
    """The features of several transformers side by side."""

    parts: tuple[Transformer, ...]

    def transform(self, X: Matrix) -> Floats:
        return np.hstack([part.transform(X) for part in self.parts])


@record("combined_scorer")
class CombinedScorer:
    """features(X)·coef, for a few features."""

    features: Transformer
    coef: Floats

    def score(self, X: Matrix) -> Floats:
        return np.asarray(
            map_rows(lambda block: np.einsum("ij,j->i", self.features.transform(block), self.coef), X, width=256)
        )
