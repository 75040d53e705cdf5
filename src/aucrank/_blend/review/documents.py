"""The review learner's model of text, and of any other input that is too wide for trees and distances."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from aucrank._blend.review.member import Fitted, Lesson
from aucrank._core.labels import N, P, U
from aucrank._core.matrices import stack_rows
from aucrank._core.operators import SparseOperator
from aucrank._core.risks import Pairs, Side
from aucrank._core.rows import Rows
from aucrank._core.types import Floats, Matrix
from aucrank._features.scaling import block_scaling
from aucrank._features.scorers import LinearScorer
from aucrank._features.text_scorer import DocumentLength, DocumentScorer
from aucrank._solvers.losses import SquaredHinge
from aucrank._solvers.newton import Problem, minimize

# A text's weight in the document is its number of terms to this power, which gives a title a quarter of an abstract's.
_LENGTH_POWER = 0.5
# The squared length of the embedding, and of a constant feature, beside that of the terms.
_EMBEDDING_SHARE, _INTERCEPT_SHARE = 0.12, 0.8
# The cost of the labeled rows' errors, for each of them, and the negatives' share of it. So every positive is pushed
# up by itself, while the negatives act mostly through their mean.
_COST, _LOWER_SHARE = 0.12, 0.1
# The mean of the unlabeled rows counts as so many negatives, so that there is a lower side from the start.
_MEAN_WORTH = 1.0
# The cost stops growing at this many labels, so that the solver's work does too.
_MOST_LABELS = 5000


@dataclass(frozen=True)
class Documents:
    """Adds up a row's texts term by term, into a vector of about unit length."""

    # Each input column's place in that vector, as a matrix.
    folding: Matrix
    length: DocumentLength

    @staticmethod
    def of_texts(sample: Rows) -> "Documents":
        X, texts = sparse.csc_array(sample.X), sample.layout.texts
        length = DocumentLength(np.zeros(0, dtype=np.intp), np.zeros(0))
        filled = [X[:, text.terms.start : text.terms.stop] for text in texts]
        weights = np.array([part.nnz / max(len(np.unique(part.indices)), 1) for part in filled]) ** _LENGTH_POWER
        weights /= np.linalg.norm(weights) or 1
        ids = np.unique(np.concatenate([text.term_ids for text in texts]))
        columns, places, factors = [], [], []
        for text, weight in zip(texts, weights, strict=True):
            columns += [*text.terms, *text.embedding]
            places += [ids.searchsorted(text.term_ids), len(ids) + np.arange(len(text.embedding))]
            factors += [weight] * len(text.terms) + [np.sqrt(weight * _EMBEDDING_SHARE / weights.sum())] * len(
                text.embedding
            )
            if text.missing is not None:
                length = DocumentLength(np.append(length.missing, text.missing), np.append(length.shares, weight**2))
        longest = max(float(part.power(2).sum(axis=1).max()) for part in filled) or 1.0
        shape = X.shape[1], len(ids) + len(texts[0].embedding)
        folding = sparse.csr_array((factors / np.sqrt(longest), (columns, np.concatenate(places))), shape=shape)
        return Documents(folding, length)

    @staticmethod
    def of_columns(sample: Rows) -> "Documents":
        """For a matrix of which nothing is known: every column, and rows of unit length on average."""
        factor = block_scaling(sample.X, np.ones(len(sample))).factor
        typical = np.sqrt(sparse.csr_array(sample.X).power(2).mean(axis=0) @ factor**2) or 1.0
        nothing = DocumentLength(np.zeros(0, dtype=np.intp), np.zeros(0))
        return Documents(sparse.diags_array(factor / typical, format="csr"), nothing)

    def transform(self, X: Matrix) -> Matrix:
        """With the constant as a last feature."""
        folded = sparse.csr_array(X) @ self.folding
        folded.data /= np.repeat(self.length.of(X), np.diff(folded.indptr))
        constant = sparse.csr_array(np.full((X.shape[0], 1), np.sqrt(_INTERCEPT_SHARE)))
        return sparse.hstack([folded, constant], format="csr")


@dataclass
class DocumentModel:
    """A squared-hinge SVM. As a pair risk: the positives must outrank the origin, and the origin the negatives."""

    documents: Documents
    # Of the rows that `documents` was made from.
    sample: Rows
    # The last solution, from which the next fit starts.
    _coef: Floats | None = None

    @cached_property
    def _mean_and_origin(self) -> Matrix:
        mean = self.documents.transform(self.sample.X).mean(axis=0)
        return sparse.csr_array(np.stack([mean, np.zeros_like(mean)]))

    def fit(self, Z: Matrix, lesson: Lesson) -> Fitted:
        labeled = np.flatnonzero(lesson.labels.groups != U)
        groups, weights = np.append(lesson.labels.groups[labeled], N), np.append(lesson.labels.weights[labeled], 0)
        n_labels, weights[-1] = weights.sum(), _MEAN_WORTH
        upper, lower = (
            Side(rows, weights[rows] / weights[rows].sum()) for rows in map(np.flatnonzero, (groups == P, groups == N))
        )
        origin = Side(np.array([len(groups)]), np.ones(1))
        pairs = [Pairs(1 - _LOWER_SHARE, upper, origin), Pairs(_LOWER_SHARE, origin, lower)]
        values = stack_rows([Z[lesson.rows[labeled]], self._mean_and_origin])
        alpha = 1 / (2 * _COST * min(n_labels, _MOST_LABELS))
        problem = Problem(SparseOperator(values, np.zeros(Z.shape[1])), pairs, SquaredHinge, alpha)
        self._coef = coef = minimize(problem, self._coef, tol=2e-3, max_iter=20).coef

        scores = Z @ coef - np.sqrt(_INTERCEPT_SHARE) * coef[-1]  # The scorer leaves the constant out too.
        # At the minimum, coef is a sum of the rows. Few terms are shared, so a row's own part is what it added.
        own_parts = -problem.at(coef).risk.gradient[: len(labeled)] / (2 * alpha)
        held_out = scores[lesson.rows]
        held_out[labeled] -= own_parts
        documents = self.documents
        return Fitted(
            scores.__getitem__,
            held_out,
            lambda factor: DocumentScorer(LinearScorer(factor * (documents.folding @ coef[:-1])), documents.length),
        )
