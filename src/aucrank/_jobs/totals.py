"""Rows that total other rows, found by their sums, so that neither their language nor their ID matters."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import polars as pl

from aucrank._columns.cells import as_floats, distinct_keys
from aucrank._columns.number_parsing import HUGE, parse_numbers
from aucrank._core.types import Bools, Floats, Ints
from aucrank._io.held import MemoryPart
from aucrank._io.reading.layout import is_number
from aucrank._io.table import Block, Table, kept_locator

# The columns of numbers that are added up, and the rows that show which columns those are.
_COLUMNS, _GLANCE = 12, 30
# A report rounds its cells, and totals the unrounded ones.
_TOLERANCE = 3e-4
# Totals are believed only if they add up this many numbers.
_LEAST_ADDENDS = 10
# Small counts often add up to a smaller whole number than this by chance.
_LEAST_WHOLE = 10
# The search ends once this many more sums prove nothing than prove something, as in a column of 0 and 1.
_PATIENCE = 10
# Apart from the grand total, a total adds up at most this many groups.
_MOST_GROUPS = 100
# The rows that may follow the last total, such as an average.
_LAST_ROWS = 8


def without_totals(table: Table, id_column: str | None) -> tuple[Table, tuple[str, ...]]:
    """A small table held in memory without its totals, and warnings. Any other table is returned as it is."""
    part = table.parts[0] if table.parts else None
    if not isinstance(part, MemoryPart) or not part.held or table.options.skip_footer == 0 or table.label_column:
        return table, ()
    if not part.is_small:
        return table, ()
    values = _numbers(part.held, {id_column, *table.not_features})
    totals = find_totals(values)
    if not len(totals):
        return table, ()
    starts = np.cumsum([0, *(block.frame.height for block in part.held)])
    blocks = np.searchsorted(starts, totals[:3], "right") - 1
    places = "; ".join(part.held[i].locate(row - starts[i]) for i, row in zip(blocks, totals, strict=False))
    fact = (
        f"{len(totals):,} row{'s that are totals' if len(totals) > 1 else ' that is a total'} of other rows ({places})"
    )
    # Without IDs the list numbers the rows, and a gap would shift the numbers after it.
    if id_column is None and totals[0] < len(values) - len(totals):
        return table, (f"The table has {fact}. Pass --id to leave totals out, or --skip-footer 0 if they are data.",)
    is_data = ~np.isin(np.arange(len(values)), totals)
    held = tuple(_kept(block, rows) for block, rows in zip(part.held, np.split(is_data, starts[1:-1]), strict=True))
    guess = f"Left out {fact}. --skip-footer 0 keeps such rows."
    part = MemoryPart(tuple(block for block in held if block.frame.height))
    after = len(values) - 1 - totals[-1] if len(totals) == 1 and totals[0] > _LAST_ROWS else 0
    warning = f"Rows follow the total. If they are no data, such as an average, pass --skip-footer {after + 1}."
    return replace(table, parts=(part,), guesses=(*table.guesses, guess)), (warning,) * bool(after)


def find_totals(values: Floats) -> Ints:
    """The rows that add up those above them in some column, or else those below them. A blank cell is 0."""
    found: list[Ints] = [np.array([], np.int64)]
    for column in np.asfortranarray(values).T:
        found += [_totals_below(column), len(column) - 1 - _totals_below(column[::-1])[::-1]]
    return max(found, key=len)


def _totals_below(column: Floats) -> Ints:
    """Follow the rows from the top: a group, its total, perhaps a total of several groups, and the next group."""
    totals, start, addends, longest, lead = list[int](), 0, 0, 0, 0
    above = [0.0]  # The sum of the data above each group.
    while lead > -_PATIENCE and (row := _next_total(column, start)) is not None:
        group, size = np.abs(column[start:row]), abs(column[row])
        # A sum proves something if it is unlike its numbers. With both signs, they often add up to one like them.
        telling = size > group.max() * (1 if _are_equal(size, group.sum()) else 3)
        telling = telling and (size >= _LEAST_WHOLE or size % 1 > 0)
        addends, lead = addends + telling * np.count_nonzero(group), lead + (1 if telling else -1)
        above.append(above[-1] + column[start:row].sum())
        wider = above[-1] - np.array([0.0, *above[-_MOST_GROUPS:-2]])
        longest, start = max(longest, len(group)), row + 1
        while start < len(column) and _are_equal(column[start], wider).any():
            start += 1
        totals += range(row, start)
    # Totals cover the whole table, though the last of several may have been left out as a footer.
    is_whole = len(column) - start <= (2 * longest if lead >= 4 else _LAST_ROWS)
    return np.array(totals if is_whole and lead > 0 and addends >= _LEAST_ADDENDS else [], np.int64)


def _next_total(column: Floats, start: int) -> int | None:
    """Of several rows that equal the sum since `start`, the last: the earlier ones are chance, as in 1, 1, 2."""
    size = len(column) if start == 0 else 64
    while True:
        window = column[start : start + size]
        if len(found := np.flatnonzero(_are_equal(window[1:], window[:-1].cumsum()))):
            return start + 1 + int(found[-1])
        if start + size >= len(column):
            return None
        size *= 4


def _are_equal(cells: Floats | float, sums: Floats | float) -> Bools:
    return np.asarray((np.abs(cells - sums) <= _TOLERANCE * np.abs(cells)) & (cells != 0))


def _numbers(blocks: tuple[Block, ...], others: Collection[str | None]) -> Floats:
    """The first few columns of numbers, with 0 for any other cell."""
    names = (name for name in blocks[0].frame.columns if name not in others)
    numeric = list(islice((name for name in names if _holds_numbers(blocks[0].column(name))), _COLUMNS))
    return np.vstack(
        [np.array(list(_read(block, numeric))).reshape(len(numeric), block.frame.height).T for block in blocks]
    )


def _holds_numbers(cells: pl.Series) -> bool:
    if cells.dtype != pl.String:
        return cells.dtype.is_numeric()
    filled = [cell for cell in cells.drop_nulls().head(_GLANCE).to_list() if cell]
    return 2 * sum(map(is_number, filled)) > len(filled)


def _read(block: Block, names: list[str]) -> Iterator[Floats]:
    for cells in map(block.column, names):
        values = as_floats(cells) if cells.dtype.is_numeric() else np.zeros(len(cells))
        if cells.dtype == pl.String:
            distinct = distinct_keys(cells)
            parsed = parse_numbers(distinct.keys, distinct.n_plain)
            mark = max(".,", key=lambda mark: (parsed.only(mark).sum(), mark == (block.decimal_hint or ".")))
            values = parsed.preferring(mark)[distinct.positions]
        yield np.where(np.abs(values) < HUGE, values, 0.0)


def _kept(block: Block, rows: Bools) -> Block:
    kept = np.flatnonzero(rows)
    return replace(block, frame=block.frame[kept], locate=kept_locator(block.locate, kept))
