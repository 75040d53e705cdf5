"""How a simulated review went, as figures and in plain words."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from aucrank._core.types import Ints
from aucrank._reporting.summary import Sectioned
from aucrank._reporting.wording import percent

_SHARES_READ = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1.0)
# The recall at which the work saved is measured, by the field's custom.
_SAVED_AT = 0.95


@dataclass(frozen=True, repr=False)
class Replay(Sectioned):
    """Rows that were known at the start count nowhere."""

    rows: int
    # For each positive, how many rows had been checked once it was found.
    finds: Ints
    # The positives and negatives known at the start.
    known: tuple[int, int]
    batch_size: int
    recall: float
    # The checks, and the random draws among them, when the rule first allowed a stop.
    stop: tuple[int, int]
    guesses: tuple[str, ...]
    warnings: tuple[str, ...]

    @property
    def loss(self) -> float:
        """1 − AUC of the reading order: the share of pairs in which the negative was read before the positive."""
        positives = len(self.finds)
        return float((self.finds - np.arange(1, positives + 1)).sum() / (positives * (self.rows - positives)))

    @property
    def work_saved(self) -> float:
        """The share of the rows left unread at 95% recall, less the 5% that a random order would leave."""
        return 1 - self._checks_for(_SAVED_AT) / self.rows - (1 - _SAVED_AT)

    def curve(self) -> dict[str, Any]:
        """A point for the start, each find and the end."""
        checked = np.unique([0, *self.finds, self.rows])
        found = self.finds.searchsorted(checked, "right")
        return {"checked": checked, "found": found, "recall": found / len(self.finds)}

    def as_dict(self) -> dict[str, Any]:
        """What --json prints."""
        checked, drawn = self.stop
        return {
            "rows": self.rows,
            "positives": len(self.finds),
            "batch_size": self.batch_size,
            "loss": self.loss,
            "work_saved": self.work_saved,
            "curve": [{"checked": size, "recall": self._recall_after(size)} for size in self._sizes()],
            "stop": {"target": self.recall, "checked": checked, "drawn": drawn, "recall": self._recall_after(checked)},
            "guesses": list(self.guesses),
            "warnings": list(self.warnings),
        }

    def sections(self) -> list[tuple[str, list[str]]]:
        (checked, drawn), read = self.stop, self._read
        sizes = [size for size in self._sizes() if size < self.finds[-1]] + [int(self.finds[-1])]
        rows = [
            f"{self.rows:,} to check, {len(self.finds):,} of them positive, in batches of {self.batch_size:,}.",
            f"Known at the start: {self.known[0]:,} positive and {self.known[1]:,} negative.",
        ]
        order = [
            f"Loss {self.loss:.3f} (1 − AUC of the reading order: 0 is perfect, 0.5 is random).",
            f"Work saved at 95% recall: {self.work_saved:.1%}. That recall takes {read(self._checks_for(_SAVED_AT))}.",
        ]
        stop = [
            f"For a recall of {100 * self.recall:g}%, the rule would have stopped after {read(checked)}.",
            f"The true recall there is {_rounded_down(self._recall_after(checked))}. Rows drawn at random: {drawn:,}.",
        ]
        sections = [
            ("Rows", rows),
            ("Recall", [f"{_rounded_down(self._recall_after(size))} after {read(size)}." for size in sizes]),
            ("Order", order),
            ("Stop", stop),
            ("Input", list(self.guesses)),
            ("Warning", list(self.warnings)),
        ]
        return [(heading, lines) for heading, lines in sections if lines]

    def _sizes(self) -> list[int]:
        return sorted({math.ceil(share * self.rows) for share in _SHARES_READ})

    def _recall_after(self, checked: int) -> float:
        return int(self.finds.searchsorted(checked, "right")) / len(self.finds)

    def _checks_for(self, recall: float) -> int:
        return int(self.finds[math.ceil(recall * len(self.finds) - 1e-9) - 1])

    def _read(self, checked: int) -> str:
        return f"{checked:,} check{'s' * (checked != 1)} ({percent(checked / self.rows)} of the rows)"


def _rounded_down(recall: float) -> str:
    """So that 94.9% does not pass for a target of 95%."""
    return f"{math.floor(1000 * recall + 1e-9) / 10:g}%"
