"""How many positives a review has yet to find: an estimate and its range. The stopping rule does not rest on them."""

import math

import numpy as np
from scipy.special import log_ndtr, nbdtrik, ndtri, pdtrik, softmax

from aucrank._core.types import Bools

# How far the model sets positives apart from negatives, in standard deviations, and the prior belief about that.
SEPARATIONS = np.linspace(0, 4, 21)
LOG_PRIOR = -((SEPARATIONS - 1.3) ** 2) / 2
# The estimate is seldom more than this many times too high. benchmarks/stopping.py measures how seldom.
OVERSHOOT = 7
# The upper end of the range looks at the last half, eighth and 32nd of the checks.
WINDOWS = np.array([2, 8, 32])


def estimate_remaining(found: Bools, drawn: Bools, unchecked: int, alpha: float) -> tuple[float | None, int]:
    """An estimate of the unchecked positives, if there is anything to go by, and the upper end of its range."""
    if not unchecked:
        return 0.0, 0
    if not len(found):
        return None, unchecked
    # Take the latest checks as random samples, and keep the tightest of their bounds.
    lengths = -(-len(found) // WINDOWS)
    finds = np.array([found[-length:].sum() for length in lengths])
    high = nbdtrik(1 - alpha / len(WINDOWS), finds + 1, lengths / (lengths + unchecked)).min()
    estimate = _extrapolate(found, drawn, unchecked)
    # If random rows have lately done better than the model's picks, it may be burying positives, which only they see.
    at_random = np.flatnonzero(drawn[::-1][: lengths[0]])
    random_finds = int(found[::-1][at_random].sum())
    if random_finds and random_finds * lengths[0] >= finds[0] * len(at_random):
        share = 1 - np.prod(1 - 1 / (unchecked + 1 + at_random))
        high = max(high, nbdtrik(1 - alpha, random_finds + 1, share))
        estimate = max(estimate or 0.0, float(random_finds * (1 - share) / share))
    return estimate, min(math.ceil(high), unchecked)


def _extrapolate(found: Bools, drawn: Bools, unchecked: int) -> float | None:
    """Fit a binormal ROC curve to the later checks, and follow it to the end of the table.

    The finds per miss are then proportional to exp(b·z), where b is the separation and z the normal quantile of the
    share of negatives that the model has yet to pick. A random row has the mean of that over all lower z.
    """
    finds, misses = np.flatnonzero(found), np.flatnonzero(~found)
    if not len(finds) or len(misses) < 5:
        return None
    # The first checks say little about the tail, so they are left out as long as eight finds stay in.
    start = max(min(misses[len(misses) // 4], finds[-8:][0]), misses[0])
    exposure = np.cumsum((~found & ~drawn) / (unchecked + np.arange(len(found), 0, -1)))
    edges = np.unique(np.linspace(start, len(found), 33).astype(int))
    # One z for the middle of each stretch of checks, and a last one for the present.
    middles = np.append((edges[:-1] + edges[1:] - 1) // 2, len(found) - 1)
    z = ndtri(np.exp(-exposure[middles] - 0.5 / (unchecked + len(found))))
    b = SEPARATIONS[:, None]
    log_mean_odds = b**2 / 2 + log_ndtr(z - b) - log_ndtr(z)
    log_odds = np.hstack([b * z[:-1], log_mean_odds[:, :-1]])
    hits, blanks = (
        np.add.reduceat(np.array([answer & ~drawn, answer & drawn]), edges[:-1], axis=1, dtype=int).ravel()
        for answer in (found, ~found)
    )
    # The curve's height has a closed form for each separation. The 0.3 keeps it above 0 when nothing was found.
    log_height = np.log((hits.sum() + 0.3) / (np.exp(log_odds) @ blanks))
    weights = softmax(log_odds @ hits + hits.sum() * log_height + LOG_PRIOR)
    odds = math.exp(weights @ (log_height + log_mean_odds[:, -1]))
    return unchecked * odds / (1 + odds)


def fewest_remaining(estimate: float, alpha: float) -> int:
    """The lower end of the range. No bound can be proved, since a good model's finds may end at any moment."""
    mean = estimate / OVERSHOOT
    return math.ceil(pdtrik(alpha, mean)) if mean > -math.log(alpha) else 0
