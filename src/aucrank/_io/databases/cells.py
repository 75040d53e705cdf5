"""Columns from a driver's Python values, and the one type of a column whose batches differ, as SQLite's may."""

from collections.abc import Collection, Sequence
from typing import Any

import polars as pl

from aucrank._io.nested import cell_text

_DTYPES: dict[type, type[pl.DataType]] = {
    int: pl.Int64,
    float: pl.Float64,
    str: pl.String,
    bytes: pl.Binary,
    bool: pl.Boolean,
}
# A float holds every whole number up to this.
_EXACT = 2**53


def series_of(cells: Sequence[Any]) -> pl.Series:
    """Cells of several types become text, unless all are numbers that floats hold exactly."""
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {int, float} and all(abs(cell) <= _EXACT for cell in cells if type(cell) is int):
        kinds = {float}
    if len(kinds) <= 1 and kinds <= _DTYPES.keys():
        return pl.Series(cells, dtype=_DTYPES[kinds.pop()] if kinds else pl.Null)
    texts = [None if cell is None else cell.hex() if isinstance(cell, bytes) else cell_text(cell) for cell in cells]
    return pl.Series(texts, dtype=pl.String)


def kind_of(cells: pl.Series) -> pl.DataType:
    """The type for `common_type`, in which Int128 stands for whole numbers too long for a float."""
    is_long = cells.dtype == pl.Int64 and not cells.is_between(-_EXACT, _EXACT).all()
    return pl.Int128() if is_long else cells.dtype


def common_type(kinds: Collection[pl.DataType]) -> pl.DataType:
    """By the rule of `series_of`, so that it does not matter where a batch ends."""
    found = set(kinds) - {pl.Null()}
    if found and found <= {pl.Int64(), pl.Int128()}:
        return pl.Int64()
    if found == {pl.Int64(), pl.Float64()}:
        return pl.Float64()
    return found.pop() if len(found) == 1 else pl.String()


def as_type(cells: pl.Series, dtype: pl.DataType) -> pl.Series:
    if cells.dtype == dtype:
        return cells
    if dtype == pl.String and not cells.dtype.is_temporal():
        return series_of(["", *cells.to_list()])[1:].alias(cells.name)
    return cells.cast(dtype)
