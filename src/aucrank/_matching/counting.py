"""The one pass that finding labels takes: counting a table's rows, and the keys that some of them have."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import polars as pl

from aucrank._core.threads import in_order
from aucrank._io.table import Part, Table, reading_threads

# Applies a picklable function to each part, like `map`, and may do so in other processes.
PartMap = Callable[[Callable[..., Any], Sequence[Part]], Iterable[Any]]
KeyCounter = Callable[[pl.DataFrame], Counter[str]]


def count_keys(
    table: Table, columns: Sequence[str], count: KeyCounter, map_parts: PartMap
) -> tuple[tuple[int, ...], Counter[str]]:
    """Each part's number of rows, and the sum of `count` over all blocks of these columns."""
    sizes, found = [], Counter[str]()
    for rows, counts in map_parts(partial(_count_part, columns, count), table.parts):
        sizes.append(rows)
        found.update(counts)
    return tuple(sizes), found


def _count_part(
    columns: Sequence[str], count: KeyCounter, part: Part, tick: Callable[[int], None] | None = None
) -> tuple[int, Counter[str]]:
    rows, found = 0, Counter[str]()
    frames = (block.frame for block in part.blocks(columns))
    for height, counts in in_order(lambda frame: (frame.height, count(frame)), frames, reading_threads()):
        rows += height
        found.update(counts)
        if tick is not None:
            tick(height)
    return rows, found
