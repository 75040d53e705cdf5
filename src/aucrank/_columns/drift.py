"""Comparing new rows with the profile that a schema holds."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from scipy.special import xlogy

from aucrank._columns.cells import CACHED_VALUES, Cells, as_text, shorten
from aucrank._columns.dates import show_date
from aucrank._columns.kinds import Category, Column, Quantity
from aucrank._columns.schema import Schema
from aucrank._core.threads import spans
from aucrank._core.types import Floats, Matrix
from aucrank._io.table import Block

# The log likelihood ratio beyond which two shares differ by more than chance: about one in a million.
_SURPRISE = 12.0


@dataclass(frozen=True)
class Drift:
    """Counts of cells by (column, what), which add up over blocks. `Drift()` has seen nothing."""

    rows: int = 0
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    examples: dict[tuple[str, str], str] = field(default_factory=dict)

    def merge(self, other: "Drift") -> "Drift":
        return Drift(self.rows + other.rows, self.counts + other.counts, other.examples | self.examples)

    def warnings(self, schema: Schema) -> list[str]:
        """What was misread or has changed, a sentence for each column and cause."""
        # One column's decimal mark tells of the whole file's.
        foreign = any(what == "foreign" and count for (_, what), count in self.counts.items())
        return [
            f"Column {column.name!r} {finding}"
            for column in schema.columns
            for finding in (*self._misreadings(column, foreign), *self._changes(column, schema.rows))
        ]

    def _misreadings(self, column: Column, foreign: bool) -> list[str]:
        if not isinstance(column, Quantity):
            return []
        name, findings = column.name, []
        if count := self.counts[name, "unreadable"]:
            remedy = " If their day and month are in another order, pass --date-order." if column.kind == "date" else ""
            findings.append(
                f"has {count:,} value{'s' * (count > 1)} that cannot be read as a {column.kind}, such as "
                f"{self.examples[name, 'unreadable']}. They count as missing.{remedy}"
            )
        count = self.counts[name, "ambiguous"]
        if count and column.kind == "date":
            findings.append(
                f"has {count:,} dates that could have the day or the month first. They were read as {column.style}; "
                "say which is right with --date-order."
            )
        elif count and (foreign or not column.settled):
            findings.append(
                f"has {count:,} numbers such as 1,234 or 1.234, which were read with {column.style!r} as the decimal "
                "mark, though this file may use the other. Say which is right with --decimal."
            )
        return findings

    def _changes(self, column: Column, fitted_rows: int) -> list[str]:
        name, findings = column.name, []
        missing = self.counts[name, "missing"]
        filled, fitted = self.rows - missing - self.counts[name, "unreadable"], fitted_rows - column.missing
        emptied = missing == self.rows > 0 and (column.missing / fitted_rows) ** self.rows < 1e-3
        if emptied or _differs(missing, self.rows, column.missing, fitted_rows, 0.1):
            findings.append(
                f"is empty in {missing / self.rows:.0%} of the rows, against {column.missing / fitted_rows:.0%} "
                "when the model was fitted."
            )
        if isinstance(column, Category):
            unseen = self.counts[name, "unseen"]
            if unseen * fitted > column.rare * filled and _differs(unseen, filled, column.rare, fitted, 0.02):
                findings.append(
                    f"has categories that the model has not seen in {unseen:,} of {self.rows:,} rows, such as "
                    f"{self.examples[name, 'unseen']}."
                )
        elif isinstance(column, Quantity):
            findings += (self._far_dates if column.kind == "date" else self._shift)(column, filled, fitted)
        return findings

    def _far_dates(self, column: Quantity, filled: int, fitted: int) -> list[str]:
        """Dates are expected to move, but not past the fences, where the model cannot tell them apart."""
        early, not_late = (self.counts[column.name, f"below {i}"] for i in (0, len(column.cuts) - 1))
        far, before = early + filled - not_late, int(column.below[0] + fitted - column.below[-1])
        if far * fitted <= before * filled or not _differs(far, filled, before, fitted, 0.02):
            return []
        return [
            f"has {far:,} of its {filled:,} dates far from those that the model was fitted on. They count as "
            f"{show_date(column.low if 2 * early > far else column.high)}. Check how they are written, or fit again."
        ]

    def _shift(self, column: Quantity, filled: int, fitted: int) -> list[str]:
        """The outer cuts are the fences, which even a few values should not cross."""
        shifts = []
        for i, (cut, before) in enumerate(zip(column.cuts, column.below, strict=True)):
            now = self.counts[column.name, f"below {i}"]
            if _differs(now, filled, int(before), fitted, 0.02 if i in (0, len(column.cuts) - 1) else 0.25):
                shifts.append((now / filled - before / fitted, cut, now / filled, before / fitted))
        if not shifts:
            return []
        change, cut, now_share, share = max(shifts, key=lambda shift: abs(shift[0]))
        if column.kind == "boolean":
            return [f"is true in {1 - now_share:.0%} of its values, against {1 - share:.0%} when the model was fitted."]
        side, now_share, share = ("below", now_share, share) if change > 0 else ("at least", 1 - now_share, 1 - share)
        return [
            f"has shifted: {now_share:.0%} of its values are {side} {cut:.4g}, against {share:.0%} when the model "
            "was fitted. Has its unit or meaning changed?"
        ]


def transform_checked(schema: Schema, block: Block) -> tuple[Matrix, Drift]:
    """The block's features and its drift, from one reading of its cells."""
    read = schema.read(block)
    drift = Drift(block.frame.height)
    for column, cells in zip(schema.columns, read, strict=True):
        _count(drift, column, cells, block)
    return schema.encode(block, read), drift


def _count(drift: Drift, column: Column, cells: Cells, block: Block) -> None:
    values, marked = cells.values, {"unreadable": cells.unreadable}
    counts = {"foreign": cells.foreign, "ambiguous": cells.ambiguous}
    if isinstance(values, pl.Series):
        counts["missing"] = values.null_count()
        if isinstance(column, Category):
            marked["unseen"] = (column.codes(values) < 0) & values.is_not_null().to_numpy()
    elif isinstance(column, Quantity):
        counts["missing"], *below = _missing_and_below(values, column.cuts)
        counts |= {f"below {i}": count for i, count in enumerate(below)}
    for what, rows in marked.items():
        if rows is not None and rows.any():
            first, counts[what] = int(rows.argmax()), int(rows.sum())
            cell = as_text(block.frame[column.name].slice(first, 1))[0]
            drift.examples[column.name, what] = f"{shorten(cell)!r} ({block.locate(first)})"
    counts["missing"] -= counts.get("unreadable", 0)
    drift.counts.update({(column.name, what): count for what, count in counts.items()})


def _missing_and_below(values: Floats, cuts: Floats) -> list[int]:
    totals = np.zeros(1 + len(cuts), np.int64)
    for rows in spans(len(values), CACHED_VALUES):
        piece = values[rows]
        totals += [np.count_nonzero(np.isnan(piece)), *(np.count_nonzero(piece < cut) for cut in cuts)]
    return list(totals.tolist())


def _differs(hits: int, total: int, fitted_hits: int, fitted_total: int, least: float) -> bool:
    """Whether two shares are at least `least` apart, and further than chance would put them (a G-test)."""
    if not total or abs(hits / total - fitted_hits / fitted_total) < least:
        return False
    table = np.array([[hits, total - hits], [fitted_hits, fitted_total - fitted_hits]], float)
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    return bool(xlogy(table, table / expected).sum() > _SURPRISE)
