"""The first pass: from a table and the user's labels to segments that know every row's group."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
import polars as pl

from aucrank._core.errors import InputError
from aucrank._core.labels import U
from aucrank._core.types import Bools, Ints
from aucrank._evaluation.cuts import CutTarget
from aucrank._evaluation.quality import Quality
from aucrank._io.reading import find_column
from aucrank._io.table import Part, Table
from aucrank._jobs.options import LabelOptions
from aucrank._jobs.running import Runner
from aucrank._jobs.segments import Segment
from aucrank._jobs.totals import without_totals
from aucrank._matching.counting import PartMap
from aucrank._matching.ids import label_by_ids
from aucrank._matching.labeling import LabelLookup, label_by_column
from aucrank._matching.repeated_ids import with_shared_ids
from aucrank._related.recipe import Recipe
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
    # The columns that lists of labeled rows lack.
    lacking: tuple[str, ...] = ()
    # How the segments' summaries of events were made.
    related: tuple[Recipe, ...] = ()

    @property
    def own(self) -> list[Segment]:
        return [segment for segment in self.segments if segment.start < self.rows]

    @property
    def listed(self) -> int:
        """The length of the ranked list: the unlabeled rows, or all of the table's own if there are none."""
        return self.counts[U] or self.rows

    def summary(self, quality: Quality | None, target: CutTarget, listed: int | None = None) -> Summary:
        positives, negatives, unlabeled = self.counts
        listed = self.listed if listed is None else listed
        cut, share = target.cut(quality, listed), target.positive_share
        return Summary(positives, negatives, unlabeled, quality=quality, positive_share=share, cut=cut, listed=listed)

    def borrows_label(self, cells: pl.DataFrame, groups: Ints) -> Bools:
        """Which of these rows are positive only because another row with their ID is."""
        labels = self.segments[0].labels
        if isinstance(labels, int) or not labels.positive_ids:
            return np.zeros(len(groups), dtype=bool)
        return np.asarray((groups != U) & (labels.own_groups(cells) == U))

    def also_reading(self, names: Sequence[str]) -> "LabeledTable":
        """The table's own rows with these columns too, which lists of labeled rows need not have."""
        own = (replace(segment, columns=tuple(dict.fromkeys((*segment.columns, *names)))) for segment in self.own)
        return replace(self, segments=(*own, *self.segments[len(self.own) :]))


def label_table(
    runner: Runner, table: Table, labels: LabelOptions, id_column: str | None, ignore: Sequence[str]
) -> LabeledTable:
    """The segments read every column but those in `ignore`, and always the IDs and the labels."""
    map_parts = partial(_map_with_progress, runner)
    table, on_totals = without_totals(table, id_column)
    if labels.from_lists:
        labeling = label_by_ids(table, id_column, labels.positives, labels.negatives, ignore, map_parts)
        label_column = table.label_column
    else:
        labeling = label_by_column(table, labels.label, labels.positive, labels.negative, labels.unlabeled, map_parts)
        label_column = labeling.column
        if label_column == id_column:
            raise InputError(f"--id and --label both name the column {id_column!r}. Give each its own column.")
        if id_column is not None:
            labeling = with_shared_ids(labeling, table, id_column, map_parts)
    reviews = _reviews(table, id_column, labels.reviewed, map_parts)
    # Each segment takes its own copy of the lookup to a worker, so that copy leaves out the other parts.
    lookup = replace(labeling, extra=())
    parts: list[tuple[Part, LabelLookup | int, int]]
    parts = [*((part, lookup, size) for part, size in zip(table.parts, labeling.sizes, strict=True)), *labeling.extra]
    ignored = set(ignore) - {id_column, labeling.column}
    columns = tuple(name for name in table.columns if name not in ignored)
    starts = accumulate((size for _, _, size in parts), initial=0)
    segments = tuple(
        Segment(part, columns, start, size, groups, reviews, runner.tick)
        for (part, groups, size), start in zip(parts, starts, strict=False)
        if size
    )
    rows = sum(labeling.sizes)
    warnings = on_totals + labeling.warnings + (reviews.warnings if reviews else ())
    guesses = table.guesses + labeling.guesses
    return LabeledTable(segments, rows, labeling.counts, label_column, guesses, warnings, labeling.lacking)


def id_column_of(table: Table, name: str | None) -> str | None:
    return None if name is None else find_column(table, name, "--id")


def _reviews(table: Table, id_column: str | None, reviewed: Any, map_parts: PartMap) -> LabelLookup | None:
    """A labeling in which the reviewed rows are the labeled ones. The IDs match as those of --positives do."""
    if reviewed is None:
        return None
    if id_column is None:
        raise InputError("--reviewed is a list of IDs, so pass --id to say which column holds them.")
    ids = replace(table, columns=(id_column,))
    return label_by_ids(ids, id_column, reviewed, map_parts=map_parts, positives_flag="--reviewed")


def _map_with_progress(runner: Runner, work: Callable[..., Any], parts: Sequence[Part]) -> Iterator[Any]:
    follow = runner.follow("Finding the labels", [0] * len(parts))
    return runner.executor.map(partial(work, tick=runner.tick), parts, follow)
