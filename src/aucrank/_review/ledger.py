"""What a project's history comes to: each row's current decision, and the checks as the stopping rule must see them."""

from array import array
from collections.abc import Iterable

import numpy as np

from aucrank._core.types import Bools, Ints
from aucrank._evaluation.stopping import Checks
from aucrank._review.project import Entry

# A check's answer. It is withdrawn by an undo or a skip.
_NO, _YES, _WITHDRAWN = 0, 1, -1
# A row's turn is the number of its draw, or else minus the number of its latest offer.
_NOT_OFFERED = 0
_LEFT_OUT_SHARE = 0.02


class Ledger:
    """It is fed each entry and offer once, in order, so a round costs no more Python as the history grows."""

    def __init__(self, edition: int) -> None:
        # It rises whenever the rows to be checked change other than by a decision.
        self.edition = edition
        self.entries: list[Entry] = []
        # The decision that stands for each key. It may be a skip.
        self.current: dict[str, Entry] = {}
        self.skipped: set[str] = set()
        # The decided rows that have left the table.
        self.gone: set[str] = set()
        # The steps that stand, in order, and the entries of each step that came with a token.
        self.steps: list[list[Entry]] = []
        self.by_token: dict[str, list[Entry]] = {}
        # The number of the project's latest offer.
        self.last_offer = 0
        # Each row that this edition has offered, with its turn, and the draws that await a yes or no.
        self.turns: dict[str, int] = {}
        self.pending: dict[str, int] = {}
        # For each entry, by its number, the decision that it replaced.
        self._replaced: dict[int, Entry] = {}
        # A row's place among the checks is that of its first yes or no. A change of mind keeps the place.
        self._places: dict[str, int] = {}
        self._answers, self._turn_of_place = array("b"), array("q")

    def add_offer(self, number: int, edition: int, key: str, is_drawn: bool) -> None:
        self.last_offer = number
        if edition != self.edition or self.turns.get(key, _NOT_OFFERED) > 0:
            return
        self.turns[key] = number if is_drawn else -number
        if key in self._places:
            self._turn_of_place[self._places[key]] = self.turns[key]
        elif is_drawn:
            self.pending[key] = number

    def add_step(self, step: list[Entry]) -> None:
        self.entries += step
        if step[0].token is not None:
            self.by_token[step[0].token] = step
        if step[0].answer == "undo":
            # It takes back the latest step about its rows, which need not be the last one.
            place = next(at for at in reversed(range(len(self.steps))) if self.steps[at][0].key == step[0].key)
            for entry in self.steps.pop(place):
                self._set(entry.key, self._replaced.pop(entry.number, None))
            return
        self.steps.append(step)
        for entry in step:
            if entry.key in self.current:
                self._replaced[entry.number] = self.current[entry.key]
            self._set(entry.key, entry)

    def checks(self, unchecked: int) -> Checks:
        """Every check, in the order in which it was made."""
        found, turns = self._standing()
        return Checks(found, turns > 0, unchecked)

    def evidence(self, unchecked: int, skipped: Iterable[str]) -> Checks:
        """The checks that may speak for the rows that are left.

        They count in the order of offering, which no answer can influence. A draw counts from when it was drawn, before
        the picks of its batch, since it was drawn from among those too. A miss counts only if this edition offered its
        row: it says nothing of rows that came later, and a row that the user chose may have been an obvious one.
        A `skipped` row may be just the positive that ends a run, so it keeps its place open, as a draw does.
        """
        # A find that has left the table may be back under another key, and would then count twice.
        found, turns = self._standing(without=self.gone)
        # A row that the user chose follows all that were answered before it.
        times = np.where(turns == _NOT_OFFERED, np.maximum.accumulate(np.abs(turns)), np.abs(turns))
        order = times.argsort(kind="stable")
        found, turns, times = found[order], turns[order], times[order]
        counts = found | (turns != _NOT_OFFERED)
        # Leaving misses out makes the checks before them seem to come from fewer rows. If it shows, those go too.
        is_distorted = (~counts)[::-1].cumsum() > _LEFT_OUT_SHARE * (unchecked + np.arange(1, len(found) + 1))
        counts &= found | (is_distorted.cumsum()[::-1] == 0)
        waiting = [abs(self.turns.get(key, _NOT_OFFERED)) for key in (*self.pending, *skipped)]
        settled = int(times[counts].searchsorted(min(waiting))) if waiting else None
        return Checks(found[counts], turns[counts] > 0, unchecked, settled)

    def _standing(self, without: Iterable[str] = ()) -> tuple[Bools, Ints]:
        answers = np.array(self._answers)
        stands = answers != _WITHDRAWN
        stands[[self._places[key] for key in without if key in self._places]] = False
        return answers[stands] == _YES, np.array(self._turn_of_place)[stands]

    def _set(self, key: str, entry: Entry | None) -> None:
        self.skipped.discard(key)
        if entry is None:
            del self.current[key]
        else:
            self.current[key] = entry
        if entry is None or entry.answer == "skip":
            self._withdraw(key)
            self.skipped.update([key] if entry else [])
        elif key in self._places:
            self._answers[self._places[key]] = _YES if entry.answer == "yes" else _NO
        elif not entry.was_labeled:
            self._places[key] = len(self._answers)
            self._answers.append(_YES if entry.answer == "yes" else _NO)
            self._turn_of_place.append(self.turns.get(key, _NOT_OFFERED))
            self.pending.pop(key, None)

    def _withdraw(self, key: str) -> None:
        if (place := self._places.pop(key, None)) is not None:
            self._answers[place], self._turn_of_place[place] = _WITHDRAWN, _NOT_OFFERED
            if self.turns.get(key, _NOT_OFFERED) > 0:
                self.pending[key] = self.turns[key]
