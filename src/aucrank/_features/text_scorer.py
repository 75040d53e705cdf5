"""A linear score of several texts of a row, read as one document."""

import numpy as np

from aucrank._core.matrices import dense
from aucrank._core.records import record
from aucrank._core.types import Floats, Ints, Matrix
from aucrank._features.scorers import LinearScorer


@record("document_length")
class DocumentLength:
    """1 for a row that has all its texts. A missing text takes away its share of the square."""

    # The indicators of missing texts.
    missing: Ints
    shares: Floats

    def of(self, X: Matrix) -> Floats:
        left = 1 - (dense(X[:, self.missing]) * self.shares).sum(axis=1)
        return np.sqrt(np.where(left > 1e-9, left, 1))


@record("document_scorer")
class DocumentScorer:
    """So a title without an abstract counts as a whole document, and not as a faint one."""

    linear: LinearScorer
    length: DocumentLength

    def score(self, X: Matrix) -> Floats:
        return self.linear.score(X) / self.length.of(X)
