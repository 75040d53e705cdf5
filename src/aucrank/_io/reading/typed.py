"""Parquet files and data frames, whose columns carry their own types."""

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
from aucrank._io.nested import is_vector, json_text
from aucrank._io.reading.names import pick, unique_names
from aucrank._io.reading.pandas_columns import from_pandas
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
        frame = pl.DataFrame({column: from_pandas(frame.iloc[:, i]) for i, column in enumerate(names)})
    limits.COLUMNS.check(frame.width, name)
    part = FramePart(frame, name, range(1, frame.height + 1))
    return Table(name, tuple(frame.columns), (part,), cells=frame.height * frame.width)


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    """Nested values as JSON text, but for lists of numbers."""
    if not any(map(_is_opaque, frame.dtypes)):
        return frame
    return pl.DataFrame([json_text(column) if _is_opaque(column.dtype) else column for column in frame])


def _is_opaque(dtype: pl.DataType) -> bool:
    return (dtype.is_nested() and not is_vector(dtype)) or dtype == pl.Object


def _scan(path: Path) -> pl.LazyFrame:
    return pl.scan_parquet(path, glob=False, hive_partitioning=False)


@contextmanager
def _naming_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{name} cannot be read as Parquet ({cause}). Copy or export it again.") from None
