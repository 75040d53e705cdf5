"""From a table and its labels to a model: find the labels, survey the columns while sampling rows, and learn."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from aucrank._columns import ColumnOptions, Schema, Survey, infer_schema, survey, with_traits
from aucrank._core.labels import U, random_groups
from aucrank._core.sampling import SAMPLE_ROWS, draw_entities, is_sampled, sampling_rates
from aucrank._core.types import Floats
from aucrank._evaluation.cuts import CutTarget
from aucrank._io.held import MemoryPart, held_if_small
from aucrank._io.reading import open_table
from aucrank._io.reading.opening import READING_VERSION
from aucrank._jobs.entities import find_entities, known_ids
from aucrank._jobs.findings import Findings
from aucrank._jobs.labeled import LabeledTable, label_table
from aucrank._jobs.model import TableModel
from aucrank._jobs.one_per_id import by_entity
from aucrank._jobs.options import Input, LabelOptions, Learning
from aucrank._jobs.roles import find_roles
from aucrank._jobs.running import Runner, in_parallel
from aucrank._jobs.sampled_rows import SampledRows
from aucrank._jobs.segments import Batch, Segment, encoded_size, sizes
from aucrank._jobs.timeline import find_timeline, without_calendar_columns
from aucrank._jobs.training_rows import RowMaker, encoded_batches, training_rows
from aucrank._reporting.summary import Summary, gathered_warnings

# A small table keeps its features if they are at most this many numbers.
_KEPT_NUMBERS = 1 << 25


@dataclass(frozen=True)
class FittedTable:
    model: TableModel
    summary: Summary
    table_name: str
    labeled: LabeledTable
    # A uniform sample of each group, with reviewed rows in U.
    sample: SampledRows
    keep: tuple[str, ...]
    # With --one-per-id: the column that names the entities, and each one's score and best row, best first.
    entity_scores: tuple[str, pl.DataFrame] | None


def fit_table(runner: Runner, given: Input, labels: LabelOptions, learning: Learning, target: CutTarget) -> FittedTable:
    runner.progress.begin("Opening the table")
    table = open_table(given.data, given.reading)
    roles = find_roles(table, given, learning)
    held = held_if_small(table) if runner.is_local else table
    labeled = label_table(runner, held, labels, roles.id, roles.unread)
    roles.require_apart_from(labeled.label_column)
    roles.require_time_among(labeled.lacking)
    target.require(labeled.counts)

    options = roles.column_options(given.styles, (labeled.label_column, *table.not_features, *labeled.lacking))
    rates, seed = sampling_rates(labeled.counts, SAMPLE_ROWS), learning.seed
    work = partial(_survey_segment, options, sum(labeled.counts), rates, seed)
    follow = runner.follow("Reading the columns", sizes(labeled.segments))
    columns, cells = _merged(runner.executor.map(work, labeled.segments, follow))
    inference = infer_schema(columns, options)
    sample = replace(cells, groups=random_groups(cells.groups, cells.reviewed))
    sample = sample.take(np.flatnonzero(is_sampled(sample.positions, sample.groups, rates, seed)))
    schema, guesses, timeline = inference.schema, labeled.guesses + inference.guesses, None
    if roles.time is not None:
        timeline = find_timeline(sample, roles.time, replace(options, types=roles.types))
        schema, left_out = without_calendar_columns(schema, timeline, sample)
        guesses += timeline.guesses + left_out
    labeled = _with_features_kept(labeled.also_reading(roles.keep), schema)

    runner.progress.begin("Learning")
    from aucrank._jobs.learning import learn  # Imports scikit-learn, which bad input need not wait for.

    entities = find_entities(cells, roles.id, roles.group)
    maker = RowMaker(schema, entities, timeline, hides_review=learning.method != "auto")
    source, drawn = training_rows(runner, labeled, maker, cells, rates, seed)
    if learning.one_per_id and entities is not None and entities.is_listed:
        drawn = draw_entities(source, drawn, seed)
    with gathered_warnings() as raised:
        learned = learn(source, drawn, learning)
    ranker, hashes = learned.ranker, drawn.hashes[drawn.groups != U]
    schema = with_traits(schema, sample.block, sample.groups, labeled.counts)
    model = TableModel(
        learning.method, schema, ranker.scorer_, ranker.intercept_, roles.id, learned.quality, hashes, READING_VERSION
    )

    model, entity_scores = replace(model, known_ids=known_ids(cells, (roles.group, roles.id))), None
    if learning.one_per_id:
        model, entity_scores = by_entity(runner, labeled, model, entities, drawn, learned.out_of_fold)
    summary = replace(
        labeled.summary(model.quality, target, None if entity_scores is None else entity_scores[1].height),
        method=learning.method,
        guesses=guesses,
        warnings=(*labeled.warnings, *inference.warnings, *raised),
    )
    summary = Findings(model, labeled, maker, cells, sample, source.counts, learned).added_to(summary)
    return FittedTable(model, summary, table.name, labeled, sample, roles.keep, entity_scores)


def _survey_segment(
    options: ColumnOptions, table_rows: int, rates: Floats, seed: int, segment: Segment
) -> tuple[Survey, SampledRows]:
    """The columns' statistics, and the cells of a uniform sample and of every reviewed row."""

    def work(batch: Batch) -> tuple[Survey, SampledRows]:
        kept = batch.is_sampled(rates, seed) | (False if batch.reviewed is None else batch.reviewed)
        sample = SampledRows.of(batch, np.flatnonzero(kept))
        columns = survey(batch.block, options, batch.start, table_rows)
        return columns, sample if isinstance(segment.part, MemoryPart) else sample.detached()

    return _merged(in_parallel(work, segment.batches()))


def _merged(results: Iterator[tuple[Survey, SampledRows]]) -> tuple[Survey, SampledRows]:
    total, first = next(results)
    samples = [first]
    for columns, sample in results:
        total = total.merge(columns)
        samples += [sample] if len(sample) else []
    return total, SampledRows.joined(samples)


def _with_features_kept(labeled: LabeledTable, schema: Schema) -> LabeledTable:
    part = labeled.segments[0].part
    if not isinstance(part, MemoryPart) or sum(encoded_size(block, schema) for block in part.held) > _KEPT_NUMBERS:
        return labeled
    return replace(
        labeled, segments=tuple(replace(s, kept=tuple(encoded_batches(s, schema))) for s in labeled.segments)
    )
