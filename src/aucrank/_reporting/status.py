"""Where a review stands, as figures and in plain words."""

import math
from dataclasses import dataclass, fields
from typing import Any

from aucrank._reporting.summary import Sectioned
from aucrank._reporting.wording import percent


@dataclass(frozen=True, repr=False)
class Status(Sectioned):
    """Where a review stands. `print` it, or use `as_dict`. Recall counts the positives not known at the start.

    Attributes:
        checked, found: The rows checked in this review, and the positives among them.
        unchecked, skipped: The rows that are left, and how many of those were skipped.
        drawn: How many of the checked rows had been drawn at random.
        recall: The target.
        can_stop: Whether the target is reached, at 95% confidence.
        recall_at_least: The highest target for which that holds.
        recent_hit_rate, recent_checks: The share of positives among the latest checks, and the number of those.
        remaining, remaining_low, remaining_high: The positives among the unchecked rows: an estimate, and its range.
        warnings: What may be wrong.
    """

    checked: int
    found: int
    unchecked: int
    skipped: int
    drawn: int
    recall: float
    can_stop: bool
    recall_at_least: float
    recent_hit_rate: float | None
    recent_checks: int
    remaining: float | None
    remaining_low: int
    remaining_high: int
    warnings: tuple[str, ...] = ()
    # Whether the next batch holds random rows, and whether only skipped rows stand in the way of stopping.
    _draws_next: bool = False
    _is_held_up: bool = False

    def as_dict(self) -> dict[str, Any]:
        """What --json prints."""
        figures = {field.name: getattr(self, field.name) for field in fields(self) if not field.name.startswith("_")}
        return figures | {"account": self.sentences(), "warnings": list(self.warnings)}

    def sentences(self) -> list[str]:
        return [line for heading, lines in self.sections() if heading != "Warning" for line in lines]

    def sections(self) -> list[tuple[str, list[str]]]:
        sections = [
            ("Stop?", self._on_stopping()),
            ("Checked", self._on_checks()),
            ("Left", self._on_the_rest()),
            ("Random", self._on_draws()),
            ("Warning", list(self.warnings)),
        ]
        return [(heading, lines) for heading, lines in sections if lines]

    def _on_stopping(self) -> list[str]:
        target, reached = f"{100 * self.recall:g}%", f"{math.floor(100 * self.recall_at_least + 1e-9)}%"
        if self.can_stop and not self.unchecked:
            return ["You can stop: no row is left to check."]
        if self.can_stop:
            return [f"You can stop: at least {target} of the positives are found, with 95% confidence."]
        if self._is_held_up:
            return ["Nearly: answer the skipped rows. If none of them is positive, you can stop."]
        lines = [f"Not yet: the checks do not show that {target} of the positives are found."]
        if not self.drawn:
            lines.append("That takes rows drawn at random, which the review mixes in once the finds run dry.")
        elif self.recall_at_least >= 0.01:
            lines.append(
                f"So far they guarantee {reached}, with 95% confidence. That is a floor and not an estimate: it rises "
                "while rows drawn at random bring no find."
            )
        return lines + ["The skipped rows need an answer too: the guarantee waits for them."] * bool(self.skipped)

    def _on_checks(self) -> list[str]:
        if not self.checked:
            return ["No row yet."]
        lines = [f"{_rows(self.checked)} checked, and {self.found:,} found positive."]
        if self.recent_hit_rate is not None and self.recent_checks < self.checked:
            lines.append(f"Of the last {self.recent_checks:,}, {percent(self.recent_hit_rate)} were positive.")
        return lines

    def _on_the_rest(self) -> list[str]:
        if not self.unchecked:
            return []
        lines = [f"{_rows(self.unchecked)} unchecked{f', {self.skipped:,} of them skipped' * bool(self.skipped)}."]
        if self.remaining is not None:
            bounds = f"{self.remaining_low:,} to {self.remaining_high:,}"
            lines.append(f"The positives among them are estimated at {self.remaining:,.0f} ({bounds}).")
        return lines

    def _on_draws(self) -> list[str]:
        lines = [f"{self.drawn:,} of the checks were of rows drawn at random."] * bool(self.drawn)
        upcoming = (
            "The next batch holds rows drawn at random, since only those can show how many positives the model misses. "
            "Check them like the others."
        )
        return lines + [upcoming] * self._draws_next


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"
