"""Preconditioned conjugate gradients for one Newton step, optionally inside a trust region (Steihaug)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from aucrank._core.types import Floats

LinearMap = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Step:
    direction: Floats
    # The fall in the objective that the quadratic model promises.
    gain: float
    n_products: int
    # Whether it stopped at the trust region's edge or the step limit, short of the accuracy asked for.
    cut_short: bool


def newton_step(
    hessian: LinearMap,
    gradient: Floats,
    precondition: LinearMap,
    *,
    accuracy: float,
    radius: float = np.inf,
    max_products: int,
) -> Step:
    """Minimize gᵀp + ½·pᵀHp until the preconditioned residual has shrunk by the factor `accuracy`.

    `radius` bounds the plain length of p. The preconditioner's norm would not do: where few pairs violate their margin,
    it leaps by orders of magnitude as one comes or goes.
    """
    step, residual = np.zeros_like(gradient), -gradient
    search = precondition(residual)
    size = float(residual @ search)
    goal, gain = accuracy**2 * size, 0.0
    for count in range(max_products):
        if size <= goal:
            return Step(step, gain, count, cut_short=False)
        product = hessian(search)
        curvature = float(search @ product)
        if curvature <= 0:  # Only rounding leads here: nothing more can be gained.
            return Step(step, gain, count + 1, cut_short=False)
        stride = size / curvature
        reached = step + stride * search
        if radius < np.inf and reached @ reached > radius**2:
            along, across = float(step @ search), float(search @ search)
            stride = ((along**2 + across * max(radius**2 - float(step @ step), 0)) ** 0.5 - along) / across
            gain += stride * (size - stride * curvature / 2)
            return Step(step + stride * search, gain, count + 1, cut_short=True)
        step = reached
        residual -= stride * product
        gain += stride * size / 2
        smoothed = precondition(residual)
        size, previous = float(residual @ smoothed), size
        search = smoothed + size / previous * search
    return Step(step, gain, max_products, cut_short=size > goal)
