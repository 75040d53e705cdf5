"""Parquet files and data frames, whose columns carry their own types."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from aucrank._core.errors import InputError
from aucrank._io import limits
from aucrank._io.batching import batched_by_size
from aucrank._io.reading.names import pick, unique_names
from aucrank._io.table import Block, Table, locator

BLOCK_CELLS = 2**22
PART_CELLS = 2**26


def open_parquet(path: Path, name: str) -> Table:
    with _naming_damage(name):
        columns = tuple(_scan(path).collect_schema())
        rows = _scan(path).select(pl.len()).collect().item()
    limits.COLUMNS.check(len(columns), name)
    step = max(1, PART_CELLS // max(1, len(columns)))
    parts = tuple(ParquetPart(path, name, start, step) for start in range(0, rows, step))
    return Table(name, columns, parts, cells=rows * len(columns))


@dataclass(frozen=True)
class ParquetPart:
    path: Path
    name: str
    start: int
    rows: int

    def blocks(self, columns: Sequence[str] | None = None) -> Iterator[Block]:
        with _naming_damage(self.name):
            scan = _scan(self.path).slice(self.start, self.rows)
            positions = {name: position for position, name in enumerate(scan.collect_schema())}
            if columns is not None:
                scan = scan.select(pl.nth([positions[name] for name in columns]))
            start, most = self.start + 1, max(1, BLOCK_CELLS // len(positions))
            # Only small frames are joined, since joining ends in a copy of every column.
            for frames in batched_by_size(scan.collect_batches(), len, most / 4):
                frame = pl.concat(frames)
                yield from FramePart(frame, self.name, range(start, start + frame.height), most).blocks()
                start += frame.height


@dataclass(frozen=True)
class FramePart:
    frame: pl.DataFrame
    name: str
    # Each row's number in its file.
    numbers: Sequence[int] | pl.Series
    block_rows: int | None = None

    def blocks(self, columns: Sequence[str] | None = None) -> Iterator[Block]:
        height, most = self.frame.height, self.block_rows or max(1, BLOCK_CELLS // max(1, self.frame.width))
        step = math.ceil(height / math.ceil(height / most)) if height else 1
        for start in range(0, height, step):
            frame = _flat(pick(self.frame.slice(start, step), columns))
            yield Block(frame, locator(f"{self.name}, row", self.numbers[start : start + step]))


def open_frame(frame: Any) -> Table:
    """A polars or pandas data frame. A named pandas index becomes a column."""
    name = "the data frame"
    if not isinstance(frame, pl.DataFrame):
        if any(level is not None and level not in frame.columns for level in frame.index.names):
            frame = frame.reset_index(allow_duplicates=True)
        names = [str(column) for column in frame.columns]
        if len(set(names)) < len(names):
            names = list(unique_names(names))
        frame = pl.DataFrame({column: _from_pandas(frame.iloc[:, i]) for i, column in enumerate(names)})
    limits.COLUMNS.check(frame.width, name)
    part = FramePart(frame, name, range(1, frame.height + 1))
    return Table(name, tuple(frame.columns), (part,), cells=frame.height * frame.width)


def _from_pandas(column: Any) -> pl.Series:
    """`pl.from_pandas` would refuse mixed cells, long integers and zones such as +05:30, and turn UUIDs to bytes."""
    if getattr(column.dtype, "tz", None) is not None:
        return pl.Series(column.dt.tz_convert(None).dt.as_unit("us").to_numpy()).dt.replace_time_zone("UTC")
    if type(column.dtype).__module__.startswith("numpy") and column.dtype.kind in "biufmM":
        values = (column.dt.as_unit("us") if column.dtype.kind in "mM" else column).to_numpy()
        return pl.Series(values, nan_to_null=True)
    cells = [None if absent else cell for cell, absent in zip(column.tolist(), column.isna().tolist(), strict=True)]
    kinds = {type(cell) for cell in cells if cell is not None}
    if column.dtype.name != "category" and kinds in ({bool}, {float}):
        return pl.Series(cells)
    text = pl.Series([None if cell is None else _as_text(cell) for cell in cells], dtype=pl.String)
    if column.dtype.name == "category":
        return text.cast(pl.Categorical)
    whole = text.cast(pl.Int64, strict=False)
    return whole if kinds == {int} and whole.null_count() == text.null_count() else text


def _as_text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return json.dumps(cell, default=str, ensure_ascii=False) if isinstance(cell, list | dict) else str(cell)


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    """Nested values as JSON text."""
    if not any(dtype.is_nested() or dtype == pl.Object for dtype in frame.dtypes):
        return frame
    return pl.DataFrame(
        [
            pl.Series(column.name, [None if cell is None else _as_text(cell) for cell in column.to_list()], pl.String)
            if column.dtype.is_nested() or column.dtype == pl.Object
            else column
            for column in frame
        ]
    )


def _scan(path: Path) -> pl.LazyFrame:
    return pl.scan_parquet(path, glob=False, hive_partitioning=False)


@contextmanager
def _naming_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{name} cannot be read as Parquet ({cause}). Copy or export it again.") from None
