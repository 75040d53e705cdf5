"""Probabilities from any ranker."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.utils import _safe_indexing, get_tags, indexable
from sklearn.utils.validation import check_is_fitted

from aucrank._core.arguments import read_flag, require_fraction
from aucrank._core.dask_collections import in_memory
from aucrank._core.errors import InputError
from aucrank._core.labels import U, group_totals, read_labels, read_weights, require_two_groups
from aucrank._core.types import Floats, Ints
from aucrank._estimators.auto import AutoRanker
from aucrank._estimators.base import auc_scorer, ranking_scores, require_same_coding
from aucrank._estimators.calibrating import HeldOut, Remedies, calibrate, calibrate_on_audit, require_evidence
from aucrank._estimators.inputs import forget_fit, read_entities, read_vector, require_one_label_a_row
from aucrank._estimators.model_selection import cross_fitted, fitted_copy
from aucrank._evaluation.calibration import Calibration
from aucrank._validation.cross_fitting import centre_and_spread

_REMEDIES = Remedies(
    "positive_share=",
    "random_labels=True",
    "check a random sample and fit CalibratedRanker(FrozenEstimator(model)) on it",
)


@dataclass(repr=False, eq=False)
class CalibratedRanker(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """A ranker whose scores become probabilities, by a rising curve that is fitted on held-out scores.

    That takes the share of positives, from the first of these that there is. Without any, `fit` refuses.

    1. An audit: wrap a fitted ranker in scikit-learn's `FrozenEstimator`, and fit on checked rows that it has not seen.
       Where they were drawn with unequal chances, `sample_weight` is 1 over each one's chance.
    2. `positive_share`.
    3. The labeled rows' own share, with `random_labels`, or where no row is unlabeled.
    4. Randomly drawn negatives beside the positives, if they are enough to estimate it.

    Args:
        estimator: A ranker or a pipeline. Where every row is labeled, also any two-class classifier.
        positive_share: The share of positives among the unlabeled rows, and among the rows to be scored.
        random_labels: Whether the labeled rows are one random sample of all rows, drawn before their labels were known.
        n_folds: The folds of the held-out scores. An `AutoRanker` brings its own, and is fitted only once.
        random_state: Seeds those folds.

    Attributes:
        estimator_: The ranker, fitted on all rows.
        positive_share_: The share that was used.
        basis_: Where it came from: "audit", "share", "labels" or "negatives".
        assumption_: What must hold for the probabilities to be right, in words.
    """

    __metadata_request__fit: ClassVar = {"groups": True}

    estimator: Any
    _: KW_ONLY
    positive_share: float | None = None
    random_labels: bool = False
    n_folds: int = 5
    random_state: Any = 0

    def fit(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None, *, groups: ArrayLike | None = None
    ) -> Self:
        """Learn from `y`: 1 for positive, 0 or −1 for negative, and NaN for unlabeled."""
        forget_fit(self)
        if self.positive_share is not None:
            require_fraction("positive_share", self.positive_share)
        X, y, sample_weight, groups = in_memory(X, y, sample_weight, groups)
        labels = read_labels(read_vector(y))
        given = read_weights(sample_weight, len(labels.groups))
        weights = np.ones(len(labels.groups)) if given is None else given
        if isinstance(self.estimator, FrozenEstimator):
            require_same_coding(self.estimator, labels)
            model, calibration = self.estimator, self._by_audit(X, labels.groups, weights, groups)
        else:
            counts = group_totals(labels.groups, weights)
            require_two_groups(counts)
            require_evidence(counts, self.positive_share, _REMEDIES)
            model = fitted_copy(self.estimator, X, y, given, groups)
            calibration = calibrate(
                *self._held_out(model, X, y, labels.groups, given, groups),
                counts,
                share=self.positive_share,
                random_labels=read_flag("random_labels", self.random_labels),
                remedies=_REMEDIES,
            )
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(model, name):
                setattr(self, name, getattr(model, name))
        self.classes_, self.estimator_, self.calibration_ = labels.classes, model, calibration
        self.positive_share_, self.basis_ = calibration.positive_share, calibration.basis
        self.assumption_ = calibration.assumption
        return self

    def decision_function(self, X: Any) -> Floats:
        """The log-odds of `classes_[1]`. They order rows as the ranker's own scores do."""
        check_is_fitted(self)
        return self.calibration_.log_odds(ranking_scores(self.estimator_, *in_memory(X)))

    def predict_proba(self, X: Any) -> Floats:
        """A column of probabilities for each of `classes_`."""
        return np.asarray(special.expit(np.outer(self.decision_function(X), [-1, 1])))

    def predict(self, X: Any) -> NDArray[Any]:
        """The likelier class."""
        above = self.decision_function(X) > 0
        return np.asarray(self.classes_[above.astype(np.intp)])

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """AUC: of P against N when `y` has no U, else of P against U, or of U against N without P."""
        return auc_scorer(self, X, y, sample_weight)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        tags.classifier_tags.multi_class = False
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "calibration_")

    def _held_out(
        self, model: Any, X: Any, y: Any, labels: Ints, weights: Floats | None, groups: ArrayLike | None
    ) -> tuple[HeldOut, Floats, tuple[float, float] | None]:
        """Rows with their out-of-fold scores, their scores by the fitted `model`, and the scale of those."""
        if isinstance(model, AutoRanker):
            held = HeldOut.of(model.out_of_fold_)
            assert model.out_of_fold_ is not None
            return held, ranking_scores(model, _safe_indexing(indexable(X)[0], model.out_of_fold_.rows)), None
        scores, keys = cross_fitted(self.estimator, X, y, weights, groups, self.n_folds, self.random_state)
        weights, final = np.ones(len(scores)) if weights is None else weights, ranking_scores(model, X)
        return HeldOut(labels, scores, weights, keys), final, centre_and_spread(final, weights)

    def _by_audit(self, X: Any, labels: Ints, weights: Floats, groups: ArrayLike | None) -> Calibration:
        if self.positive_share is not None or (labels == U).any():
            raise InputError(
                "A frozen ranker is calibrated on an audit, which shows the share of positives. Give only checked rows "
                "that the ranker has not learned from, and leave out positive_share."
            )
        scores = ranking_scores(self.estimator, X)
        require_one_label_a_row(len(labels), len(scores))
        return calibrate_on_audit(HeldOut(labels, scores, weights, read_entities(groups, len(scores))))
