"""Confidence intervals for an AUC and for a share."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from aucrank._core.records import record
from aucrank._core.types import Floats, Hashes, Ints
from aucrank._evaluation.auc import Scores, placements, rescaled

LEVEL = 0.95

# The model variance counts as this many rows' worth of evidence beside the observed variance.
_MODEL_ROWS = 10

# Folds train on each other's test rows, which adds variance: this share more at chance, fading as the signal grows.
_FOLD_OVERLAP = 0.7


@record("estimate")
class Estimate:
    """A figure and its confidence interval."""

    value: float
    low: float
    high: float

    def as_dict(self) -> dict[str, float]:
        return {"value": self.value, "low": self.low, "high": self.high}

    def mapped(self, rising: Callable[[float], float]) -> "Estimate":
        return Estimate(rising(self.value), rising(self.low), rising(self.high))


@dataclass(frozen=True)
class ScoredGroup:
    """One group's scores, its weights as shares of 1, and the independent unit that each row belongs to."""

    scores: Scores
    shares: Floats
    units: Ints

    @classmethod
    def of(cls, scores: Scores, weights: Floats | None = None, clusters: Hashes | None = None) -> "ScoredGroup":
        mass = np.ones(len(scores)) if weights is None else rescaled(weights)
        units = np.arange(len(scores)) if clusters is None else np.unique(clusters, return_inverse=True)[1]
        return cls(scores, mass / mass.sum(), units)

    @property
    def size(self) -> float:
        """How many independent, equally weighted rows would be as informative (Kish's effective size)."""
        return float(1 / np.square(np.bincount(self.units, self.shares)).sum())

    def variance_of_mean(self, values: Floats) -> float:
        """The sampling variance of the weighted mean of one value a row."""
        size = self.size
        residuals = np.bincount(self.units, self.shares * (values - self.shares @ values))
        return float(residuals @ residuals * size / (size - 1)) if size > 1 + 1e-9 else 0.0


def normal_quantile(level: float) -> float:
    return float(special.ndtri(0.5 + level / 2))


def auc_interval(upper: ScoredGroup, lower: ScoredGroup, *, out_of_fold: bool) -> Estimate:
    """A score interval: every AUC from which the observed one is within z standard errors.

    DeLong's variance shrinks to zero as a few positives happen to rank well. So the variance at each candidate AUC
    is Hanley and McNeil's (in Newcombe's symmetric form), scaled towards DeLong's as far as the rows justify.
    """
    beaten = placements(upper.scores, lower.scores, lower.shares)
    beating = placements(lower.scores, upper.scores, upper.shares)
    value = float(np.clip(np.average(beaten, weights=upper.shares), 0, 1))
    sizes = upper.size, lower.size

    def model(auc: float) -> float:
        shape = (1 - auc) / (2 - auc) + auc / (1 + auc)
        return auc * (1 - auc) * (1 + (sum(sizes) / 2 - 1) * shape) / (sizes[0] * sizes[1])

    observed = upper.variance_of_mean(beaten) + lower.variance_of_mean(beating)
    ratio = observed / model(value) if model(value) > 0 else 1.0
    # What is known of the variance comes from misordered rows, and there are few of those near an AUC of 1.
    evidence = min(sizes) * 2 * min(value, 1 - value)
    scale = max(ratio, (evidence * ratio + _MODEL_ROWS) / (evidence + _MODEL_ROWS))
    reach = normal_quantile(LEVEL) ** 2 * scale

    def plausible(auc: float) -> bool:
        overlap = _FOLD_OVERLAP * min(2 * (1 - auc), 1) ** 2 if out_of_fold else 0
        return (auc - value) ** 2 <= reach * model(auc) * (1 + overlap)

    return Estimate(value, edge(plausible, value, 0.0), edge(plausible, value, 1.0))


def edge(holds: Callable[[float], bool], inside: float, outside: float) -> float:
    """The point between `inside` and `outside` at which a condition stops holding, by bisection."""
    if holds(outside):
        return outside
    for _ in range(50):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if holds(middle) else (inside, middle)
    return inside


def share_bounds(shares: ArrayLike, size: float, tail: float = (1 - LEVEL) / 2) -> tuple[Floats, Floats]:
    """Clopper and Pearson's exact bounds on shares seen among `size` rows. Each is wrong with chance `tail`."""
    seen = np.asarray(shares, dtype=np.float64)
    hits, misses = seen * size, (1 - seen) * size
    low = np.where(hits > 0, special.betaincinv(np.maximum(hits, 1e-9), misses + 1, tail), 0.0)
    high = np.where(misses > 0, special.betaincinv(hits + 1, np.maximum(misses, 1e-9), 1 - tail), 1.0)
    return low, high
