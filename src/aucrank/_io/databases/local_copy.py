"""A query's result in temporary files. Every pass reads the same rows in the same order, and holds no lock."""

import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import polars as pl

from aucrank._core.errors import InputError
from aucrank._core.scratch import scratch_folder
from aucrank._io.batching import batched_by_size
from aucrank._io.databases.cells import as_type, common_type, kind_of
from aucrank._io.nested import is_vector, json_text
from aucrank._io.table import Block, Table, locator

BLOCK_BYTES = 2**24
_PART_BLOCKS = 32


class _Folder:
    """Lasts as long as a part refers to it in this process. A worker's copy of the part does not remove it."""

    def __init__(self) -> None:
        weakref.finalize(self, (cleanup := ExitStack()).close)
        self.path = cleanup.enter_context(scratch_folder())

    def __reduce__(self) -> tuple[Any, ...]:
        return object.__new__, (_Folder,), {"path": self.path}


@dataclass(frozen=True)
class CopiedPart:
    folder: _Folder
    name: str
    # The row numbers of each block, whose first one names its file.
    spans: tuple[range, ...]
    types: dict[str, pl.DataType]

    def blocks(self, columns: Sequence[str] | None = None) -> Iterator[Block]:
        places = {name: str(place) for place, name in enumerate(self.types)}
        names = list(self.types if columns is None else columns)
        for span in self.spans:
            try:
                with (self.folder.path / str(span.start)).open("rb") as file:
                    stored = pl.read_ipc(file, columns=[places[name] for name in names])
            except OSError as error:
                raise InputError(
                    f"Cannot read the copy of {self.name} in {self.folder.path.parent} ({error.strerror}). On a "
                    "cluster, set TMPDIR to a folder that the workers see too."
                ) from None
            frame = pl.DataFrame({name: as_type(stored[places[name]], self.types[name]) for name in names})
            yield Block(frame, locator(f"{self.name}, row", span))


def copied(name: str, columns: tuple[str, ...], batches: Iterable[list[pl.Series]]) -> Table:
    folder, spans, rows = _Folder(), [], 0
    kinds: list[set[pl.DataType]] = [set() for _ in columns]
    frames = (pl.DataFrame({str(place): _flat(cells) for place, cells in enumerate(batch)}) for batch in batches)
    for pieces in batched_by_size(frames, _size, BLOCK_BYTES):
        block = pl.DataFrame([_joined([piece[column] for piece in pieces]) for column in pieces[0].columns])
        for seen, cells in zip(kinds, block, strict=True):
            seen.add(kind_of(cells))
        spans.append(range(rows + 1, rows + 1 + block.height))
        try:
            block.write_ipc(folder.path / str(rows + 1), compression="lz4")
        except (OSError, pl.exceptions.ComputeError) as error:
            raise InputError(
                f"Cannot keep a copy of {name} in {tempfile.gettempdir()} ({error}). Free some space there, set "
                "TMPDIR, or select less with --query."
            ) from None
        rows += block.height
    types = dict(zip(columns, map(common_type, kinds), strict=True))
    starts = range(0, len(spans), _PART_BLOCKS)
    parts = tuple(CopiedPart(folder, name, tuple(spans[start : start + _PART_BLOCKS]), types) for start in starts)
    whole = frozenset(column for column, dtype in types.items() if dtype.is_integer())
    typed = frozenset(column for column, dtype in types.items() if dtype != pl.String)
    return Table(name, columns, parts, cells=rows * len(columns), whole=whole, typed=typed)


def _flat(cells: pl.Series) -> pl.Series:
    return json_text(cells) if cells.dtype.is_nested() and not is_vector(cells.dtype) else cells


def _size(frame: pl.DataFrame) -> float:
    """A blank or a boolean cell takes no room now, but it will as a feature."""
    return max(frame.estimated_size(), 8 * frame.height * frame.width)


def _joined(pieces: list[pl.Series]) -> pl.Series:
    if any(cells.dtype != pieces[0].dtype for cells in pieces):
        dtype = common_type([kind_of(cells) for cells in pieces])
        pieces = [as_type(cells, dtype) for cells in pieces]
    return pl.concat(pieces, rechunk=True)
