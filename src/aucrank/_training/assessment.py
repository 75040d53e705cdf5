"""From a model's out-of-fold scores to the account of its quality, beside the baseline's on the same folds."""

from dataclasses import replace
from typing import Any

import numpy as np

from aucrank._core.labels import U, group_totals
from aucrank._core.types import Bools, Floats, Hashes
from aucrank._evaluation.quality import OutOfFold, Quality, assess
from aucrank._training.baseline import baseline_scores
from aucrank._training.sample import TrainingSample

# The final model learns from more labels than any that was judged, so intervals reach this much further upwards.
_HEADROOM = 0.25


def assess_out_of_fold(
    sample: TrainingSample, scores: Floats, represented: Floats, counted: Bools | None = None
) -> tuple[OutOfFold, Quality]:
    """Judge the `scores` that the sample's folds gave.

    Args:
        represented: How many of the source's rows each drawn row stands for.
        counted: Which of the sample's rows the figures may count. None counts all.
    """
    drawn = np.arange(len(sample.drawn)) if counted is None else np.flatnonzero(counted[sample.merged_into])
    rows, weights = sample.merged_into[drawn], sample.drawn.weights
    weights = None if weights is None or (weights == 1).all() else weights[drawn]
    positions, groups = sample.drawn.positions[drawn], sample.labels.groups[rows]
    held_out = OutOfFold(positions, groups, scores[rows], baseline_scores(sample)[rows], weights, sample.keys[rows])
    return held_out, _quality(held_out, group_totals(groups, represented[drawn]).round())


def quality_by_entity(held_out: OutOfFold, entities: Hashes, counts: Floats) -> Quality:
    """The figures for a list that gives each entity the mean score of its rows."""
    _, first, entity, sizes = np.unique(entities, return_index=True, return_inverse=True, return_counts=True)
    groups = np.full(len(first), U, dtype=np.int8)
    np.minimum.at(groups, entity, held_out.groups)

    def mean(values: Floats) -> Floats:
        return np.asarray(np.bincount(entity, values) / sizes)

    weights = None if held_out.weights is None else mean(held_out.weights)
    scores, baseline = mean(held_out.scores), mean(held_out.baseline_scores)
    return _quality(OutOfFold(None, groups, scores, baseline, weights, held_out.clusters[first]), counts)


def _quality(held_out: OutOfFold, counts: Floats) -> Quality:
    quality = assess(
        held_out.groups,
        held_out.scores,
        weights=held_out.weights,
        clusters=held_out.clusters,
        baseline_scores=held_out.baseline_scores,
        counts=counts,
    )
    raised: dict[str, Any] = {
        f"auc_{pair}": replace(auc, high=min(auc.high + _HEADROOM * (auc.high - auc.value), 1.0))
        for pair, auc, _ in quality.comparisons()
    }
    return replace(quality, **raised)
