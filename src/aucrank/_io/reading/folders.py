"""The files of a folder or glob as one table. The libraries' partitioned readers would skip our guesses and checks."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from aucrank._core.errors import InputError
from aucrank._io.batching import batched_by_size
from aucrank._io.reading.names import folded, listed, pick
from aucrank._io.table import Block, Part, Table

# Small files share a part up to this size on disk, and their rows share a block up to this size in memory.
SHARED_BYTES = 2**22


def join_files(name: str, tables: Sequence[Table], paths: Sequence[Path]) -> Table:
    """Its guesses are only those about the folder as a whole."""
    # A file without rows says nothing of the columns.
    filled = [pair for pair in zip(tables, paths, strict=True) if pair[0].parts] or [(tables[0], paths[0])]
    held = [dict.fromkeys((*table.columns, *_partition_columns(table, name))) for table, _ in filled]
    order = tuple(dict.fromkeys(chain.from_iterable(held)))
    texts = {column for table, _ in filled for column in table.columns if column not in table.typed}
    files, lacking = list[_FilePart](), dict[str, None]()
    for (table, path), own in zip(filled, held, strict=True):
        absent = [column for column in order if column not in own]
        if not table.omits_blank_columns or own.keys().isdisjoint(held[0]):
            lacking |= dict.fromkeys(absent)
        constants = _partition_columns(table, name) | dict.fromkeys(absent)
        codes, size = table.whole & texts, path.stat().st_size
        files += [_FilePart(part, table.columns[0], constants, codes, size) for part in table.parts]
    groups = batched_by_size(files, lambda file: file.file_bytes, SHARED_BYTES)
    counts = [table.cells for table, _ in filled]
    first = filled[0][0]
    unlike = (table.name for (table, _), own in zip(filled, held, strict=True) if own != held[0])
    return replace(
        first,
        name=name,
        columns=order,
        parts=tuple(FolderPart(tuple(group), order) for group in groups),
        cells=None if None in counts else sum(filter(None, counts)),
        guesses=(_on_lacking(list(lacking), len(order), first.name, next(unlike)),) if lacking else (),
        not_features=(*first.not_features, *lacking),
    )


def _on_lacking(lacking: Sequence[str], n_columns: int, first: str, other: str) -> str:
    """What to say of the columns that some file lacks. Files that share too little are not one table."""
    fact = f"The columns of {other} and {first} disagree: only some files have {listed(lacking)}."
    respelled = len({*map(folded, lacking)}) < len(lacking)
    if 2 * len(lacking) >= n_columns or respelled:
        raise InputError(f"{fact} Export them alike, or pass a glob that matches one kind of file.")
    return f"{fact} The others' rows are blank there, and a fit learns only from the columns that all files share."


@dataclass(frozen=True)
class _FilePart:
    part: Part
    first_column: str
    # The columns that its folders give to the file, and with None those that it lacks.
    constants: dict[str, str | None]
    # Whole numbers that other files hold as text, such as 17 beside K17. Only as text can they count as categories.
    codes: frozenset[str]
    file_bytes: int

    def blocks(self, columns: Sequence[str]) -> Iterator[Block]:
        # At least one column is read, to learn the number of rows.
        for block in self.part.blocks([name for name in columns if name not in self.constants] or [self.first_column]):
            added = [pl.Series(name, [value] * block.frame.height, pl.String) for name, value in self.constants.items()]
            frame = pick(block.frame.hstack(added), columns)
            if not self.codes.isdisjoint(columns):
                frame = pl.DataFrame([cells.cast(pl.String) if cells.name in self.codes else cells for cells in frame])
            yield replace(block, frame=frame)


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
