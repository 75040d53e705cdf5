"""What the models of the review learner learn from, and what they return."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from aucrank._core.labels import P, U
from aucrank._core.protocols import Scorer
from aucrank._core.risks import Pairs
from aucrank._core.types import Floats, Hashes, Ints
from aucrank._validation.weighted_labels import WeightedLabels


@dataclass(frozen=True)
class Lesson:
    """The labeled rows of a round, and unlabeled ones in random order."""

    # Their places among the rows that were prepared.
    rows: Ints
    # A labeled observation weighs 1, however many rows it has.
    labels: WeightedLabels
    # Equal for the rows of one entity.
    keys: Hashes

    @property
    def pairs(self) -> list[Pairs]:
        """The positives against all other rows, by their weights."""
        return WeightedLabels(np.where(self.labels.groups == P, P, U), self.labels.weights).pairs()


@dataclass(frozen=True)
class Fitted:
    # The scores of some prepared rows.
    scores: Callable[[Ints], Floats]
    # The lesson's scores, each as if that row had been left out.
    held_out: Floats
    # From a factor on the scores to the scorer.
    scorer: Callable[[float], Scorer]
    # The same for a faster scorer with fewer digits, if there is one. It cannot be saved.
    rough_scorer: Callable[[float], Scorer] | None = None
