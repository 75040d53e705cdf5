"""What to fit, and what came of it."""

from dataclasses import dataclass

from aucrank._core.moments import CellMoments
from aucrank._core.protocols import FeatureMap, Scorer
from aucrank._core.risks import Risk
from aucrank._solvers.newton import Solution


@dataclass(frozen=True)
class Recipe:
    """A pair risk, a loss and a solver. Several risks, or no alpha, ask for tuning."""

    risks: tuple[Risk, ...]
    alpha: float | None
    loss: str = "squared"
    standardize: bool = True
    n_folds: int = 5
    seed: int = 0
    trust_region: bool = False
    tol: float = 1e-7
    # Newton steps, or Pegasos steps for the plain hinge. None stands for the solver's own default.
    max_iter: int | None = None
    # What the alpha grid is relative to, where the features are only a basis for the real columns.
    variance: float | None = None
    # The top share of each lower side that the pairs take, for partial AUC. None takes all.
    max_fpr: float | None = None

    @property
    def has_closed_form(self) -> bool:
        return self.loss == "squared"


@dataclass(frozen=True)
class Choice:
    risk: Risk
    alpha: float
    # None where no rows were held out.
    merit: float | None = None


@dataclass(frozen=True)
class Fit:
    scorer: Scorer
    # None for a linear model.
    features: FeatureMap | None
    solution: Solution
    choice: Choice
    # The features' moments, where the fit was solved from them.
    moments: CellMoments | None = None
