"""From a table and its labels to a model: find the labels, survey the columns while sampling rows, and learn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from aucrank._columns import ColumnOptions, Schema, Survey, find_leaks, infer_schema, survey
from aucrank._core.errors import InputError
from aucrank._core.labels import U, group_totals
from aucrank._core.matrices import stack_rows, take_rows
from aucrank._core.sources import SAMPLE_ROWS, Rows, Source, joined
from aucrank._core.types import Floats, Matrix
from aucrank._distributed.source import PartitionedSource, RowsPart
from aucrank._io.held import MemoryPart, held_if_small
from aucrank._io.reading import find_column, open_table
from aucrank._jobs.labeled import LabeledTable, id_column_of, label_table
from aucrank._jobs.model import TableModel
from aucrank._jobs.options import UNJUDGED, Cutting, Input, LabelOptions, Learning
from aucrank._jobs.running import Runner, in_parallel
from aucrank._jobs.sampled_rows import SampledRows
from aucrank._jobs.segments import Batch, Segment, encoded_size, sizes
from aucrank._reporting.summary import Summary, gathered_warnings

if TYPE_CHECKING:
    from aucrank._jobs.methods import Learned

# A small table keeps its features if they are at most this many numbers.
_KEPT_NUMBERS = 1 << 25


@dataclass(frozen=True)
class FittedTable:
    model: TableModel
    summary: Summary
    table_name: str
    labeled: LabeledTable
    # A uniform sample of each group.
    sample: SampledRows


@dataclass(frozen=True)
class _Seen:
    """What the pass over the columns gathers."""

    survey: Survey
    sample: SampledRows
    # The position and the given group of each row that a review labeled.
    reviewed: dict[int, int]


def fit_table(runner: Runner, given: Input, labels: LabelOptions, learning: Learning, cutting: Cutting) -> FittedTable:
    runner.progress.begin("Opening the table")
    table = open_table(given.data, given.reading)
    id_column = id_column_of(table, given.id)
    ignore = tuple(find_column(table, name, "--ignore") for name in learning.ignore)
    types = {find_column(table, name, "--type"): kind for name, kind in learning.types.items()}
    labeled = label_table(runner, held_if_small(table) if runner.is_local else table, labels, id_column, ignore)
    cutting.require(labeled.counts)

    others = (name for name in (id_column, labeled.label_column) if name is not None)
    options = replace(given.styles, ignore=(*ignore, *others), types=types)
    work = partial(_survey_segment, options, sum(labeled.counts), labeled.rates(SAMPLE_ROWS), learning.seed)
    follow = runner.follow("Reading the columns", sizes(labeled.segments))
    seen = _merged(runner.executor.map(work, labeled.segments, follow))
    inference = infer_schema(seen.survey, options)
    schema, sample = inference.schema, seen.sample
    labeled = _with_features_kept(labeled, schema)

    rows = Rows(_features_of(sample, labeled, schema), sample.groups)
    with gathered_warnings() as raised:
        learned = _learn(runner, labeled, schema, rows, seen.reviewed, learning)
    quality, hashes = learned.quality, rows.hashes[rows.groups != U]
    model = TableModel(learning.method, schema, learned.scorer, learned.intercept, id_column, quality, hashes)

    warnings = [*labeled.warnings, *inference.warnings, *find_leaks(schema, sample.block, sample.groups), *raised]
    if quality is None:
        warnings.append(UNJUDGED)
    elif not quality.learned:
        warnings.append("The ranking is not measurably better than chance. Do not act on it.")
    summary = replace(
        labeled.summary(quality, cutting),
        method=learning.method,
        choices=learned.choices,
        notes=learned.notes,
        guesses=labeled.guesses + inference.guesses,
        warnings=tuple(warnings),
    )
    return FittedTable(model, summary, table.name, labeled, sample)


def _survey_segment(options: ColumnOptions, table_rows: int, rates: Floats, seed: int, segment: Segment) -> _Seen:
    def work(batch: Batch) -> _Seen:
        sample = SampledRows.of(batch, batch.sampled(rates, seed))
        rows = np.flatnonzero(batch.groups != batch.random_groups)
        reviewed = dict(zip((batch.start + rows).tolist(), batch.groups[rows].tolist(), strict=True))
        in_memory = isinstance(segment.part, MemoryPart)
        columns = survey(batch.block, options, batch.start, table_rows)
        return _Seen(columns, sample if in_memory else sample.detached(), reviewed)

    return _merged(in_parallel(work, segment.batches()))


def _merged(results: Iterator[_Seen]) -> _Seen:
    first = next(results)
    total, samples, reviewed = first.survey, [first.sample], dict(first.reviewed)
    for seen in results:
        total = total.merge(seen.survey)
        samples += [seen.sample] if len(seen.sample) else []
        reviewed |= seen.reviewed
    return _Seen(total, SampledRows.joined(samples), reviewed)


def _with_features_kept(labeled: LabeledTable, schema: Schema) -> LabeledTable:
    part = labeled.segments[0].part
    if not isinstance(part, MemoryPart) or sum(encoded_size(block, schema) for block in part.held) > _KEPT_NUMBERS:
        return labeled
    return replace(labeled, segments=tuple(replace(s, kept=tuple(_encoded(s, schema))) for s in labeled.segments))


def _encoded(segment: Segment, schema: Schema) -> Iterator[Batch]:
    return in_parallel(lambda batch: replace(batch, X=batch.features(schema)), segment.batches(schema))


def _features_of(sample: SampledRows, labeled: LabeledTable, schema: Schema) -> Matrix:
    kept = [batch.X for segment in labeled.segments for batch in segment.kept or ()]
    return take_rows(stack_rows(kept), sample.positions) if kept else schema.transform(sample.block)


def _learn(
    runner: Runner, labeled: LabeledTable, schema: Schema, sample: Rows, reviewed: dict[int, int], learning: Learning
) -> "Learned":
    runner.progress.begin("Learning")
    from aucrank._jobs import methods  # Imports scikit-learn, which bad input need not wait for.

    segments, counts = labeled.segments, np.array(labeled.counts, dtype=np.float64)
    if learning.method == "auto":
        parts = [partial(_rows, segment, schema, hide_reviewed=False) for segment in segments]
        return methods.learn_blend(_source(runner, segments, parts, schema, counts), reviewed, learning)
    counts -= group_totals(np.fromiter(reviewed.values(), np.int8))
    counts[U] += len(reviewed)
    if np.count_nonzero(counts) < 2:
        raise InputError(
            "Every label came from a review, and this method learns from none of those. Use --method auto."
        )
    parts = [partial(_rows, segment, schema, hide_reviewed=True) for segment in segments]
    return methods.learn_single(_source(runner, segments, parts, schema, counts), sample, len(reviewed), learning)


def _rows(segment: Segment, schema: Schema, *, hide_reviewed: bool) -> Iterator[Rows]:
    for batch in _encoded(segment, schema):
        yield Rows(batch.X, batch.random_groups if hide_reviewed else batch.groups, start=batch.start)


def _source(
    runner: Runner, segments: Sequence[Segment], parts: Sequence[RowsPart], schema: Schema, counts: Floats
) -> Source:
    if segments[0].kept is not None:
        return joined([rows for part in parts for rows in part()])
    follow = runner.follow("Learning", sizes(segments))
    return PartitionedSource(parts, counts, schema.width, schema.is_sparse, runner.executor, follow)
