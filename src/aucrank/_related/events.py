"""A table of events whose dates have been read. Its later passes read a copy, and so parse no date again."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from aucrank._columns import Drift
from aucrank._columns.date_parsing import DAY
from aucrank._columns.drift import read_checked
from aucrank._core.errors import InputError
from aucrank._core.types import Floats, Ints
from aucrank._io.held import DiskPart
from aucrank._io.reading.names import pick
from aucrank._io.table import Block, Part, Table, kept_locator
from aucrank._related.periods import Cutoff, Period, show_day
from aucrank._related.recipe import Clock


@dataclass(frozen=True)
class Events:
    noun: str
    # The clock's column holds seconds since 1970.
    table: Table
    key: str
    clock: Clock | None
    rows: int
    # Of the events up to --as-of. None without a clock.
    period: Period | None
    undated: int
    warnings: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.table.name

    def ages(self, block: Block, cutoff: Cutoff | None) -> Floats:
        """Whole days before the cut-off, with NaN for a missing date. Without a clock, every age is 0."""
        if self.clock is None or cutoff is None:
            return np.zeros(block.frame.height)
        return cutoff.ages(block.frame[self.clock.name].to_numpy())


def read_events(
    noun: str, table: Table, columns: Mapping[str, str], key: str, clock: Clock | None, as_of: Cutoff | None
) -> Events:
    """`columns` gives the table's own heading for each column to keep."""
    dated = replace(table, columns=tuple(columns), parts=tuple(_Dated(p, columns, clock) for p in table.parts))
    days, drift, rows, undated, has_times = Counter[int](), Drift(), 0, 0, False

    def first_pass() -> Iterator[Block]:
        nonlocal drift
        for part in table.parts:
            for block, found in _Dated(part, columns, clock).checked_blocks():
                drift = drift.merge(found)
                yield block

    held = replace(dated, parts=(DiskPart(dated, first_pass()),))
    for block in held.blocks():
        rows += block.frame.height
        if clock is not None:
            seconds = block.frame[clock.name].to_numpy()
            undated += int(np.isnan(seconds).sum())
            has_times = has_times or bool((seconds % DAY > 0).any())
            found, counts = np.unique(seconds[seconds < (as_of.end if as_of else np.inf)] // DAY, return_counts=True)
            days.update(dict(zip(found.astype(int).tolist(), counts.tolist(), strict=True)))
    if not rows:
        raise InputError(f"--related: {table.name} has no rows. Check the export that made it.")
    if clock is None:
        return Events(noun, held, key, None, rows, None, 0, ())
    warnings = tuple(f"{noun}: {text}" for text in _on_dates(clock, drift, undated, rows))
    if undated == rows:
        raise InputError(" ".join(warnings))
    if not days:
        first = min(np.fmin.reduce(block.frame[clock.name].to_numpy(), initial=np.inf) for block in held.blocks())
        raise InputError(
            f"{table.name} has no event up to {as_of}: its first is of {show_day(int(first // DAY))}. Check --as-of."
        )
    # A cut-off at midnight, which ends a second later, is how many programs write a date.
    if as_of is not None and as_of.end % DAY > 1 and as_of.end // DAY in days and not has_times:
        warnings += (
            f"{noun}: Its dates have no time of day, so all events of {show_day(as_of.end // DAY)} count, although "
            f"they may lie after {as_of}. Give --as-of a date alone.",
        )
    return Events(noun, held, key, clock, rows, Period.of(days), undated, warnings)


def rows_of(block: Block, rows: Ints) -> Block:
    if len(rows) == block.frame.height:
        return block
    return replace(block, frame=block.frame[rows], locate=kept_locator(block.locate, rows))


@dataclass(frozen=True)
class _Dated:
    part: Part
    columns: Mapping[str, str]
    clock: Clock | None

    def blocks(self, columns: Sequence[str] | None = None) -> Iterator[Block]:
        return (replace(block, frame=pick(block.frame, columns)) for block, _ in self.checked_blocks())

    def checked_blocks(self) -> Iterator[tuple[Block, Drift]]:
        for block in self.part.blocks(list(self.columns.values())):
            cells, drift = {name: block.frame[own] for name, own in self.columns.items()}, Drift()
            if self.clock is not None and block.frame.height:
                (times,), drift = read_checked(self.clock.schema, replace(block, frame=pl.DataFrame(cells)))
                cells[self.clock.name] = pl.Series(self.clock.seconds(times))
            if block.frame.height:
                yield replace(block, frame=pl.DataFrame(cells)), drift


def _on_dates(clock: Clock, drift: Drift, undated: int, rows: int) -> Iterator[str]:
    column, found = clock.schema.columns[0], drift.columns[clock.name]
    yield from (f"Column {clock.name!r} {text}" for text in column.misreadings(found, set()))
    if undated:
        yield (
            f"{undated:,} of the {rows:,} events have no date in {clock.name!r}, or a placeholder such as 1900-01-01. "
            "They are left out, since they may lie after the cut-off."
        )
