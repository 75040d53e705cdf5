"""Measures of a ranking.

In `y`, 1 is positive, 0 or -1 negative and NaN unlabeled. A measure compares positives with negatives and leaves the
unlabeled rows out, unless it says otherwise. No result depends on the order of tied rows, and a weight of 2 counts as
a repeated row.
"""

import numbers
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from aucrank._core.arguments import require_fraction
from aucrank._core.dask_collections import in_memory
from aucrank._core.errors import InputError
from aucrank._core.labels import N, P, U
from aucrank._core.types import Floats
from aucrank._evaluation import delong
from aucrank._evaluation.auc import Scores, rescaled, true_auc
from aucrank._evaluation.checks import group_auc, read_pair, read_scores
from aucrank._evaluation.intervals import Estimate
from aucrank._evaluation.multiclass import read_classes
from aucrank._evaluation.threshold import sweep

__all__ = [
    "auc",
    "auc_pu",
    "average_precision",
    "delong_interval",
    "delong_test",
    "hand_till_auc",
    "macro_auc",
    "partial_auc",
    "precision_at_k",
    "precision_recall_curve",
    "recall_at_k",
    "roc_curve",
]

_Against = Literal["negative", "unlabeled"]


def auc(y: ArrayLike, scores: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
    """The exact share of (positive, negative) pairs in which the positive scores higher. Ties count half.

    >>> auc([1, 1, 0, 0], [3, 2, 2, 1])
    0.875
    """
    return group_auc(*read_pair(y, scores, sample_weight, (P, N)), (P, N))


def auc_pu(
    y: ArrayLike, scores: ArrayLike, positive_share: float | None = None, sample_weight: ArrayLike | None = None
) -> float:
    """The AUC of positives against unlabeled rows, which orders models as the true AUC does.

    Given the share of positives among the unlabeled rows, it returns the true AUC, (AUC − share/2)/(1 − share), kept
    within 0 and 1. Both assume that the known positives are a random sample of all positives.
    """
    value = group_auc(*read_pair(y, scores, sample_weight, (P, U)), (P, U))
    if positive_share is None:
        return value
    require_fraction("positive_share", positive_share, zero=True)
    return true_auc(value, positive_share)


def roc_curve(y: ArrayLike, scores: ArrayLike, sample_weight: ArrayLike | None = None) -> tuple[Floats, Floats, Floats]:
    """False positive rates, true positive rates and falling thresholds, for `score >= threshold`.

    There is one point for each distinct score, after a first point (0, 0) whose threshold is infinite.
    """
    thresholds, hits, misses = _counts(y, scores, sample_weight)
    return np.append(0.0, misses / misses[-1]), np.append(0.0, hits / hits[-1]), np.append(np.inf, thresholds)


def precision_recall_curve(
    y: ArrayLike, scores: ArrayLike, sample_weight: ArrayLike | None = None
) -> tuple[Floats, Floats, Scores]:
    """Precisions, recalls and falling thresholds, for `score >= threshold`: one point for each distinct score."""
    thresholds, hits, misses = _counts(y, scores, sample_weight)
    return hits / (hits + misses), hits / hits[-1], thresholds


def average_precision(y: ArrayLike, scores: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
    """The mean, over the positives, of the precision among all rows that score at least as high."""
    precision, recall, _ = precision_recall_curve(y, scores, sample_weight)
    return float(np.diff(recall, prepend=0) @ precision)


def partial_auc(
    y: ArrayLike,
    scores: ArrayLike,
    max_fpr: float,
    sample_weight: ArrayLike | None = None,
    *,
    standardized: bool = True,
) -> float:
    """The area under the ROC curve up to a false positive rate of `max_fpr`.

    It is standardized as McClish proposed, so that chance is 0.5 and perfect is 1. The raw area is at most `max_fpr`.
    """
    require_fraction("max_fpr", max_fpr, one=True)
    fpr, tpr, _ = roc_curve(y, scores, sample_weight)
    stop = int(fpr.searchsorted(max_fpr))
    height = np.interp(max_fpr, fpr[stop - 1 : stop + 1], tpr[stop - 1 : stop + 1])
    area = float(np.trapezoid(np.append(tpr[:stop], height), np.append(fpr[:stop], max_fpr)))
    chance = max_fpr**2 / 2
    return 0.5 + (area - chance) / (max_fpr - chance) / 2 if standardized else area


def precision_at_k(y: ArrayLike, scores: ArrayLike, k: float, sample_weight: ArrayLike | None = None) -> float:
    """The share of positives among the best `k` labeled rows, averaged over the orders of ties.

    With weights, `k` is an amount of weight.
    """
    return float(_top(y, scores, k, sample_weight)[0] / k)


def recall_at_k(y: ArrayLike, scores: ArrayLike, k: float, sample_weight: ArrayLike | None = None) -> float:
    """The share of all positives that are among the best `k` labeled rows, which are as in `precision_at_k`."""
    found, positives = _top(y, scores, k, sample_weight)
    return found / positives


def macro_auc(
    y: ArrayLike, scores: ArrayLike, sample_weight: ArrayLike | None = None, *, classes: ArrayLike | None = None
) -> float:
    """The mean AUC of each class against the other labeled rows.

    `y` holds class labels, with NaN or None for unlabeled. `scores` has a column for each class, in the order of
    `classes`, or else in sorted order.
    """
    return read_classes(y, scores, classes, sample_weight).macro_auc()


def hand_till_auc(
    y: ArrayLike, scores: ArrayLike, sample_weight: ArrayLike | None = None, *, classes: ArrayLike | None = None
) -> float:
    """Hand and Till's M: the mean AUC over all ordered pairs of classes. The arguments are as in `macro_auc`."""
    return read_classes(y, scores, classes, sample_weight).hand_till()


def delong_interval(
    y: ArrayLike, scores: ArrayLike, *, level: float = 0.95, against: _Against = "negative"
) -> Estimate:
    """The AUC as `value`, with DeLong's confidence interval from `low` to `high`.

    The interval is a large-sample one: it is too narrow with few positives or an AUC near 1.
    """
    pair = _pair(against)
    groups, values, _ = read_pair(y, scores, None, pair)
    return delong.clipped_interval(*delong.components(groups, values, pair), level)


def delong_test(
    y: ArrayLike, scores: ArrayLike, other_scores: ArrayLike, *, level: float = 0.95, against: _Against = "negative"
) -> delong.Comparison:
    """DeLong's paired test of two scorings of the same rows: the `difference` in AUC, `z` and `p_value`."""
    pair = _pair(against)
    y, scores, other_scores = in_memory(y, scores, other_scores)
    groups, values, _ = read_pair(y, scores, None, pair)
    others = read_scores(other_scores, len(groups))
    return delong.paired_test(delong.components(groups, values, pair), delong.components(groups, others, pair), level)


def _pair(against: _Against) -> tuple[int, int]:
    if against not in ("negative", "unlabeled"):
        raise InputError(f"against is {against!r}. Use 'negative' or 'unlabeled'.")
    return P, N if against == "negative" else U


def _counts(
    y: ArrayLike, scores: ArrayLike, sample_weight: ArrayLike | None, *, rescale: bool = True
) -> tuple[Scores, Floats, Floats]:
    """The distinct scores of the labeled rows, falling, and the weight of positives and negatives at or above each."""
    groups, values, weights = read_pair(y, scores, sample_weight, (P, N))
    labeled = groups != U
    if weights is not None:
        weights = rescaled(weights[labeled]) if rescale else weights[labeled]
    thresholds, above = sweep(groups[labeled], values[labeled], weights)
    return thresholds, above[P], above[N]


def _top(y: ArrayLike, scores: ArrayLike, k: float, sample_weight: ArrayLike | None) -> tuple[float, float]:
    """The positives expected among the best `k`, and all positives."""
    if not isinstance(k, numbers.Real) or (sample_weight is None and k % 1):
        raise InputError(f"k is {k!r}. Give a number of rows, not a share of them.")
    _, hits, misses = _counts(y, scores, sample_weight, rescale=False)
    listed = hits + misses
    if not 0 < k <= listed[-1] * (1 + 1e-12):
        raise InputError(f"k is {k}. It must be above 0 and at most the number of labeled rows, {listed[-1]:.15g}.")
    return float(np.interp(k, np.append(0, listed), np.append(0, hits))), float(hits[-1])
