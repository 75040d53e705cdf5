"""Labels that came from reviewing the top of a list.

Such negatives are the hardest ones and such positives the easiest, so neither is a sample of its kind.
"""

from dataclasses import replace

import numpy as np
from scipy import special

from aucrank._core.labels import N, P, U, group_totals
from aucrank._core.types import Bools, Floats
from aucrank._evaluation.auc import placements
from aucrank._validation.weighted_labels import WeightedLabels

# The top shares of the unlabeled rows in which negatives are counted, and the chance of a false alarm over all of them.
_TOPS = np.array([0.002, 0.01, 0.03, 0.1, 0.25, 0.5])
_FALSE_ALARMS = 0.015
# However many positives look as if a review found them, this many of the lowest-scoring are taken as random.
_LEAST_RANDOM = 5
# At least this many of the suspected positives keep their label.
_LEAST_SUSPECTS_KEPT = 15
# With fewer positives, their share of the top is mostly chance.
_LEAST_TO_FILL = 40
# The found positives together weigh at most this much beside the others.
_FOUND_SHARE = 0.5
# A reviewed negative counts as this many unlabeled rows.
_NEGATIVE_WORTH = 5.0


def negatives_crowd_the_top(labels: WeightedLabels, scores: Floats) -> bool:
    """Whether more negatives score high than chance allows, by held-out scores that did not learn from them.

    Random negatives score no higher than unlabeled rows, which are negatives mixed with positives.
    """
    negative, unlabeled = labels.groups == N, labels.groups == U
    depths = 1 - placements(scores[negative], scores[unlabeled], labels.weights[unlabeled])
    shares = labels.weights[negative] / labels.weights[negative].sum()
    n_negative, n_unlabeled = labels.sizes[N], labels.sizes[U]
    hits = np.floor(n_negative * (shares @ (depths[:, None] <= _TOPS)) + 1e-6)
    # The tail of the binomial, on fewer rows where the unlabeled ones are too few to pin those top shares down.
    trust = n_unlabeled / (n_unlabeled + n_negative)
    chances = special.betainc(np.maximum(hits * trust, 1e-9), (n_negative - hits) * trust + 1, _TOPS + 1 / n_unlabeled)
    return bool(np.nanmin(np.append(chances, 1)) < _FALSE_ALARMS / len(_TOPS))


def likely_found(labels: WeightedLabels, scores: Floats) -> Bools:
    """The positives that a review may have found: those that score as high as the reviewed negatives."""
    positive = labels.groups == P
    lowest = np.sort(scores[positive])[:_LEAST_RANDOM]
    negatives = scores[labels.groups == N]
    # Random negatives may be among them, and those say nothing about how deep the review went.
    high = negatives[negatives >= min(np.median(scores[labels.groups == U]), negatives.max())]
    cut = max(np.quantile(high, 0.05), lowest[-1])
    return np.asarray(positive & (scores > cut))


def guess_before_review(labels: WeightedLabels, suspects: Bools) -> tuple[WeightedLabels, Bools]:
    """A guess at the labels before an undeclared review, and the positives that it takes back.

    Some suspects were known from the start. Without them the positives would be the hardest ones only, and a model of
    those against the review's negatives would turn the top of the list over. The rows are in random order.
    """
    others = np.count_nonzero((labels.groups == P) & ~suspects)
    hidden = suspects & (suspects.cumsum() > max(others, _LEAST_SUSPECTS_KEPT))
    groups = np.where(hidden | (labels.groups == N), U, labels.groups).astype(np.int8)
    return replace(labels, groups=groups), hidden


def positives_fill_the_top(labels: WeightedLabels, scores: Floats) -> bool:
    """Whether the top of the held-out scores has far more known positives than unlabeled rows.

    That is so after a review that found only positives, and also where most positives are known. No test tells which.
    """
    if labels.sizes[P] < _LEAST_TO_FILL or not labels.sizes[U]:
        return False
    top = scores > np.quantile(scores[labels.groups == P], 2 / 3)
    totals = group_totals(labels.groups[top], labels.weights[top])
    return bool(totals[P] > 2 * totals[U])


def with_review(labels: WeightedLabels, found: Bools, rejected: Bools) -> WeightedLabels:
    """Use a review's positives and negatives without letting them stand for their kinds."""
    groups = np.where(found, P, np.where(rejected, U, labels.groups)).astype(np.int8)
    weights = labels.weights * np.where(rejected, _NEGATIVE_WORTH, 1)
    others = weights[(groups == P) & ~found].sum()
    if others and found.any():
        weights[found] *= min(1, _FOUND_SHARE * others / weights[found].sum())
    return replace(labels, groups=groups, weights=weights)
