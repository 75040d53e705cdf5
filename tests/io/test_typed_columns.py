"""Columns of Parquet files and data frames, whose types say what their cells are."""

from datetime import timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from aucrank._columns.cells import as_text
from aucrank._io.reading import open_table


def cells(source):
    return pl.concat(block.frame for block in open_table(source).blocks())


@pytest.mark.parametrize("dtype", [pl.List(pl.Float32), pl.Array(pl.Float64, 2)])
def test_lists_of_numbers_stay_lists_and_keep_their_spelling_as_text(tmp_path, dtype):
    vectors = pl.Series([[0.5, 2.0], None], dtype=dtype)
    pl.DataFrame({"v": vectors, "tags": [["a"], []]}).write_parquet(tmp_path / "t.parquet")
    frame = cells(tmp_path / "t.parquet")
    assert frame.dtypes == [dtype, pl.String]
    assert as_text(frame["v"]).to_list() == ["[0.5, 2.0]", None]


@pytest.mark.parametrize(
    "column",
    [
        pd.Series([np.array([0.5, 2], np.float32), None]),
        pd.Series([[0.5, 2], np.nan]),
        pd.Series([(0.5, 2.0), None]),
        pd.Series([[0.5, 2.0], None], dtype=pd.ArrowDtype(pa.list_(pa.float64()))),
    ],
)
def test_pandas_arrays_are_lists(column):
    assert cells(column.to_frame("v"))["v"].to_list() == [[0.5, 2.0], None]


def test_other_pandas_lists_are_text():
    frame = pd.DataFrame({"mixed": [[1, "a"]], "words": [["a"]], "square": [np.eye(2)], "long": [[2**70]]})
    assert set(cells(frame).dtypes) == {pl.String}


@pytest.mark.parametrize("dtype", [object, "timedelta64[ns]", pd.ArrowDtype(pa.duration("s"))])
def test_pandas_durations_are_durations(dtype):
    spans = [timedelta(days=2, seconds=5), None]
    assert cells(pd.DataFrame({"wait": pd.Series(spans, dtype=dtype)}))["wait"].to_list() == spans
