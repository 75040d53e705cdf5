"""The files of a folder or glob as one table. The libraries' partitioned readers would skip our guesses and checks."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from aucrank._core.errors import InputError
from aucrank._io.batching import batched_by_size
from aucrank._io.reading.names import listed, pick
from aucrank._io.table import Block, Part, Table

# Small files share a part up to this size on disk, and their rows share a block up to this size in memory.
SHARED_BYTES = 2**22


def join_files(name: str, tables: Sequence[Table], paths: Sequence[Path]) -> Table:
    first, files = tables[0], []
    order = (*first.columns, *_partition_columns(first, name))
    for table, path in zip(tables, paths, strict=True):
        constants = _partition_columns(table, name)
        if different := sorted({*table.columns, *constants} ^ set(order)):
            raise InputError(
                f"The columns of {table.name} and {first.name} disagree: only one has {listed(different)}. "
                "Export them alike, or pass a glob that matches one kind of file."
            )
        files += [_FilePart(part, table.columns[0], constants, path.stat().st_size) for part in table.parts]
    groups = batched_by_size(files, lambda file: file.file_bytes, SHARED_BYTES)
    parts = tuple(FolderPart(tuple(group), order) for group in groups)
    counts = [table.cells for table in tables]
    cells = None if None in counts else sum(filter(None, counts))
    return replace(first, name=name, columns=order, parts=parts, cells=cells)


@dataclass(frozen=True)
class _FilePart:
    part: Part
    first_column: str
    constants: dict[str, str | None]
    file_bytes: int

    def blocks(self, columns: Sequence[str]) -> Iterator[Block]:
        # At least one column is read, to learn the number of rows.
        for block in self.part.blocks([name for name in columns if name not in self.constants] or [self.first_column]):
            added = [pl.Series(name, [value] * block.frame.height, pl.String) for name, value in self.constants.items()]
            yield replace(block, frame=pick(block.frame.hstack(added), columns))


@dataclass(frozen=True)
class FolderPart:
    files: tuple[_FilePart, ...]
    order: tuple[str, ...]

    def blocks(self, columns: Sequence[str] | None = None) -> Iterator[Block]:
        blocks = (block for file in self.files for block in file.blocks(self.order if columns is None else columns))
        for _, alike in groupby(blocks, lambda block: (block.frame.dtypes, block.decimal_hint, block.sparse is None)):
            for batch in batched_by_size(alike, _size, SHARED_BYTES):
                places = [(block.frame.height, block.locate) for block in batch]
                frame = pl.concat([block.frame for block in batch], rechunk=len(batch) > 1)
                yield replace(batch[0], frame=frame, locate=partial(_locate_among, places))


def _size(block: Block) -> float:
    """A block with sparse features counts as full, so it is never joined."""
    return block.frame.estimated_size() if block.sparse is None else math.inf


def _locate_among(places: list[tuple[int, Callable[[int], str]]], row: int) -> str:
    for height, locate in places:
        if row < height:
            return locate(row)
        row -= height
    raise IndexError(row)


def _partition_columns(table: Table, source: str) -> dict[str, str | None]:
    """The columns that folders such as year=2024 give to a file."""
    pairs = (folder.partition("=") for folder in Path(table.name).parent.parts if folder not in Path(source).parts)
    return {
        unquote(key): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for key, equals, value in pairs
        if equals and unquote(key) not in table.columns
    }
