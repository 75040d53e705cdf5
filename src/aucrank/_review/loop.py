"""The review loop, behind `aucrank.Review`, the sheet commands, the page and the simulation."""

import os
import threading
from typing import TYPE_CHECKING

import numpy as np

from aucrank._core.arguments import read_count
from aucrank._core.errors import InputError
from aucrank._core.labels import P, U
from aucrank._core.types import Bools, Ints
from aucrank._jobs.model import TableModel
from aucrank._jobs.progress import Progress
from aucrank._jobs.running import start
from aucrank._review.decisions import Decisions, State
from aucrank._review.encoding import Encoded, encode_table
from aucrank._review.models import explaining_model
from aucrank._review.offers import NO_ROWS, Offer, hiding_places
from aucrank._review.opening import Opened, open_project
from aucrank._review.settings import Settings

if TYPE_CHECKING:
    from aucrank._review.picking import Picker

_LISTS = ("positives", "negatives", "reviewed")


class Loop(Decisions):
    """The decisions, and the model that learns from them when rows are next asked for.

    A refit holds a lock of its own, so that what `Decisions` does never waits for it.

    Attributes:
        table: Its `cells`, its `names_at` some rows, and its `units`, which lead from rows to keys and back.
        warnings: On the table as it was read, and on what has changed since the project was last open.
    """

    def __init__(self, opened: Opened) -> None:
        super().__init__(opened)
        self.settings, self.path, self.is_new = opened.settings, opened.project.path, opened.is_new
        self.warnings, self._encoded = opened.warnings, opened.encoded
        self._fitting = threading.RLock()
        self._picker: Picker | None = None
        # The groups that the picker last learned, and the model of them once it has been asked for.
        self._learned: Ints | None = None
        self._model: TableModel | None = None

    @staticmethod
    def open(
        settings: Settings,
        project: str | os.PathLike[str] | None = None,
        progress: Progress | None = None,
        *,
        strict: bool = False,
        encode: bool = True,
    ) -> "Loop":
        """Start or resume. Without `encode`, an existing project's table is encoded only when a model is needed."""
        return Loop(open_project(settings, project, progress, strict=strict, encode=encode))

    @property
    def encoded(self) -> Encoded:
        """The `schema`, and the `guesses` about the columns."""
        if self._encoded is None:
            with self._fitting, start() as runner:
                self._encoded = self._encoded or encode_table(runner, self.table, self.settings)
        return self._encoded

    @property
    def files(self) -> list[str | None]:
        """What an output must not overwrite."""
        given = (self.path, self.settings.given.data, *(getattr(self.settings.labels, name) for name in _LISTS))
        given += tuple(self.settings.given.related.sources.values())
        return [os.fspath(path) for path in given if isinstance(path, str | os.PathLike)]

    def position(self, key: str) -> int | None:
        """The first row with this key, or None if the table has none."""
        (unit,) = self.table.units.with_keys([key])
        return None if unit < 0 else int(self.table.units.first_rows[unit])

    def can_learn(self) -> bool:
        """Whether there is a positive or a description. Until there is, no rows can be offered."""
        return self._has_lead(self._all_groups(self.state()))

    def next(self, count: int) -> Offer:
        """Up to `count` unchecked rows: the same ones until something is recorded, and skipped ones only if needed."""
        count = read_count("The size of the batch", count)
        with self._fitting:
            offer = self._standing_offer()
            if len(offer.rows) < count:
                state = self.state(count)
                earlier = self._standing_offer(state.version)
                offer = earlier.extended(self._batch(state, count), self.table.units.of_row).head(count)
                self._keep_offer(offer, state.version)
            return offer.head(count)

    def remaining(self) -> Offer:
        """Every unchecked unit, best first."""
        with self._fitting:
            state, units = self.state(), self.table.units
            scores = self._fitted(state).scores()[: len(units.of_row)].astype(np.float64)
        rows = np.flatnonzero(self._open_rows(state))
        rows = rows[np.argsort(-scores[rows], kind="stable")]
        if not units.are_rows:
            rows = rows[np.sort(np.unique(units.of_row[rows], return_index=True)[1])]
        if self.settings.learning.one_per_id:
            scores = (np.bincount(units.of_row, scores) / np.bincount(units.of_row))[units.of_row]
            rows = rows[np.argsort(-scores[rows], kind="stable")]
        return Offer(rows, scores[rows])

    def model(self) -> TableModel:
        """The model that orders the rows, with the traits that `reasons` needs. It refits if it has to."""
        with self._fitting:
            scorer = self._fitted(self.state()).scorer
            if self._model is None:
                assert self._learned is not None
                self._model = explaining_model(self.table, self.encoded.schema, self._learned, scorer)
            return self._model

    def groups(self) -> Ints:
        """The current group of each row, those from outside the table included."""
        return self._all_groups(self.state())

    def _batch(self, state: State, count: int) -> Offer:
        units = self.table.units
        if not state.is_open.any():
            return NO_ROWS
        picker, is_open = self._fitted(state), self._open_rows(state)
        drawn = self._rows_of(state.pending[: state.n_drawn], is_open)
        is_free = state.is_open.copy()
        is_free[state.skipped] = is_free[state.pending[: state.n_drawn]] = False
        size = min(count - len(drawn), int(np.count_nonzero(is_free)))
        rows, scores = NO_ROWS.rows, NO_ROWS.scores
        if size:
            among = np.pad(is_open & is_free[units.of_row], (0, self._n_outside))
            rows, scores = picker.pick(size, among, self.checks().found)
        if len(drawn):
            places = hiding_places(len(rows), len(drawn), (self.settings.learning.seed, state.version))
            rows, scores = np.insert(rows, places, drawn), np.insert(scores, places, picker.scores_of(drawn))
        if not len(rows):
            rows = self._rows_of(state.skipped[:count], is_open)
            scores = picker.scores_of(rows)
        elif state.is_held_up and len(state.skipped):  # At most half, since the page leaves skipped rows out.
            due = self._rows_of(state.skipped[: (count + 1) // 2], is_open)
            rows, scores = np.append(due, rows), np.append(picker.scores_of(due), scores)
        return Offer(rows, scores.astype(np.float64))

    def _open_rows(self, state: State) -> Bools:
        return np.asarray(state.is_open[self.table.units.of_row] & (state.groups == U))

    def _rows_of(self, some: Ints, is_open: Bools) -> Ints:
        """An unlabeled row of each of these units."""
        rows = self.table.units.first_rows[some]
        for place in np.flatnonzero(~is_open[rows]):
            rows[place] = (is_open & (self.table.units.of_row == some[place])).argmax()
        return rows

    @property
    def _n_outside(self) -> int:
        return len(self.table.snapshot.outside or ())

    def _all_groups(self, state: State) -> Ints:
        outside = self.table.snapshot.outside
        return state.groups if outside is None else np.concatenate([state.groups, outside.groups])

    def _has_lead(self, groups: Ints) -> bool:
        return self.settings.describe is not None or bool((groups == P).any())

    def _fitted(self, state: State) -> "Picker":
        groups = self._all_groups(state)
        if not self._has_lead(groups):
            raise InputError(
                "There is no positive to learn from yet. Record one that you know, pass some with --positives, or say "
                "what is sought with --describe."
            )
        if self._picker is None:
            from aucrank._review.picking import Picker  # Recording and the status need not wait for its imports.

            units, learning = self.table.units, self.settings.learning
            numbers = None if units.are_rows else np.append(units.of_row, len(units) + np.arange(self._n_outside))
            self._picker = Picker(
                self.encoded.rows, learning.seed, units=numbers, by_mean=learning.one_per_id, sought=self.encoded.sought
            )
        if self._learned is None or not np.array_equal(groups, self._learned):
            self._learned, self._model = None, None  # A fit that is interrupted is done again.
            self._picker.learn(groups)
            self._learned = groups
        return self._picker
