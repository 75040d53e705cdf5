"""Choosing the risk and alpha by cross-validation, whichever route solves them."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np

from aucrank._core.errors import warn
from aucrank._core.labels import GROUPS
from aucrank._core.protocols import Scorer
from aucrank._core.risks import Risk
from aucrank._core.rows import Rows
from aucrank._core.types import Bools, Floats, Ints
from aucrank._solvers.newton import Solution
from aucrank._training.recipe import Choice, Recipe
from aucrank._validation.cross_fitting import cross_validate
from aucrank._validation.folds import FoldPlan

# An iterative solver stops going down the grid once _PATIENCE alphas in a row have gained less than _GAIN. It tries at
# least _LEAST_ALPHAS, because the strongest penalties all give nearly the same ranking.
_PATIENCE = 2
_LEAST_ALPHAS = 5
_GAIN = 2e-5


class TooSlowError(Exception):
    """A route's solver reached its bound on work at an alpha after the first, as it would at each weaker one."""


class Route(Protocol):
    @property
    def filled(self) -> Bools:
        """The cells that hold rows."""

    @property
    def grid(self) -> Floats:
        """Descending alphas for features of variance 1."""

    def variance(self) -> float:
        """The mean variance of the features that vary."""

    def held_out_scores(
        self, risks: Sequence[Risk], alphas: Floats, training: Bools, sample: Rows, rows: Ints
    ) -> Iterator[Floats]:
        """For each alpha in turn, every risk's scores on some sample rows after training on the cells given."""

    def solve(self, risk: Risk, alpha: float) -> tuple[Scorer, Solution]:
        """Train on every row."""


def choose(route: Route, sample: Rows, plan: FoldPlan, recipe: Recipe, *, stop_early: bool) -> Choice:
    """The candidate with the best held-out merit. Ties go to the stronger penalty and the earlier risk."""
    untested = (recipe.variance or route.variance()) if recipe.alpha is None else recipe.alpha
    alphas = untested * route.grid if recipe.alpha is None else np.array([untested])
    fold_of_cell = np.arange(len(route.filled)) // len(GROUPS) % plan.n_folds

    def path(fold: int, held_out: Ints) -> Iterator[Floats]:
        return route.held_out_scores(recipe.risks, alphas, route.filled & (fold_of_cell != fold), sample, held_out)

    best, best_merit, last_gain = Choice(recipe.risks[0], untested), -np.inf, 0
    try:
        for index, merits in enumerate(cross_validate(sample, plan, path, recipe.max_fpr)):
            for risk, merit in zip(recipe.risks, merits, strict=True):
                if merit > best_merit + _GAIN:
                    last_gain = index
                if merit > best_merit + 1e-12:
                    best, best_merit = Choice(risk, float(alphas[index]), float(merit)), merit
            if stop_early and index + 1 >= _LEAST_ALPHAS and index - last_gain >= _PATIENCE:
                break
    except TooSlowError:
        if last_gain == index:
            warn(
                f"The search for the penalty stopped at alpha={alphas[index]:.2g}, since a weaker one takes the solver "
                "too long. If some rows are near copies of each other, keep one of each."
            )
    return best
