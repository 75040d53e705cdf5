"""Parquet files and data frames, whose columns carry their own types."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow

from aucrank._core.errors import InputError
from aucrank._io import limits
from aucrank._io.batching import batched_by_size
from aucrank._io.nested import is_vector, json_text
from aucrank._io.reading.arrow_types import declared_types, from_arrow, without_extension
from aucrank._io.reading.names import pick
from aucrank._io.reading.pandas_columns import from_pandas, named_columns
from aucrank._io.table import Block, Table, locator

BLOCK_CELLS = 2**22
PART_CELLS = 2**26


def open_parquet(path: Path, name: str) -> Table:
    with _naming_damage(name), _parquet_file(path) as file:
        schema, rows, declared = file.schema_arrow, file.metadata.num_rows, declared_types(file)
    columns = tuple(schema.names)
    limits.COLUMNS.check(len(columns), name)
    if len(set(columns)) < len(columns):
        raise InputError(f"{name} has several columns of one name. Export it with a name for each.")
    step = max(1, PART_CELLS // max(1, len(columns)))
    parts = tuple(ParquetPart(path, name, start, step, declared) for start in range(0, rows, step))
    whole = frozenset(field.name for field in schema if pyarrow.types.is_integer(field.type))
    typed = frozenset(field.name for field in schema if "string" not in str(field.type))
    return Table(name, columns, parts, cells=rows * len(columns), whole=whole, typed=typed)


@dataclass(frozen=True)
class ParquetPart:
    path: Path
    name: str
    start: int
    rows: int
    # Columns that polars cannot read. If there are any, pyarrow reads the file.
    declared: dict[str, str]

    def blocks(self, columns: Sequence[str] | None = None) -> Iterator[Block]:
        with _naming_damage(self.name):
            width, batches = self._by_pyarrow(columns) if self.declared else self._by_polars(columns)
            start, most = self.start + 1, max(1, BLOCK_CELLS // width)
            # Only small frames are joined, since joining ends in a copy of every column.
            for frames in batched_by_size(batches, len, most / 4):
                frame = pl.concat(frames)
                yield from FramePart(frame, self.name, range(start, start + frame.height), most).blocks()
                start += frame.height

    def _by_polars(self, columns: Sequence[str] | None) -> tuple[int, Iterator[pl.DataFrame]]:
        """The file's number of columns, and the part's rows."""
        scan = pl.scan_parquet(self.path, glob=False, hive_partitioning=False).slice(self.start, self.rows)
        positions = {name: position for position, name in enumerate(scan.collect_schema())}
        if columns is not None:
            scan = scan.select(pl.nth([positions[name] for name in columns]))
        return len(positions), scan.collect_batches()

    def _by_pyarrow(self, columns: Sequence[str] | None) -> tuple[int, Iterator[pl.DataFrame]]:
        file = _parquet_file(self.path)
        names = file.schema_arrow.names

        def column(batch: Any, name: str) -> pl.Series:
            return from_arrow(batch[name], self.declared[name]) if name in self.declared else pl.Series(batch[name])

        def batches() -> Iterator[pl.DataFrame]:
            ends = np.cumsum([0, *(file.metadata.row_group(i).num_rows for i in range(file.num_row_groups))])
            groups = np.flatnonzero((ends[1:] > self.start) & (ends[:-1] < self.start + self.rows)).tolist()
            done = int(ends[groups[0]]) - self.start
            with file:
                for whole in file.iter_batches(max(1, BLOCK_CELLS // len(names)), groups, columns):
                    if batch := whole[max(0, -done) : max(0, self.rows - done)]:
                        yield pl.DataFrame({name: column(batch, name) for name in columns or names})
                    done += len(whole)

        return len(names), batches()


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


def open_frame(frame: Any, as_text: bool = False) -> Table:
    """A polars or pandas data frame. A named pandas index becomes a column."""
    name = "the data frame"
    if not isinstance(frame, pl.DataFrame):
        frame = pl.DataFrame({name: from_pandas(column, as_text) for name, column in named_columns(frame).items()})
    limits.COLUMNS.check(frame.width, name)
    part = FramePart(frame, name, range(1, frame.height + 1))
    return Table(name, tuple(frame.columns), (part,), cells=frame.height * frame.width)


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    """Extension types as what they store, and nested values as JSON text, but for lists of numbers."""
    if not any(map(_is_opaque, frame.dtypes)):
        return frame
    columns = map(without_extension, frame)
    return pl.DataFrame([json_text(column) if _is_opaque(column.dtype) else column for column in columns])


def _is_opaque(dtype: pl.DataType) -> bool:
    return (dtype.is_nested() and not is_vector(dtype)) or isinstance(dtype, pl.Object | pl.BaseExtension)


def _parquet_file(path: Path) -> Any:
    from pyarrow import parquet  # Slow to import, and no other format needs it.

    return parquet.ParquetFile(path)


@contextmanager
def _naming_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, pyarrow.ArrowException, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{name} cannot be read as Parquet ({cause}). Copy or export it again.") from None
