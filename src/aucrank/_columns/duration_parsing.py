"""Lengths of time as programs and people write them: 2 days 10:24:59, 58:24:59, P2DT10H, 1h 30m."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from aucrank._columns.date_parsing import DAY
from aucrank._core.types import Bools, Floats

# Each unit's seconds and spellings, in the order in which they are written. A month is a twelfth of a mean year.
_UNITS = {
    "years": (365.25 * DAY, "years?|yrs?|y"),
    "months": (365.25 * DAY / 12, "months?|mons?|mos?"),
    "weeks": (7 * DAY, "weeks?|wks?|w"),
    "days": (DAY, "days?|d"),
    "hours": (3600, "hours?|hrs?|h"),
    "minutes": (60, "minutes?|mins?|m"),
    "seconds": (1, "seconds?|secs?|s"),
    "milli": (1e-3, "milliseconds?|ms"),
    "micro": (1e-6, "microseconds?|[uµμ]s"),
    "nano": (1e-9, "nanoseconds?|ns"),
}
_AMOUNT = "[-+]?[0-9]{1,15}(?:[.,][0-9]+)?"
_TERMS = "".join(f"(?:(?<{unit}>{_AMOUNT}) ?(?:{words}),? ?(?:and )?)?" for unit, (_, words) in _UNITS.items())
_CLOCK = r"(?<sign>[-+])?(?<first>[0-9]{1,9}):(?<second>[0-5][0-9])(?::(?<third>[0-5][0-9]))?(?<fraction>[.,][0-9]+)?"
_DURATION = f"^{_TERMS}(?:{_CLOCK})?$"
_ISO = "^(-?)p(?:(#)y)?(?:(#)m)?((?:#w)?(?:#d)?)(?:t((?:#h)?(?:#m)?(?:#s)?))?$".replace("#", _AMOUNT)
# .NET's days.hh:mm:ss
_DOTTED = r"^(-?)([0-9]+)\.([0-9]{2}:[0-9]{2}:)"
# Django's, Oracle's and Spark's days hh:mm:ss. They disagree on what a minus covers, so that is not read.
_SPACED = r"^(?:interval ')?(?:\+([0-9]{1,9})|([0-9]{1,4})) ([0-9]{2}:[0-9]{2}:[0-9.]+)(?:' day to second)?$"
_LIKELY = r"^([-+]?[0-9][.,0-9]*( ?[a-zµμ]|( [0-9]{2})?:[0-5][0-9])|-?pt?[-+]?[0-9]|interval ')"


@dataclass(frozen=True)
class DurationReadings:
    # Seconds or NaN, with a clock of two parts read as "h:mm" and as "m:ss".
    under: dict[str, Floats]
    # The clocks of three parts, beside which one of two parts has lost its hours.
    has_seconds: Bools


def parse_durations(keys: pl.Series) -> DurationReadings:
    hours, minutes = np.full((2, len(keys)), np.nan)
    has_seconds = np.zeros(len(keys), dtype=bool)
    likely = keys.str.contains(_LIKELY).fill_null(False)
    if len(rows := np.flatnonzero(likely)):
        text = _in_terms(keys.gather(rows))
        fits = text.str.contains(_DURATION)
        text, rows = text.filter(fits), rows[fits.to_numpy()]
    if len(rows):
        parts = text.str.extract_groups(_DURATION).struct.unnest()
        first, second, third, fraction, *amounts = (
            parts[name].str.replace(",", ".").cast(pl.Float64).to_numpy()
            for name in ("first", "second", "third", "fraction", *_UNITS)
        )
        terms = np.array([amount * seconds for amount, (seconds, _) in zip(amounts, _UNITS.values(), strict=True)])
        # In -1h30m the sign is the whole's. In "-1 days +23:00:00" and "-1 day, 23:00:00" it is the days' alone.
        negated = text.str.contains("^-[^-+:]*$").to_numpy()
        total = np.where(negated, -np.nansum(np.abs(terms), axis=0), np.nansum(terms, axis=0))
        sign, short = np.where(parts["sign"].eq_missing("-").to_numpy(), -1, 1), np.isnan(third)
        as_hours = np.nan_to_num(3600 * first + 60 * second) + np.nan_to_num(third) + np.nan_to_num(fraction)
        as_minutes = np.nan_to_num(60 * first + second) + np.nan_to_num(fraction)
        hours[rows] = total + sign * np.where(short & ~np.isnan(fraction), as_minutes, as_hours)
        minutes[rows] = np.where(short & np.isnan(terms).all(axis=0), sign * as_minutes, hours[rows])
        has_seconds[rows] = ~short
    return DurationReadings({"h:mm": hours, "m:ss": minutes}, has_seconds)


def _in_terms(keys: pl.Series) -> pl.Series:
    """ISO 8601, and days before a clock, rewritten as amounts with units."""
    iso = keys.str.replace(_ISO, "${1}<${2}y><${3}mo>${4}${5}").str.replace_all("<y>|<mo>|[<>]", "")
    keys = iso.zip_with(keys.str.contains(_ISO), keys)
    return keys.str.replace(_DOTTED, "${1}${2}d${1}${3}").str.replace(_SPACED, "${1}${2}d${3}")
