"""BoostedRanker: gradient-boosted trees on the pairwise squared hinge."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

from aucrank._core.arguments import read_count, read_number
from aucrank._core.errors import InputError
from aucrank._core.protocols import Scorer
from aucrank._core.risks import read_pair_weights
from aucrank._core.rows import Rows, Source, checked_columns
from aucrank._estimators.base import Ranker
from aucrank._estimators.inputs import OR_CV, is_cv, read_max_fpr
from aucrank._training.boosting import UNTUNED_TREES, Boosting
from aucrank._training.sample import prepare_sample

# LightGBM's own limit.
_MOST_LEAVES = 131_072


@dataclass(repr=False, eq=False)
class BoostedRanker(Ranker):
    """LightGBM trees on the gradient of the P/N/U squared-hinge risk. A tree costs one sort, and no pair is listed.

    It trains on up to a million rows of each class, and on up to 50 unlabeled rows for each labeled one (20,000
    at least).

    Args:
        n_estimators: The number of trees, or "cv" to stop where held-out AUC does.
        n_leaves: The most leaves in a tree. None grows with the number of labels, from 4 to 63.
        learning_rate: None is 0.05 below 300 labels and 0.1 from there on.
        gamma: SAMULT's γ, or three weights for the P-N, P-U and U-N pairs. None ranks P above a mixture of N and U
            that suits their sizes.
        random_state: The seed.
        max_fpr: As for `RankSVM`.

    Attributes:
        n_estimators_: The number of boosting rounds used.
    """

    n_estimators: int | str = "cv"
    _: KW_ONLY
    n_leaves: int | None = None
    learning_rate: float | None = None
    gamma: Any = None
    random_state: Any = 0
    max_fpr: float | None = None

    def _learn(self, source: Source, sample: Rows, seed: int) -> Scorer:
        n_trees = None if is_cv(self.n_estimators) else read_count("n_estimators", self.n_estimators, also=OR_CV)
        if is_cv(self.gamma):
            raise InputError("gamma is 'cv', but BoostedRanker does not tune it. Give None, which suits the labels.")
        risk = None if self.gamma is None else read_pair_weights(self.gamma)
        n_leaves = None if self.n_leaves is None else read_count("n_leaves", self.n_leaves, least=2, most=_MOST_LEAVES)
        rate = None if self.learning_rate is None else read_number("learning_rate", self.learning_rate)
        checked_columns(source)
        prepared = prepare_sample(sample, seed)
        boosting = Boosting(prepared, risk, n_leaves, rate, max_fpr=read_max_fpr(self.max_fpr))
        self.n_estimators_ = n_trees or (boosting.tune()[0] if prepared.folds else UNTUNED_TREES)
        return boosting.wrapped(boosting.fit(prepared.labels, self.n_estimators_, source))
