"""From a model's out-of-fold scores to the account of its quality, beside the baseline's on the same folds."""

from dataclasses import replace
from typing import Any

import numpy as np

from aucrank._core.labels import group_totals
from aucrank._core.types import Bools, Floats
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
    groups, baseline, keys = sample.labels.groups[rows], baseline_scores(sample)[rows], sample.keys[rows]
    weights = None if weights is None or (weights == 1).all() else weights[drawn]
    counts = group_totals(groups, represented[drawn]).round()
    quality = assess(groups, scores[rows], weights=weights, clusters=keys, baseline_scores=baseline, counts=counts)
    raised: dict[str, Any] = {
        f"auc_{pair}": replace(auc, high=min(auc.high + _HEADROOM * (auc.high - auc.value), 1.0))
        for pair, auc, _ in quality.comparisons()
    }
    out_of_fold = OutOfFold(sample.drawn.positions[drawn], groups, scores[rows], baseline, weights, keys)
    return out_of_fold, replace(quality, **raised)
