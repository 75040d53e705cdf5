"""From a table and its labels to a model: find the labels, survey the columns while sampling rows, and learn."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from aucrank._columns import ColumnOptions, Schema, Survey, find_leaks, infer_schema, survey, with_traits
from aucrank._core.errors import InputError
from aucrank._core.labels import U, random_groups
from aucrank._core.matrices import stack_rows, take_rows
from aucrank._core.rows import Rows, Source, joined_rows
from aucrank._core.sampling import SAMPLE_ROWS, is_sampled, sampling_rates
from aucrank._core.types import Floats
from aucrank._distributed.source import PartitionedSource
from aucrank._evaluation.cuts import CutTarget
from aucrank._io.held import MemoryPart, held_if_small
from aucrank._io.reading import find_column, open_table
from aucrank._jobs.labeled import LabeledTable, id_column_of, label_table
from aucrank._jobs.model import TableModel
from aucrank._jobs.options import UNJUDGED, Input, LabelOptions, Learning
from aucrank._jobs.running import Runner, in_parallel
from aucrank._jobs.sampled_rows import SampledRows
from aucrank._jobs.segments import Batch, Segment, encoded_size, sizes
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


def fit_table(runner: Runner, given: Input, labels: LabelOptions, learning: Learning, target: CutTarget) -> FittedTable:
    runner.progress.begin("Opening the table")
    table = open_table(given.data, given.reading)
    id_column = id_column_of(table, given.id)
    ignore = tuple(find_column(table, name, "--ignore") for name in learning.ignore)
    types = {find_column(table, name, "--type"): kind for name, kind in learning.types.items()}
    labeled = label_table(runner, held_if_small(table) if runner.is_local else table, labels, id_column, ignore)
    target.require(labeled.counts)

    others = (name for name in (id_column, labeled.label_column) if name is not None)
    options = replace(given.styles, ignore=(*ignore, *others, *table.not_features, *labeled.lacking), types=types)
    rates = sampling_rates(labeled.counts, SAMPLE_ROWS)
    work = partial(_survey_segment, options, sum(labeled.counts), rates, learning.seed)
    follow = runner.follow("Reading the columns", sizes(labeled.segments))
    columns, cells = _merged(runner.executor.map(work, labeled.segments, follow))
    inference = infer_schema(columns, options)
    schema, labeled = inference.schema, _with_features_kept(labeled, inference.schema)

    runner.progress.begin("Learning")
    from aucrank._jobs.learning import learn  # Imports scikit-learn, which bad input need not wait for.

    source, drawn, notes = _training_rows(runner, labeled, schema, cells, rates, learning)
    with gathered_warnings() as raised:
        learned = learn(source, drawn, learning)
    ranker, quality, hashes = learned.ranker, learned.quality, drawn.hashes[drawn.groups != U]
    model = TableModel(learning.method, schema, ranker.scorer_, ranker.intercept_, id_column, quality, hashes)

    cells = replace(cells, groups=random_groups(cells.groups, cells.reviewed))
    sample = cells.take(np.flatnonzero(is_sampled(cells.positions, cells.groups, rates, learning.seed)))
    model = replace(model, schema=with_traits(schema, sample.block, sample.groups, labeled.counts))
    warnings = [*labeled.warnings, *inference.warnings, *find_leaks(schema, sample.block, sample.groups), *raised]
    if quality is None:
        warnings.append(UNJUDGED)
    elif not quality.learned:
        warnings.append("The ranking is not measurably better than chance. Do not act on it.")
    summary = replace(
        labeled.summary(quality, target),
        method=learning.method,
        members=learned.members,
        notes=(*learned.notes, *notes),
        guesses=labeled.guesses + inference.guesses,
        warnings=tuple(warnings),
    )
    return FittedTable(model, summary, table.name, labeled, sample)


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
    return replace(labeled, segments=tuple(replace(s, kept=tuple(_encoded(s, schema))) for s in labeled.segments))


def _encoded(segment: Segment, schema: Schema) -> Iterator[Batch]:
    return in_parallel(lambda batch: replace(batch, X=batch.features(schema)), segment.batches(schema))


def _training_rows(
    runner: Runner, labeled: LabeledTable, schema: Schema, cells: SampledRows, rates: Floats, learning: Learning
) -> tuple[Source, Rows, list[str]]:
    """All rows and a sample of them as the method is to see them, and what the user should know of that."""
    kept = [batch.X for segment in labeled.segments for batch in segment.kept or ()]
    X = take_rows(stack_rows(kept), cells.positions) if kept else schema.transform(cells.block)
    drawn = Rows(X, cells.groups, reviewed=cells.reviewed, picked_from=cells.positions)
    counts, notes = np.array(labeled.counts, dtype=np.float64), []
    hides_review = learning.method != "auto" and bool(cells.reviewed.any())
    if hides_review:
        counts += drawn.before_review().counts - drawn.counts
        if np.count_nonzero(counts) < 2:
            raise InputError(
                "Every label came from a review, and this method learns from none of those. Use --method auto."
            )
        drawn = drawn.before_review()
        notes.append(
            f"The {cells.reviewed.sum():,} reviewed rows are no random sample, so this method learns and is judged as "
            "if they were unlabeled. They stay off the list. --method auto can use their labels."
        )
    drawn = drawn.take(np.flatnonzero(is_sampled(drawn.positions, drawn.groups, rates, learning.seed)))
    parts = [partial(_rows, segment, schema, hides_review) for segment in labeled.segments]
    if kept:
        return joined_rows([rows for part in parts for rows in part()]), drawn, notes
    follow = runner.follow("Learning", sizes(labeled.segments))
    return PartitionedSource(parts, counts, schema.width, schema.is_sparse, runner.executor, follow), drawn, notes


def _rows(segment: Segment, schema: Schema, hides_review: bool) -> Iterator[Rows]:
    for batch in _encoded(segment, schema):
        rows = Rows(batch.X, batch.groups, start=batch.start, reviewed=batch.reviewed)
        yield rows.before_review() if hides_review else rows
