"""Columns of Parquet files and data frames, whose types say what their cells are."""

from datetime import UTC, datetime, timedelta

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from aucrank._columns.cells import as_text, as_written
from aucrank._io.mixed import joined_keeping_types
from aucrank._io.reading import open_table, typed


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


def test_types_that_polars_lacks(tmp_path, monkeypatch):
    monkeypatch.setattr(typed, "PART_CELLS", 8)
    path, moments = tmp_path / "t.parquet", pd.date_range("2024-01-01T05:30+05:30", periods=7)
    pd.DataFrame({"at": moments, "n": range(7)}).to_parquet(path, row_group_size=3)
    assert cells(path).rows() == [(datetime(2024, 1, 1 + n, tzinfo=UTC), n) for n in range(7)]
    values = "(INTERVAL '1 month 2 days 3 hours', '{\"a\": 1}'::JSON), (NULL, NULL)"
    duckdb.sql(f"COPY (VALUES {values}) TO '{path}'")
    assert cells(path).rows() == [(timedelta(days=32, hours=3), '{"a": 1}'), (None, None)]


@pytest.mark.parametrize("frequency", ["Y", "Q", "M", "D", "h"])
def test_a_period_is_spelled_as_in_a_data_frame(tmp_path, frequency):
    frame = pd.DataFrame({"p": pd.PeriodIndex(["2024-05-06 07:00", None], freq=frequency)})
    frame.to_parquet(tmp_path / "t.parquet")
    assert cells(tmp_path / "t.parquet")["p"].str.replace("T", " ").to_list() == cells(frame)["p"].to_list()


def test_an_extension_type_is_what_it_stores():
    column = pl.Series("j", ['{"a": 1}']).ext.to(pl.Extension("arrow.json", pl.String))
    assert cells(column.to_frame()).schema == {"j": pl.String}


def test_a_joined_column_of_several_types_is_spelled_cell_by_cell():
    parts = [pl.Series([timedelta(days=2)], dtype=pl.Duration(unit)) for unit in ("ms", "ns")] + [
        pl.Series([0.1 + 0.2])
    ]
    joined = joined_keeping_types([part.to_frame("x") for part in parts])["x"]
    for spell in (as_text, as_written):
        assert spell(joined).to_list() == [spell(part)[0] for part in parts]
