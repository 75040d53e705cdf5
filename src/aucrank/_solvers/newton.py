"""Truncated Newton for a smooth pair risk + alpha·‖w‖², through an operator.

A step costs one sort of the scores and a few products with Z: O(n log n + nd) each. With the squared loss the first
step is the whole solution, which makes this the conjugate-gradient solver for data too wide for moments.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aucrank._core.protocols import Operator
from aucrank._core.risks import Pairs
from aucrank._core.types import Floats
from aucrank._solvers.conjugate_gradients import Step, newton_step
from aucrank._solvers.losses import Loss, RiskAt, Squared
from aucrank._solvers.preconditioning import Preconditioner

# The most Hessian products of one step, and of all steps on average.
_STEP_PRODUCTS, _MEAN_PRODUCTS = 250, 50


@dataclass(frozen=True)
class Solution:
    coef: Floats
    objective: float
    n_iter: int = 1
    converged: bool = True
    # Of the Hessian with a vector, and whether the limit on those stopped the solver.
    n_products: int = 0
    out_of_products: bool = False


@dataclass(frozen=True)
class Point:
    coef: Floats
    scores: Floats
    risk: RiskAt
    objective: float


@dataclass(frozen=True)
class Problem:
    operator: Operator
    pairs: Sequence[Pairs]
    loss: Loss
    alpha: float

    def at(self, coef: Floats, scores: Floats | None = None) -> Point:
        if scores is None:
            scores = self.operator.matvec(coef) if coef.any() else np.zeros(self.operator.shape[0])
        risk = RiskAt(self.loss, self.pairs, scores)
        return Point(coef, scores, risk, risk.value + self.alpha * float(coef @ coef))


class Derivatives:
    """The gradient and Hessian at a point.

    Rows with no violating partner drop out of every product, once that repays copying the others.
    """

    def __init__(self, problem: Problem, point: Point) -> None:
        self._risk, self._ridge = point.risk, 2 * problem.alpha
        n_rows, width = problem.operator.shape
        active = np.flatnonzero(point.risk.curvature > 0)
        shrink = 0 < len(active) < n_rows * (0.5 if width >= 16 else 0.1)
        self._operator = problem.operator.take(active) if shrink else problem.operator
        self._rows = active if shrink else slice(None)
        self._moves = np.zeros(n_rows)
        self.gradient = self._operator.rmatvec(point.risk.gradient[self._rows]) + self._ridge * point.coef

    def hessian_product(self, direction: Floats) -> Floats:
        self._moves[self._rows] = self._operator.matvec(direction)
        return self._operator.rmatvec(self._risk.hessian_product(self._moves)[self._rows]) + self._ridge * direction

    def step(self, preconditioner: Preconditioner, accuracy: float, radius: float, max_products: int) -> Step:
        inverse = preconditioner.at(self._operator, self._risk.curvature[self._rows], self._ridge)
        step = newton_step(
            self.hessian_product, self.gradient, inverse, accuracy=accuracy, radius=radius, max_products=max_products
        )
        preconditioner.review(step.n_products)
        return step


def minimize(
    problem: Problem, start: Floats | None = None, *, tol: float, max_iter: int, trust_region: bool = False
) -> Solution:
    """Iterate until the objective is within the share `tol` of its minimum, or the steps or products run out.

    The penalty bounds that gap by ‖gradient‖² / (4·alpha). Under a tiny alpha the bound is far too cautious, so a step
    that promises less than tol^1.5 of the risk also ends the search. A looser test would not do: curvature vanishes as
    pairs clear their margin, and the fall that follows can be many times the promised one. That is likeliest where the
    pairs barely violate their margin, and so where the risk is a small part of the objective.
    """
    point = problem.at(np.zeros(problem.operator.shape[1]) if start is None else start)
    radius, progress, preconditioner = np.inf, 1.0, Preconditioner()
    n_iter, n_products, max_products = 0, 0, max(_STEP_PRODUCTS, _MEAN_PRODUCTS * max_iter)
    converged = False
    while not converged and n_iter < max_iter and n_products < max_products:
        derivatives, scale = Derivatives(problem, point), max(point.objective, 1e-16)
        steepness, proof = float(derivatives.gradient @ derivatives.gradient), 4 * problem.alpha * tol * scale
        if converged := steepness <= proof:
            break
        # A step need not shrink the gradient much further than to where it proves the tolerance.
        accuracy = min(max(progress**0.25, 0.02, (proof / steepness) ** 0.5 / 4), 0.2)
        allowed = min(max_products - n_products, _STEP_PRODUCTS)
        if problem.loss is Squared:  # A restart would forget the directions found, so its one step gets every product.
            accuracy, allowed = tol**0.5, max_products
        step = derivatives.step(preconditioner, accuracy, radius, allowed)
        progress, n_iter, n_products = step.gain / scale, n_iter + 1, n_products + step.n_products
        settled = not step.cut_short and step.gain <= max(tol**1.5 * point.risk.value, 1e-15 * scale)
        if settled or problem.loss is Squared:
            last = problem.at(point.coef + step.direction)
            point, converged = last if last.objective <= point.objective + 1e-12 * scale else point, not step.cut_short
            break
        slope = float(derivatives.gradient @ step.direction)
        if trust_region:
            moved, radius = _trust_region_move(problem, point, step, slope, radius)
        else:
            moved = _line_search(problem, point, step.direction, slope)
        # What is left to gain may be below the products' rounding.
        point, converged = moved, moved is point and progress <= tol
    out_of_products = not converged and n_products >= max_products
    return Solution(point.coef, point.objective, max(n_iter, 1), converged, n_products, out_of_products)


def _line_search(problem: Problem, start: Point, direction: Floats, slope: float) -> Point:
    """Move to near the minimum along `direction`. Scores are linear in the stride, so trials need no product."""
    moves = problem.operator.matvec(direction)
    short, long = (0.0, slope), (np.inf, np.inf)  # (stride, slope) on either side of the minimum.
    best, stride = start, 1.0
    for _ in range(12):
        trial = problem.at(start.coef + stride * direction, start.scores + stride * moves)
        trial_slope = float(trial.risk.gradient @ moves + 2 * problem.alpha * (trial.coef @ direction))
        if trial.objective < best.objective:
            best = trial
            if abs(trial_slope) <= 0.25 * -slope:
                break
        if trial_slope < 0:
            short = (stride, trial_slope)
        else:
            long = (stride, trial_slope)
        if long[0] == np.inf:
            stride *= min(1.25 * slope / min(slope - trial_slope, -1e-300), 4.0)
        else:
            fraction = short[1] / min(short[1] - long[1], -1e-300)
            stride = short[0] + (long[0] - short[0]) * min(max(fraction, 0.1), 0.9)
    return best


def _trust_region_move(problem: Problem, start: Point, step: Step, slope: float, radius: float) -> tuple[Point, float]:
    """Take the step if the model foretold its fall, and resize the region by how well it did.

    A step fails where it runs into pairs that the model does not hold. Shrinking alone would creep up to them and never
    cross one, so a failed step is searched along: its minimum lies just inside them, and the next model holds them.
    That model deserves a region on the scale of the weights, however early the failed step met its pairs.
    """
    trial, length = problem.at(start.coef + step.direction), float(np.linalg.norm(step.direction))
    agreement = (start.objective - trial.objective) / max(step.gain, 1e-300)
    if agreement < 0.25:
        return _line_search(problem, start, step.direction, slope), max(length / 4, float(np.linalg.norm(start.coef)))
    return trial, (max(radius, 4 * length) if agreement > 0.75 else radius)
