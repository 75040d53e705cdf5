"""A review's decisions: recording them, and what they make of each row. Nothing here waits for a model."""

import secrets
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from aucrank._core.arguments import read_option, require_fraction
from aucrank._core.errors import InputError
from aucrank._core.labels import N, P, U
from aucrank._core.types import Bools, Ints
from aucrank._evaluation.stopping import Checks, is_held_up, random_draws
from aucrank._io.reading.names import listed
from aucrank._reporting.status import Status
from aucrank._review.identity import key_numbers, key_texts
from aucrank._review.ledger import Ledger
from aucrank._review.offers import NO_ROWS, Offer, draw_units
from aucrank._review.opening import Opened
from aucrank._review.progress import status_of
from aucrank._review.project import Answer, Entry
from aucrank._review.units import places_among

MOST_NOTE_LENGTH = 10_000
_GROUPS = {"yes": P, "no": N, "skip": U}


class Decision(NamedTuple):
    key: str
    answer: Answer
    note: str | None = None


@dataclass(frozen=True)
class State:
    """A copy of the decisions at one moment."""

    # The length of the history.
    version: int
    # Each row's group, and for each unit whether it is unchecked.
    groups: Ints
    is_open: Bools
    # Units: those skipped, longest ago first, and the random draws that await an answer, in their order.
    skipped: Ints
    pending: Ints
    # How many of those draws belong in a batch of the size that was asked for.
    n_drawn: int
    # Whether only such draws and the skipped units stand in the way of stopping.
    is_held_up: bool


class Decisions:
    """Safe to use from several threads. Each call first takes in what other processes have recorded."""

    def __init__(self, opened: Opened) -> None:
        self.table = opened.table
        self._project, self._fingerprint, self._seed = opened.project, opened.fingerprint, opened.settings.learning.seed
        self._lock = threading.RLock()
        self._forget(opened.edition)

    def record(
        self, decisions: Sequence[Decision], token: str | None = None, *, only_news: bool = False
    ) -> list[Entry]:
        """Commit all as one step, or none. A token that was used before records nothing, and gives what it did then.

        With `only_news`, a decision that the row already has is passed over.
        """
        units = self._checked(decisions)
        rows, is_gone = self.table.units.first_rows[units], units < 0
        was_labeled = (~self.table.snapshot.is_unlabeled[units] & ~is_gone).tolist()
        names = [
            d.key if gone else name for d, name, gone in zip(decisions, self.table.names_at(rows), is_gone, strict=True)
        ]
        with self._synced(write=True) as ledger:
            if token in ledger.by_token:
                return ledger.by_token[token]
            news = [
                (decision.key, name, decision.answer, decision.note, known)
                for decision, name, known in zip(decisions, names, was_labeled, strict=True)
                if not (only_news and _is_repeat(decision, ledger.current.get(decision.key)))
            ]
            return self._append(news, token)

    def undo(self, token: str | None = None, *, of: str | None = None) -> list[Entry]:
        """Take back the latest step that stands. It gives the new entries, which are none if there is no such step.

        With `of`, it is the step that had this token, unless one of its rows has been decided again.
        """
        with self._synced(write=True) as ledger:
            if token in ledger.by_token:
                return ledger.by_token[token]
            latest = ledger.steps[-1] if ledger.steps else []
            if of is not None:
                step = ledger.by_token.get(of, [])
                latest = step if all(ledger.current.get(entry.key) == entry for entry in step) else []
            return self._append([(entry.key, entry.name, "undo", None, entry.was_labeled) for entry in latest], token)

    def knows(self, keys: Sequence[str]) -> Bools:
        """Which keys are those of a row that the table has, or once had."""
        numbers, snapshot = key_numbers(keys), self.table.snapshot
        return (places_among(snapshot.unit_keys, numbers) >= 0) | (places_among(snapshot.gone, numbers) >= 0)

    def identity(self) -> str:
        """A random name, which tells this project from an earlier one at the same path."""
        with self._synced(write=True):
            self._project.put("identity", name := self._project.get("identity") or secrets.token_hex(8))
        return str(name)

    def history(self) -> list[Entry]:
        with self._synced() as ledger:
            return list(ledger.entries)

    def current(self) -> dict[str, Entry]:
        """The decision that stands for each key, skips and rows that are gone included."""
        with self._synced() as ledger:
            return dict(ledger.current)

    def version(self) -> int:
        """It rises with every entry."""
        with self._synced() as ledger:
            return len(ledger.entries)

    def checks(self) -> Checks:
        with self._synced() as ledger:
            return ledger.checks(self._n_open())

    def status(self, recall: float | None = None) -> Status:
        """A recall becomes the project's target, which decides when rows are drawn at random."""
        if recall is not None:
            require_fraction("--recall", recall, one=True)
        with self._synced(write=recall is not None) as ledger:
            target = float(recall or self._project.get("recall"))
            self._project.put("recall", target)
            is_outdated = self._project.get("edition") != ledger.edition
            return status_of(ledger, self._n_open(), self._skipped_keys(), target, is_outdated=is_outdated)

    def state(self, batch_size: int = 0) -> State:
        """Draws as many rows at random as a batch of this size lacks. They are committed, and never drawn anew."""
        with self._lock:
            with self._synced():
                wanted, is_waiting = self._draws_wanted(batch_size)
                wanted = min(wanted, self._n_open() - len(self._skipped_keys()))
                is_short = wanted > len(self._pending())
            if is_short:
                with self._synced(write=True):
                    self._draw(wanted - len(self._pending()))
                self.version()  # Reads the draws back.
            decided, ledger = self._decided[self.table.units.of_row], self._ledger
            groups = np.where(decided == U, self.table.rows.groups, decided)
            skipped = self._open(sorted(ledger.skipped, key=lambda key: ledger.current[key].number))
            return State(
                len(ledger.entries), groups, self._is_open.copy(), skipped, self._pending(), wanted, is_waiting
            )

    def close(self) -> None:
        with self._lock:
            self._project.close()

    def _standing_offer(self, version: int | None = None) -> Offer:
        """The project keeps it, since a warm refit and one from scratch order close rows a little differently."""
        with self._synced() as ledger:
            kept = self._project.get("batch")
            stands = kept and kept["for"] == [self._fingerprint, len(ledger.entries) if version is None else version]
        return Offer(np.array(kept["rows"], np.int64), np.array(kept["scores"])) if stands else NO_ROWS

    def _keep_offer(self, offer: Offer, version: int) -> None:
        keys, rows, scores = self.table.units.keys_at(offer.rows), offer.rows.tolist(), offer.scores.tolist()
        with self._synced(write=True) as ledger:
            # A skipped row keeps the turn that it had.
            self._project.add_offers(ledger.edition, (key for key in keys if key not in ledger.skipped), is_drawn=False)
            self._project.put("batch", {"for": [self._fingerprint, version], "rows": rows, "scores": scores})

    def _draws_wanted(self, batch_size: int) -> tuple[int, bool]:
        """How many belong in the batch, and whether the review only waits for answers that it has asked for."""
        if not (size := min(batch_size, self._n_open())):
            return 0, False
        evidence, recall = self._ledger.evidence(self._n_open(), self._skipped_keys()), self._project.get("recall")
        if is_held_up(evidence, recall):
            return min(len(self._pending()), size), True
        return random_draws(evidence, recall, size), False

    def _draw(self, count: int) -> None:
        ledger, is_free = self._ledger, self._is_open.copy()
        is_free[self._open([*ledger.pending, *ledger.skipped])] = False
        seed = self._seed, ledger.last_offer, len(ledger.entries)
        drawn = draw_units(is_free, count, seed)
        self._project.add_offers(ledger.edition, key_texts(self.table.units.keys[drawn]), is_drawn=True)

    def _pending(self) -> Ints:
        waiting = self._ledger.pending
        return self._open(sorted(waiting.keys() - self._ledger.skipped, key=waiting.__getitem__))

    def _skipped_keys(self) -> list[str]:
        return key_texts(self.table.units.keys[self._open(self._ledger.skipped)])

    def _open(self, keys: Iterable[str]) -> Ints:
        """The unchecked units among these."""
        units = self.table.units.with_keys(list(keys))
        return units[(units >= 0) & self._is_open[units]]

    def _n_open(self) -> int:
        return int(np.count_nonzero(self._is_open))

    def _checked(self, decisions: Sequence[Decision]) -> Ints:
        """The unit of each decision, or -1 for one that has left the table."""
        for _, answer, note in decisions:
            read_option("The answer", answer, _GROUPS)
            _require_note(note)
        keys = [decision.key for decision in decisions]
        if unknown := [keys[place] for place in np.flatnonzero(~self.knows(keys))]:
            raise InputError(f"The project has no row with the key {listed(unknown, 3)}, so nothing was recorded.")
        if len(set(keys)) < len(keys):
            raise InputError("A row has two decisions at once, so nothing was recorded. Give each row one.")
        return self.table.units.with_keys(keys)

    def _append(self, news: Sequence[tuple[str, str, str, str | None, bool]], token: str | None) -> list[Entry]:
        """The ledger reads the entries back once they are committed, as it does those of other processes."""
        ledger, time = self._ledger, datetime.now(UTC).isoformat(timespec="milliseconds")
        first, step = len(ledger.entries) + 1, ledger.entries[-1].step + 1 if ledger.entries else 1
        entries = [
            Entry._make((number, step, time, *new, token if number == first else None))
            for number, new in enumerate(news, first)
        ]
        self._project.append(entries)
        return entries

    @contextmanager
    def _synced(self, *, write: bool = False) -> Iterator[Ledger]:
        with self._lock, self._project.transaction(write=write):
            ledger = self._ledger
            try:
                if entries := self._project.entries_after(len(ledger.entries)):
                    self._take_in(entries)
                for offer in self._project.offers_after(ledger.last_offer):
                    ledger.add_offer(*offer)
            except BaseException:  # Such as Ctrl-C in a notebook. The next call reads the project from its start.
                self._forget(ledger.edition)
                raise
            yield ledger

    def _forget(self, edition: int) -> None:
        self._ledger, self._is_open = Ledger(edition), self.table.snapshot.is_unlabeled.copy()
        # Each unit's group by its decision.
        self._decided = np.full(len(self._is_open), U, np.int8)

    def _take_in(self, entries: list[Entry]) -> None:
        ledger = self._ledger
        for _, step in groupby(entries, attrgetter("step")):
            ledger.add_step(list(step))
        keys = list({entry.key for entry in entries})
        groups = np.array([_GROUPS[ledger.current[key].answer] if key in ledger.current else U for key in keys])
        units = self.table.units.with_keys(keys)
        ledger.gone.update(keys[place] for place in np.flatnonzero(units < 0))
        units, groups = units[units >= 0], groups[units >= 0]
        self._decided[units], self._is_open[units] = groups, (groups == U) & self.table.snapshot.is_unlabeled[units]


def _is_repeat(decision: Decision, standing: Entry | None) -> bool:
    return standing is not None and decision.answer == standing.answer and decision.note in (None, standing.note)


def _require_note(note: object) -> None:
    if note is None:
        return
    if not isinstance(note, str) or len(note) > MOST_NOTE_LENGTH or note != note.encode(errors="replace").decode():
        raise InputError(f"The note is {note!a:.60}. Give text of at most {MOST_NOTE_LENGTH:,} characters.")
