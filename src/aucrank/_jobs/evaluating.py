"""How well a saved model ranks a labeled table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from aucrank._columns import Drift, transform_checked
from aucrank._core.hashing import row_hashes
from aucrank._core.labels import GROUP_NAMES, N, P, known_group, random_groups, require_two_groups
from aucrank._core.matrices import take_rows
from aucrank._core.sampling import sampling_rates
from aucrank._core.types import Floats, Hashes, Ints
from aucrank._evaluation.cuts import CutTarget
from aucrank._evaluation.quality import assess
from aucrank._evaluation.verdict import verdict_on
from aucrank._io.held import held_if_small
from aucrank._io.reading import find_column
from aucrank._jobs.embedding import embed_texts
from aucrank._jobs.labeled import label_table
from aucrank._jobs.model import TableModel, open_for
from aucrank._jobs.options import Input, LabelOptions
from aucrank._jobs.related import drifting_columns, join_events, rows_outside
from aucrank._jobs.running import Runner, in_parallel
from aucrank._jobs.sampled_rows import SampledRows
from aucrank._jobs.segments import Batch, Segment, sizes
from aucrank._matching.entities import entity_keys, id_digests
from aucrank._related.joining import lack_events
from aucrank._related.look_ahead import find_all_leaks
from aucrank._reporting.label_wording import RESTS_ON_NEGATIVES
from aucrank._reporting.summary import Summary

# The rows of each group whose scores are kept. It pins an AUC to about ±0.001.
_JUDGED_ROWS = 200_000
# The rows of each group whose cells are kept, to look for leaks and for entities that the model knows.
_INSPECTED_ROWS = 2_000
# Some rows of a table with few, coarse columns are alike by chance.
_TOLERATED_OVERLAP = 0.2
# Where no more than this share of the rows are distinct, equal rows are no sign of copies.
_FEW_DISTINCT = 0.05


@dataclass(frozen=True)
class _Judged:
    drift: Drift
    # Each batch's groups, scores, features' hashes and entities.
    samples: list[tuple[Ints, Floats, Hashes, Hashes]]
    inspected: list[SampledRows]

    def merge(self, other: "_Judged") -> "_Judged":
        return _Judged(self.drift.merge(other.drift), self.samples + other.samples, self.inspected + other.inspected)


def evaluate_table(
    runner: Runner,
    model: TableModel,
    given: Input,
    labels: LabelOptions,
    target: CutTarget,
    allow_drift: Sequence[str] = (),
    group_column: str | None = None,
    embed: str | None = None,
) -> Summary:
    model, table, id_column, related = open_for(runner, model, given, embed, labels.lists)
    group_column = None if group_column is None else find_column(table, group_column, "--group")
    entity_columns = [name for name in (group_column, id_column) if name is not None]
    used = {*model.schema.names, table.label_column, group_column}
    ignore = [name for name in table.columns if name not in used]
    labeled = label_table(runner, held_if_small(table) if runner.is_local else table, labels, id_column, ignore)
    require_two_groups(labeled.counts)
    if related is not None:
        joined = join_events(runner, related, table, id_column, labeled.own, rows_outside(labeled), allow_drift)
        table, labeled = joined.table(table), joined.labeled(labeled)
    allowed = drifting_columns(table, model.schema, related, allow_drift)
    model.schema.require({*table.columns} - {*labeled.lacking})
    target.require(labeled.counts)
    embed_texts(runner, labeled.segments, model.schema)
    work = partial(_judge_segment, model, entity_columns, labeled.counts)
    follow = runner.follow("Scoring", sizes(labeled.segments))
    judged = reduce(_Judged.merge, runner.executor.map(work, labeled.segments, follow))
    groups, scores, hashes, entities = (np.concatenate(arrays) for arrays in zip(*judged.samples, strict=True))
    equal_by_chance = len(np.unique(hashes)) <= _FEW_DISTINCT * len(hashes)
    clusters = entities if len(np.unique(entities)) < len(entities) else None if equal_by_chance else hashes
    quality = assess(groups, scores, clusters=clusters, counts=labeled.counts, out_of_fold=False)

    doubts = []
    if labeled.label_column in model.schema.names:
        doubts.append(f"The model uses the column {labeled.label_column!r}, which holds the labels that judge it.")
    for group in () if equal_by_chance else (P, N):
        known = np.isin(hashes[groups == group], model.labeled_hashes, kind="sort")
        if known.sum() > _TOLERATED_OVERLAP * len(known):
            doubts.append(
                f"{known.mean():.0%} of the {GROUP_NAMES[group]} rows equal rows that the model learned from. If they "
                "are the same cases, the figures are too high: evaluate on new ones."
            )
    cells = SampledRows.joined(judged.inspected)
    cells = replace(cells, groups=random_groups(cells.groups, cells.reviewed))
    doubts = doubts or _known_entities(model, cells, entity_columns)
    cells = cells.take(np.flatnonzero(~labeled.borrows_label(cells.cells, cells.groups)))
    keys = entity_keys([cells.frame[name] for name in entity_columns], cells.positions)
    doubts += find_all_leaks(model.schema, cells.block, cells.groups, keys, is_fitted=True)
    doubts += [RESTS_ON_NEGATIVES] if quality.rests_on_negatives else []
    sampled = len(groups) < sum(labeled.counts)
    notes = (f"The figures come from a uniform sample of about {_JUDGED_ROWS:,} rows of each larger group.",) * sampled
    summary = replace(labeled.summary(quality, target), verdict=verdict_on(quality, None, has_doubts=bool(doubts)))
    warnings = (*labeled.warnings, *judged.drift.warnings(model.schema, allowed), *doubts)
    return replace(
        summary, method=model.method, notes=notes, guesses=labeled.guesses, doubts=tuple(doubts), warnings=warnings
    )


def _known_entities(model: TableModel, cells: SampledRows, columns: Sequence[str]) -> list[str]:
    """IDs that only number the rows recur in a new table too, but among its other rows just as often."""
    group = known_group(cells.groups)
    for name in columns if model.known_ids is not None else ():
        seen = np.isin(id_digests(cells.frame[name]), np.asarray(model.known_ids), kind="sort")
        share, usual = seen[cells.groups == group].mean(), seen[cells.groups != group].mean()
        if share - usual > _TOLERATED_OVERLAP:
            return [
                f"{share:.0%} of the {GROUP_NAMES[group]} rows have a value of {name!r} that the model learned as a "
                "known case. It may only recognise those, so evaluate on others."
            ]
    return []


def _judge_segment(model: TableModel, entity_columns: list[str], counts: Sequence[int], segment: Segment) -> _Judged:
    rates, inspected_rates = sampling_rates(counts, _JUDGED_ROWS), sampling_rates(counts, _INSPECTED_ROWS)

    def work(batch: Batch) -> _Judged:
        X, drift = transform_checked(model.schema, batch.block)
        rows = np.flatnonzero(batch.is_sampled(rates, seed=0))
        if not len(rows):
            return _Judged(drift, [], [])
        X = take_rows(X, rows)
        entities = entity_keys([batch.block.frame[name].gather(rows) for name in entity_columns], batch.start + rows)
        # Rows without events are alike, and yet no copies.
        hashes = np.where(lack_events(model.related, batch.block)[rows], entities, row_hashes(X))
        cells = SampledRows.of(batch, np.flatnonzero(batch.is_sampled(inspected_rates, seed=0))).detached()
        sample = batch.random_groups[rows], model.score_features(X), hashes, entities
        return _Judged(drift, [sample], [cells] if len(cells) else [])

    return reduce(_Judged.merge, in_parallel(work, segment.batches(model.schema)))
