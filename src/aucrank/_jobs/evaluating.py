"""How well a saved model ranks a labeled table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from aucrank._columns import Drift, transform_checked
from aucrank._core.hashing import row_hashes
from aucrank._core.labels import GROUP_NAMES, N, P
from aucrank._core.matrices import take_rows
from aucrank._core.sampling import sampling_rates
from aucrank._core.types import Floats, Hashes, Ints
from aucrank._evaluation.cuts import CutTarget
from aucrank._evaluation.quality import assess
from aucrank._io.held import held_if_small
from aucrank._io.reading import find_column
from aucrank._jobs.labeled import label_table
from aucrank._jobs.model import TableModel, open_for
from aucrank._jobs.options import Input, LabelOptions
from aucrank._jobs.running import Runner, in_parallel
from aucrank._jobs.segments import Batch, Segment, sizes
from aucrank._reporting.summary import Summary

# The rows of each group whose scores are kept. It pins an AUC to about ±0.001.
_JUDGED_ROWS = 200_000
# Some rows of a table with few, coarse columns are alike by chance.
_TOLERATED_OVERLAP = 0.2


@dataclass(frozen=True)
class _Judged:
    drift: Drift
    # Each batch's groups, scores and row hashes.
    samples: list[tuple[Ints, Floats, Hashes]]

    def merge(self, other: "_Judged") -> "_Judged":
        return _Judged(self.drift.merge(other.drift), self.samples + other.samples)


def evaluate_table(
    runner: Runner,
    model: TableModel,
    given: Input,
    labels: LabelOptions,
    target: CutTarget,
    allow_drift: Sequence[str] = (),
) -> Summary:
    model, table, id_column = open_for(model, given)
    allowed = [find_column(table, name, "--allow-drift") for name in allow_drift]
    used = {*model.schema.names, table.label_column}
    ignore = [name for name in table.columns if name not in used]
    labeled = label_table(runner, held_if_small(table) if runner.is_local else table, labels, id_column, ignore)
    model.schema.require({*table.columns} - {*labeled.lacking})
    target.require(labeled.counts)
    work = partial(_judge_segment, model, sampling_rates(labeled.counts, _JUDGED_ROWS))
    follow = runner.follow("Scoring", sizes(labeled.segments))
    judged = reduce(_Judged.merge, runner.executor.map(work, labeled.segments, follow))
    groups, scores, hashes = (np.concatenate(arrays) for arrays in zip(*judged.samples, strict=True))
    quality = assess(groups, scores, clusters=hashes, counts=labeled.counts, out_of_fold=False)

    warnings = [*labeled.warnings, *judged.drift.warnings(model.schema, allowed)]
    if labeled.label_column in model.schema.names:
        warnings.append(f"The model uses the column {labeled.label_column!r}, which holds the labels that judge it.")
    for group in (P, N):
        known = np.isin(hashes[groups == group], model.labeled_hashes, kind="sort")
        if known.sum() > _TOLERATED_OVERLAP * len(known):
            warnings.append(
                f"{known.mean():.0%} of the {GROUP_NAMES[group]} rows equal rows that the model learned from. If they "
                "are the same cases, the figures are too high: evaluate on new ones."
            )
    sampled = len(groups) < sum(labeled.counts)
    notes = (f"The figures come from a uniform sample of about {_JUDGED_ROWS:,} rows of each larger group.",) * sampled
    summary = labeled.summary(quality, target)
    return replace(summary, method=model.method, notes=notes, guesses=labeled.guesses, warnings=tuple(warnings))


def _judge_segment(model: TableModel, rates: Floats, segment: Segment) -> _Judged:
    def work(batch: Batch) -> _Judged:
        X, drift = transform_checked(model.schema, batch.block)
        rows = np.flatnonzero(batch.is_sampled(rates, seed=0))
        if not len(rows):
            return _Judged(drift, [])
        X = take_rows(X, rows)
        return _Judged(drift, [(batch.random_groups[rows], model.score_features(X), row_hashes(X))])

    return reduce(_Judged.merge, in_parallel(work, segment.batches(model.schema)))
