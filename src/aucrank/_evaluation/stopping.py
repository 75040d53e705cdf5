"""When a review can stop, and how many positives it has yet to find."""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

from aucrank._core.arguments import require_fraction
from aucrank._core.types import Bools, Ints

ALPHA = 0.05


@dataclass(frozen=True)
class Checks:
    found: Bools  # the answer of each check, in the order of checking
    drawn: Bools  # whether that row had been drawn at random from the unchecked ones
    unchecked: int  # how many are left, skipped ones included


@dataclass(frozen=True)
class Stopping:
    can_stop: bool  # the recall asked for is reached, at 95% confidence
    recall_at_least: float
    remaining: float | None  # positives among the unchecked; None while there is nothing to go by
    remaining_low: int
    remaining_high: int
    recent_hit_rate: float | None
    recent_checks: int  # the number of checks behind that rate


def assess_stopping(checks: Checks, recall: float) -> Stopping:
    require_fraction("recall", recall, one=True)
    finds, left = int(checks.found.sum()), checks.unchecked
    pools, drawn = _last_run(checks)
    high = bisect_left(range(1, left + 1), True, key=lambda missed: _refutes(pools, missed, left))
    too_many = _too_many(finds, recall)
    if too_many <= left and not _refutes(pools[drawn], 2 * too_many, left):
        high = max(high, too_many)
    recent = checks.found[-max(50, len(checks.found) // 5) :]
    rate = float(recent.mean()) if len(recent) else None
    remaining = None if rate is None else min(rate * min(left, len(checks.found)), high)
    at_least = finds / (finds + high) if high else 1.0
    return Stopping(high < too_many, at_least, remaining, 0, high, rate, len(recent))


def random_draws(checks: Checks, recall: float, count: int) -> int:
    """How many of the next `count` rows to draw at random."""
    too_many, left = _too_many(int(checks.found.sum()), recall), checks.unchecked
    pools, drawn = _last_run(checks)
    if _refutes(pools[drawn], 2 * too_many, left) or not _refutes(pools, 2 * too_many, left):
        return 0
    return min(count, left)


def _too_many(finds: int, recall: float) -> int:
    """The fewest missed positives that put the recall below the target."""
    missed = max(int(finds / recall) - finds - 1, 1)
    while finds / (finds + missed) >= recall:
        missed += 1
    return missed


def _last_run(checks: Checks) -> tuple[Ints, Bools]:
    """For each check since the last find, how many rows were unchecked before it, and whether it was drawn."""
    start = int(np.flatnonzero(checks.found).max(initial=-1)) + 1
    return checks.unchecked + np.arange(len(checks.found) - start, 0, -1), checks.drawn[start:]


def _refutes(pools: Ints, missed: int, unchecked: int) -> bool:
    """Whether so many checks without a find are too unlikely, summed over every count from `missed` up."""
    if missed > unchecked:
        return True
    log_chance = np.log1p(-missed / pools).sum()
    return bool(np.exp(log_chance) <= -ALPHA * np.expm1(log_chance / missed))
