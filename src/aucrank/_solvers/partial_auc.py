"""One-way partial AUC: the squared hinge over only those pairs whose lower row is among the highest of its side.

A lower row's mean loss L rises with its score, so the risk is the mean of the largest losses, which is convex. It has
a kink wherever two rows change places at the cut. So the cut is made a ramp, which narrows until it does not matter.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from aucrank._core.risks import Pairs, Side
from aucrank._core.types import Floats
from aucrank._solvers.losses import Loss, SquaredHinge
from aucrank._solvers.newton import Problem, Solution, minimize

# The ramp's widths in turn, in units of the loss. Trees keep the first.
RAMPS = 2 * 0.2 ** np.arange(13)
# Closer to the minimum, Newton's method crawls from kink to kink.
_LEAST_TOL = 1e-5
# From this ramp on, a model that has not beaten the constant one never will by a margin that counts.
_LAST_CHANCE = 4
_LEAST_SHARE = 1e-12


class TopSquaredHinge:
    """The squared hinge against the share `max_fpr` of the lower side. O(n log n) to build, then O(n).

    Each lower row is in by a degree q from 0 to 1, which maximizes the mean of q·L + ramp·q·(1 − q)/2. With `ramp` 0 it
    is the exact risk, in which the row at the cut counts in part.
    """

    def __init__(self, pairs: Pairs, scores: Floats, *, max_fpr: float, ramp: float) -> None:
        upper, lower = scores[pairs.upper.rows].argsort(), scores[pairs.lower.rows].argsort()
        self._upper, self._shares = pairs.upper.rows[upper], pairs.upper.shares[upper]
        rows, shares = pairs.lower.rows[lower], pairs.lower.shares[lower]
        # Any share below one row's means the highest row alone, and a far smaller one would be lost in rounding.
        max_fpr = max(max_fpr, shares.min(), _LEAST_SHARE)
        centre = scores[self._upper[len(upper) // 2]] - 1  # Keeps the sums below from cancelling.
        self._bars, lows = scores[self._upper] - 1 - centre, scores[rows] - centre
        passed = self._bars.searchsorted(lows)
        mass, first, second = (_before(self._shares * self._bars**power)[passed] for power in range(3))
        losses = np.maximum.accumulate(np.maximum(mass * lows**2 - 2 * first * lows + second, 0))

        degrees = _degrees(losses, shares, max_fpr, ramp)
        top = Side(rows[degrees > 0], (shares * degrees)[degrees > 0] / max_fpr)
        self._hinge = SquaredHinge(replace(pairs, lower=top), scores)
        self.ramp_value = float(pairs.weight * ramp / 2 * (shares @ (degrees * (1 - degrees))) / max_fpr)
        self.value = self._hinge.value + self.ramp_value

        # The rows on the ramp, whose degrees move with the scores.
        on = (degrees > 0) & (degrees < 1) & (ramp > 0)
        self._ramped, self._lows, self._passed, self._slopes = (
            rows[on],
            lows[on],
            passed[on],
            2 * (mass * lows - first)[on],
        )
        self._stiffness = pairs.weight * shares[on] / (max_fpr * (ramp or 1))

    def add_gradient(self, out: Floats) -> None:
        self._hinge.add_gradient(out)

    def add_curvature(self, out: Floats) -> None:
        """Of the ramp's part, only what each of its rows adds to itself."""
        self._hinge.add_curvature(out)
        out[self._ramped] += self._stiffness * self._slopes**2

    def add_hessian_product(self, direction: Floats, out: Floats) -> None:
        self._hinge.add_hessian_product(direction, out)
        if not len(self._ramped):
            return
        moves = self._shares * direction[self._upper]
        from_upper = self._lows * _before(moves)[self._passed] - _before(moves * self._bars)[self._passed]
        rises = self._slopes * direction[self._ramped] - 2 * from_upper
        # The degrees keep their total, so one rises only as far as its loss outgrows the others'.
        gains = self._stiffness * (rises - np.average(rises, weights=self._stiffness))
        out[self._ramped] += gains * self._slopes
        below = self._lows.searchsorted(self._bars, side="right")
        out[self._upper] -= 2 * self._shares * (_from(gains * self._lows)[below] - self._bars * _from(gains)[below])


def top_loss(max_fpr: float, ramp: float = RAMPS[0]) -> Loss:
    return partial(TopSquaredHinge, max_fpr=max_fpr, ramp=ramp)


def minimize_top(
    problem: Problem, max_fpr: float, start: Floats | None, *, tol: float, max_iter: int, trust_region: bool
) -> Solution:
    """Minimize over narrower and narrower ramps. The objective returned is the exact one.

    Where no model lifts the upper side's mean score above that of the lower side's top, the exact minimum is the
    constant model. That is always so against unlabeled rows with more than `max_fpr` positives. The solution for the
    widest ramp is then returned, which ranks by the same rows but never collapses.
    """
    exact, tol = replace(problem, loss=top_loss(max_fpr, 0)), max(tol, _LEAST_TOL)
    constant, stages = sum(pairs.weight for pairs in problem.pairs), list[Solution]()
    for stage, ramp in enumerate(RAMPS):
        smooth = replace(problem, loss=top_loss(max_fpr, ramp))
        solution = minimize(smooth, start, tol=tol * min(ramp * 10, 1), max_iter=max_iter, trust_region=trust_region)
        start, point = solution.coef, exact.at(solution.coef)
        stages.append(replace(solution, objective=point.objective))
        if point.objective >= constant:
            if stage >= _LAST_CHANCE:
                stages.append(replace(stages[0], n_iter=0, n_products=0))
                break
            continue
        # With the degrees held as they are, this solution is the minimum of a risk that is nowhere above the exact one.
        lower_bound = sum(_held_value(pairs, point.scores, max_fpr, ramp) for pairs in problem.pairs)
        if point.risk.value - lower_bound <= tol * point.objective:
            break
    n_iter, n_products = sum(stage.n_iter for stage in stages), max(stage.n_products for stage in stages)
    return replace(stages[-1], n_iter=n_iter, n_products=n_products)


def _held_value(pairs: Pairs, scores: Floats, max_fpr: float, ramp: float) -> float:
    risk = TopSquaredHinge(pairs, scores, max_fpr=max_fpr, ramp=ramp)
    return risk.value - risk.ramp_value


def _degrees(losses: Floats, shares: Floats, total: float, ramp: float) -> Floats:
    """clip((loss − cut) / ramp, 0, 1) for ascending losses, with the cut at which the shares add up to `total`."""
    if not ramp:
        return np.asarray(((total - _from(shares)[1:]) / shares).clip(0, 1))
    losses = losses - losses[np.count_nonzero(_from(shares)[1:] >= total)]
    # Further from the row at the cut a degree is 0 or 1 anyway, and large losses would drown the sums.
    losses = losses.clip(-2 * ramp, 2 * ramp)
    mass, moment = _from(shares), _from(shares * losses)

    def excess(cuts: Floats) -> Floats:
        above = losses.searchsorted(cuts)
        return np.asarray(moment[above] - cuts * mass[above])

    corners = np.sort(np.append(losses - ramp, losses), kind="stable")
    cut = np.interp(-total, (excess(corners + ramp) - excess(corners)) / ramp, corners)
    return np.asarray(((losses - cut) / ramp).clip(0, 1))


def _before(values: Floats) -> Floats:
    """The sum of the values before each place, and then of all."""
    return np.append(0, values.cumsum())


def _from(values: Floats) -> Floats:
    """The sum of the values from each place on, and then 0."""
    return _before(values[::-1])[::-1]
