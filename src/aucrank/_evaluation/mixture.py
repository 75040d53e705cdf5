"""The share of positives among the unlabeled rows, from random positives and random negatives."""

from aucrank._evaluation.auc import placements
from aucrank._evaluation.intervals import Estimate, ScoredGroup, edge, normal_quantile


def mixture_share(positives: ScoredGroup, negatives: ScoredGroup, unlabeled: ScoredGroup, level: float) -> Estimate:
    """The unlabeled rows are a mixture of the other two, so their mean rank lies between theirs, at the share.

    The interval is Fieller's. It is all of 0 to 1 where the positives do not outrank the negatives.
    """
    sides = positives, negatives, unlabeled
    ranks = [placements(side.scores, unlabeled.scores, unlabeled.shares) for side in sides]
    high, low, mixed = (float(side.shares @ own) for side, own in zip(sides, ranks, strict=True))
    # A few ranks may agree by chance, so one row's worth of a uniform rank's variance is added.
    variances = [side.variance_of_mean(own) + 1 / (12 * side.size**2) for side, own in zip(sides, ranks, strict=True)]
    if high <= low:
        return Estimate(0.5, 0.0, 1.0)

    def plausible(share: float) -> bool:
        variance = share**2 * variances[0] + (1 - share) ** 2 * variances[1] + variances[2]
        return (low + share * (high - low) - mixed) ** 2 <= normal_quantile(level) ** 2 * variance

    value = min(max((mixed - low) / (high - low), 0.0), 1.0)
    return Estimate(value, edge(plausible, value, 0.0), edge(plausible, value, 1.0))
