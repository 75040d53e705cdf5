"""Cells, one a line, against independent readers such as Python's `float`, dateutil and SQLite."""

import json
import math
import re
import sqlite3
import warnings
from contextlib import closing, suppress
from datetime import UTC, datetime

import dateutil.parser
import numpy as np
import polars as pl

from aucrank._columns import ColumnOptions, infer_schema, reasons, survey, transform_checked, with_traits
from aucrank._columns.cells import keys_of
from aucrank._columns.date_parsing import ORDERS, parse_dates
from aucrank._columns.duration_parsing import parse_durations
from aucrank._columns.number_parsing import parse_numbers
from aucrank._columns.sql_export import export_sql
from aucrank._columns.vector_parsing import parse_lists
from aucrank._core.errors import InputError
from aucrank._core.labels import P, U
from aucrank._io.table import Block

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
DURATIONS = [
    b"2 days 10:24:59\n58:24:59\n-1 days +23:00:00\n-1 day, 23:59:59.5\n1:23.4\n12:30\n2.10:24:59\n-0:01:02",
    "P1Y2M3DT4H5M6,5S\n-PT90M\nP2W\n1h 30m\n-1h30m\n2 hours and 5 mins\n1 year 2 mons\n-1d -2h\n3µs\n1.5 ms".encode(),
    b"1 00:32:04\n+00 01:34:43.000000\nINTERVAL '0 01:34:43' DAY TO SECOND",
]
VECTORS = [
    b"[1, 2.5, -3e-5]\n[0.1,null]\n[]\n{1,2}\n[ 1.  -2.5  nan]\n[Infinity, NaN]\n[[1], [2]]\n[7]",
    b'(1, 2.5)\n[[1, 2]]\n["0.5", "1"]\n[np.float64(0.5), np.int64(2)]\n0.5 1.5 2 3\n0.5,1.5,2,3',
    b'{"type": 1, "size": null, "indices": null, "values": [0.5, 2.0]}',
]
COLUMNS = [
    *NUMBERS,
    *DATES,
    *DURATIONS,
    b"[1, 2.5]\n[0.1,null]\n[1e300, -inf]\n{1,2}\n[3 4]",
    b"44773\n44773.25\n20240229\n2024-01-31\n45000,5",
    "00501\n501\n7.50\n7.5\n0.0\n'=x\n=x\nHuế\nHue\u0302\u0301\nÉté\nE\u0301te\u0301\n서울".encode(),
    b"a.example/shop/1\nb.example/shop?q=2\nann@a.example\nAB-12-x\nAB-13-x\nplease refund the 2 orders",
]
_SECONDS = {"y": 31557600, "mo": 2629800, "w": 604800, "d": 86400, "h": 3600, "mil": 1e-3, "mic": 1e-6, "ms": 1e-3}
_SECONDS |= {"m": 60, "s": 1, "u": 1e-6, "µ": 1e-6, "μ": 1e-6, "n": 1e-9}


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


def _by_terms(key):
    """The seconds of a key that is known to be a duration, one term after another."""
    key = re.sub(r"^(-?)(\d+)\.(?=\d\d:\d\d:)", r"\1\2d\1", key.replace(", ", " "))
    key = re.sub(r"^(?:interval ')?\+?(\d+) (\d\d:\d\d:[^']*).*", r"\1d\2", key)
    if re.match("-?p", key):
        dates, _, times = key.replace("p", "").partition("t")
        key = dates.replace("m", "mo") + times
    terms = []
    for amount, unit in re.findall(r"([-+]?\d[\d:]*(?:[.,]\d+)?) ?([a-zµμ]*)", key):
        *larger, last = amount.lstrip("+-").replace(",", ".").split(":")
        factors = [60, 1] if len(larger) == 1 and "." in last else [3600, 60, 1]
        if not larger:
            factors = [next(seconds for start, seconds in _SECONDS.items() if unit.startswith(start))]
        size = sum(float(part) * factor for part, factor in zip([*larger, last], factors, strict=False))
        terms.append(-size if amount[0] == "-" else size)
    return -sum(map(abs, terms)) if re.fullmatch("-[^-+:]*", key) else sum(terms)


def check_durations(data, folder=None):
    keys = keys_of(pl.Series(_lines(data)))
    for key, value in zip(keys, parse_durations(keys).under["h:mm"], strict=True):
        assert np.isnan(value) or math.isclose(value, _by_terms(key), rel_tol=1e-9, abs_tol=1e-9), (key, value)


def check_vectors(data, folder=None):
    keys = keys_of(pl.Series(_lines(data)))
    for key, found in zip(keys, parse_lists(keys).to_list(), strict=True):
        if found is not None:
            plain = re.sub(r"np\.[a-z]+\d+|[()]", "", key.replace('"', "").rpartition("values:")[2])
            items = [None if item in ("null", "none") else float(item) for item in re.findall(r"[^][{}, ]+", plain)]
            assert repr(found) == repr(items), key
        elif key:
            with suppress(ValueError, RecursionError):
                items = json.loads(key)
                assert not isinstance(items, list) or any(type(item) not in (int, float) for item in items), key


def check_column(data, folder=None):
    """Whatever the kind, a column is refused, or gives finite features, reasons, and SQL that agrees with them."""
    lines = _lines(data.replace(b"\0", b"").replace(b"\1", b"").replace(b"\2", b""))
    known, cells = (Block(pl.DataFrame({"x": some}), str) for some in (lines[::2] * 5, lines))
    kind = (None, "category", "date", "duration", "parts", "vector", "text")[len(data) % 7]
    options = ColumnOptions(types={"x": kind} if kind else {}, date_order="dmy", decimal=".")
    with suppress(InputError), closing(sqlite3.connect(":memory:")) as database:
        schema = infer_schema(survey(known, options), options).schema
        groups = np.where(known.frame["x"] == lines[0], P, U)
        schema, weights = with_traits(schema, known, groups, (5, 0, 50)), np.cos(np.arange(schema.width))
        X, drift = transform_checked(schema, cells)
        assert np.isfinite(X @ weights).all()
        drift.warnings(schema)
        reasons(schema, lambda X: X @ weights, cells, 1)
        query = export_sql(schema, 0, weights, dialect="sqlite", table="t")
        database.execute("CREATE TABLE t (x TEXT)")
        database.executemany("INSERT INTO t VALUES (?)", cells.frame.rows())
        for line, (found,), wanted in zip(lines, database.execute(query), X @ weights, strict=True):
            assert math.isclose(found, wanted, abs_tol=1e-6), (line, schema.columns[0], found, wanted)
