"""What a project's history comes to: each row's current decision, and the checks as the stopping rule must see them."""

from array import array

import numpy as np

from aucrank._core.types import Bools, Ints
from aucrank._evaluation.stopping import Checks
from aucrank._review.project import Entry

# A check's answer. It is withdrawn by an undo or a skip.
_NO, _YES, _WITHDRAWN = 0, 1, -1
# In place of the number of a draw.
_PICKED, _NOT_OFFERED = 0, -1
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
        # The steps that stand, in order, and the entries of each step that came with a token.
        self.steps: list[list[Entry]] = []
        self.by_token: dict[str, list[Entry]] = {}
        # The number of the project's latest offer.
        self.last_offer = 0
        # Each row that this edition has offered, with the number of its draw, and the draws that await a yes or no.
        self.turns: dict[str, int] = {}
        self.pending: dict[str, int] = {}
        # For each entry, by its number, the decision that it replaced.
        self._replaced: dict[int, Entry] = {}
        # A row's place among the checks is that of its first yes or no. A change of mind keeps the place.
        self._places: dict[str, int] = {}
        self._answers, self._turn_of_place = array("b"), array("q")

    def add_offer(self, number: int, edition: int, key: str, is_drawn: bool) -> None:
        self.last_offer = number
        if edition != self.edition or (key in self.turns and not is_drawn):
            return
        self.turns[key] = number if is_drawn else _PICKED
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

    def evidence(self, unchecked: int) -> Checks:
        """The checks that may speak for the rows that are left.

        A miss counts only if this edition offered its row: it says nothing of rows that came later, and a row that the
        user chose may have been an obvious one. Random draws count in the order of drawing, which no answer can
        influence, and one that was passed over stands as a find.
        """
        found, turns = self._standing()
        counts = found | (turns != _NOT_OFFERED)
        # Leaving misses out makes the checks before them seem to come from fewer rows. If it shows, those go too.
        is_distorted = (~counts)[::-1].cumsum() > _LEFT_OUT_SHARE * (unchecked + np.arange(1, len(found) + 1))
        counts &= found | (is_distorted.cumsum()[::-1] == 0)
        found, turns = found[counts], turns[counts]
        places = np.flatnonzero(turns > 0)
        order = turns[places].argsort()
        found[places] = found[places][order]
        waiting = np.array([self.pending[key] for key in self.passed_over()], dtype=np.int64)
        gaps = np.append(places, len(found))[turns[places][order].searchsorted(waiting)]
        return Checks(np.insert(found, gaps, True), np.insert(turns > 0, gaps, True), unchecked)

    def passed_over(self) -> list[str]:
        """The random draws that have no answer though a later one has."""
        latest = int(np.max(self._turn_of_place, initial=0)) if self.pending else 0
        return [key for key, turn in self.pending.items() if turn < latest]

    def _standing(self) -> tuple[Bools, Ints]:
        answers = np.array(self._answers)
        stands = answers != _WITHDRAWN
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
