"""When a review can stop. The evidence is a long run of checks without a find; docs/stopping.md proves the level."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq

from aucrank._core.arguments import require_fraction
from aucrank._core.types import Bools, Floats, Ints
from aucrank._evaluation.remaining import estimate_remaining, fewest_remaining

ALPHA = 0.05
# The random rows of a run must by themselves rule out this many times the misses that break the target.
GROSS_MISS = 2
# The model picks this share of the run that is needed. The rest, drawn at random, is enough to rule out a gross miss.
MODEL_SHARE = 0.4


@dataclass(frozen=True)
class Checks:
    found: Bools  # the answer of each check, in the order of checking
    drawn: Bools  # whether that row had been drawn at random from the unchecked ones
    unchecked: int  # how many are left, skipped ones included
    settled: int | None = None  # the checks before the first open draw or skipped row; later misses prove nothing yet


@dataclass(frozen=True)
class Stopping:
    can_stop: bool  # the recall asked for is reached, at 95% confidence
    recall_at_least: float  # the highest recall for which can_stop would hold now; low until rows have been drawn
    remaining: float | None  # positives among the unchecked; None while there is nothing to go by
    remaining_low: int
    remaining_high: int
    recent_hit_rate: float | None
    recent_checks: int  # the number of checks behind that rate


def assess_stopping(checks: Checks, recall: float) -> Stopping:
    """Whether the review has reached `recall`, and what it has yet to find. It may be asked after every check."""
    require_fraction("recall", recall, one=True)
    found, unchecked = checks.found, checks.unchecked
    recall_at_least, most = certified_recall(checks)
    can_stop = recall_at_least >= recall
    estimate, high = estimate_remaining(found, checks.drawn, unchecked, ALPHA)
    high = min(high, most)
    if not can_stop:
        # The range must not promise what the rule has not granted.
        high = max(high, _too_many_missed(int(found.sum()), recall))
    recent = found[-max(50, len(found) // 10) :]
    # While most checks are finds, the hit rate has yet to show how fast it will fall.
    is_too_early = unchecked > 0 and 2 * recent.sum() > len(recent)
    remaining = None if is_too_early or estimate is None else min(estimate, float(high))
    return Stopping(
        can_stop=can_stop,
        recall_at_least=recall_at_least,
        remaining=remaining,
        remaining_low=fewest_remaining(remaining or 0.0, ALPHA),
        remaining_high=high,
        recent_hit_rate=float(recent.mean()) if len(recent) else None,
        recent_checks=len(recent),
    )


def random_draws(checks: Checks, recall: float, count: int) -> int:
    """How many of the next `count` rows to draw at random. Each must count at the place where it was drawn."""
    require_fraction("recall", recall, one=True)
    if certified_recall(checks)[0] >= recall:
        return 0
    found, count = checks.found, min(count, checks.unchecked)
    places = np.flatnonzero(found)
    run = len(found) - 1 - int(places.max(initial=-1))
    needed = _needed_exposure(_too_many_missed(len(places), recall))
    by_model = math.ceil((checks.unchecked + run) * -math.expm1(-MODEL_SHARE * needed))
    if run >= by_model:
        return count
    # Plan draws for later in the batch only if finds have become so rare that the run may last until then.
    recent = found[-max(count, by_model) :]
    return max(count - (by_model - run), 0) if recent.sum() * by_model < 2 * len(recent) else 0


def is_held_up(checks: Checks, recall: float) -> bool:
    """Whether only open draws and skipped rows stand in the way of stopping."""
    if checks.settled is None:
        return False
    return certified_recall(checks)[0] < recall <= certified_recall(replace(checks, settled=None))[0]


def certified_recall(checks: Checks) -> tuple[float, int]:
    """The highest recall that some run proves, and the most positives that this leaves among the unchecked rows."""
    found, unchecked = checks.found, checks.unchecked
    if not unchecked:
        return 1.0, 0
    # Run k follows the k-th find. A miss among u unchecked rows is worth 1/u: its chance to hit a given positive.
    places = np.append(np.flatnonzero(found), len(found))
    earlier = np.arange(len(places))
    later = earlier[::-1]
    misses = np.flatnonzero(~found[: checks.settled])
    runs = found.cumsum()[misses]
    chances = 1 / (unchecked + len(found) - misses)
    left = unchecked + len(found) - places
    drawn = checks.drawn[misses]
    ruled_out = np.maximum.reduce(
        [
            _fewest_ruled_out(runs, chances, left),
            np.ceil(_fewest_ruled_out(runs[drawn], chances[drawn], left) / GROSS_MISS),
            # A run's verdict lapses once half of the positives that it ruled out have turned up after all.
            2 * later + 1,
        ]
    )
    totals = earlier + ruled_out - 1
    # With no positive at all, none is missed.
    recalls = np.divide(earlier, totals, out=np.ones(len(totals)), where=totals > 0)
    best = int(recalls.argmax())
    if (certain := earlier[-1] / (earlier[-1] + unchecked)) > recalls[best]:  # Even if every row left is positive.
        return float(certain), unchecked
    return float(recalls[best]), int(min(totals[best] - earlier[-1], unchecked))


def _fewest_ruled_out(runs: Ints, chances: Floats, left: Ints) -> Floats:
    """For each run, the smallest number d of unchecked positives that it rules out.

    With d positives, a run has a chance of at most exp(−d·x − d(d − 1)/2·Σ1/u²), where x = −Σ log(1 − 1/u) is its
    exposure. That must be below α(1 − exp(−x)), which leaves room for the earlier runs to have erred instead.
    """
    exposure = np.bincount(runs, -np.log1p(-chances), len(left))
    squares = np.bincount(runs, chances**2, len(left))
    with np.errstate(divide="ignore", invalid="ignore"):
        needed = -np.log(-ALPHA * np.expm1(-exposure))
        linear = exposure - squares / 2
        root = 2 * needed / (linear + np.sqrt(linear**2 + 2 * squares * needed))
    # An empty run gives NaN, which fmin passes over: it rules out only more positives than there were rows.
    fewest: Floats = np.fmin(np.ceil(root), left + 1)
    return fewest


def _too_many_missed(finds: int, recall: float) -> int:
    """The fewest missed positives that put the recall below the target."""
    missed = max(int(finds / recall) - finds, 1)
    # Counting up, rather than rounding, agrees with the comparison of recalls to the last bit.
    while finds / (finds + missed) >= recall:
        missed += 1
    return missed


def _needed_exposure(missed: int) -> float:
    """The exposure at which a run in a large table rules out `missed` positives."""
    return float(brentq(lambda exposure: math.exp(-missed * exposure) + ALPHA * math.expm1(-exposure), 0, 4))
