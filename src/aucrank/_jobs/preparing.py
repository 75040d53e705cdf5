"""What comes before any learning: surveying a labeled table's columns while sampling its rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from aucrank._columns import ColumnOptions, Schema, Survey, infer_schema, survey
from aucrank._columns.parsed import ParsedColumn
from aucrank._core.labels import random_groups
from aucrank._core.sampling import SAMPLE_ROWS, is_sampled, sampling_rates
from aucrank._core.types import Floats
from aucrank._io.held import MemoryPart
from aucrank._io.table import Table
from aucrank._jobs.embedding import embedded
from aucrank._jobs.labeled import LabeledTable
from aucrank._jobs.options import Input, Learning
from aucrank._jobs.roles import Roles
from aucrank._jobs.running import Runner, in_parallel
from aucrank._jobs.sampled_rows import SampledRows
from aucrank._jobs.segments import Batch, Segment, sizes
from aucrank._jobs.timeline import Timeline, find_timeline, without_calendar_columns
from aucrank._related.summary_column import with_summary_columns

_Parsed = dict[int, dict[str, ParsedColumn]]
# Shorter columns are parsed faster together than they are recalled one by one.
_LEAST_KEPT_ROWS = 4096


@dataclass(frozen=True)
class SurveyedTable:
    schema: Schema
    timeline: Timeline | None
    # The share of each group that was sampled.
    rates: Floats
    # The sample with every reviewed row and its label, and the uniform sample in which those are unlabeled.
    cells: SampledRows
    sample: SampledRows
    # Of the labels and the columns.
    guesses: tuple[str, ...]
    warnings: tuple[str, ...]
    # For `Segment.parsed`.
    parsed: _Parsed


def survey_table(
    runner: Runner,
    table: Table,
    roles: Roles,
    labeled: LabeledTable,
    given: Input,
    learning: Learning,
    *,
    has_period: bool = True,
) -> SurveyedTable:
    """Without `has_period`, the column of --time is only kept from being learned."""
    roles.require_apart_from(labeled.label_column)
    roles.require_time_among(labeled.lacking)
    options = roles.column_options(given.styles, (labeled.label_column, *table.not_features, *labeled.lacking))
    rates, seed = sampling_rates(labeled.counts, SAMPLE_ROWS), learning.seed
    parsed: _Parsed = {}
    work = partial(_survey_segment, parsed if runner.is_local else None, options, sum(labeled.counts), rates, seed)
    follow = runner.follow("Reading the columns", sizes(labeled.segments))
    columns, cells = _merged(runner.executor.map(work, labeled.segments, follow))
    inference = embedded(runner, labeled.segments, infer_schema(columns, options), learning.embed)
    sample = replace(cells, groups=random_groups(cells.groups, cells.reviewed))
    sample = sample.take(np.flatnonzero(is_sampled(sample.positions, sample.groups, rates, seed)))
    schema = with_summary_columns(inference.schema, labeled.related)
    guesses, timeline = labeled.guesses + inference.guesses, None
    if roles.time is not None and has_period:
        timeline = find_timeline(sample, roles.time, replace(options, types=roles.types))
        schema, left_out = without_calendar_columns(schema, timeline, sample)
        guesses += timeline.guesses + left_out
    return SurveyedTable(
        schema, timeline, rates, cells, sample, guesses, (*labeled.warnings, *inference.warnings), parsed
    )


def _survey_segment(
    parsed: _Parsed | None, options: ColumnOptions, table_rows: int, rates: Floats, seed: int, segment: Segment
) -> tuple[Survey, SampledRows]:
    """The columns' statistics, and the cells of a uniform sample and of every reviewed row."""

    def work(batch: Batch) -> tuple[Survey, SampledRows]:
        kept = batch.is_sampled(rates, seed) | (False if batch.reviewed is None else batch.reviewed)
        sample = SampledRows.of(batch, np.flatnonzero(kept))
        is_held = isinstance(segment.part, MemoryPart)
        keeps = is_held and len(batch) >= _LEAST_KEPT_ROWS
        columns = survey(
            batch.block,
            options,
            batch.start,
            table_rows,
            parsed.setdefault(batch.start, {}) if parsed is not None and keeps else None,
        )
        return columns, sample if is_held else sample.detached()

    return _merged(in_parallel(work, segment.batches()))


def _merged(results: Iterator[tuple[Survey, SampledRows]]) -> tuple[Survey, SampledRows]:
    total, first = next(results)
    samples = [first]
    for columns, sample in results:
        total = total.merge(columns)
        samples += [sample] if len(sample) else []
    return total, SampledRows.joined(samples)
