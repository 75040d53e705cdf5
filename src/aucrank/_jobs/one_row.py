"""The features of a single row. Plain cells are encoded in Python, since a call into polars takes far longer."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from aucrank._columns import Schema, transform_checked
from aucrank._columns.column import Column, Entries
from aucrank._core.errors import InputError, warn
from aucrank._core.types import Matrix
from aucrank._io.reading.typed import open_frame

# So many texts, up to this long, are remembered once they have been read the slow way.
_REMEMBERED, _LONGEST = 20_000, 64


class RowEncoder:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._starts = [span.start for span in schema.spans.values()]
        self._remembered: dict[tuple[int, str], Entries] = {}

    def encode(self, cells: list[Any]) -> Matrix:
        """One row of features, from a cell for each of the schema's columns."""
        columns = self._schema.columns
        found = [column.encode_one(cell) for column, cell in zip(columns, cells, strict=True)]
        if None in found:
            self._complete(found, cells)
        if self._schema.is_sparse:
            pairs = [(start + at, x) for start, some in zip(self._starts, found, strict=True) for at, x in some or ()]
            places, values = np.array([pair[0] for pair in pairs], np.int32), np.array([pair[1] for pair in pairs])
            return sparse.csr_array((values, places, [0, len(pairs)]), (1, self._schema.width), dtype=np.float64)
        row = np.zeros(self._schema.width)
        for start, entries in zip(self._starts, found, strict=True):
            for place, value in entries or ():
                row[start + place] = value
        return row[None]

    def _complete(self, found: list[Entries | None], cells: list[Any]) -> None:
        for place, cell in enumerate(cells):
            if found[place] is None and isinstance(cell, np.number | np.bool_ | np.str_):
                found[place] = self._schema.columns[place].encode_one(_python_value(cell))
            if found[place] is None and isinstance(cell, str):
                found[place] = self._remembered.get((place, cell))
        if not (places := [place for place, entries in enumerate(found) if entries is None]):
            return
        schema = replace(self._schema, columns=tuple(self._schema.columns[place] for place in places))
        X, warnings = _as_table(schema, [cells[place] for place in places])
        if len(self._remembered) > _REMEMBERED:
            self._remembered = {}
        for place, span in zip(places, schema.spans.values(), strict=True):
            inside = (X.indices >= span.start) & (X.indices < span.stop)
            found[place] = entries = list(
                zip((X.indices[inside] - span.start).tolist(), X.data[inside].tolist(), strict=True)
            )
            if not warnings and isinstance(cells[place], str) and len(cells[place]) <= _LONGEST:
                self._remembered[place, cells[place]] = entries
        for warning in warnings:
            warn(warning)


def _python_value(cell: Any) -> Any:
    """A float32 is spelled more briefly than its float64, which matters to a category."""
    return cell if isinstance(cell, np.timedelta64 | np.float32 | np.float16) else cell.item()


def _as_table(schema: Schema, cells: list[Any]) -> tuple[Matrix, list[str]]:
    """The features as CSR, and what was misread. One row cannot show drift."""
    (block,) = open_frame(pl.DataFrame(list(map(_series, schema.columns, cells)))).blocks()
    X, drift = transform_checked(schema, replace(block, locate=lambda _: "in the row to score"))
    return sparse.csr_array(X), drift.warnings(schema, allowed=schema.names)


def _series(column: Column, cell: Any) -> pl.Series:
    # pandas has missing values of its own.
    if cell is None or type(cell).__name__ in ("NAType", "NaTType"):
        return pl.Series(column.name, [None], pl.String)
    try:
        if isinstance(cell, np.datetime64 | np.timedelta64):
            return pl.Series(column.name, np.array([cell]).astype(f"{cell.dtype.char}8[us]"))
        return pl.Series(column.name, np.array([cell]) if isinstance(cell, np.generic) else [cell])
    except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError) as error:
        raise InputError(
            f"Column {column.name!r} holds {cell!r:.60}, which cannot be read as a cell. Give text, a number or a date."
        ) from error


def require_mapping(row: object) -> None:
    if not isinstance(row, Mapping):
        raise InputError(
            f"score_one takes a dict from the columns' names to their cells, not a {type(row).__name__}. "
            "For a frame or a file, use score."
        )
