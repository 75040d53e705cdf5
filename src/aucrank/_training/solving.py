"""The one choice of an iterative solver: Newton for a smooth loss, and Pegasos for the plain hinge."""

from collections.abc import Sequence

import numpy as np

from aucrank._core.protocols import Operator
from aucrank._core.risks import Pairs
from aucrank._core.types import Floats
from aucrank._solvers.losses import SMOOTH_LOSSES, mean_hinge
from aucrank._solvers.newton import Problem, Solution, minimize
from aucrank._solvers.partial_auc import minimize_top
from aucrank._solvers.pegasos import minimize_hinge
from aucrank._training.recipe import Recipe

_NEWTON_STEPS = 100
_PEGASOS_STEPS = 5000
_LEAST_BATCH_STEPS = 100
# Candidates are only compared, and their AUC settles long before their objective does.
_TUNING_TOL = 1e-2
_TUNING_SPEEDUP = 20
# Conjugate gradients stand in for a closed form, so they go on to its accuracy.
_CLOSED_FORM_TOL = 1e-21


def solve(
    recipe: Recipe,
    operator: Operator,
    pairs: Sequence[Pairs],
    alpha: float,
    start: Floats | None,
    *,
    tuning: bool = False,
    batch_share: float = 1.0,
) -> Solution:
    """Minimize the recipe's loss over these pairs + alpha·‖w‖².

    Args:
        tuning: Whether a rough solution will do.
        batch_share: The largest share of a group that `start` has not learned from.
    """
    if recipe.loss in SMOOTH_LOSSES:
        tol = _CLOSED_FORM_TOL if recipe.has_closed_form else recipe.tol
        max_iter = recipe.max_iter or _NEWTON_STEPS
        if tuning and recipe.has_closed_form:
            tol, max_iter = _TUNING_TOL**2, max_iter // _TUNING_SPEEDUP or 1
        elif tuning:
            tol = max(tol, _TUNING_TOL)
        problem = Problem(operator, pairs, SMOOTH_LOSSES[recipe.loss], alpha)
        if recipe.max_fpr:
            return minimize_top(
                problem, recipe.max_fpr, start, tol=tol, max_iter=max_iter, trust_region=recipe.trust_region
            )
        return minimize(problem, start, tol=tol, max_iter=max_iter, trust_region=recipe.trust_region)
    # A batch that changes little gets a short run, and moves the weights only a part of the way: the average over
    # batches then evens out the noise of sampled pairs.
    pace, most = 1 - (1 - batch_share) ** 3, recipe.max_iter or _PEGASOS_STEPS
    n_steps = (most // _TUNING_SPEEDUP or 1) if tuning else max(int(pace * most), min(most, _LEAST_BATCH_STEPS))
    start = np.zeros(operator.shape[1]) if start is None else start
    coef = start + pace * (minimize_hinge(operator, pairs, alpha, start, n_steps=n_steps, seed=recipe.seed) - start)
    return Solution(coef, mean_hinge(pairs, operator.matvec(coef)) + alpha * float(coef @ coef), n_steps)
