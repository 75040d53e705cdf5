"""pandas columns as polars columns.

`pl.from_pandas` would refuse mixed cells, long integers and zones such as +05:30, and turn UUIDs to bytes.
"""

from datetime import timedelta
from typing import Any

import numpy as np
import polars as pl
import pyarrow

from aucrank._io.nested import cell_text, is_vector


def from_pandas(column: Any) -> pl.Series:
    if getattr(column.dtype, "tz", None) is not None:
        return pl.Series(column.dt.tz_convert(None).dt.as_unit("us").to_numpy()).dt.replace_time_zone("UTC")
    if type(column.dtype).__module__.startswith("numpy") and column.dtype.kind in "biufmM":
        values = (column.dt.as_unit("us") if column.dtype.kind in "mM" else column).to_numpy()
        return pl.Series(values, nan_to_null=True)
    cells = [None if absent else cell for cell, absent in zip(column.tolist(), column.isna().tolist(), strict=True)]
    kinds = {type(cell) for cell in cells if cell is not None}
    if column.dtype.name != "category" and kinds:
        if kinds in ({bool}, {float}):
            return pl.Series(cells)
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
