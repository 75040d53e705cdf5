"""Long columns take short cuts, which must give what a few rows at a time do."""

import random

import numpy as np
import polars as pl
import pytest

from aucrank._columns import ColumnOptions, infer_schema, survey
from aucrank._columns.cells import keys_of
from aucrank._columns.date_parsing import parse_dates
from aucrank._columns.number_parsing import parse_numbers
from aucrank._core.matrices import dense
from aucrank._io.table import Block

ROWS = 5000
SPELLINGS = {
    "money": ["$1#,###.##", "-$##.#", "(#,###)", "#.###", "## %", "usd #e#", "################.##", "NA"],
    "count": ["#", "#.0", " # ", ""],
    "float": ["###.####", "-#.0"],
    "moment": ["202#-03-1# 1#:3#:0#", "202#-11-2#T1#:00:00.###+0#:30", "1#/1/2# 4:3# PM"] * 9 + ["4####"],
    "day": ["2024-01-1#", "1#/01/2024", "2#/01/2024"],
    "wait": ["#h #m", "##:3#:00"],
    "flag": ["Yes", "no", "?"],
    "plan": ["Plan  #", "plan #", "é#", "e\u0301#"],
}


def filled(spellings):
    rng = random.Random(0)
    return ["".join(str(rng.randrange(10)) if c == "#" else c for c in rng.choice(spellings)) for _ in range(ROWS)]


@pytest.mark.parametrize("extra", [{}, {"code": ["k###"]}], ids=["dense", "sparse"])
def test_features_do_not_depend_on_the_short_cuts(extra):
    frame, parsed = pl.DataFrame({name: filled(some) for name, some in (SPELLINGS | extra).items()}), {}
    options = ColumnOptions(decimal=".")
    schema = infer_schema(survey(Block(frame, str), options, kept=parsed), options).schema
    assert len(schema.columns) == frame.width and schema.is_sparse == bool(extra)
    assert parsed["money"].values and parsed["plan"].places is not None
    expected = np.vstack([dense(schema.transform(Block(some, str))) for some in frame.iter_slices(500)])
    np.testing.assert_array_equal(dense(schema.transform(Block(frame, str))), expected)
    for rows in (slice(0, ROWS), slice(7, 4000), slice(100, 105)):
        recalled = schema.transform(Block(frame[rows], str), {name: known[rows] for name, known in parsed.items()})
        np.testing.assert_array_equal(dense(recalled), expected[rows])


def test_numbers_read_by_their_shape_are_exact():
    keys = keys_of(pl.Series(filled([*SPELLINGS["money"], "#.###,## €", "$#,###.#", "#,###", "# ###", "#-#", "inf"])))
    for mark, values in parse_numbers(keys).under.items():
        few_at_a_time = [parse_numbers(keys[start : start + 500]).under[mark] for start in range(0, ROWS, 500)]
        np.testing.assert_array_equal(values, np.concatenate(few_at_a_time))


def test_iso_times_are_read_as_other_spellings_are():
    keys = keys_of(pl.Series(filled(["202#-0#-## ##:##:##", "202#-1#-0#T1#:3#:0#.##-0#:30", "2024-02-2# 00:00:0#Z"])))
    seconds = parse_dates(keys, ("dmy",))["dmy"]
    assert 0.3 < np.isfinite(seconds).mean() < 0.9
    np.testing.assert_array_equal(
        seconds, parse_dates(keys.str.replace("-", "/").str.replace("-", "/"), ("dmy",))["dmy"]
    )
