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


@dataclass(frozen=True)
class Solution:
    coef: Floats
    objective: float
    n_iter: int = 1
    converged: bool = True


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

    def step(self, preconditioner: Preconditioner, accuracy: float, radius: float) -> Step:
        inverse = preconditioner.at(self._operator, self._risk.curvature[self._rows], self._ridge)
        step = newton_step(self.hessian_product, self.gradient, inverse, accuracy=accuracy, radius=radius)
        preconditioner.review(step.n_products)
        return step


def minimize(
    problem: Problem, start: Floats | None = None, *, tol: float, max_iter: int, trust_region: bool = False
) -> Solution:
    """Iterate until the objective is within the share `tol` of its minimum.

    The penalty bounds that gap by ‖gradient‖² / (4·alpha). Under a tiny alpha the bound is far too cautious, so a step
    that promises less than tol^1.5 also ends the search. A promise of `tol` would not do: curvature vanishes as pairs
    clear their margin, and the fall that follows can be a hundred times the promised one.
    """
    point = problem.at(np.zeros(problem.operator.shape[1]) if start is None else start)
    radius, progress, preconditioner = np.inf, 1.0, Preconditioner()
    for iteration in range(1, max_iter + 1):
        derivatives, scale = Derivatives(problem, point), max(point.objective, 1e-16)
        if derivatives.gradient @ derivatives.gradient <= 4 * problem.alpha * tol * scale:
            return Solution(point.coef, point.objective, max(iteration - 1, 1))
        accuracy = tol**0.5 if problem.loss is Squared else min(max(progress**0.25, 0.02), 0.2)
        step = derivatives.step(preconditioner, accuracy, radius)
        progress = step.gain / scale
        if not step.cut_short and (progress <= max(tol**1.5, 1e-15) or problem.loss is Squared):
            last = problem.at(point.coef + step.direction)
            best = last if last.objective <= point.objective + 1e-12 * scale else point
            return Solution(best.coef, best.objective, iteration)
        if trust_region:
            moved, radius = _trust_region_move(problem, point, step, radius)
        else:
            moved = _line_search(problem, point, step.direction, float(derivatives.gradient @ step.direction))
        # What is left to gain is below the products' rounding. A step that a small region cut short does not show that.
        if moved is point and progress <= (tol**2 if trust_region and step.cut_short else tol):
            return Solution(point.coef, point.objective, iteration)
        point = moved
    return Solution(point.coef, point.objective, max_iter, converged=False)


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


def _trust_region_move(problem: Problem, start: Point, step: Step, radius: float) -> tuple[Point, float]:
    """Accept the step if the objective falls, and resize the region by how well the model foretold the fall."""
    trial = problem.at(start.coef + step.direction)
    agreement = (start.objective - trial.objective) / max(step.gain, 1e-300)
    if agreement < 0.25:
        radius = step.length / 4
    elif agreement > 0.75:
        radius = max(radius, 4 * step.length)
    return (trial if agreement > 1e-4 else start), radius
