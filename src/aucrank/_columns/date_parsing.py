"""Dates and times in their usual spellings, as whole seconds since 1970 (in UTC, where a zone is given)."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from aucrank._core.types import Floats
from aucrank._io.texts import without_repeats

_NAMES = "january february march april may june july august september october november december"
MONTH_NAMES = _NAMES.split()
MONTHS = {name[:n]: number for number, name in enumerate(MONTH_NAMES, 1) for n in (3, 9)} | {"sept": 9}
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
# Words that add nothing to a date, and what is left of each.
FILLERS = {ordinal + end: ordinal[:-2] + end for ordinal in ("1st", "2nd", "3rd", "th") for end in " ,"}
FILLERS |= {f"{name[:n]}, ": "" for n in (9, 3) for name in WEEKDAYS}
# A space may stand before am, pm and a zone, and nowhere else in a time.
CLOCK_SPACES = {f" {start}": start for start in "apzug+-"}
SEPARATORS = "-/., "
ORDERS = ("dmy", "mdy", "ymd")
# Two-digit years below this are of the 2000s, as in POSIX.
PIVOT = 69
DAY = 86400
# Days from 1 January of the year 1, a Monday, to 1970.
EPOCH = 719162

_TOKEN = "[0-9]{1,4}|[a-z]+"
_DATE = f"^(?<a>{_TOKEN})[{SEPARATORS}]+(?<b>{_TOKEN})(?:[{SEPARATORS}]+(?<c>[0-9]{{1,4}}))?$"
# What programs write. Its day and its clock stand in fixed places.
_ISO = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}[ t](?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:\.[0-9]+)?(?:z|[-+][0-9:]+)?$"
_CLOCK = (
    r"^(?<hour>[0-9]{1,2}):(?<minute>[0-5][0-9])(?::(?<second>[0-5][0-9])(?:[.,][0-9]*)?)?(?<half>am|pm)?"
    r"(?:z|utc|gmt|(?<sign>[-+])(?<zone_hour>[0-9]{2})(?::?(?<zone_minute>[0-9]{2}))?)?$"
)


def parse_dates(keys: pl.Series, orders: tuple[str, ...]) -> dict[str, Floats]:
    """Read keys as dates, once for each order that 01/02/03 may have. A time alone falls on 1 January 1970."""
    seconds: dict[str, Floats] = {order: np.full(len(keys), np.nan) for order in orders}
    rows = np.flatnonzero(keys.str.contains(f"[0-9][{SEPARATORS}:a-z]|[{SEPARATORS}][0-9]").fill_null(False))
    if len(rows):
        text = keys.gather(rows)
        is_iso = text.str.contains(_ISO).to_numpy()
        for some, split in ((is_iso, _split_iso), (~is_iso, _split)):
            if some.any():
                date, clock = split(text.filter(some))
                date, places = without_repeats(date)
                tokens, dateless = date.str.extract_groups(_DATE).struct.unnest(), (date == "").to_numpy()
                for order, days in zip(orders, _days(tokens, orders), strict=True):
                    seconds[order][rows[some]] = np.where(dateless, 0, days)[places] * DAY + clock
    return seconds


def _split(keys: pl.Series) -> tuple[pl.Series, Floats]:
    """Each key's date, and the seconds of its clock."""
    text = keys.str.replace_many(list(FILLERS), list(FILLERS.values()))
    timed = text.str.contains(":", literal=True)
    if not timed.any():
        return text, np.zeros(len(text))
    date = text.str.replace("(?s)[0-9]*:.*", "")
    clock, places = without_repeats(text.str.strip_prefix(date))
    return date.str.strip_chars_end(" ,t").zip_with(timed, date), np.where(timed, _clock_seconds(clock)[places], 0)


def _split_iso(keys: pl.Series) -> tuple[pl.Series, Floats]:
    """A short cut for `_split`, whose clocks would seldom repeat."""
    digits = np.frombuffer(keys.str.slice(11, 8).str.join().item().encode(), np.uint8).reshape(-1, 8) - ord("0")
    zones, places = without_repeats(keys.str.slice(19).str.strip_chars_start(".0123456789"))
    clock = digits @ np.array([36000.0, 3600, 0, 600, 60, 0, 10, 1])
    return keys.str.slice(0, 10), clock + _clock_seconds("0:00" + zones)[places]


def _clock_seconds(clock: pl.Series) -> Floats:
    parts = (
        clock.str.replace_many(list(CLOCK_SPACES), list(CLOCK_SPACES.values()))
        .str.extract_groups(_CLOCK)
        .struct.unnest()
    )
    hour, half = pl.col("hour").cast(pl.Int64), pl.col("half")
    minute, second, zone_hour, zone_minute = (
        pl.col(name).cast(pl.Int64).fill_null(0) for name in ("minute", "second", "zone_hour", "zone_minute")
    )
    hour = (
        pl.when(half.is_null() & (hour < 24))
        .then(hour)
        .when(half.is_not_null() & hour.is_between(1, 12))
        .then(hour % 12 + pl.when(half == "pm").then(12).otherwise(0))
    )
    zone = (zone_hour * 60 + zone_minute) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    return parts.select(((hour * 60 + minute - zone) * 60 + second).cast(pl.Float64)).to_series().to_numpy()


def _days(tokens: pl.DataFrame, orders: tuple[str, ...]) -> Iterator[Floats]:
    """Days since 1970 under each order, which a four-digit year or a month's name overrules."""
    a, b, c = (tokens[name].cast(pl.Float64, strict=False).to_numpy() for name in "abc")
    size_a, size_b, size_c = (tokens[name].str.len_bytes().fill_null(0).to_numpy() for name in "abc")
    name_a, name_b = (
        tokens[name].replace_strict(MONTHS, default=None, return_dtype=pl.Float64).to_numpy() for name in "ab"
    )
    named_a, named_b, one = ~np.isnan(name_a), ~np.isnan(name_b), np.ones(len(a))
    b_month = np.where(named_b, name_b, b)
    for order in orders:
        layouts = [
            ((size_c == 0) & (size_a == 4) & ~named_a, (a, b_month, one, size_a)),
            ((size_c == 0) & (size_b == 4), (b, np.where(named_a, name_a, a), one, size_b)),
            (named_a, (c, name_a, b, size_c)),
            ((size_a == 4) | ((order == "ymd") & ~named_b), (a, b_month, c, size_a)),
            (named_b | (order == "dmy"), (c, b_month, a, size_c)),
        ]
        year, month, day, size = c, a, b, size_c
        for fits, fields in reversed(layouts):
            if fits.any():
                year, month, day, size = (
                    np.where(fits, *pair) for pair in zip(fields, (year, month, day, size), strict=True)
                )
        year = np.where(size == 2, year + np.where(year < PIVOT, 2000, 1900), year)
        valid = ((size == 2) | (size == 4)) & (year >= 1000) & (month >= 1) & (month <= 12) & (day >= 1)
        months = np.where(valid, (year - 1970) * 12 + month - 1, 0).astype(np.int64)
        first, following = ((months + i).astype("M8[M]").astype("M8[D]").astype(np.int64) for i in (0, 1))
        yield np.where(valid & (day <= following - first), first + day - 1, np.nan)
