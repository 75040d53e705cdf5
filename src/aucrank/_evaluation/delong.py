"""DeLong's variance of an AUC, and of the difference between two AUCs on the same rows."""

import math
from dataclasses import dataclass

from aucrank._core.arguments import require_fraction
from aucrank._core.errors import InputError
from aucrank._core.types import Floats, Ints
from aucrank._evaluation.auc import Scores, placements
from aucrank._evaluation.intervals import Estimate, normal_quantile


@dataclass(frozen=True)
class Comparison:
    """The first AUC minus the second, and the two-sided p-value for their being equal."""

    difference: Estimate
    z: float
    p_value: float


def components(groups: Ints, scores: Scores, pair: tuple[int, int]) -> tuple[Floats, Floats]:
    """For each row of either group, the share of its pairs that are in the right order."""
    upper, lower = (scores[groups == group] for group in pair)
    if min(len(upper), len(lower)) < 2:
        raise InputError("DeLong's variance needs at least two rows in each group.")
    return placements(upper, lower), 1 - placements(lower, upper)


def clipped_interval(upper: Floats, lower: Floats, level: float) -> Estimate:
    return _interval(upper, lower, level).mapped(lambda auc: min(max(auc, 0.0), 1.0))


def paired_test(first: tuple[Floats, Floats], second: tuple[Floats, Floats], level: float) -> Comparison:
    upper, lower = first[0] - second[0], first[1] - second[1]
    difference, error = _interval(upper, lower, level), _standard_error(upper, lower)
    certain = math.copysign(math.inf, difference.value) if difference.value else 0.0
    z = difference.value / error if error else certain
    return Comparison(difference, z, math.erfc(abs(z) / math.sqrt(2)))


def _interval(upper: Floats, lower: Floats, level: float) -> Estimate:
    require_fraction("level", level)
    value, margin = float(upper.mean()), normal_quantile(level) * _standard_error(upper, lower)
    return Estimate(value, value - margin, value + margin)


def _standard_error(upper: Floats, lower: Floats) -> float:
    return math.sqrt(upper.var(ddof=1) / len(upper) + lower.var(ddof=1) / len(lower))
