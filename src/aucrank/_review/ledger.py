"""What a project's history comes to: each row's current decision, and the checks as the stopping rule must see them."""

from array import array

import numpy as np

from aucrank._core.types import Bools, Ints
from aucrank._evaluation.stopping import Checks
from aucrank._review.project import Entry

# A check's answer. It is withdrawn by an undo or a skip.
_NO, _YES, _WITHDRAWN = 0, 1, -1


class Ledger:
    """It is fed each entry and draw once, in order, so a round costs no more Python as the history grows."""

    def __init__(self, edition: int) -> None:
        self.edition = edition
        self.entries: list[Entry] = []
        # The decision that stands for each key. It may be a skip.
        self.current: dict[str, Entry] = {}
        self.skipped: set[str] = set()
        # The steps that stand, in order, and the entries of each step that came with a token.
        self.steps: list[list[Entry]] = []
        self.by_token: dict[str, list[Entry]] = {}
        # The number of the project's latest draw, and this edition's draws that await a yes or no, by their turn.
        self.last_draw = 0
        self.pending: dict[str, int] = {}
        self._turns: dict[str, int] = {}
        # For each entry, by its number, the decision that it replaced.
        self._replaced: dict[int, Entry] = {}
        # A row's place among the checks is that of its first yes or no. A change of mind keeps the place.
        self._places: dict[str, int] = {}
        self._answers, self._editions, self._turn_of_place = array("b"), array("q"), array("q")

    def add_draw(self, number: int, edition: int, key: str) -> None:
        self.last_draw = number
        if edition == self.edition:
            self._turns[key] = number
            if key in self._places:
                self._turn_of_place[self._places[key]] = number
            else:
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
        found, _, turns = self._standing()
        return Checks(found, turns > 0, unchecked)

    def evidence(self, unchecked: int) -> Checks:
        """The checks that may speak for the rows that are left.

        A run of misses says nothing of rows that came later, so earlier editions keep only their finds. Random draws
        count in the order of drawing, which no answer can influence, and one that was passed over counts as a find.
        """
        found, editions, turns = self._standing()
        is_own = editions == self.edition
        earlier = np.ones(np.count_nonzero(found[~is_own]), dtype=bool)
        found, turns = found[is_own], turns[is_own]
        places = np.flatnonzero(turns)
        order = turns[places].argsort()
        found[places] = found[places][order]
        waiting = np.array([self.pending[key] for key in self.passed_over()], dtype=np.int64)
        gaps = np.append(places, len(found))[turns[places][order].searchsorted(waiting)]
        found, drawn = np.insert(found, gaps, True), np.insert(turns > 0, gaps, True)
        return Checks(np.concatenate([earlier, found]), np.concatenate([~earlier, drawn]), unchecked)

    def passed_over(self) -> list[str]:
        """The random draws that have no answer though a later one has."""
        latest = int(np.max(self._turn_of_place, initial=0)) if self.pending else 0
        return [key for key, turn in self.pending.items() if turn < latest]

    @property
    def has_own_checks(self) -> bool:
        """Whether any check belongs to this edition."""
        return bool((self._standing()[1] == self.edition).any())

    def _standing(self) -> tuple[Bools, Ints, Ints]:
        answers = np.array(self._answers)
        stands = answers != _WITHDRAWN
        return answers[stands] == _YES, np.array(self._editions)[stands], np.array(self._turn_of_place)[stands]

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
            self._editions.append(entry.edition)
            self._turn_of_place.append(self.pending.pop(key, 0))

    def _withdraw(self, key: str) -> None:
        if (place := self._places.pop(key, None)) is not None:
            self._answers[place], self._turn_of_place[place] = _WITHDRAWN, 0
            if key in self._turns:
                self.pending[key] = self._turns[key]
