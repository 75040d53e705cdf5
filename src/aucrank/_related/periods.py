"""The days that events cover, and the moment up to which they count."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from aucrank._columns.cells import keys_of
from aucrank._columns.date_numbers import parse_date_numbers
from aucrank._columns.date_parsing import DAY, ORDERS, parse_dates
from aucrank._core.errors import InputError
from aucrank._core.types import Floats, Ints

# At most this share of the events, at each end, may be strays, such as those of a mistyped year.
_STRAY_SHARE = 0.01
# A gap before strays is longer than so many days, and than this share of the period.
_STRAY_GAP_DAYS, _STRAY_GAP_SHARE = 30, 0.25


@dataclass(frozen=True)
class Cutoff:
    # The first second that does not count, since 1970.
    end: int

    @staticmethod
    def after_day(day: int) -> "Cutoff":
        return Cutoff((day + 1) * DAY)

    @staticmethod
    def parse(text: str, date_order: str | None) -> "Cutoff":
        """A date includes all of its day, and a time its second."""
        keys = keys_of(pl.Series([text]))
        readings = [*parse_dates(keys, (date_order,) if date_order else ORDERS[:2]).values(), parse_date_numbers(keys)]
        moments = {int(seconds) for seconds in np.concatenate(readings) if abs(seconds) >= DAY}
        is_month = re.fullmatch(r"\W*\w+\W+\w+\W*", text)  # 2024-06 would be read as the first of that month.
        if len(moments) != 1 or is_month:
            fault = "could have the day or the month first" if len(moments) > 1 else "is not a whole date"
            raise InputError(f"--as-of {text!r} {fault}. Write it as 2024-06-30, or as '2024-06-30 18:00'.")
        return Cutoff(moments.pop() + (1 if ":" in text else DAY))

    def ages(self, seconds: Floats) -> Floats:
        """Whole days before the cut-off: 0 within the last 24 hours, and negative after it."""
        return np.floor((self.end - 1 - seconds) / DAY)

    def days_from(self, day: int) -> int:
        """How many last days it takes to hold all of this day."""
        return -((day * DAY - self.end) // DAY)

    def __str__(self) -> str:
        moment = datetime(1970, 1, 1) + timedelta(seconds=self.end - 1)
        return moment.isoformat(" ") if self.end % DAY else f"the end of {moment.date()}"


@dataclass(frozen=True)
class Period:
    """In days since 1970."""

    earliest: int
    latest: int
    # The first and the last day, stray dates apart.
    first: int
    last: int
    events: int

    @staticmethod
    def of(events_by_day: Counter[int]) -> "Period":
        days, counts = np.array(sorted(events_by_day.items())).T
        passed, total = counts.cumsum(), int(counts.sum())
        low, high = passed.searchsorted(np.array([_STRAY_SHARE, 1 - _STRAY_SHARE]) * total)
        longest_gap = max(_STRAY_GAP_DAYS, _STRAY_GAP_SHARE * (days[high] - days[low]))
        first, last = _before_a_gap(days[low::-1], longest_gap), _before_a_gap(days[high:], longest_gap)
        return Period(int(days[0]), int(days[-1]), first, last, total)


def _before_a_gap(days: Ints, longest: float) -> int:
    return int(days[np.append(np.abs(np.diff(days)) > longest, True).argmax()])


def show_day(day: int) -> str:
    return str(np.datetime64(day, "D"))
