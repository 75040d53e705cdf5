from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from aucrank._columns.cells import keys_of
from aucrank._columns.date_parsing import parse_dates
from aucrank._columns.ngrams import whole_buckets
from aucrank._columns.number_parsing import parse_numbers


@pytest.mark.parametrize(("mark", "group"), [(".", ","), (".", "'"), (".", ""), (",", "."), (",", "\u202f"), (",", "")])
@pytest.mark.parametrize(
    ("form", "factor"),
    [("{}", 1), (" $ {} ", 1), ("({})", -1), ("−{} €", -1), ("{} %", 0.01), ("R$ {}", 1), ("-{} zł", -1)],
)
def test_written_numbers_read_back(mark, group, form, factor):
    rng = np.random.default_rng(0)
    written = [f"{10 ** rng.uniform(-2, 9):,.{rng.integers(5)}f}" for _ in range(300)]
    texts = [form.format(text.translate({ord(","): group, ord("."): mark})) for text in written]
    expected = [factor * float(text.replace(",", "")) for text in written]
    np.testing.assert_allclose(parse_numbers(keys_of(pl.Series(texts))).preferring(mark), expected, rtol=1e-15)


def test_the_short_cut_reads_as_the_general_parser_does():
    wholes, ends = ["0", "7", "07", "12", "999", "1000", "9" * 17], ["", ".5", ".00", ".50", ".000", ".125", ".1250"]
    texts = pl.Series([sign + whole + end for sign in ("", "-") for whole in wholes for end in ends])
    for mark, values in parse_numbers(texts).under.items():
        np.testing.assert_array_equal(values, parse_numbers("$" + texts).under[mark])


def test_near_numbers_are_not_numbers():
    texts = ["1.2.3", "1,2,3", "5$5", "--5", "(5", "1e", "12 34", "3-4", "0x10", "1_000", "5kg", "$", "#"]
    assert np.isnan(parse_numbers(keys_of(pl.Series(texts))).preferring(".")).all()


@pytest.mark.parametrize(
    ("form", "order"),
    [
        ("%Y-%m-%dT%H:%M:%SZ", "dmy"),
        ("%d.%m.%Y %H:%M", "dmy"),
        ("%m/%d/%y %I:%M %p", "mdy"),
        ("%B %d, %Y", "dmy"),
        ("%d-%b-%y", "mdy"),
        ("%y/%m/%d", "ymd"),
        ("%b %Y", "mdy"),
        ("%A, %B %d, %Y", "dmy"),
        ("%a, %d %b %Y %H:%M:%S,000", "mdy"),
    ],
)
def test_written_dates_read_as_strptime_reads_them(form, order):
    epoch = datetime(1970, 1, 1)
    texts = [f"{epoch + timedelta(seconds=s):{form}}" for s in np.random.default_rng(0).uniform(0, 3e9, 300)]
    expected = [(datetime.strptime(text, form) - epoch).total_seconds() for text in texts]
    assert parse_dates(keys_of(pl.Series(texts)), (order,))[order].tolist() == expected


def test_impossible_dates_are_not_dates():
    texts = pl.Series(["2023-02-29", "13/13/2020", "2020-01-01 25:00", "1/2", "2020-01-01 13:00 pm", "3:3 5"])
    assert np.isnan(parse_dates(texts, ("dmy",))["dmy"]).all()


def test_the_hash_is_fnv1a():
    assert whole_buckets(pl.Series(["a", "foobar"]), 16).tolist() == [0xE40C ^ 0x292C, 0xBF9C ^ 0xF968]
