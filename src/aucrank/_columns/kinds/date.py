"""Dates and times, in any of the spellings of `date_parsing`. A value is seconds since 1970."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Self

import numpy as np
import polars as pl

from aucrank._columns.cells import Cells, DistinctKeys
from aucrank._columns.column import one_hot
from aucrank._columns.column_drift import ColumnDrift, shares_differ
from aucrank._columns.date_parsing import (
    CLOCK_SPACES,
    DAY,
    FILLERS,
    MONTH_NAMES,
    MONTHS,
    ORDERS,
    PIVOT,
    SEPARATORS,
    WEEKDAYS,
    parse_dates,
)
from aucrank._columns.evidence import ColumnSurvey, ParsedKeys, SurveyedColumn
from aucrank._columns.quantity import Quantity
from aucrank._columns.sql.keys import NUMERALS, sql_key
from aucrank._columns.sql.query import Query, literal
from aucrank._columns.sql.terms import FeatureTerms
from aucrank._columns.traits import Facet, Finding
from aucrank._core.errors import InputError
from aucrank._core.types import Floats, Ints, Matrix
from aucrank._io.reading.names import listed

# Days from 1 January of the year 1, a Monday, to 1970.
EPOCH = 719162
# name: (multiplier, divisor, count), so that a time's place is seconds since the year 1 × m // d % count.
# The seasons are twelfths of a mean year, within two days of the calendar's months.
CYCLES = {"weekday": (1, DAY, 7), "season": (12, 31556952, 12), "hours": (1, 3 * 3600, 8)}
CYCLE_INDICATOR = 0.5
_YEAR_10000 = 253402300800
_LOOKS_LIKE_A_DATE = (
    rf"[0-9]:[0-5][0-9]|(^|[^a-z])({'|'.join(MONTHS)})[-/., ]*[0-9]{{2}}|[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}"
)
_LETTERS = "'abcdefghijklmnopqrstuvwxyz'"


class Date(Quantity):
    """The style is the order of 01/02/03. After a quantity's features comes an indicator for each place in a cycle."""

    kind = "date"
    precedence = 30
    is_time = True
    near_miss = _LOOKS_LIKE_A_DATE, "2024-12-31 23:59"
    style_option = "date_order"
    unreadable_advice = " If their day and month are in another order, pass --date-order."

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
        return replace(fitted, cycles=tuple(cycle for cycle, enough in spanned.items() if enough))

    @property
    def width(self) -> int:
        return super().width + sum(CYCLES[cycle][2] for cycle in self.cycles)

    def read_keys(self, cells: DistinctKeys) -> Cells:
        if self.settled:
            return Cells(parse_dates(cells.keys, (self.style,))[self.style])
        parsed = self.parse(cells, forced=True)
        return Cells(parsed.readings[self.style], {"ambiguous": parsed.traits["ambiguous"]})

    def encode(self, cells: Cells, out: Floats | None = None) -> list[Matrix]:
        pieces, missing = super().encode(cells, out), cells.missing
        since_year_1 = np.where(missing, 0, cells.values).astype(np.int64) + EPOCH * DAY
        for multiplier, divisor, count in map(CYCLES.__getitem__, self.cycles):
            places = since_year_1 * multiplier // divisor % count
            pieces.append(one_hot(np.where(missing, -1, places), count, CYCLE_INDICATOR))
        return pieces

    def misreadings(self, new: ColumnDrift, table_causes: set[str]) -> Iterable[str]:
        yield from super().misreadings(new, table_causes)
        if count := new.counts["ambiguous"]:
            yield (
                f"has {count:,} dates that could have the day or the month first. They were read as {self.style}; "
                "say which is right with --date-order."
            )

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

    def sql_parts(self, q: Query, value: str, terms: FeatureTerms) -> list[str]:
        parts = super().sql_parts(q, value, terms)
        for multiplier, divisor, count in map(CYCLES.__getitem__, self.cycles):
            place = f"((({value} + {EPOCH * DAY}) * {multiplier}) {q.dialect.divide} {divisor}) % {count}"
            none, each = terms.indicators(count, CYCLE_INDICATOR)
            cases = " ".join(f"WHEN {i} THEN {literal(term)}" for i, term in enumerate(each))
            parts.append(f"CASE {place} {cases} ELSE {literal(none)} END")
        return parts

    def sql_value(self, q: Query) -> str:
        """`parse_dates` in the string functions that all dialects share. A native date goes through its ISO text."""
        text = q.replace(sql_key(q, q.column(self.name)), FILLERS)
        colon = q.let(f"{q.dialect.find}({text}, ':')")
        date = q.let(f"CASE WHEN {colon} = 0 THEN {text} ELSE rtrim(substr({text}, 1, {colon} - 1), {NUMERALS}) END")
        clock = q.replace(f"substr({text}, length({date}) + 1)", CLOCK_SPACES)
        date = q.let(f"CASE WHEN {colon} = 0 THEN {date} ELSE rtrim({date}, ' ,t') END")
        return q.let(
            f"CASE WHEN {date} = '' THEN 0 ELSE {_sql_days(q, date, self.style)} END * {DAY} "
            f"+ CASE WHEN {clock} = '' THEN 0 ELSE {_sql_clock_seconds(q, clock)} END"
        )


def _show(seconds: float) -> str:
    if not -EPOCH * DAY <= seconds < _YEAR_10000:
        return "infinity" if seconds > 0 else "-infinity"
    moment = datetime(1970, 1, 1) + timedelta(seconds=seconds)
    return f"{moment:%H:%M}" if 0 <= seconds < DAY else f"{moment:%Y-%m-%d}"


def _sql_integer(text: str, shortest: int, longest: int) -> str:
    fits = f"length({text}) BETWEEN {shortest} AND {longest} AND ltrim({text}, {NUMERALS}) = ''"
    return f"CASE WHEN {fits} THEN CAST({text} AS BIGINT) END"


def _sql_split(q: Query, text: str) -> tuple[str, str, str]:
    """The leading run of digits or of letters, what follows its separators, and whether that is well formed."""
    past_digits = f"ltrim({text}, {NUMERALS})"
    tail = q.let(f"CASE WHEN {past_digits} = {text} THEN ltrim({text}, {_LETTERS}) ELSE {past_digits} END")
    rest = f"ltrim({tail}, {q.text(SEPARATORS)})"
    token = q.let(f"substr({text}, 1, length({text}) - length({tail}))")
    return token, q.let(rest), q.let(f"({tail} = '' OR ({rest} <> {tail} AND {rest} <> ''))")


def _sql_days(q: Query, date: str, order: str) -> str:
    text_a, rest, formed_a = _sql_split(q, date)
    text_b, text_c, formed_b = _sql_split(q, rest)
    a, b, c = (q.let(_sql_integer(text, 1, 4)) for text in (text_a, text_b, text_c))
    months = " ".join(f"WHEN '{name}' THEN {month}" for name, month in MONTHS.items())
    name_a, name_b = (q.let(f"CASE {text} {months} END") for text in (text_a, text_b))
    b_month = f"coalesce({name_b}, {b})"
    layouts = [
        (f"{text_c} = '' AND length({text_a}) = 4 AND {name_a} IS NULL", (text_a, b_month, "1")),
        (f"{text_c} = '' AND length({text_b}) = 4", (text_b, f"coalesce({name_a}, {a})", "1")),
        (f"{name_a} IS NOT NULL", (text_c, name_a, b)),
        (f"length({text_a}) = 4" + f" OR {name_b} IS NULL" * (order == "ymd"), (text_a, b_month, c)),
        ("1 = 1" if order == "dmy" else f"{name_b} IS NOT NULL", (text_c, b_month, a)),
    ]
    written, month, day = (
        q.let(f"CASE {' '.join(f'WHEN {fits} THEN {fields[i]}' for fits, fields in layouts)} ELSE {otherwise} END")
        for i, otherwise in enumerate((text_c, a, b))
    )
    short = _sql_integer(written, 2, 2)
    year = q.let(f"coalesce({_sql_integer(written, 4, 4)}, ({short} + {100 - PIVOT}) % 100 + {1900 + PIVOT})")
    leap = f"{year} % 4 = 0 AND ({year} % 100 <> 0 OR {year} % 400 = 0)"
    length = f"CASE WHEN {month} IN (4, 6, 9, 11) THEN 30 WHEN {month} <> 2 THEN 31 WHEN {leap} THEN 29 ELSE 28 END"
    valid = (
        f"{formed_a} AND {formed_b} AND {year} >= 1000 AND {month} BETWEEN 1 AND 12 AND {day} BETWEEN 1 AND {length}"
    )
    # Years that start in March end with the leap day. 1 March of the year 0 is 306 days before the year 1.
    y, by = q.let(f"CASE WHEN {valid} THEN {year} - CASE WHEN {month} <= 2 THEN 1 ELSE 0 END END"), q.dialect.divide
    in_year = f"(153 * (({month} + 9) % 12) + 2) {by} 5 + {day} - 1"
    return q.let(f"365 * {y} + {y} {by} 4 - {y} {by} 100 + {y} {by} 400 + {in_year} - {EPOCH + 306}")


def _sql_clock_seconds(q: Query, clock: str) -> str:
    colon = f"{q.dialect.find}({clock} || ':', ':')"
    hour = q.let(_sql_integer(f"substr({clock}, 1, {colon} - 1)", 1, 2))
    minute = q.let(_sql_integer(f"substr({clock}, {colon} + 1, 2)", 2, 2))
    rest = q.let(f"substr({clock}, {colon} + 3)")
    second = q.let(f"CASE WHEN {rest} LIKE ':%' THEN {_sql_integer(f'substr({rest}, 2, 2)', 2, 2)} ELSE 0 END")
    fraction = f"WHEN {rest} LIKE ':__.%' OR {rest} LIKE ':__,%' THEN ltrim(substr({rest}, 5), '0123456789')"
    rest = q.let(f"CASE {fraction} WHEN {rest} LIKE ':%' THEN substr({rest}, 4) ELSE {rest} END")
    half = q.let(f"CASE substr({rest}, 1, 2) WHEN 'am' THEN 0 WHEN 'pm' THEN 12 END")
    zone = q.let(f"CASE WHEN {half} IS NULL THEN {rest} ELSE substr({rest}, 3) END")
    twelve = f"WHEN {hour} BETWEEN 1 AND 12 THEN {hour} % 12 + {half}"
    hour = f"CASE WHEN {half} IS NULL AND {hour} < 24 THEN {hour} {twelve} END"
    zone_minute = _sql_integer(f"substr({zone}, CASE WHEN {zone} LIKE '___:%' THEN 5 ELSE 4 END)", 2, 2)
    offset = q.let(
        f"CASE WHEN {zone} IN ('', 'z', 'utc', 'gmt') THEN 0 "
        f"ELSE CASE substr({zone}, 1, 1) WHEN '+' THEN 1 WHEN '-' THEN -1 END "
        f"* ({_sql_integer(f'substr({zone}, 2, 2)', 2, 2)} * 60 "
        f"+ CASE WHEN length({zone}) = 3 THEN 0 ELSE {zone_minute} END) END"
    )
    return q.let(
        f"CASE WHEN {minute} < 60 AND {second} < 60 THEN ({hour} * 60 + {minute} - {offset}) * 60 + {second} END"
    )
