"""From a table and its labels to a model: find the labels, survey the columns while sampling rows, and learn."""

from dataclasses import dataclass, replace

import polars as pl

from aucrank._columns import Schema, with_traits
from aucrank._core.labels import U, require_two_groups
from aucrank._core.sampling import draw_entities
from aucrank._evaluation.cuts import CutTarget
from aucrank._io.held import MemoryPart, held_if_small
from aucrank._io.reading.opening import READING_VERSION
from aucrank._jobs.entities import find_entities, known_ids
from aucrank._jobs.findings import Findings
from aucrank._jobs.labeled import LabeledTable, label_table
from aucrank._jobs.model import TableModel
from aucrank._jobs.one_per_id import by_entity
from aucrank._jobs.options import Input, LabelOptions, Learning
from aucrank._jobs.preparing import survey_table
from aucrank._jobs.probabilities import ProbabilityOptions
from aucrank._jobs.related import join_events, open_to_learn, rows_outside, with_summaries
from aucrank._jobs.running import Runner
from aucrank._jobs.sampled_rows import SampledRows
from aucrank._jobs.segments import encoded_size
from aucrank._jobs.training_rows import RowMaker, encoded_batches, training_rows
from aucrank._reporting.summary import Summary, gathered_warnings

# A small table keeps its features if they are at most this many numbers.
_KEPT_NUMBERS = 1 << 25
_NO_PROBABILITY = ProbabilityOptions()
# The blend encodes only its sample, which saves nothing where that is over this share of the table.
_MOSTLY_SAMPLED = 0.5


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


def fit_table(
    runner: Runner,
    given: Input,
    labels: LabelOptions,
    learning: Learning,
    target: CutTarget,
    probability: ProbabilityOptions = _NO_PROBABILITY,
) -> FittedTable:
    table, roles, related = open_to_learn(runner, given, labels, learning)
    held = held_if_small(table) if runner.is_local else table
    labeled = label_table(runner, held, labels, roles.id, roles.unread)
    require_two_groups(labeled.counts)
    target.require(labeled.counts)
    probabilities = probability.checked(labeled, roles.id, labels, learning, target.positive_share)
    if related is not None:
        joined = join_events(runner, related, table, roles.id, labeled.own, rows_outside(labeled))
        table, labeled, roles = with_summaries(joined, related, table, labeled, given, learning)
    surveyed = survey_table(runner, table, roles, labeled, given, learning)
    schema, cells, sample, seed = surveyed.schema, surveyed.cells, surveyed.sample, learning.seed
    segments = tuple(replace(segment, parsed=surveyed.parsed) for segment in labeled.segments)
    labeled = replace(labeled, segments=segments).also_reading(roles.keep)
    if learning.method != "auto" or surveyed.timeline or learning.one_per_id or surveyed.rates.min() > _MOSTLY_SAMPLED:
        labeled = _with_features_kept(labeled, schema)

    runner.progress.begin("Learning")
    from aucrank._jobs.learning import learn  # Bad input need not wait for its imports.

    entities = find_entities(cells, roles.id, roles.group)
    maker = RowMaker(schema, entities, surveyed.timeline, hides_review=learning.method != "auto")
    source, drawn = training_rows(runner, labeled, maker, cells, surveyed.rates, seed)
    if learning.one_per_id and entities is not None and entities.is_listed:
        drawn = draw_entities(source, drawn, seed)
    with gathered_warnings() as raised:
        learned = learn(source, drawn, learning)
    hashes = drawn.hashes[drawn.groups != U]
    schema = with_traits(schema, sample.block, sample.groups, labeled.counts)
    model = TableModel(
        learning.method, schema, learned.scorer, learned.intercept, roles.id, learned.quality, hashes, READING_VERSION
    )

    model, entity_scores = (
        replace(model, known_ids=known_ids(cells, (roles.group, roles.id)), related=labeled.related),
        None,
    )
    if learning.one_per_id:
        model, entity_scores = by_entity(runner, labeled, model, entities, drawn, learned.out_of_fold)
    summary = replace(
        labeled.summary(model.quality, target, None if entity_scores is None else entity_scores[1].height),
        method=learning.method,
        guesses=surveyed.guesses,
        warnings=(*surveyed.warnings, *raised),
    )
    summary = Findings(model, labeled, maker, cells, sample, source.counts, learned).added_to(summary)
    if probabilities is not None:
        model, summary = probabilities.added_to(runner, labeled, model, summary, drawn, learned)
    return FittedTable(model, summary, table.name, labeled, sample, roles.keep, entity_scores)


def _with_features_kept(labeled: LabeledTable, schema: Schema) -> LabeledTable:
    part = labeled.segments[0].part
    if not isinstance(part, MemoryPart) or not part.is_small:
        return labeled
    if sum(encoded_size(block, schema) for block in part.held) > _KEPT_NUMBERS:
        return labeled
    return replace(
        labeled, segments=tuple(replace(s, kept=tuple(encoded_batches(s, schema))) for s in labeled.segments)
    )
