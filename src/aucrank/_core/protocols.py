"""What the layers ask of each other."""

from typing import Protocol

from aucrank._core.types import Floats, Ints, Matrix


class Scorer(Protocol):
    """A fitted model as a record of plain arrays. Scoring with it never imports scikit-learn, trees apart."""

    def score(self, X: Matrix) -> Floats:
        """One float64 score a row; higher means more likely positive."""


class Transformer(Protocol):
    """A fitted map from rows to dense features. It is a record."""

    def transform(self, X: Matrix) -> Floats: ...


class Operator(Protocol):
    """A feature matrix Z as a solver sees it, be it dense, sparse, implicit or spread over machines."""

    @property
    def shape(self) -> tuple[int, int]: ...

    def matvec(self, coef: Floats) -> Floats:
        """Z·coef, in float64."""

    def rmatvec(self, values: Floats) -> Floats:
        """Zᵀ·values, in float64."""

    def gram(self, weights: Floats) -> tuple[Floats, ...]:
        """Zᵀ·diag(weights)·Z, or as good an estimate as is cheap, for preconditioning.

        The result is (matrix,), (diagonal,), or (A, B) for the approximation A ⊗ B / Σ weights. Each array is a sum
        over rows. Z may be centred first, since no pair risk feels a shift of all scores.
        """

    def take(self, rows: Ints) -> "Operator":
        """The operator of some rows, in the order given."""


class FeatureMap(Protocol):
    """A fitted map from input rows to the features in which a model is linear. It is a record."""

    @property
    def width(self) -> int:
        """The number of features."""

    def transform(self, X: Matrix) -> Floats:
        """The features of one block, as a new dense float64 array."""

    def operator(self, X: Matrix, *, single: bool = False) -> Operator:
        """The features of all rows. With `single`, large arrays may be held in float32."""

    def scorer(self, coef: Floats) -> Scorer:
        """The model with these weights on the features."""
