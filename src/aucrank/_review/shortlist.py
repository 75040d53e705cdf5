"""The rows of a large table that are worth scoring in a round."""

import numpy as np
from scipy.sparse import linalg

from aucrank._blend.review.learner import ReviewBlend
from aucrank._core.matrices import take_rows
from aucrank._core.types import Bools, Floats, Ints, Matrix

# A table of up to this many rows is scored whole.
WHOLE_ROWS = 30_000
# The rows of a slice, and the old leaders, that show how the model has changed. Several times as many then lead.
_PART_ROWS, _LEADING_PARTS = 1000, 3


class Shortlist:
    """The first round scores every row. Later ones move every score by a linear likeness of the model's change, and
    score only the rows that lead then. Texts have a linear model, which is as cheap to score whole.
    """

    def __init__(self, X: Matrix, units: Ints | None, *, by_mean: bool) -> None:
        """With `by_mean`, rows with equal `units` are scored together."""
        self._X, self._units, self._by_mean, self._turn = X, units, by_mean, 0
        self._blend: ReviewBlend | None = None
        # Each row's score in two parts. That of the ordinary columns is a guess, unless it is current.
        self._on_documents, self._on_points = np.zeros((2, X.shape[0]))
        self._is_current = np.zeros(X.shape[0], dtype=bool)

    def scored(self, blend: ReviewBlend, is_open: Bools, count: int) -> tuple[Ints, Floats]:
        """Open rows that hold the best `count` units, or nearly, and their rough scores."""
        if blend is not self._blend:
            self._follow(blend, is_open)
        guesses, size, units = self._scores(), _LEADING_PARTS * _PART_ROWS + 2 * count, self._units
        rows = _leading(guesses, is_open, size)
        while units is not None and len(rows) == size and len(np.unique(units[rows])) < count:
            rows = _leading(guesses, is_open, size := 4 * size)
        self._score(blend, rows)
        rows = rows[np.argsort(-self._scores(rows), kind="stable")]
        if units is not None and self._by_mean:
            firsts = np.sort(np.unique(units[rows], return_index=True)[1])
            best = rows[firsts[: max(count, firsts.searchsorted(20 * count))]]
            rows = np.flatnonzero(is_open & np.isin(units, units[best]))
            self._score(blend, rows)
        return rows, self._scores(rows)

    def _follow(self, blend: ReviewBlend, is_open: Bools) -> None:
        if blend.document_scorer is not None:
            self._on_documents = blend.document_scorer.score(self._X)
        if blend.rough_column_scorer is None:
            self._on_points[:], self._is_current[:] = 0, True
        elif self._blend is None:
            self._on_points, self._is_current[:] = blend.rough_column_scorer.score(self._X), True
        else:
            # The slices take turns, so that no row is forgotten.
            step, self._turn = len(is_open) // _PART_ROWS + 1, self._turn + 1
            leaders = _leading(self._scores(), is_open, _PART_ROWS)
            rows = np.union1d(np.arange(self._turn % step, len(is_open), step), leaders)
            scores = blend.rough_column_scorer.score(take_rows(self._X, rows))
            self._on_points += _likeness(self._X, rows, scores - self._on_points[rows])
            self._is_current[:] = False
            self._on_points[rows], self._is_current[rows] = scores, True
        self._blend = blend

    def _scores(self, rows: Ints | slice = slice(None)) -> Floats:
        return np.asarray(self._on_documents[rows] + self._on_points[rows])

    def _score(self, blend: ReviewBlend, rows: Ints) -> None:
        if blend.rough_column_scorer is not None and len(rows := rows[~self._is_current[rows]]):
            self._on_points[rows] = blend.rough_column_scorer.score(take_rows(self._X, rows))
            self._is_current[rows] = True


def _likeness(X: Matrix, rows: Ints, values: Floats) -> Floats:
    """For every row, a linear fit to the values of some."""
    known = take_rows(X, rows).astype(np.float64)
    mean = known.mean(axis=0)
    centred = linalg.LinearOperator(known.shape, lambda v: known @ v - mean @ v, lambda v: known.T @ v - mean * v.sum())
    coef = linalg.lsqr(centred, values - values.mean(), damp=1, iter_lim=20)[0]
    return np.asarray(X @ coef.astype(X.dtype) + (values.mean() - mean @ coef))


def _leading(scores: Floats, among: Bools, count: int) -> Ints:
    """Best first."""
    rows = np.flatnonzero(among)
    if len(rows) > count:
        rows = np.sort(rows[np.argpartition(-scores[rows], count)[:count]])
    return rows[np.argsort(-scores[rows], kind="stable")]
