"""A table kept after its first reading, so that later passes need not parse it again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from aucrank._io.reading.names import pick
from aucrank._io.table import Block, Table

# A table of up to this many cells and bytes is read once.
SMALL_CELLS = 1 << 23
_SMALL_BYTES = 1 << 27


@dataclass(frozen=True)
class MemoryPart:
    held: tuple[Block, ...]

    def blocks(self, columns: Sequence[str] | None = None) -> Iterator[Block]:
        return (replace(block, frame=pick(block.frame, columns)) for block in self.held)


def held_if_small(table: Table) -> Table:
    """The table as one part in memory, or else unchanged."""
    held, cells, size = [], 0, 0.0
    for block in table.blocks():
        cells += block.frame.height * block.frame.width + (0 if block.sparse is None else block.sparse.nnz)
        size += block.frame.estimated_size()
        if cells > SMALL_CELLS or size > _SMALL_BYTES:
            return table
        held.append(block)
    return replace(table, parts=(MemoryPart(tuple(held)),))
