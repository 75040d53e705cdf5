"""Lengths of time, in any of the spellings of `duration_parsing`. A value is seconds."""

from dataclasses import replace
from datetime import timedelta
from typing import Any, Self

import numpy as np
import polars as pl

from aucrank._columns.cells import Cells, DistinctKeys, as_floats, show_duration, show_number
from aucrank._columns.date_parsing import DAY
from aucrank._columns.duration_parsing import parse_durations
from aucrank._columns.evidence import ColumnSurvey, ParsedKeys, SurveyedColumn
from aucrank._columns.quantity import Quantity
from aucrank._columns.traits import Facet, Finding
from aucrank._core.records import record
from aucrank._core.types import Floats

_TIME_OF_DAY = r"^(([01]?[0-9]|2[0-3]):[0-9]{2}(:[0-9.,]+)?|24:00(:00)?)$"
_UNITS = {"day": DAY, "hour": 3600, "minute": 60, "second": 1}


@record("column.duration")
class Duration(Quantity):
    """The style says whether 12:30 is "h:mm" or "m:ss"."""

    kind = "duration"
    precedence = 25

    @classmethod
    def native_values(cls, series: pl.Series) -> Floats | None:
        return as_floats(series) if series.dtype == pl.Duration else None

    @classmethod
    def parse(cls, cells: DistinctKeys, forced: bool) -> ParsedKeys:
        parsed = parse_durations(cells.keys)
        read = ~np.isnan(parsed.under["h:mm"])
        if not read.any():
            return ParsedKeys(readings=parsed.under)
        clock, only_m, only_s = (
            read & cells.keys.str.contains(pattern).fill_null(False).to_numpy()
            for pattern in (_TIME_OF_DAY, "^[-0-9., ]+m$", "^[-0-9., ]+s$")
        )
        # 10:24:59 is left for dates to claim too. The column's other cells show which it is.
        shared = clock & (not forced)
        traits = {"claimed": read & ~shared, "shared": shared, "m": only_m, "s": only_s, "long": parsed.has_seconds}
        return ParsedKeys(traits | {"ambiguous": parsed.under["h:mm"] > parsed.under["m:ss"]}, parsed.under)

    @classmethod
    def accepts(cls, survey: ColumnSurvey) -> bool:
        evidence = survey.of(cls.kind)
        values, counts = evidence.values("h:mm"), evidence.counts
        # By themselves, 100m may be metres and 1990s a decade.
        if values.total in (counts["shared"], counts["m"], counts["s"]):
            return False
        return values.total >= (0.5 if len(values.counts) > 10 else 0.9) * survey.filled

    @classmethod
    def infer_style(cls, column: SurveyedColumn) -> tuple[str, bool]:
        counts = column.survey.of(cls.kind).counts
        style = "m:ss" if counts["long"] and counts["ambiguous"] else "h:mm"
        if counts["claimed"] and not column.forced:
            clocks = f", with 12:30 as {style}" * bool(counts["ambiguous"])
            column.guesses.append(f"is read as durations{clocks} ({column.type_flag('category')} changes that)")
        return style, True

    @classmethod
    def fit(cls, column: SurveyedColumn) -> Self | str:
        # Times of day are no strays here, so no warning should quote them.
        evidence = {kind: found for kind, found in column.survey.evidence.items() if kind != "date"}
        return super().fit(replace(column, survey=replace(column.survey, evidence=evidence)))

    def read_one(self, cell: Any) -> float | None:
        return (
            cell.total_seconds()
            if type(cell) is timedelta and not cell.microseconds and abs(cell.days) < 10_000
            else None
        )

    @property
    def _unit(self) -> str:
        """The unit of a reason's range, in which its ends are round numbers."""
        return next((unit for unit, seconds in _UNITS.items() if self.scale >= 3 * seconds), "second")

    def facets(self, cells: Cells) -> list[Facet]:
        return super().facets(Cells(cells.values / _UNITS[self._unit]))

    def describe(self, found: Finding, cell: str) -> str:
        return found.range(lambda amount: f"{show_number(amount)} {self._unit}{'s' * (amount != 1)}")

    def show_typical(self, beside: str) -> str:
        return show_duration(self.typical)

    def show_cut(self, cut: float) -> str:
        return show_duration(cut)
