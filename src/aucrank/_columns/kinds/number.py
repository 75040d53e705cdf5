"""Numbers, in any of the spellings of `number_parsing`."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self

import numpy as np
import polars as pl

from aucrank._columns import number_parsing as numbers
from aucrank._columns.cells import Cells, DistinctKeys, as_floats, is_numeric, keys_of, show_number
from aucrank._columns.codes import padded_code
from aucrank._columns.column_drift import ColumnDrift
from aucrank._columns.evidence import ColumnSurvey, ParsedKeys, SurveyedColumn, is_named_like_identifier
from aucrank._columns.quantity import Quantity
from aucrank._columns.sketches import Tally
from aucrank._columns.sql.keys import sql_key
from aucrank._columns.sql.query import Query
from aucrank._columns.traits import Finding
from aucrank._core.errors import InputError
from aucrank._core.types import Floats, Ints
from aucrank._io.reading.names import listed

_MARK_NAMES = {".": "point", ",": "comma"}
_WITH_A_UNIT = (
    r"^([<>~≈]|[a-z]{1,3}[ $]) ?-?[0-9][0-9.,' ]*$"
    r"|^-?[0-9]([0-9.,']| [0-9])*( [\p{L}°/²³.]{1,8}|[kmgs]|kg|[ckm]m)$"
)

# With a decimal point, in the forms that a decimal comma would read the same or not at all.
_SIMPLE = re.compile(r"-?\$?([0-9]{1,15}(\.([0-9]{1,2}|[0-9]{4,20}))?|[1-9][0-9]{0,2}(,[0-9]{3}){1,4}\.[0-9]{1,2})")


class Number(Quantity):
    """The style is the decimal mark, which decides cells such as 1,234."""

    kind = "number"
    precedence = 20
    near_miss = _WITH_A_UNIT, "plain numbers"
    style_option = "decimal"

    @classmethod
    def native_values(cls, series: pl.Series) -> Floats | None:
        return as_floats(series) if is_numeric(series) else None

    @classmethod
    def survey_native(cls, series: pl.Series, sample: Ints | None) -> ColumnSurvey | None:
        if series.dtype == pl.Duration:  # It has a kind of its own, though older models read it as seconds.
            return None
        survey = super().survey_native(series, sample)
        # Only `is_identifier` needs the keys of native numbers, and they are slow to make.
        if survey and survey.of(cls.kind).values().checksum and is_named_like_identifier(series.name):
            keys = keys_of(series).drop_nulls()
            return replace(survey, tally=Tally(keys, keys.hash().to_numpy(), np.ones(len(keys), np.int64)))
        return survey

    @classmethod
    def parse(cls, cells: DistinctKeys, forced: bool) -> ParsedKeys:
        parsed = numbers.parse_numbers(cells.keys, cells.n_plain)
        readings = {mark: parsed.preferring(mark) for mark in ".,"}
        traits = {"claimed": ~np.isnan(readings["."]), "ambiguous": parsed.ambiguous()}
        return ParsedKeys(traits | {f"only {mark}": parsed.only(mark) for mark in ".,"}, readings)

    @classmethod
    def accepts(cls, survey: ColumnSurvey) -> bool:
        return super().accepts(survey) and padded_code(survey) is None

    @classmethod
    def styles_shown(cls, survey: ColumnSurvey) -> set[str]:
        return {mark for mark in ".," if survey.of(cls.kind).counts[f"only {mark}"]}

    @classmethod
    def infer_style(cls, column: SurveyedColumn) -> tuple[str, bool]:
        """The column's own mark, else that of the table's other columns, else the file's."""
        evidence, own = column.survey.of(cls.kind), cls.styles_shown(column.survey)
        examples = evidence.examples.get("ambiguous", [])
        marks = own or column.table_styles or column.decimal_hints
        if len(marks) == 1:
            (mark,) = marks
        elif not examples or not (own or any("," in example for example in examples)):
            mark = "."
        else:
            raise InputError(
                f"Column {column.name!r} has numbers such as {listed(examples[:1])}, whose mark could stand for "
                "decimals or for thousands. Say which is the decimal mark, with --decimal . or --decimal ,"
            )
        if len(own) == 2:
            column.warnings.append(
                f"Column {column.name!r} mixes decimal points and decimal commas. Both are read as such."
            )
        elif (examples and not own) or own == {","}:
            column.guesses.append(f"is read with a decimal {_MARK_NAMES[mark]} (--decimal changes that)")
        # As text, a native column with fractions would have shown its mark.
        fractions = evidence.values().checksum is None
        return mark, len(own or column.table_styles) == 1 or bool(examples) or fractions

    @classmethod
    def is_identifier(cls, column: SurveyedColumn) -> bool:
        values = column.survey.of(cls.kind).values(".")
        named = is_named_like_identifier(column.name) and values.checksum is not None
        return (named and column.survey.is_unique()) or (column.survey.filled >= 10 and values.is_consecutive())

    @classmethod
    def fit_last_resort(cls, column: SurveyedColumn) -> Self | str | None:
        values = column.survey.of(cls.kind).values(".")
        if values.total < 2 or not values.is_consecutive() or is_named_like_identifier(column.name):
            return None
        column.warnings.append(
            f"Column {column.name!r} holds consecutive whole numbers, and is used because the table has nothing else. "
            "If it only numbers the rows, the ranking means nothing."
        )
        return cls.fit(column)

    def read_keys(self, cells: DistinctKeys) -> Cells:
        parsed = numbers.parse_numbers(cells.keys, cells.n_plain)
        flags = {"ambiguous": parsed.ambiguous(), "other mark": parsed.only(numbers.OTHER_MARK[self.style])}
        return Cells(parsed.preferring(self.style), flags)

    def read_one(self, cell: Any) -> float | None:
        if type(cell) is float or (type(cell) is int and abs(cell) < 2**63):
            return float(cell)
        if type(cell) is str and self.style == "." and _SIMPLE.fullmatch(cell):
            return float(cell.replace("$", "").replace(",", ""))
        return None

    def misreadings(self, new: ColumnDrift, table_causes: set[str]) -> Iterable[str]:
        yield from super().misreadings(new, table_causes)
        # The other decimal mark in any one column casts doubt on the whole file.
        if (count := new.counts["ambiguous"]) and ("other mark" in table_causes or not self.settled):
            yield (
                f"has {count:,} numbers such as 1,234 or 1.234, which were read with {self.style!r} as the decimal "
                "mark, though this file may use the other. Say which is right with --decimal."
            )

    def describe(self, found: Finding, cell: str) -> str:
        factor, sign = (100, "%") if "%" in cell else (1, "")
        return found.range(lambda value: show_number(factor * value).replace(".", self.style) + sign)

    def show_typical(self, beside: str) -> str:
        factor, sign = (100, "%") if "%" in beside else (1, "")
        typical = factor * self.typical
        # The median comes from a histogram, so digits finer than a hundredth of the spread mean nothing.
        digits = 2 - int(np.floor(np.log10(min(factor * self.scale, abs(typical) or 1.0))))
        return f"{round(typical, digits if typical % 1 else 0):.12g}{sign}".replace(".", self.style)

    def sql_value(self, q: Query) -> str:
        """The value of a column of numbers, whether the database holds it as numbers or as text."""
        cell = q.column(self.name)
        is_native = q.dialect.is_number.format(cell)
        native = q.let(
            f"CASE WHEN {is_native} AND lower(CAST({cell} AS TEXT)) NOT LIKE '%nan' "
            f"THEN {q.dialect.as_double.format(cell)} END"
        )
        text = sql_key(q, f"CASE WHEN NOT ({is_native}) THEN {cell} END", numbers.CURRENCY_CODES)
        text = q.replace(text, dict.fromkeys(numbers.MINUSES, "-") | dict.fromkeys(numbers.CURRENCY_CODES, "$"))
        trimmings = q.text(numbers.TRIMMINGS)
        core = q.let(f"trim({text}, {trimmings})")
        around = q.replace(f"replace({text}, {core}, '#')", dict.fromkeys(numbers.CURRENCIES + " ", ""))
        divisor = q.let(q.lookup(around, numbers.DIVISORS))
        groups = dict.fromkeys(numbers.GROUP_MARKS, ",")
        digits = {".": q.replace(core, groups), ",": q.replace(core, {",": "\x01", ".": ",", "\x01": "."} | groups)}
        first, second = (_sql_magnitude(q, digits[which]) for which in (self.style, numbers.OTHER_MARK[self.style]))
        infinite = f"CASE WHEN {core} IN {q.texts(numbers.INFINITIES)} THEN 1e300 END"
        return q.let(f"coalesce({native}, coalesce({first}, {second}, {infinite}) / {divisor})")


def _sql_magnitude(q: Query, digits: str) -> str:
    plain = f"replace({digits}, ',', '')"
    if q.dialect.name == "duckdb":
        return f"CASE WHEN regexp_matches({digits}, {q.text(numbers.DIGITS)}) THEN CAST({plain} AS DOUBLE) END"
    if q.dialect.name == "postgres":
        # A cast to double raises an error out of range.
        bounded = f"round(least(CAST({plain} AS NUMERIC), 1e300), 200)"
        return f"CASE WHEN {digits} ~ {q.text(numbers.DIGITS)} THEN CAST({bounded} AS DOUBLE PRECISION) END"
    # SQLite has no regular expressions, but a text equals its own cast only if all of it is a number.
    d = "[0-9]"
    whole = f"substr({digits}, 1, length({digits}) - length(ltrim({digits}, '0123456789,')))"
    misplaced = " OR ".join(f"{digits} GLOB '{bad}'" for bad in ("*[.e]*,*", f"*{d * 4},*", "*,,*", "*,?,*"))
    grouped = f"{whole} GLOB '[1-9]*,{d * 3}' AND NOT ({misplaced})"
    return (
        f"CASE WHEN CAST({plain} AS REAL) = {plain} AND {digits} NOT GLOB '*[^0-9.,e+-]*' "
        f"AND {digits} NOT GLOB '*e*{d * 4}' AND (instr({digits}, ',') = 0 OR {grouped}) THEN CAST({plain} AS REAL) END"
    )
