"""Keys, booleans and numbers in SQL, by the rules of `columns.cells` and `columns.numbers`."""

from collections.abc import Iterable
from functools import cache

import polars as pl

from aucrank._columns import cells, numbers
from aucrank._columns.sql.query import Query
from aucrank._io.spellings import MISSING, RESPELLED

DIGITS = "'0123456789'"


def key(q: Query, cell: str, levels: Iterable[str] = ()) -> str:
    """A cell's key, exact wherever it is ASCII or could be one of `levels`."""
    letters = set("".join(levels))
    # Databases disagree on the lower case of anything but ASCII.
    capitals = {capital: small for capital, small in _foldings().items() if small[0] in letters}
    text = q.replace(q.let(f"CAST({cell} AS TEXT)"), RESPELLED | capitals)
    # Each space becomes a pair of control characters, and those that meet inside a run cancel.
    one, two = q.text("\x01"), q.text("\x02")
    single = f"replace(replace(replace({text}, ' ', {one} || {two}), {two} || {one}, ''), {one} || {two}, ' ')"
    text = q.let(q.dialect.lower.format(f"trim({single})"))
    unsigned = f"substr({text}, CASE WHEN {text} LIKE '-%' THEN 2 ELSE 1 END)"
    return q.let(
        f"CASE WHEN {text} IN {q.texts(MISSING)} THEN NULL "
        f"WHEN ltrim({unsigned}, {DIGITS}) = '.0' AND {unsigned} <> '.0' THEN substr({text}, 1, length({text}) - 2) "
        f"ELSE {text} END"
    )


def boolean(q: Query, name: str) -> str:
    cell = q.column(name)
    # A DECIMAL column writes 1 as 1.00.
    native = f"CAST(CAST({cell} AS TEXT) AS {q.dialect.double})"
    text = key(
        q, f"CASE WHEN {q.dialect.is_number.format(cell)} THEN CAST({native} AS TEXT) ELSE CAST({cell} AS TEXT) END"
    )
    return q.let(q.lookup(text, dict.fromkeys(cells.TRUE, 1.0) | dict.fromkeys(cells.FALSE, 0.0)))


def number(q: Query, name: str, mark: str) -> str:
    """The value of a column of numbers, whether the database holds it as numbers or as text."""
    cell = q.column(name)
    is_native = q.dialect.is_number.format(cell)
    native = q.let(
        f"CASE WHEN {is_native} AND lower(CAST({cell} AS TEXT)) NOT LIKE '%nan' "
        f"THEN CAST({cell} AS {q.dialect.double}) END"
    )
    text = key(q, f"CASE WHEN NOT ({is_native}) THEN {cell} END", numbers.CURRENCY_CODES)
    text = q.replace(text, dict.fromkeys(numbers.MINUSES, "-") | dict.fromkeys(numbers.CURRENCY_CODES, "$"))
    trimmings = q.text(numbers.TRIMMINGS)
    core = q.let(f"trim({text}, {trimmings})")
    around = q.replace(f"replace({text}, {core}, '#')", dict.fromkeys(numbers.CURRENCIES + " ", ""))
    divisor = q.let(q.lookup(around, numbers.DIVISORS))
    groups = dict.fromkeys(numbers.GROUP_MARKS, ",")
    digits = {".": q.replace(core, groups), ",": q.replace(core, {",": "\x01", ".": ",", "\x01": "."} | groups)}
    first, second = (_magnitude(q, digits[which]) for which in (mark, numbers.OTHER_MARK[mark]))
    infinite = f"CASE WHEN {core} IN {q.texts(numbers.INFINITIES)} THEN 1e300 END"
    return q.let(f"coalesce({native}, coalesce({first}, {second}, {infinite}) / {divisor})")


def _magnitude(q: Query, digits: str) -> str:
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


@cache
def _foldings() -> dict[str, str]:
    """Every character beyond ASCII that folding changes."""
    letters = [chr(code) for code in range(128, 0x1F000) if not 0xD800 <= code < 0xE000]
    return {old: new for old, new in zip(letters, cells.fold(pl.Series(letters)), strict=True) if old != new}
