"""Numbers and dates, one a line, against independent readers: Python's `float` and dateutil."""

import math
import re
import warnings
from contextlib import suppress
from datetime import UTC, datetime

import dateutil.parser
import numpy as np
import polars as pl

from aucrank._columns.cells import keys_of
from aucrank._columns.date_parsing import ORDERS, parse_dates
from aucrank._columns.number_parsing import parse_numbers

NUMBERS = [
    "1,234.50\n1.234,5 €\n(12)\n−3\n12 %\n1e-5\n-inf\n1'234\n5-\nUSD 7\n.5\n1,23,456\n$-0.125\n1 234,5".encode(),
    "R$ 3,5\n4 kr\nUS$7\n1,5 zł".encode(),
    b"1.5\n-20\n0.125\n1.234\n007\n1\n0\n3.0\n1e5\n+2",
]
DATES = [
    b"2024-02-01T10:30:00+01:00\n1/2/24 3:05 PM\n3 March 2021\nMar 3rd, 2021\n2024-05\n13:45\n31.12.1999 23:59:59.5Z",
    b"01-Feb-24\n2000/02/29 12:00 am\n1 aug 1970 0:00 utc\n05/2024\nMon, 3 Jan 2022 10:00:00 -0530",
    b"31.12.1999 23:59:024-05\nMar 3rd202",
]


def _lines(data):
    return data.decode(errors="ignore").split("\n")


def _plainly(text, mark):
    """The value of a text that is known to be a number: its digits, its decimal mark, its sign and its percent."""
    text = re.sub("−", "-", re.sub(r"usd|eur|gbp|chf|kr|zł|kč|[a-df-z]{1,2}\$", "", text))
    if "inf" in text or "∞" in text:
        return -math.inf if re.search("[-(]", text) else math.inf
    before, digits, exponent, after = re.fullmatch(r"([^0-9.,]*)([0-9.,'’ ]*)(e[-+]?[0-9]+)?([^0-9]*)", text).groups("")
    value = float(re.sub(f"[^0-9{mark}]", "", digits).replace(",", ".") + exponent)
    return value * (-1 if re.search("[-(]", before + after) else 1) / (100 if "%" in text else 1)


def check_numbers(data, folder=None):
    keys = keys_of(pl.Series(_lines(data)))
    for mark, values in parse_numbers(keys).under.items():
        for key, value in zip(keys, values, strict=True):
            if not np.isnan(value):
                assert value == _plainly(key, mark), (key, mark, value)
            elif mark == "." and key:
                assert not re.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]{1,3})?", key), key


def _by_dateutil(key, order):
    # dateutil moves a date without a day to the weekday that is named.
    key = re.sub(r"(mon|tue|wed|thu|fri|sat|sun)[a-z]*, ", "", key)
    day_first = order == "dmy" and not re.match(r"\D*\d{4}", key)
    with warnings.catch_warnings(action="ignore"), suppress(ValueError, OverflowError):
        # dateutil takes a point for a decimal mark, and turns GMT+1 into an hour west.
        key = re.sub(r"^[^:]*?(?=\d*:|$)", lambda date: re.sub(r"[-/., ]+", " ", date[0]), key).upper()
        moment = dateutil.parser.parse(key, _PosixYears(), default=datetime(1970, 1, 1), dayfirst=day_first)
        return moment.replace(microsecond=0, tzinfo=moment.tzinfo or UTC).timestamp()
    return None


class _PosixYears(dateutil.parser.parserinfo):
    def convertyear(self, year, century_specified=False):
        """dateutil's two-digit years depend on today's date."""
        return year if century_specified or year > 99 else datetime.strptime(f"{year:02}", "%y").year


def check_dates(data, folder=None):
    keys = keys_of(pl.Series(_lines(data)))
    readings = parse_dates(keys, ORDERS)
    for order in ("dmy", "mdy"):
        for key, value in zip(keys, readings[order], strict=True):
            if not np.isnan(value):
                assert _by_dateutil(key, order) in (value, None), (key, order, value)
