"""The rows to check next, ready to be shown."""

import time
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np

from aucrank._core.types import Ints
from aucrank._review.loop import Loop
from aucrank._review.web.explaining import Explainer
from aucrank._review.web.layout import Layout

Card: TypeAlias = dict[str, Any]

# Enough for the fastest reader during one refit. The browser drops those that it has not shown once newer ones come.
ROWS_AHEAD = 30
# Traits can take longer than a refit, and change little with one answer. So they get at most this share of the time.
_SHARE_FOR_TRAITS = 0.2


class Upcoming:
    def __init__(self, loop: Loop, layout: Layout) -> None:
        self._loop, self._layout = loop, layout
        self._explainer: Explainer | None = None
        self._renew_at = 0.0
        # The cards of the last offer by their row, for as long as the explainer is the same.
        self._made: dict[int, Card] = {}

    def refit(self) -> Iterator[list[Card] | None]:
        """Yields the next rows, or None if there is nothing to learn from. Skipped rows wait under History."""
        loop = self._loop
        if not loop.can_learn():
            self._explainer, self._made = None, {}
            yield None
            return
        rows, decided = loop.next(ROWS_AHEAD).rows, loop.current()
        rows = rows[[key not in decided for key in loop.table.units.keys_at(rows)]] if len(rows) else rows
        if self._explainer is None:
            self._renew_explainer()
        new = np.array([row for row in rows.tolist() if row not in self._made], dtype=np.int64)
        made = self._made | dict(zip(new.tolist(), self.cards(new), strict=True))
        self._made = {row: made[row] for row in rows.tolist()}
        yield list(self._made.values())
        if time.monotonic() > self._renew_at and loop.can_learn():
            self._renew_explainer()

    def cards(self, rows: Ints) -> list[Card]:
        """Any rows, by the latest explainer. It never waits for a refit."""
        if (explainer := self._explainer) is None or not len(rows):
            return self._layout.cards(rows, [[] for _ in rows], [{} for _ in rows])
        return self._layout.cards(rows, explainer.reasons(rows), explainer.words(rows))

    def _renew_explainer(self) -> None:
        began = time.monotonic()
        self._explainer, self._made = Explainer.of(self._loop), {}
        self._renew_at = began + (time.monotonic() - began) / _SHARE_FOR_TRAITS
