"""Dates in SQL, by the rules of `columns.dates`, using only string functions that all dialects share.

A natively typed date takes the same path, through its ISO text.
"""

from aucrank._columns.dates import CLOCK_SPACES, CYCLES, DAY, EPOCH, FILLERS, MONTHS, PIVOT, SEPARATORS
from aucrank._columns.sql.cells import DIGITS, key
from aucrank._columns.sql.query import Query

_LETTERS = "'abcdefghijklmnopqrstuvwxyz'"


def seconds(q: Query, name: str, order: str) -> str:
    text = q.replace(key(q, q.column(name)), FILLERS)
    colon = q.let(f"{q.dialect.find}({text}, ':')")
    date = q.let(f"CASE WHEN {colon} = 0 THEN {text} ELSE rtrim(substr({text}, 1, {colon} - 1), {DIGITS}) END")
    clock = q.replace(f"substr({text}, length({date}) + 1)", CLOCK_SPACES)
    date = q.let(f"CASE WHEN {colon} = 0 THEN {date} ELSE rtrim({date}, ' ,t') END")
    return q.let(
        f"CASE WHEN {date} = '' THEN 0 ELSE {_days(q, date, order)} END * {DAY} "
        f"+ CASE WHEN {clock} = '' THEN 0 ELSE {_clock_seconds(q, clock)} END"
    )


def place_in_cycle(q: Query, seconds: str, cycle: str) -> str:
    multiplier, divisor, count = CYCLES[cycle]
    return f"((({seconds} + {EPOCH * DAY}) * {multiplier}) {q.dialect.divide} {divisor}) % {count}"


def _integer(text: str, shortest: int, longest: int) -> str:
    fits = f"length({text}) BETWEEN {shortest} AND {longest} AND ltrim({text}, {DIGITS}) = ''"
    return f"CASE WHEN {fits} THEN CAST({text} AS BIGINT) END"


def _split(q: Query, text: str) -> tuple[str, str, str]:
    """The leading run of digits or of letters, what follows its separators, and whether that is well formed."""
    tail = q.let(
        f"CASE WHEN ltrim({text}, {DIGITS}) = {text} THEN ltrim({text}, {_LETTERS}) ELSE ltrim({text}, {DIGITS}) END"
    )
    rest = f"ltrim({tail}, {q.text(SEPARATORS)})"
    token = q.let(f"substr({text}, 1, length({text}) - length({tail}))")
    return token, q.let(rest), q.let(f"({tail} = '' OR ({rest} <> {tail} AND {rest} <> ''))")


def _days(q: Query, date: str, order: str) -> str:
    text_a, rest, formed_a = _split(q, date)
    text_b, text_c, formed_b = _split(q, rest)
    a, b, c = (q.let(_integer(text, 1, 4)) for text in (text_a, text_b, text_c))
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
    short = _integer(written, 2, 2)
    year = q.let(f"coalesce({_integer(written, 4, 4)}, ({short} + {100 - PIVOT}) % 100 + {1900 + PIVOT})")
    leap = f"{year} % 4 = 0 AND ({year} % 100 <> 0 OR {year} % 400 = 0)"
    length = f"CASE WHEN {month} IN (4, 6, 9, 11) THEN 30 WHEN {month} <> 2 THEN 31 WHEN {leap} THEN 29 ELSE 28 END"
    valid = (
        f"{formed_a} AND {formed_b} AND {year} >= 1000 AND {month} BETWEEN 1 AND 12 AND {day} BETWEEN 1 AND {length}"
    )
    # Years that start in March end with the leap day. 1 March of the year 0 is 306 days before the year 1.
    y, by = q.let(f"CASE WHEN {valid} THEN {year} - CASE WHEN {month} <= 2 THEN 1 ELSE 0 END END"), q.dialect.divide
    in_year = f"(153 * (({month} + 9) % 12) + 2) {by} 5 + {day} - 1"
    return q.let(f"365 * {y} + {y} {by} 4 - {y} {by} 100 + {y} {by} 400 + {in_year} - {EPOCH + 306}")


def _clock_seconds(q: Query, clock: str) -> str:
    colon = f"{q.dialect.find}({clock} || ':', ':')"
    hour = q.let(_integer(f"substr({clock}, 1, {colon} - 1)", 1, 2))
    minute = q.let(_integer(f"substr({clock}, {colon} + 1, 2)", 2, 2))
    rest = q.let(f"substr({clock}, {colon} + 3)")
    second = q.let(f"CASE WHEN {rest} LIKE ':%' THEN {_integer(f'substr({rest}, 2, 2)', 2, 2)} ELSE 0 END")
    fraction = f"WHEN {rest} LIKE ':__.%' OR {rest} LIKE ':__,%' THEN ltrim(substr({rest}, 5), '0123456789')"
    rest = q.let(f"CASE {fraction} WHEN {rest} LIKE ':%' THEN substr({rest}, 4) ELSE {rest} END")
    half = q.let(f"CASE substr({rest}, 1, 2) WHEN 'am' THEN 0 WHEN 'pm' THEN 12 END")
    zone = q.let(f"CASE WHEN {half} IS NULL THEN {rest} ELSE substr({rest}, 3) END")
    twelve = f"WHEN {hour} BETWEEN 1 AND 12 THEN {hour} % 12 + {half}"
    hour = f"CASE WHEN {half} IS NULL AND {hour} < 24 THEN {hour} {twelve} END"
    zone_minute = _integer(f"substr({zone}, CASE WHEN {zone} LIKE '___:%' THEN 5 ELSE 4 END)", 2, 2)
    offset = q.let(
        f"CASE WHEN {zone} IN ('', 'z', 'utc', 'gmt') THEN 0 "
        f"ELSE CASE substr({zone}, 1, 1) WHEN '+' THEN 1 WHEN '-' THEN -1 END "
        f"* ({_integer(f'substr({zone}, 2, 2)', 2, 2)} * 60 "
        f"+ CASE WHEN length({zone}) = 3 THEN 0 ELSE {zone_minute} END) END"
    )
    return q.let(
        f"CASE WHEN {minute} < 60 AND {second} < 60 THEN ({hour} * 60 + {minute} - {offset}) * 60 + {second} END"
    )
