"""The rows that a review offers, and among them the random ones that the stopping rule needs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aucrank._core.types import Bools, Floats, Ints


@dataclass(frozen=True)
class Offer:
    """Rows to check, in order: one for each unit, by its position in the table."""

    rows: Ints
    scores: Floats

    def head(self, count: int | None) -> "Offer":
        return Offer(self.rows[:count], self.scores[:count])

    def extended(self, longer: "Offer", unit_of_row: Ints) -> "Offer":
        """These rows first, and then the units that only the longer offer has."""
        is_new = ~np.isin(unit_of_row[longer.rows], unit_of_row[self.rows])
        return Offer(np.append(self.rows, longer.rows[is_new]), np.append(self.scores, longer.scores[is_new]))


NO_ROWS = Offer(np.empty(0, np.int64), np.empty(0))


def draw_units(is_free: Bools, count: int, seed: Sequence[int]) -> Ints:
    free = np.flatnonzero(is_free)
    return np.random.default_rng(seed).choice(free, min(max(count, 0), len(free)), replace=False)


def hiding_places(n_picked: int, n_drawn: int, seed: Sequence[int]) -> Ints:
    """For `np.insert`: random places among the model's picks, at which the draws keep their own order."""
    places = np.random.default_rng(seed).choice(n_picked + n_drawn, n_drawn, replace=False)
    return np.sort(places) - np.arange(n_drawn)
