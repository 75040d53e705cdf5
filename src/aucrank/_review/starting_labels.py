"""The labels that a review starts from: those given now, those that its project has kept, or none."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from aucrank._core.labels import U, group_totals
from aucrank._core.types import Bools, Hashes, Ints
from aucrank._io.held import MemoryPart
from aucrank._io.reading.names import listed, pick
from aucrank._io.table import Table
from aucrank._jobs.labeled import LabeledTable, label_table
from aucrank._jobs.options import LabelOptions
from aucrank._jobs.roles import Roles
from aucrank._jobs.running import Runner
from aucrank._jobs.sampled_rows import SampledRows
from aucrank._jobs.segments import Batch, Segment
from aucrank._jobs.totals import without_totals
from aucrank._matching.entities import id_digests
from aucrank._review.snapshot import Snapshot


def find_labels(
    runner: Runner, table: Table, labels: LabelOptions, roles: Roles, kept: Snapshot | None
) -> LabeledTable:
    """The labels that are given, or that the table holds. `kept` has those of lists that are not given again."""
    from_format = table.label_column is not None and not (kept and kept.has_lists)
    if from_format or labels.is_given:
        return label_table(runner, table, labels, roles.id, roles.unread)
    table, warnings = without_totals(table, roles.id)
    size = sum(block.frame.height for block in table.blocks())
    columns = tuple(name for name in table.columns if name == roles.id or name not in roles.unread)
    segment = Segment(table.parts[0], columns, size=size, tick=runner.tick)
    return LabeledTable((segment,), size, (0, 0, size), table.label_column, table.guesses, warnings)


def with_kept_labels(rows: SampledRows, row_keys: Hashes, kept: Snapshot) -> SampledRows:
    groups, reviewed = kept.listed_labels(row_keys)
    groups = np.where(groups == U, rows.groups, groups)
    return replace(rows, groups=groups, reviewed=reviewed & (groups != U))


def still_outside(kept: Snapshot, id_column: str | None, row_keys: Hashes) -> SampledRows | None:
    """A row from outside that has since come into the table has its label there."""
    if (outside := kept.outside) is None or id_column not in outside.cells.columns:
        return outside
    rows = np.flatnonzero(~np.isin(id_digests(outside.frame[id_column]), row_keys))
    return outside.take(rows) if len(rows) else None


def labels_to_keep(
    rows: SampledRows, row_keys: Hashes, outside: SampledRows | None, id_column: str | None, from_lists: bool
) -> tuple[Hashes, Ints, Bools]:
    """Keys, groups and reviews, as a `Snapshot` has them. Labels in a column are read from there each time."""
    chosen = (rows.groups != U) if from_lists else rows.reviewed
    parts = [(row_keys[chosen], rows.groups[chosen], rows.reviewed[chosen])]
    if outside is not None and id_column in outside.cells.columns:
        parts.append((id_digests(outside.frame[id_column]), outside.groups, outside.reviewed))
    keys, groups, reviewed = map(np.concatenate, zip(*parts, strict=True))
    keys, first = np.unique(keys, return_index=True)
    return keys, groups[first] if from_lists else np.full(len(keys), U, np.int8), reviewed[first]


def relabeled(labeled: LabeledTable, rows: SampledRows, outside: SampledRows | None) -> LabeledTable:
    """The table's segments with the labels of these rows, and with the rows from outside after them."""
    (own,) = labeled.own
    batches, start = [], 0
    for block in own.part.blocks(own.columns):
        span = slice(start, start + block.frame.height)
        batches.append(Batch(block, start, rows.groups[span], rows.reviewed[span]))
        start = span.stop
    segments, counts = [replace(own, kept=tuple(batches))], group_totals(rows.groups)
    if outside is not None:
        if absent := [name for name in own.columns if name not in outside.cells.columns]:
            guess = f"The labeled rows from outside the table lack {listed(absent)}, so the model learns without."
            labeled = replace(labeled, lacking=(*labeled.lacking, *absent), guesses=(*labeled.guesses, guess))
        block = replace(outside.block, frame=_padded(outside.cells, own.columns))
        batch = Batch(block, start, outside.groups, outside.reviewed)
        segments.append(Segment(MemoryPart((block,)), own.columns, start, len(outside), kept=(batch,)))
        counts += group_totals(outside.groups)
    return replace(labeled, segments=tuple(segments), counts=tuple(map(int, counts)))


def _padded(cells: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    blank = pl.Series(dtype=pl.String).clear(cells.height)
    return pick(cells.hstack([blank.alias(name) for name in columns if name not in cells.columns]), columns)
