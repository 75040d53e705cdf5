"""Dates and times, in any of the spellings of `date_parsing`. A value is seconds since 1970."""

import re
import shlex
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from typing import Any, Self

import numpy as np
import polars as pl

from aucrank._columns.cells import Cells, DistinctKeys
from aucrank._columns.column import Entries, one_hot
from aucrank._columns.column_drift import ColumnDrift, shares_differ
from aucrank._columns.date_numbers import parse_date_numbers
from aucrank._columns.date_parsing import (
    DAY,
    EPOCH,
    MONTH_NAMES,
    MONTHS,
    ORDERS,
    WEEKDAYS,
    parse_dates,
)
from aucrank._columns.evidence import ColumnSurvey, ParsedKeys, SurveyedColumn
from aucrank._columns.number_parsing import are_plain
from aucrank._columns.quantity import Quantity
from aucrank._columns.sql.dates import sql_dashed, sql_date, sql_serial
from aucrank._columns.sql.features import Indicators, SqlFeatures
from aucrank._columns.sql.keys import sql_key
from aucrank._columns.sql.query import Query
from aucrank._columns.traits import Facet, Finding
from aucrank._core.errors import InputError
from aucrank._core.types import Floats, Ints, Matrix
from aucrank._io.reading.names import listed

# name: (multiplier, divisor, count), so that a time's place is seconds since the year 1 × m // d % count.
# The seasons are twelfths of a mean year, within two days of the calendar's months.
CYCLES = {"weekday": (1, DAY, 7), "season": (12, 31556952, 12), "hours": (1, 3 * 3600, 8)}
CYCLE_INDICATOR = 0.5
_PLACES = {"weekday": WEEKDAYS, "season": MONTH_NAMES, "hours": [f"{hour}-{hour + 3}" for hour in range(0, 24, 3)]}
_YEAR_10000 = 253402300800
_LOOKS_LIKE_A_DATE = (
    rf"[0-9]:[0-5][0-9]|(^|[^a-z])({'|'.join(MONTHS)})[-/., ]*[0-9]{{2}}|[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}"
)

_ISO = re.compile(
    r"[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}"
    r"([ T]([01][0-9]|2[0-3]):[0-9]{2}(:[0-9]{2}(\.[0-9]+)?)?(Z|[-+][0-9]{2}:[0-5][0-9])?)?"
)
_1970, _SECOND = datetime(1970, 1, 1), timedelta(seconds=1)
_1970_UTC = _1970.replace(tzinfo=UTC)


class Date(Quantity):
    """The style is the order of 01/02/03. After a quantity's features comes an indicator for each place in a cycle."""

    kind = "date"
    precedence = 30
    is_time = True
    near_miss = _LOOKS_LIKE_A_DATE, "2024-12-31 23:59"
    style_option = "date_order"

    @classmethod
    def native_values(cls, series: pl.Series) -> Floats | None:
        if series.dtype not in (pl.Date, pl.Datetime, pl.Time):
            return None
        seconds = series.cast(pl.Int64) // 10**9 if series.dtype == pl.Time else series.dt.epoch("ms") // 1000
        return seconds.cast(pl.Float64).to_numpy()

    @classmethod
    def survey_native(cls, series: pl.Series, sample: Ints | None) -> ColumnSurvey | None:
        if (seconds := cls.native_values(series)) is None:
            return None
        survey = cls.survey_values(seconds, sample)
        survey.of(cls.kind).counts["timed"] = int((seconds % DAY > 0).sum())
        return survey

    @classmethod
    def parse(cls, cells: DistinctKeys, forced: bool) -> ParsedKeys:
        readings = parse_dates(cells.keys, ORDERS)
        if forced:
            numbers = parse_date_numbers(cells.keys)
            readings = {order: np.where(np.isnan(numbers), seconds, numbers) for order, seconds in readings.items()}
        seconds, ambiguous = np.array(list(readings.values())), np.abs(readings["dmy"] - readings["mdy"]) > 0
        claimed, timed = ~np.isnan(seconds).all(axis=0), (seconds % DAY > 0).any(axis=0)
        return ParsedKeys({"claimed": claimed, "ambiguous": ambiguous, "timed": timed}, readings)

    @classmethod
    def styles_shown(cls, survey: ColumnSurvey) -> set[str]:
        dmy, mdy = (survey.of(cls.kind).values(order).total for order in ("dmy", "mdy"))
        return set() if dmy == mdy else {"dmy" if dmy > mdy else "mdy"}

    @classmethod
    def infer_style(cls, column: SurveyedColumn) -> tuple[str, bool]:
        """The order that reads the most cells of this column, else the one that the table's other dates agree on."""
        evidence = column.survey.of(cls.kind)
        totals = {order: evidence.values(order).total for order in ORDERS}
        orders = cls.styles_shown(column.survey) or column.table_styles
        if totals["ymd"] > max(totals["dmy"], totals["mdy"]):
            order = "ymd"
        elif len(orders) == 1:
            (order,) = orders
        elif examples := evidence.examples.get("ambiguous"):
            raise InputError(
                f"Column {column.name!r} has dates such as {listed(examples[:1])}, which could have the day or the "
                "month first. Say which, with --date-order dmy, mdy or ymd. If they are not dates, pass "
                f"{column.type_flag('category')}."
            )
        else:
            return "mdy", False
        if evidence.counts["ambiguous"] or len(set(totals.values())) > 1:
            column.guesses.append(f"is read as dates in the order {order} (--date-order changes that)")
        return order, True

    @classmethod
    def fit(cls, column: SurveyedColumn) -> Self | str:
        if isinstance(fitted := super().fit(column), str):
            return fitted
        evidence = column.survey.of(cls.kind)
        values = evidence.values(fitted.style)
        days = (values.high - values.low) / DAY
        spanned = {"weekday": days >= 14, "season": days >= 548, "hours": evidence.counts["timed"] > 0}
        # Numbers among the dates were just said to count as missing, so they must go on doing so.
        if has_numbers := bool(column.survey.of("number").counts["claimed"]):
            column.warnings[-1] += f" If its numbers are Excel's serials, pass {column.type_flag(cls.kind)}."
        cycles = tuple(cycle for cycle, enough in spanned.items() if enough)
        return replace(fitted, cycles=cycles, serials=not has_numbers)

    @property
    def width(self) -> int:
        return super().width + sum(CYCLES[cycle][2] for cycle in self.cycles)

    def suffixes(self) -> list[str]:
        return super().suffixes() + [f"_{cycle}={place}" for cycle in self.cycles for place in _PLACES[cycle]]

    def read_keys(self, cells: DistinctKeys) -> Cells:
        if self.settled:
            seconds, flags = parse_dates(cells.keys, (self.style,))[self.style], {}
        else:
            parsed = self.parse(cells, forced=False)
            seconds, flags = parsed.readings[self.style], {"ambiguous": parsed.traits["ambiguous"]}
        if (unread := np.isnan(seconds) & cells.keys.is_not_null().to_numpy()).any():
            others = cells.keys.set(pl.Series(~unread), None)
            if self.serials:
                seconds = np.where(unread, parse_date_numbers(others), seconds)
            flags["other order"] = np.isfinite(np.fmin.reduce([*parse_dates(others, ORDERS).values()]))
            flags["number"] = are_plain(others) & np.isnan(seconds)
        return Cells(seconds, flags)

    def encode(self, cells: Cells, out: Floats | None = None) -> list[Matrix]:
        pieces, missing = super().encode(cells, out), cells.missing
        since_year_1 = np.where(missing, 0, cells.values).astype(np.int64) + EPOCH * DAY
        for multiplier, divisor, count in map(CYCLES.__getitem__, self.cycles):
            places = since_year_1 * multiplier // divisor % count
            pieces.append(one_hot(np.where(missing, -1, places), count, CYCLE_INDICATOR))
        return pieces

    def read_one(self, cell: Any) -> float | None:
        if type(cell) is str and _ISO.fullmatch(cell):
            try:
                cell = datetime.fromisoformat(cell)
            except ValueError:
                return None
        if type(cell) is date:
            return float((cell.toordinal() - 1 - EPOCH) * DAY)
        return float((cell - (_1970_UTC if cell.tzinfo else _1970)) // _SECOND) if type(cell) is datetime else None

    def encode_value(self, value: float) -> Entries:
        entries, start = super().encode_value(value), 1 + (self.missing > 0)
        for multiplier, divisor, count in map(CYCLES.__getitem__, self.cycles if value == value else ()):
            entries.append((start + (int(value) + EPOCH * DAY) * multiplier // divisor % count, CYCLE_INDICATOR))
            start += count
        return entries

    def misreadings(self, new: ColumnDrift, table_causes: set[str]) -> Iterable[str]:
        yield from super().misreadings(new, table_causes)
        if count := new.counts["ambiguous"]:
            yield (
                f"has {count:,} dates that could have the day or the month first. They were read as {self.style}; "
                "say which is right with --date-order."
            )

    def unreadable_advice(self, new: ColumnDrift) -> str:
        advice = " Their day and month seem to be in another order: pass --date-order." * (
            new.counts["other order"] > 0
        )
        if not new.counts["number"]:
            return advice
        if self.serials:
            return f"{advice} Of plain numbers, only Excel's serials and the likes of 20240131 are read as dates."
        flag = shlex.quote(f"{self.name}={self.kind}")
        return f"{advice} If they are Excel's serials, format them as dates, or fit again with --type {flag}."

    def changes(self, new: ColumnDrift, fitted: int) -> Iterable[str]:
        """Dates are expected to move, but not to where they are clipped, and the model cannot tell them apart."""
        early, not_late = (new.counts[f"below {i}"] for i in (0, len(self.cuts) - 1))
        far, before = early + new.filled - not_late, int(self.below[0] + fitted - self.below[-1])
        if far * fitted > before * new.filled and shares_differ(far, new.filled, before, fitted, 0.02):
            yield (
                f"has {far:,} of its {new.filled:,} dates far from those that the model was fitted on. They count as "
                f"{_show(self.low if 2 * early > far else self.high)}. Check how they are written, or fit again."
            )

    @property
    def _unit(self) -> int:
        """The seconds to which a reason's range is exact."""
        return DAY if "weekday" in self.cycles or "hours" not in self.cycles else 60

    def facets(self, cells: Cells) -> list[Facet]:
        days = np.floor(cells.values / DAY)
        months = np.nan_to_num(days).astype(np.int64).astype("M8[D]").astype("M8[M]").astype(np.int64)
        places = {
            "weekday": (days + EPOCH) % 7,
            "season": np.where(cells.missing, np.nan, months % 12),
            "hours": np.floor(cells.values % DAY / (3 * 3600)),
        }
        cycles = (Facet.of_numbers(places[cycle], ordered=False) for cycle in self.cycles)
        return [Facet.of_numbers(np.floor(cells.values / self._unit), ordered=True), *cycles]

    def describe(self, found: Finding, cell: str) -> str:
        if not found.facet:
            words = found.range(self._show_bound, "earlier", "later")
            return words or (self._show_bound(found.low) if "hours" in self.cycles else "")
        place, cycle = int(found.low), self.cycles[found.facet - 1]
        if cycle == "hours":
            return f"{3 * place:02}:00 to {3 * place + 2:02}:59"
        return f"a {WEEKDAYS[place].title()}" if cycle == "weekday" else f"in {MONTH_NAMES[place].title()}"

    def _show_bound(self, units: float) -> str:
        seconds = units * self._unit
        return _show(seconds) + (f" {_show(seconds % DAY)}" if self._unit < DAY <= abs(seconds) else "")

    def show_typical(self, beside: str) -> str:
        return _show(self.typical)

    def sql_parts(self, q: Query, value: str) -> list[str | Indicators]:
        parts = super().sql_parts(q, value)
        for multiplier, divisor, count in map(CYCLES.__getitem__, self.cycles):
            place = f"((({value} + {EPOCH * DAY}) * {multiplier}) {q.dialect.divide} {divisor}) % {count}"
            parts.append(Indicators(q.let(place), count, CYCLE_INDICATOR))
        return parts

    def sql_features(self, q: Query) -> SqlFeatures:
        """A native date goes through its ISO text."""
        cell = q.column(self.name)
        key = sql_key(q, cell)
        value = sql_date(q, sql_dashed(q, key) if self.serials else key, self.style)
        value = q.let(f"coalesce({sql_serial(q, key)}, {value})") if self.serials else value
        # Unix seconds, Julian days and "infinity" are dates to the database, so they must not pass for missing ones.
        is_typed = f"{q.dialect.is_number.format(cell)} OR {q.dialect.is_time.format(cell)}"
        is_plain = q.let(f"{q.let(f'({is_typed})')} IS NOT TRUE OR {key} IS NULL")
        return SqlFeatures(self.sql_parts(q, value), f"{value} IS NOT NULL OR {is_plain}")


def _show(seconds: float) -> str:
    if not -EPOCH * DAY <= seconds < _YEAR_10000:
        return "infinity" if seconds > 0 else "-infinity"
    moment = datetime(1970, 1, 1) + timedelta(seconds=seconds)
    return f"{moment:%H:%M}" if 0 <= seconds < DAY else f"{moment:%Y-%m-%d}"
