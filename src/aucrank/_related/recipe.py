"""How a table of events becomes columns. A model stores this, so that it does the same with later events."""

from dataclasses import replace
from typing import Literal, TypeAlias

import numpy as np

from aucrank._columns import Schema
from aucrank._columns.cells import Cells
from aucrank._core.records import record
from aucrank._core.types import Floats

Statistic: TypeAlias = Literal[
    "count", "active days", "days since last", "days since first", "span in days",
    "total", "mean", "lowest", "highest", "share",
]  # fmt: skip

# What databases and spreadsheets write for "no date" or "never": these midnights, and all beyond the two bounds.
_EARLIEST, *_PLACEHOLDERS, _LATEST = np.array(
    ["0001-01-02", "1753-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "1970-01-01", "2099-12-31"], "M8[s]"
).astype(np.int64)


@record("related.clock")
class Clock:
    """The column that says when an event took place."""

    # Of that one column, which holds dates or else Unix times.
    schema: Schema
    # 1000 for Unix times in milliseconds.
    per_second: int = 1

    @property
    def name(self) -> str:
        return self.schema.names[0]

    def seconds(self, cells: Cells) -> Floats:
        """Since 1970, with NaN where there is no date."""
        seconds = np.floor(cells.values / self.per_second)
        return np.where(
            (seconds >= _EARLIEST) & (seconds < _LATEST) & ~np.isin(seconds, _PLACEHOLDERS), seconds, np.nan
        )


@record("related.measure")
class Measure:
    """One summary of an entity's events."""

    # Its column in the main table.
    name: str
    statistic: Statistic
    # It covers the events of so many last days, or all of them if they have no dates.
    days: int | None
    # The events' column that it is about, and the category whose share it is.
    column: str | None = None
    level: str | None = None


@record("related.recipe")
class Recipe:
    # What the events are called, such as "purchases".
    noun: str
    # The events' column of IDs.
    key: str
    clock: Clock | None
    # How to read the columns that the measures are about.
    schema: Schema
    measures: tuple[Measure, ...]
    # The days from the first event of the fit to its end, stray dates apart.
    covered_days: int = 0

    @property
    def columns(self) -> tuple[str, ...]:
        """Those that a table of events must have."""
        return (self.key, *([self.clock.name] if self.clock else []), *self.schema.names)

    @property
    def windows(self) -> list[int]:
        """The measures' numbers of days, ascending. The last is the whole history."""
        return sorted({measure.days for measure in self.measures if measure.days is not None})

    def is_headline(self, measure: Measure) -> bool:
        """Whether it is one of the few summaries that a reviewer is shown."""
        is_total = measure.name == measure_name(self.noun, "total", column=measure.column)
        return is_total or measure.statistic in ("count", "days since last")

    def keeping(self, measures: list[Measure]) -> "Recipe":
        used = {measure.column for measure in measures}
        columns = tuple(column for column in self.schema.columns if column.name in used)
        return replace(self, schema=replace(self.schema, columns=columns), measures=tuple(measures))


def measure_name(
    noun: str, statistic: Statistic, window: int | None = None, column: str | None = None, level: str | None = None
) -> str:
    """Such as "purchases: mean price, last 30 days". The whole history has no window, since its length varies.

    A saved recipe's basic measures are looked up by these names, so they never change.
    """
    what = statistic if column is None else f"{statistic} {column}" if level is None else f"share of {column} = {level}"
    return f"{noun}: {what}" + (f", last {window} days" if window else "")
