"""From scores to probabilities, given held-out scores and the share of positives in the list.

With p(s) the chance that a listed row of score s is positive, random positives have the list's density times p/θ, and
random negatives its density times (1 − p)/(1 − θ). So the most likely p maximizes Σ_P log p + Σ_N log(1 − p), among the
curves whose mean over the list is θ. That needs no negatives, and no particular ratio of them to the positives.
"""

from typing import Any

import numpy as np
from scipy import special

from aucrank._core.labels import N, P
from aucrank._core.records import record
from aucrank._core.types import Floats, Ints
from aucrank._evaluation.auc import placements

# The list is cut into about so many bands of scores, which narrow towards both ends.
_BANDS, _REACH = 120, 3.7
# The standard deviation of the prior on each slope, which keeps it finite where the groups do not overlap.
_SLOPE_PRIOR = 2.0
# In log-odds. It keeps the scores' order where the curve is level. Saved models rely on it.
_TIE_BREAK = 1e-3


@record("calibration")
class Calibration:
    """Log-odds that are linear between knots and level beyond them, plus a trace that rises with the score."""

    knots: Floats
    levels: Floats
    centre: float
    spread: float
    # The share of positives in the list, where it came from, and the sentences that say what must hold.
    positive_share: float
    basis: str
    assumption: str

    def log_odds(self, scores: Floats) -> Floats:
        trace = _TIE_BREAK * np.arcsinh((scores - self.centre) / self.spread)
        return np.asarray(np.interp(scores, self.knots, self.levels) + trace)

    def probabilities(self, scores: Floats) -> Floats:
        return np.asarray(special.expit(self.log_odds(scores)))

    def as_dict(self) -> dict[str, Any]:
        return {"basis": self.basis, "positive_share": self.positive_share, "assumption": self.assumption}


def fit_curve(groups: Ints, scores: Floats, evidence: Floats, listed: Floats, share: float) -> tuple[Floats, Floats]:
    """Bands of the list from its bottom up: the share of it that each holds, and the chance of a positive there.

    Args:
        evidence: How many independent labels each labeled row is worth.
        listed: Weights under which the rows stand for the list.
    """
    from scipy import optimize  # Slow to import, and scoring does not need it.

    band, mass = _bands(scores, listed)
    quantiles = mass.cumsum() - mass / 2
    means = np.bincount(band, listed * scores) / np.bincount(band, listed)
    # Beta calibration (Kull, Silva Filho and Flach, 2017) of the quantile, beside Platt's line in the score itself.
    shapes = np.column_stack([np.log(quantiles), -np.log1p(-quantiles), means])
    shapes -= mass @ shapes
    shapes /= np.maximum(np.sqrt(mass @ shapes**2), 1e-300)
    positives, negatives = (np.bincount(band, evidence * (groups == group)) for group in (P, N))

    def log_odds(slopes: Floats) -> Floats:
        line, base = shapes @ slopes, special.logit(share)
        bracket = base - line.max() - 1, base - line.min() + 1
        return np.asarray(line + optimize.brentq(lambda at: mass @ special.expit(line + at) - share, *bracket))

    def cost(slopes: Floats) -> tuple[float, Floats]:
        levels = log_odds(slopes)
        chances, pull = special.expit(levels), mass * special.expit(levels) * special.expit(-levels)
        value = -positives @ special.log_expit(levels) - negatives @ special.log_expit(-levels)
        # The intercept moves with the slopes, to keep the mean at the share.
        gradient = ((positives + negatives) * chances - positives) @ (shapes - pull @ shapes / pull.sum())
        return value + slopes @ slopes / (2 * _SLOPE_PRIOR**2), gradient + slopes / _SLOPE_PRIOR**2

    start = np.full(shapes.shape[1], 0.3)
    best = optimize.minimize(cost, start, jac=True, method="L-BFGS-B", bounds=[(0, 50)] * len(start))
    return mass, special.expit(log_odds(best.x))


def carry_over(mass: Floats, chances: Floats, scores: Floats, listed: Floats) -> tuple[Floats, Floats, float, float]:
    """A `Calibration`'s numbers for the final model, whose `scores` of the listed rows have a scale of their own.

    Each band of those gets the mean chance of the same stretch of the list.
    """
    band, own = _bands(scores, listed)
    below = np.interp(np.append(0, own.cumsum()), np.append(0, mass.cumsum()), np.append(0, (mass * chances).cumsum()))
    levels = np.maximum.accumulate(special.logit((np.diff(below) / own).clip(1e-6, 1 - 1e-6)))
    knots = np.bincount(band, listed * scores) / np.bincount(band, listed)
    return knots, levels, float(own @ knots), float(np.ptp(knots)) or 1.0


def _bands(scores: Floats, listed: Floats) -> tuple[Ints, Floats]:
    """Each row's band, and each band's share of the list, which is never 0. Equal scores share a band."""
    places = placements(scores, scores, listed)
    band = special.ndtr(np.linspace(-_REACH, _REACH, _BANDS)).searchsorted(places)
    used = np.unique(band[listed > 0])
    band = used.searchsorted(band).clip(max=len(used) - 1)
    return band, np.bincount(band, listed) / listed.sum()
