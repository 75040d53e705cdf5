"""The first pass: from a table and the user's labels to segments that know every row's group."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np

from aucrank._core.errors import InputError
from aucrank._core.labels import U, require_two_groups
from aucrank._core.types import Floats
from aucrank._evaluation.quality import Quality
from aucrank._io.reading import find_column
from aucrank._io.table import Block, Part, Table
from aucrank._jobs.options import Cutting, LabelOptions
from aucrank._jobs.running import Runner
from aucrank._jobs.segments import Segment
from aucrank._matching.ids import label_by_ids
from aucrank._matching.labeling import LabelLookup, PartMap, label_by_column
from aucrank._reporting.summary import Summary


@dataclass(frozen=True)
class LabeledTable:
    # The table's own rows, then those that lists of labeled rows add.
    segments: tuple[Segment, ...]
    # The number of the table's own rows.
    rows: int
    counts: tuple[int, ...]
    label_column: str | None
    guesses: tuple[str, ...]
    warnings: tuple[str, ...]

    @property
    def own(self) -> list[Segment]:
        return [segment for segment in self.segments if segment.start < self.rows]

    @property
    def listed(self) -> int:
        """The length of the ranked list: the unlabeled rows, or all of the table's own if there are none."""
        return self.counts[U] or self.rows

    def rates(self, most: int) -> Floats:
        """The share of each group that makes a sample of about `most` rows from it."""
        return np.minimum(most / np.maximum(self.counts, 1), 1.0)

    def summary(self, quality: Quality | None, cutting: Cutting) -> Summary:
        positives, negatives, unlabeled = self.counts
        cut, share = cutting.cut(quality, self.listed), cutting.positive_share
        return Summary(positives, negatives, unlabeled, quality=quality, positive_share=share, cut=cut)


def label_table(
    runner: Runner, table: Table, labels: LabelOptions, id_column: str | None, ignore: Sequence[str]
) -> LabeledTable:
    """The segments read every column but those in `ignore`, and always the IDs and the labels."""
    sizes: list[int] = []
    map_parts = partial(_map_counting, runner, sizes)
    if labels.from_lists:
        labeling = label_by_ids(table, id_column, labels.positives, labels.negatives, ignore, map_parts)
        label_column = table.label_column
    else:
        labeling = label_by_column(table, labels.label, labels.positive, labels.negative, labels.unlabeled, map_parts)
        label_column = labeling.column
        if label_column == id_column:
            raise InputError(f"--id and --label both name the column {id_column!r}. Give each its own column.")
    require_two_groups(labeling.counts)
    rows = sum(sizes)
    reviews = _reviews(table, id_column, labels.reviewed, map_parts)
    parts: list[tuple[Part, LabelLookup | int]] = [*((part, labeling) for part in table.parts), *labeling.extra]
    sizes += [sum(block.frame.height for block in part.blocks()) for part, _ in labeling.extra]
    columns = tuple(name for name in table.columns if name not in ignore or name in (id_column, labeling.column))
    segments = tuple(
        Segment(part, columns, start, size, groups, reviews, runner.tick)
        for (part, groups), start, size in zip(parts, accumulate(sizes, initial=0), sizes, strict=False)
        if size
    )
    warnings = labeling.warnings + (reviews.warnings if reviews else ())
    return LabeledTable(segments, rows, labeling.counts, label_column, table.guesses + labeling.guesses, warnings)


def id_column_of(table: Table, name: str | None) -> str | None:
    return None if name is None else find_column(table, name, "--id")


def _reviews(table: Table, id_column: str | None, reviewed: Any, map_parts: PartMap) -> LabelLookup | None:
    """A labeling in which the reviewed rows are the labeled ones. The IDs match as those of --positives do."""
    if reviewed is None:
        return None
    if id_column is None:
        raise InputError("--reviewed is a list of IDs, so pass --id to say which column holds them.")

    def reworded(message: object) -> str:
        return str(message).replace("--positives", "--reviewed")

    try:
        found = label_by_ids(replace(table, columns=(id_column,)), id_column, reviewed, map_parts=map_parts)
    except InputError as error:
        raise InputError(reworded(error)) from None
    return replace(found, warnings=tuple(map(reworded, found.warnings)))


@dataclass
class _Counting:
    part: Part
    tick: Callable[[int], None] | None
    rows: int = field(default=0, init=False)

    def blocks(self, columns: Sequence[str] | None = None) -> Iterator[Block]:
        self.rows = 0
        for block in self.part.blocks(columns):
            self.rows += block.frame.height
            if self.tick is not None:
                self.tick(block.frame.height)
            yield block


def _map_counting(
    runner: Runner, sizes: list[int], work: Callable[[Part], Any], parts: Sequence[Part]
) -> Iterator[Any]:
    """Map over parts, and leave their numbers of rows in `sizes`, which saves a pass."""
    sizes.clear()
    follow = runner.follow("Finding the labels", [0] * len(parts))
    for result, rows in runner.executor.map(partial(_counted, work, runner.tick), parts, follow):
        sizes.append(rows)
        yield result


def _counted(work: Callable[[Part], Any], tick: Callable[[int], None] | None, part: Part) -> tuple[Any, int]:
    counting = _Counting(part, tick)
    return work(counting), counting.rows
