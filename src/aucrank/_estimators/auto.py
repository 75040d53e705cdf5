"""AutoRanker: a blend of model families, with an account of how good it is."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

from numpy.typing import ArrayLike

from aucrank._core.labels import require_two_groups
from aucrank._core.protocols import Scorer
from aucrank._core.rows import Rows, Source, checked_columns
from aucrank._estimators.base import Ranker
from aucrank._estimators.blending import learn_blend


@dataclass(repr=False, eq=False)
class AutoRanker(Ranker):
    """Cross-fits linear, additive, K-hyperplane, kernel, graph and tree models, and blends them by held-out AUC.

    There is nothing to tune. Models are compared on a uniform sample of at most 20,000 rows from each of P, N and U,
    and of no more than 60 unlabeled rows for each labeled one (6,000 at least).

    Args:
        time_budget: Seconds to aim for. Families that would start too late are skipped, but one always runs.
        compact: Whether a small, fast model of plain arrays stands in for the blend, where it follows it closely.
        random_state: The seed. Without a time budget, one seed gives one model.

    Attributes:
        quality_: Out-of-fold AUCs with their intervals, the same for a logistic baseline, and a bound on the share of
            positives. Its `cut` says how far down the list to go. None where too few random labels can be held out.
        out_of_fold_: The scores behind `quality_`, or None.
        selection_: What was chosen and why. Its `sentences()` say so in words.
    """

    _: KW_ONLY
    time_budget: float | None = None
    compact: bool = True
    random_state: Any = 0

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        reviewed: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn from `y`: 1 for positive, 0 or −1 for negative, and NaN for unlabeled.

        `reviewed` is True for each row whose label came from checking the top of a list, not from a random draw.
        `groups` names each row's entity, such as a customer. An entity's rows share a fold, and count as one label.
        """
        source, classes = self._read_training(X, y, sample_weight, groups, reviewed)
        require_two_groups(source.counts)
        checked_columns(source)
        return self._fit_source(source, classes)

    def _learn(self, source: Source, sample: Rows, seed: int) -> Scorer:
        scorer, self.selection_, self.out_of_fold_, self.quality_ = learn_blend(
            source, sample, seed, self.time_budget, self.compact
        )
        return scorer
