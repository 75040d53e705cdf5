"""The rows of a large table that are worth scoring in a round."""

import numpy as np
from scipy.sparse import linalg

from aucrank._core.matrices import take_rows
from aucrank._core.protocols import Scorer
from aucrank._core.types import Bools, Floats, Ints, Matrix

# A table of up to this many rows is scored whole.
WHOLE_ROWS = 30_000
# The size of each of a shortlist's three parts.
_PART_ROWS = 8000
# The turn's rows that a linear likeness of the model is fitted to.
_LIKENESS_ROWS = 2000


class Shortlist:
    """The first round scores every row. Later ones score the rows that led when they were last scored, those that lead
    under a linear likeness of the new model, and a slice that takes its turn, so that no row is forgotten.
    """

    def __init__(self, X: Matrix, units: Ints | None) -> None:
        """Rows with equal `units` are scored together."""
        self._X, self._units, self._turn = X, units, 0
        self._scorer: Scorer | None = None
        # Each row's last score, on the scale of the current model, and whether that model gave it.
        self._scores: Floats = np.zeros(X.shape[0])
        self._is_current = np.zeros(X.shape[0], dtype=bool)

    def scored(self, scorer: Scorer, is_open: Bools, count: int) -> tuple[Ints, Floats]:
        """Open rows that hold the best `count` units, or nearly, and their scores."""
        if self._scorer is None:
            self._scores, self._is_current[:] = scorer.score(self._X), True
        elif scorer is not self._scorer:
            self._is_current[:] = False
            self._score(scorer, _leading(self._likeness(scorer), is_open, _PART_ROWS))
        self._scorer = scorer
        rows = _leading(self._scores, is_open, _PART_ROWS + count)
        self._score(scorer, rows)
        rows = _leading(self._scores, is_open & self._is_current, _PART_ROWS + count)
        if self._units is not None:
            rows = np.flatnonzero(is_open & np.isin(self._units, self._units[rows[: 20 * count]]))
            self._score(scorer, rows)
        return rows, self._scores[rows]

    def _likeness(self, scorer: Scorer) -> Floats:
        """Score the slice whose turn it is, and from that guess every row's score."""
        step = len(self._scores) // _PART_ROWS + 1
        self._turn += 1
        rows = np.arange(self._turn % step, len(self._scores), step)
        before = self._scores[rows].mean()
        self._score(scorer, rows)
        after = self._scores[rows].mean()
        self._scores[~self._is_current] += after - before
        rows = rows[:: max(len(rows) // _LIKENESS_ROWS, 1)]
        X = take_rows(self._X, rows).astype(np.float64)
        mean = X.mean(axis=0)
        centred = linalg.LinearOperator(X.shape, lambda v: X @ v - mean @ v, lambda v: X.T @ v - mean * v.sum())
        coef = linalg.lsqr(centred, self._scores[rows] - after, damp=1, iter_lim=20)[0]
        return np.asarray(self._X @ coef.astype(self._X.dtype))

    def _score(self, scorer: Scorer, rows: Ints) -> None:
        if len(rows := rows[~self._is_current[rows]]):
            self._scores[rows], self._is_current[rows] = scorer.score(take_rows(self._X, rows)), True


def _leading(scores: Floats, among: Bools, count: int) -> Ints:
    """Best first."""
    rows = np.flatnonzero(among)
    if len(rows) > count:
        rows = np.sort(rows[np.argpartition(-scores[rows], count)[:count]])
    return rows[np.argsort(-scores[rows], kind="stable")]
