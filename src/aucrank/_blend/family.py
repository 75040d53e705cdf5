"""What the blend asks of a family of models."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import cached_property

import numpy as np

from aucrank._blend.views import View
from aucrank._core.protocols import Scorer, Transformer
from aucrank._core.risks import PairWeights
from aucrank._core.types import Floats
from aucrank._features.composed import ProjectedScorer
from aucrank._training.sample import TrainingSample
from aucrank._validation.cross_fitting import RowScorer
from aucrank._validation.weighted_labels import WeightedLabels

AGAINST_UNLABELED = PairWeights(0, 1, 0)

# How much a grid's pair weights, and its settings, are trusted before any evidence.
_RISK_PRIORS = (4, 1, 4)
_SETTING_PRIORS = (4, 4, 2)


@dataclass(frozen=True)
class Candidates:
    """A family's models after training."""

    # One column for each candidate.
    scores: RowScorer
    # From a weight for each candidate to the scorer of their weighted sum, on the family's `points`.
    scorer: Callable[[Floats], Scorer]


@dataclass
class Family(ABC):
    """Candidates that share their features. Heavy work waits for the first fit, so a skipped family costs nothing."""

    sample: TrainingSample
    name: str
    _: KW_ONLY
    # Its weight in the blend before any evidence. 1 is usual.
    prior: float
    # Families run from the lowest order up. Those that give most for their time come first, in case time runs out.
    order: int
    # What its scorers read. None stands for the input itself.
    view: View | None
    projection: Transformer | None = None

    n_candidates = 1
    reads_labels = True

    @property
    def has_own_threads(self) -> bool:
        return False

    @cached_property
    def points(self) -> Floats:
        """The view's rows, projected if the family has a projection."""
        assert self.view is not None
        return self.view.points if self.projection is None else self.projection.transform(self.view.points)

    @property
    def candidate_risks(self) -> list[PairWeights]:
        return [self.sample.labels.default_risk] * self.n_candidates

    @property
    def candidate_priors(self) -> Floats:
        """Each candidate's part of `prior`."""
        return np.full(self.n_candidates, self.prior / self.n_candidates)

    def redrawn(self) -> "Family | None":
        """The same family with other random choices. None where those hardly move its scores."""
        return None

    @abstractmethod
    def fit(self, labels: WeightedLabels) -> Candidates:
        """Train on the sample's rows. Those that are held out have weight 0."""

    def out_of_fold_scores(self) -> Floats:
        labels = self.sample.labels.thinned()
        return self.sample.folds.cross_fit(lambda held_out: self.fit(labels.without(held_out)).scores)

    def frozen(self, candidates: Candidates, weights: Floats) -> Scorer:
        scorer = candidates.scorer(weights)
        return scorer if self.projection is None else ProjectedScorer(self.projection, scorer)


class GridFamily(Family):
    """Three settings, from the safest to the boldest, for each of the `risks`."""

    @property
    def risks(self) -> list[PairWeights]:
        """With all three groups: the mixture that suits their sizes, P against U alone, and SAMULT's."""
        labels = self.sample.labels
        others = [AGAINST_UNLABELED, PairWeights(1 / 3, 1 / 3, 1 / 3)] if labels.sizes.all() else []
        return [labels.default_risk, *others]

    @property
    def candidate_risks(self) -> list[PairWeights]:
        return [risk for risk in self.risks for _ in _SETTING_PRIORS]

    @property
    def candidate_priors(self) -> Floats:
        shares = np.outer(_RISK_PRIORS[: len(self.risks)], _SETTING_PRIORS).ravel()
        return np.asarray(self.prior * shares / shares.sum())

    def penalties(self, lightest: float = 1.0) -> Floats:
        """Three descending alphas, relative to the features' typical eigenvalue. More labels allow lighter ones."""
        scarcity = 20 / max(self.sample.labels.effective_n_labels, 10)
        return np.geomspace(3 * scarcity**0.5, 0.3 * lightest * scarcity**1.2, 3)
