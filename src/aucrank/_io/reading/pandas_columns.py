"""pandas columns as polars columns, and back.

`pl.from_pandas` would refuse mixed cells, long integers and zones such as +05:30, and turn UUIDs to bytes.
"""

from datetime import timedelta
from typing import Any

import numpy as np
import polars as pl
import pyarrow

from aucrank._core.types import Ints
from aucrank._io.nested import cell_text, is_vector
from aucrank._io.reading.names import unique_names


def named_columns(frame: Any) -> dict[str, Any]:
    """A pandas frame's columns, after the named levels of its index."""
    if any(level is not None and level not in frame.columns for level in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    names = [str(column) for column in frame.columns]
    distinct = unique_names(names) if len(set(names)) < len(names) else names
    return {name: frame.iloc[:, position] for position, name in enumerate(distinct)}


def to_pandas(frame: pl.DataFrame, source: Any) -> Any:
    """A result as a pandas frame. Cells that were copied from `source`, such as IDs, are its own objects again."""
    import pandas as pd

    given = named_columns(source)

    def converted(name: str, cells: pl.Series) -> Any:
        # The IDs get this ending where their name is that of another column of the result.
        own = given.get(name, given.get(name.removesuffix("_id")))
        if own is not None and not cells.dtype.is_numeric() and (rows := _rows_of(cells, from_pandas(own))) is not None:
            return own.iloc[rows].reset_index(drop=True)
        if cells.dtype.is_integer() and cells.has_nulls():  # As floats, long IDs would lose digits.
            return pd.array(cells.to_list())
        return cells.to_list() if getattr(cells.dtype, "time_zone", None) else cells.to_numpy(writable=True)

    return pd.DataFrame({cells.name: converted(cells.name, cells.alias("")) for cells in frame})


def _rows_of(cells: pl.Series, column: pl.Series) -> Ints | None:
    """For each cell, the first row of the column that holds it, if all are there."""
    if cells.dtype != column.dtype:
        return None
    firsts = column.to_frame("cell").with_row_index("row").unique("cell", keep="first")
    rows = cells.to_frame("cell").join(firsts, on="cell", how="left", nulls_equal=True, maintain_order="left")["row"]
    return None if rows.has_nulls() else rows.to_numpy()


def from_pandas(column: Any, as_text: bool = False) -> pl.Series:
    """With `as_text`, arrays and durations that are Python objects become text."""
    if getattr(column.dtype, "tz", None) is not None:
        return pl.Series(column.dt.tz_convert(None).dt.as_unit("us").to_numpy()).dt.replace_time_zone("UTC")
    if type(column.dtype).__module__.startswith("numpy") and column.dtype.kind in "biufmM":
        values = (column.dt.as_unit("us") if column.dtype.kind in "mM" else column).to_numpy()
        return pl.Series(values, nan_to_null=True)
    cells = [None if absent else cell for cell, absent in zip(column.tolist(), column.isna().tolist(), strict=True)]
    kinds = {type(cell) for cell in cells if cell is not None}
    if column.dtype.name != "category" and kinds in ({bool}, {float}):
        return pl.Series(cells)
    if column.dtype.name != "category" and kinds and not as_text:
        if all(issubclass(kind, timedelta | np.timedelta64) for kind in kinds):
            return from_pandas(column.astype("timedelta64[us]"))
        if kinds <= {list, tuple, np.ndarray} and (vectors := _vectors(cells)) is not None:
            return vectors
    text = pl.Series([None if cell is None else cell_text(cell) for cell in cells], dtype=pl.String)
    if column.dtype.name == "category":
        return text.cast(pl.Categorical)
    whole = text.cast(pl.Int64, strict=False)
    return whole if kinds == {int} and whole.null_count() == text.null_count() else text


def _vectors(cells: list[Any]) -> pl.Series | None:
    """The cells as lists of numbers, if that is what they all are."""
    try:
        lists = pl.Series(pyarrow.array(cells))
    except (pyarrow.ArrowException, OverflowError, pl.exceptions.PolarsError):
        return None
    return lists if is_vector(lists.dtype) else None
