"""A table kept after its first reading, so that later passes need not parse it again."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import polars as pl

from aucrank._io.frame_store import FrameStore
from aucrank._io.reading.names import pick
from aucrank._io.table import Block, Table

# A table of up to this many cells and bytes stays in memory.
SMALL_CELLS = 1 << 23
_SMALL_BYTES = 1 << 27
# A text file, which is slow to read again, may have so many times as much.
_MORE_FOR_TEXT = 3
# The most that a larger table's copy may take of the temporary folder's free space, which may be memory itself.
DISK_SHARE = 0.25


@dataclass(frozen=True)
class MemoryPart:
    held: tuple[Block, ...]

    @property
    def is_small(self) -> bool:
        return sum(block.frame.height * block.frame.width for block in self.held) <= SMALL_CELLS

    def blocks(self, columns: Sequence[str] | None = None) -> Iterator[Block]:
        return (replace(block, frame=pick(block.frame, columns)) for block in self.held)


class DiskPart:
    """Stores a table's blocks as the first pass reads them. If they do not fit, later passes read the table again."""

    def __init__(self, table: Table, first_pass: Iterator[Block]) -> None:
        self._table = table
        self._first_pass: Iterator[Block] | None = first_pass
        self._copy: tuple[FrameStore, list[tuple[Block, range]]] | None = None

    def blocks(self, columns: Sequence[str] | None = None) -> Iterator[Block]:
        first_pass, self._first_pass = self._first_pass, None
        if first_pass is not None:
            yield from (replace(block, frame=pick(block.frame, columns)) for block in self._storing(first_pass))
        elif self._copy is None:
            yield from self._table.blocks(columns)
        else:
            store, blocks = self._copy
            yield from (replace(block, frame=pick(store.get(stored), columns)) for block, stored in blocks)

    def _storing(self, blocks: Iterator[Block]) -> Iterator[Block]:
        store, kept = FrameStore(), []
        room = DISK_SHARE * shutil.disk_usage(tempfile.gettempdir()).free
        for block in blocks:
            yield block
            try:
                stored = store.put(block.frame)
            except OSError:
                break
            if stored.stop > room or block.sparse is not None:  # Sparse features would stay in memory.
                break
            kept.append((replace(block, frame=pl.DataFrame()), stored))
        else:
            self._copy = store, kept
        del store
        yield from blocks


def held_if_small(table: Table, *, else_on_disk: bool = True) -> Table:
    """The table as one part in memory if it is small, or as one on the local disk if it is large and is text."""
    if (table.cells or 0) > SMALL_CELLS:
        return table
    blocks, held, cells, size = table.blocks(), [], 0, 0.0
    is_text = table.cells is None
    room = _MORE_FOR_TEXT if is_text else 1
    for block in blocks:
        held.append(block)
        cells += block.frame.height * block.frame.width + (0 if block.sparse is None else block.sparse.nnz)
        size += block.frame.estimated_size()
        if cells > room * SMALL_CELLS or size > room * _SMALL_BYTES:
            first_pass = chain((held.pop(0) for _ in range(len(held))), blocks)
            return replace(table, parts=(DiskPart(table, first_pass),)) if is_text and else_on_disk else table
    return replace(table, parts=(MemoryPart(tuple(held)),))
