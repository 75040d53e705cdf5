"""Cells that hold several values. Saved models read them as JSON text, so that spelling is part of the model format."""

import json
from typing import Any

import polars as pl


def is_vector(dtype: pl.DataType) -> bool:
    """Whether the cells are lists of numbers, the only nested values that a block keeps as they are."""
    return isinstance(dtype, pl.List | pl.Array) and dtype.inner.is_numeric()


def json_text(column: pl.Series) -> pl.Series:
    return pl.Series(column.name, [None if cell is None else cell_text(cell) for cell in column.to_list()], pl.String)


def cell_text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return json.dumps(cell, default=str, ensure_ascii=False) if isinstance(cell, list | dict) else str(cell)
