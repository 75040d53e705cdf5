"""Reading a key as a date, in the string functions that all dialects share."""

from aucrank._columns.date_numbers import NUDGE, SERIAL_1970, SERIAL_2100
from aucrank._columns.date_parsing import CLOCK_SPACES, DAY, EPOCH, FILLERS, MONTHS, PIVOT, SEPARATORS
from aucrank._columns.sql.keys import NUMERALS
from aucrank._columns.sql.query import Query, literal

_LETTERS = "'abcdefghijklmnopqrstuvwxyz'"


def sql_date(q: Query, key: str, order: str) -> str:
    """What `parse_dates` gives."""
    text = q.replace(key, FILLERS)
    colon = q.let(f"{q.dialect.find}({text}, ':')")
    date = q.let(f"CASE WHEN {colon} = 0 THEN {text} ELSE rtrim(substr({text}, 1, {colon} - 1), {NUMERALS}) END")
    clock = q.replace(f"substr({text}, length({date}) + 1)", CLOCK_SPACES)
    date = q.let(f"CASE WHEN {colon} = 0 THEN {date} ELSE rtrim({date}, ' ,t') END")
    return q.let(
        f"CASE WHEN {date} = '' THEN 0 ELSE {_sql_days(q, date, order)} END * {DAY} "
        f"+ CASE WHEN {clock} = '' THEN 0 ELSE {_sql_clock_seconds(q, clock)} END"
    )


def sql_serial(q: Query, key: str) -> str:
    """What `parse_date_numbers` gives for one of Excel's serials."""
    days = _sql_integer(f"substr({key}, 1, 5)", 5, 5)
    fraction = f"substr({key}, 6, 1) IN ('', '.', ',') AND ltrim(substr({key}, 7), {NUMERALS}) = ''"
    fits = f"{days} BETWEEN 10000 AND {SERIAL_2100 - 1} AND {fraction} AND length({key}) <= 26"
    serial = f"CAST(replace({key}, ',', '.') AS {q.dialect.double})"
    seconds = f"CAST(round({serial} * {DAY} + {literal(NUDGE)}) AS BIGINT) - {SERIAL_1970 * DAY}"
    return q.let(f"CASE WHEN {fits} THEN {seconds} END")


def sql_dashed(q: Query, key: str) -> str:
    """The key, with 20240131 as 2024-01-31."""
    dashed = f"substr({key}, 1, 4) || '-' || substr({key}, 5, 2) || '-' || substr({key}, 7)"
    return q.let(f"CASE WHEN {_sql_integer(key, 8, 8)} BETWEEN 19000000 AND 20999999 THEN {dashed} ELSE {key} END")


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
