"""A review's table, read once and held in memory, with each row's key and starting label."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from aucrank._core.errors import InputError
from aucrank._core.hashing import scramble
from aucrank._core.labels import U
from aucrank._core.types import Hashes, Ints
from aucrank._io import limits
from aucrank._io.held import MemoryPart
from aucrank._io.reading.names import listed, pick
from aucrank._io.table import Table
from aucrank._jobs.labeled import LabeledTable
from aucrank._jobs.related import join_events, open_to_learn, with_summaries
from aucrank._jobs.roles import Roles
from aucrank._jobs.running import Runner
from aucrank._jobs.sampled_rows import SampledRows
from aucrank._jobs.segments import Segment
from aucrank._matching.labeling import label_text
from aucrank._review import starting_labels
from aucrank._review.identity import content_hashes, content_keys, named_keys
from aucrank._review.settings import Settings
from aucrank._review.snapshot import Snapshot
from aucrank._review.units import Units


@dataclass(frozen=True)
class HeldTable:
    source: Table
    roles: Roles
    # The table's own rows with their starting labels, in every column but that of the labels.
    rows: SampledRows
    units: Units
    snapshot: Snapshot
    # The same rows and those from outside, for the passes of a fit.
    labeled: LabeledTable
    # The snapshot's rows from outside, with their summaries of events.
    outside: SampledRows | None

    @property
    def name(self) -> str:
        return self.source.name

    @cached_property
    def cells(self) -> pl.DataFrame:
        """To show: a column of several types is text."""
        return self.rows.frame

    @cached_property
    def minor_summaries(self) -> set[str]:
        """Those that would crowd a sheet or the page. A reason may still name one."""
        return {m.name for recipe in self.labeled.related for m in recipe.measures if not recipe.is_headline(m)}

    def with_labels(self, groups: Ints) -> "HeldTable":
        """The same table with other starting labels, which are alike within each unit."""
        rows = replace(self.rows, groups=groups, reviewed=np.zeros(len(groups), dtype=bool))
        is_unlabeled = self.units.any_row(groups == U)
        snapshot = replace(self.snapshot, groups=groups, reviewed=rows.reviewed, is_unlabeled=is_unlabeled)
        labeled = starting_labels.relabeled(self.labeled, rows, self.outside)
        return replace(self, rows=rows, snapshot=snapshot, labeled=labeled)

    def names_at(self, rows: Ints) -> list[str]:
        return label_text(self.units.ids_at(rows)).to_list()


def hold_table(
    runner: Runner, settings: Settings, before: Snapshot | None = None, kept: Snapshot | None = None
) -> HeldTable:
    """`before` is what the project last saw. `kept` is the same, unless its labels are being given again."""
    table, roles, related = open_to_learn(runner, settings.given, settings.labels, settings.learning)
    table = _in_memory(runner, table)
    labeled = starting_labels.find_labels(runner, table, settings.labels, roles, kept)
    roles.require_apart_from(labeled.label_column)
    rows = _rows_of(replace(segment, columns=table.columns) for segment in labeled.own)
    outside = _rows_of(others) if (others := labeled.segments[1:]) else None

    shown = tuple(name for name in table.columns if name != labeled.label_column)
    key_columns = shown if before is None else before.key_columns
    contents = content_hashes(rows, [name for name in key_columns if name in table.columns and name != roles.id])
    # A LIBSVM file has no other column, and a frame without columns would have no rows.
    rows = replace(rows, cells=pick(rows.cells, shown) if shown else rows.cells.clear(len(rows)))
    row_keys, by_group, units = _keys(rows, contents, roles, settings.learning.one_per_id, before)
    if before is not None:
        _require_same_table(table, before, row_keys, has_ids=roles.id is not None)
    if kept is None:
        lists = starting_labels.labels_to_keep(rows, row_keys, outside, roles.id, settings.labels.from_lists)
    else:
        rows, labeled = starting_labels.with_kept_labels(rows, row_keys, kept), replace(labeled, lacking=kept.lacking)
        outside = starting_labels.still_outside(kept, roles.id, row_keys)
        lists = kept.listed_keys, kept.listed_groups, kept.listed_reviewed

    # A negative label in a column does not spread to the other rows of its ID, which are still to be checked.
    is_unlabeled = ~units.any_row(rows.groups != U) if settings.learning.one_per_id else units.any_row(rows.groups == U)
    gone = units.keys[:0] if before is None else before.gone_from(units.keys)
    snapshot = Snapshot(
        columns=table.columns,
        key_columns=key_columns,
        by_group=by_group,
        row_keys=row_keys,
        contents=contents,
        groups=rows.groups,
        reviewed=rows.reviewed,
        unit_keys=units.keys,
        is_unlabeled=is_unlabeled,
        gone=gone,
        listed_keys=lists[0],
        listed_groups=lists[1],
        listed_reviewed=lists[2],
        outside=outside,
        lacking=labeled.lacking,
    )
    # The snapshot knows only the table's own cells, so new events do not count as edits.
    if related is not None:
        joined = join_events(runner, related, table, roles.id, labeled.own, [] if outside is None else [outside.frame])
        labeled = replace(labeled, segments=tuple(labeled.own))
        table, labeled, roles = with_summaries(joined, related, table, labeled, settings.given, settings.learning)
        limits.REVIEW_CELLS.check(len(rows) * len(table.columns), table.name)
        rows = replace(rows, cells=joined.summaries.added_to(rows.cells))
        outside = outside and replace(outside, cells=joined.summaries.added_to(outside.cells))
    return HeldTable(table, roles, rows, units, snapshot, starting_labels.relabeled(labeled, rows, outside), outside)


def _in_memory(runner: Runner, table: Table) -> Table:
    runner.progress.begin("Opening the table")
    limits.REVIEW_CELLS.check(table.cells or 0, table.name)
    held, cells, size = [], 0, 0.0
    for block in table.blocks():
        held += [block] if block.frame.height else []
        cells += block.frame.height * block.frame.width + (0 if block.sparse is None else block.sparse.nnz)
        size += block.frame.estimated_size()
        limits.REVIEW_CELLS.check(cells, table.name)
        limits.REVIEW_BYTES.check(int(size), table.name)
    if not held:
        raise InputError(f"{table.name} has no rows. Check the export that made it.")
    return replace(table, parts=(MemoryPart(tuple(held)),))


def _rows_of(segments: Iterable[Segment]) -> SampledRows:
    return SampledRows.joined([SampledRows.whole(batch) for segment in segments for batch in segment.batches()])


def _keys(
    rows: SampledRows, contents: Hashes, roles: Roles, one_per_id: bool, before: Snapshot | None
) -> tuple[Hashes, bool, Units]:
    """Each row's key, whether a decision covers a group, and the units."""
    row_keys, ids, is_blank = contents.copy(), None, np.ones(len(rows), dtype=bool)
    if roles.id is not None:
        row_keys, is_blank = named_keys(ids := rows.frame[roles.id].alias(""))
    row_keys[is_blank] = content_keys(contents[is_blank])
    units = Units.of(row_keys, roles.id, ids, is_blank)
    # As in a list, groups are listed only where no ID repeats.
    by_group = one_per_id and roles.group is not None and (units.are_rows if before is None else before.by_group)
    if by_group:
        keys, is_blank = named_keys(groups := rows.frame[roles.group or ""].alias(""))
        keys[is_blank] = scramble(row_keys[is_blank])
        units = Units.of(keys, roles.group, groups, is_blank)
    return row_keys, bool(by_group), units


def _require_same_table(table: Table, before: Snapshot, row_keys: Hashes, *, has_ids: bool) -> None:
    if not has_ids and (absent := [name for name in before.key_columns if name not in table.columns]):
        raise InputError(
            f"{table.name} no longer has {listed(absent)}. Without --id the project knows a row by all of its cells, "
            "so put the columns back, or start another project."
        )
    if not np.isin(before.row_keys, row_keys).any():
        raise InputError(
            f"{table.name} has none of the {len(before.row_keys):,} rows that the project was about. Pass its "
            "own table, or start another project."
        )
