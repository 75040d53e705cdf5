"""The model of a review, and the rows that it wants checked next."""

from dataclasses import replace

import numpy as np

from aucrank._blend.review.learner import ReviewBlend, ReviewLearner
from aucrank._blend.review.member import Lesson
from aucrank._core.labels import N, P, U
from aucrank._core.matrices import stack_rows, take_rows
from aucrank._core.protocols import Scorer
from aucrank._core.rows import Rows
from aucrank._core.threads import one_blas_thread
from aucrank._core.types import Bools, Floats, Ints, Matrix
from aucrank._review.exploring import exploring_places, unexplored
from aucrank._review.shortlist import WHOLE_ROWS, Shortlist

_EXPLORED_ROWS = 2000


class Picker:
    """A small table is prepared once and scored whole in every round. Of a large one, only a `Shortlist` is."""

    def __init__(
        self, rows: Rows, seed: int, *, units: Ints | None = None, by_mean: bool = False, sought: Matrix | None = None
    ) -> None:
        """`units` are equal for rows that one decision covers. A unit ranks by its best row, or else `by_mean`.

        `sought` holds the features of a made-up row, which is learned as one more positive.
        """
        self._rows, self._units, self._by_mean, self._sought = rows, units, by_mean, sought
        self._seed, self._groups = seed, rows.groups
        self._learner = ReviewLearner(rows, seed)
        self._shortlist = Shortlist(rows.X, units, by_mean=by_mean) if len(rows) > WHOLE_ROWS else None
        self._prepared = None if self._shortlist else self._learner.prepare(self._with_sought(rows.X))
        self._blend: ReviewBlend | None = None

    @property
    def scorer(self) -> Scorer:
        assert self._blend is not None
        return self._blend.scorer

    def learn(self, groups: Ints) -> None:
        """From every row's current group. There must be a positive, or `sought`."""
        lesson, prepared, self._groups = self._lesson(groups), self._prepared, groups
        if prepared is None:
            own = lesson.rows < len(groups)
            prepared = self._learner.prepare(self._with_sought(take_rows(self._rows.X, lesson.rows[own])))
            lesson = replace(lesson, rows=np.where(own, own.cumsum() - 1, own.sum()))
        with one_blas_thread():
            self._blend = self._learner.fit(prepared, lesson)

    def pick(self, count: int, is_open: Bools, answers: Bools) -> tuple[Ints, Floats]:
        """The open rows to check next, one for each unit, and their scores. `answers` are those so far, in order."""
        assert self._blend is not None
        rows, scores = self._best(count, is_open)
        n_positives, n_open = np.count_nonzero(self._groups == P), np.count_nonzero(is_open)
        places = exploring_places(answers, int(n_positives), int(n_open), len(rows))
        # Texts are all about equally far apart, so distances show no way there.
        if len(places) and self._blend.share_on_points >= 0.5:
            others = self._unexplored(len(places), is_open, rows, np.random.default_rng([self._seed, len(answers)]))
            places = places[: len(others)] - np.arange(len(others))
            rows = np.insert(rows, places, others)[:count]
            scores = np.insert(scores, places, self.scores_of(others))[:count]
        return rows, scores

    def scores_of(self, rows: Ints) -> Floats:
        """As the rows are ranked: by their own scores, or `by_mean`."""
        if self._units is None or not self._by_mean:
            return self.scorer.score(take_rows(self._rows.X, rows))
        members = np.flatnonzero(np.isin(self._units, self._units[rows]))
        units, place = np.unique(self._units[members], return_inverse=True)
        means = np.bincount(place, self.scorer.score(take_rows(self._rows.X, members))) / np.bincount(place)
        return np.asarray(means[units.searchsorted(self._units[rows])])

    def scores(self) -> Floats:
        """Of every row."""
        return self.scorer.score(self._rows.X)

    def _best(self, count: int, is_open: Bools) -> tuple[Ints, Floats]:
        assert self._blend is not None
        if self._shortlist is not None:
            rows, scores = self._shortlist.scored(self._blend, is_open, count)
        else:
            rows = np.flatnonzero(is_open)
            scores = self._blend.scores(rows)
        order = np.argsort(-scores, kind="stable")
        rows, scores = rows[order], scores[order]
        if self._units is not None:
            _, best, unit = np.unique(self._units[rows], return_index=True, return_inverse=True)
            scores = np.bincount(unit, scores) / np.bincount(unit) if self._by_mean else scores[best]
            order = np.lexsort((best, -scores))
            rows, scores = rows[best[order]], scores[order]
        if self._shortlist is None:
            return rows[:count], scores[:count]
        scores = self.scores_of(rows[:count])
        order = np.argsort(-scores, kind="stable")
        return rows[order], scores[order]

    def _unexplored(self, count: int, is_open: Bools, taken: Ints, random: np.random.Generator) -> Ints:
        units = np.arange(len(is_open)) if self._units is None else self._units
        rows = random.permutation(np.flatnonzero(is_open & ~np.isin(units, units[taken])))[:_EXPLORED_ROWS]
        rows = rows[np.unique(units[rows], return_index=True)[1]]
        if not len(rows):
            return rows
        rejected = random.permutation(np.flatnonzero(self._groups == N))[:_EXPLORED_ROWS]
        points = self._learner.prepare(take_rows(self._rows.X, np.append(rows, rejected))).points
        assert points is not None
        return rows[unexplored(points[: len(rows)], points[len(rows) :], count, random)]

    def _with_sought(self, X: Matrix) -> Matrix:
        return X if self._sought is None else stack_rows([X, self._sought])

    def _lesson(self, groups: Ints) -> Lesson:
        keys, weights = self._rows.keys, self._rows.weights
        if self._sought is not None:
            groups = np.append(groups, np.int8(P))
            keys = None if keys is None else np.append(keys, np.uint64(0))
            weights = None if weights is None else np.append(weights, 1.0)
        if (groups == P).all():  # Nothing is left to rank, but a model is still asked for.
            groups = np.append(groups[:1], np.full(len(groups) - 1, U, dtype=np.int8))
        return self._learner.lesson(Rows(None, groups, weights, keys=keys))
