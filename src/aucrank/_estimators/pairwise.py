"""The rankers that minimize a pair risk + alpha·‖w‖² over a feature map. A subclass only names the three parts."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import Any

from aucrank._core.arguments import read_count, read_flag
from aucrank._core.errors import warn
from aucrank._core.protocols import FeatureMap, Scorer
from aucrank._core.risks import PairWeights, Risk, read_pair_weights
from aucrank._core.rows import Rows, Source
from aucrank._estimators.base import Ranker
from aucrank._estimators.inputs import is_cv, read_tunable
from aucrank._features.scorers import LinearScorer
from aucrank._training.pairwise_fit import fit_pairwise
from aucrank._training.recipe import Fit, Recipe
from aucrank._validation.folds import MAX_FOLDS

# The first candidate wins a tie, and stands where nothing can be held out.
_GAMMAS = (0.5, 0.25, 0.75, 0.0, 1.0)


class PairwiseRanker(Ranker):
    """Attributes:
    alpha_: The penalty used.
    objective_: The mean pair loss + alpha·‖w‖² that was reached, with w in standardized units.
    n_iter_: The solver's steps: 1 for a closed form.
    coef_: For a linear model, one weight a column, in the units of the input.
    """

    alpha: Any
    n_folds: Any
    standardize: Any

    @abstractmethod
    def _risks(self, seed: int) -> tuple[Risk, ...]:
        """The candidates: one, unless tuning is to choose."""

    def _feature_maps(self, source: Source, recipe: Recipe) -> Iterable[FeatureMap] | None:
        """The candidates, or None for a linear model."""
        return None

    def _compares_maps(self) -> bool:
        return False

    def _recipe(self, seed: int) -> Recipe:
        return Recipe(
            risks=self._risks(seed),
            alpha=read_tunable("alpha", self.alpha, zero=True),
            standardize=read_flag("standardize", self.standardize),
            n_folds=read_count("n_folds", self.n_folds, least=2, most=MAX_FOLDS),
            seed=seed,
        )

    def _learn(self, source: Source, sample: Rows, seed: int) -> Scorer:
        fit = self._fit_recipe(source, sample, self._recipe(seed))
        self._describe(fit)
        return fit.scorer

    def _fit_recipe(self, source: Source, sample: Rows, recipe: Recipe) -> Fit:
        return fit_pairwise(source, sample, recipe, self._feature_maps(source, recipe), compare=self._compares_maps())

    def _describe(self, fit: Fit) -> None:
        """Set the public attributes."""
        if not fit.solution.converged:
            warn(
                "The solver stopped at its limit of work, short of the optimum. Keep one of any rows that are near "
                f"copies, or in Python raise alpha{' or max_iter' * hasattr(self, 'max_iter')} or standardize."
            )
        self.alpha_, self.objective_, self.n_iter_ = fit.choice.alpha, fit.solution.objective, fit.solution.n_iter
        self.__dict__.pop("coef_", None)
        if isinstance(fit.scorer, LinearScorer):
            self.coef_ = fit.scorer.coef


class GammaRanker(PairwiseRanker):
    """The risk γ·R(P,N) + (1 − γ)·(R(P,U) + R(U,N)), or any three weights.

    Attributes:
        gamma_: The `gamma` used.
    """

    gamma: Any

    def _risks(self, seed: int) -> tuple[Risk, ...]:
        return tuple(map(PairWeights.from_gamma, _GAMMAS)) if is_cv(self.gamma) else (read_pair_weights(self.gamma),)

    def _describe(self, fit: Fit) -> None:
        super()._describe(fit)
        risk = fit.choice.risk
        assert isinstance(risk, PairWeights)
        self.gamma_ = risk.pn if risk == PairWeights.from_gamma(risk.pn) else (risk.pn, risk.pu, risk.un)
