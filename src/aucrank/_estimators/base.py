"""What every ranker shares: input checks, the threshold, and the scikit-learn classifier interface."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metadata_routing import MetadataRequest
from sklearn.utils.validation import check_is_fitted

from aucrank._core.dask_collections import in_memory, is_dask
from aucrank._core.errors import InputError, warn
from aucrank._core.labels import Labels, N, P, U, group_totals, judged_pair, read_weights, require_two_groups
from aucrank._core.protocols import Scorer
from aucrank._core.rows import Rows, Source
from aucrank._core.sampling import draw_sample
from aucrank._core.types import Floats
from aucrank._estimators.inputs import (
    checked_result,
    checked_rows,
    forget_fit,
    read_entities,
    read_matrix,
    read_reviewed,
    read_seed,
    read_target,
)
from aucrank._evaluation.checks import group_auc
from aucrank._training.intercept import fit_intercept


class Ranker(ClassifierMixin, BaseEstimator, ABC):
    """A binary classifier whose scores maximize AUC, learned from any two or all three of P, N and U.

    Attributes:
        classes_: The (negative, positive) labels. A higher score means `classes_[1]`.
        intercept_: Minus the learned threshold, so that `predict` is `decision_function > 0`. It gives the best F1
            on the labeled rows or, without both P and N, the widest gap between the two groups' shares above it.
    """

    # With metadata routing on, scikit-learn would refuse `groups` that are meant for a splitter.
    __metadata_request__fit: ClassVar = {"groups": True}

    random_state: Any
    scorer_: Scorer
    intercept_: float

    def fit(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None, *, groups: ArrayLike | None = None
    ) -> Self:
        """Learn from `y`: 1 for positive, 0 or −1 for negative, and NaN for unlabeled.

        `groups` names each row's entity, such as a customer. An entity's rows share a fold wherever rows are held out.
        `X` may be a Dask array or dataframe, which is read part by part, on the workers of a `Client` if there is one.
        """
        return self._fit_source(*self._read_training(X, y, sample_weight, groups))

    def decision_function(self, X: Any) -> Floats:
        """One score a row. Higher means more likely positive; it is not a probability. Lazy for Dask input."""
        self._require_scorer()
        if is_dask(X):
            from aucrank._estimators.dask_inputs import lazy_scores

            return cast(Floats, lazy_scores(self, X))
        return checked_result(self.scorer_.score, read_matrix(X, self)) + self.intercept_

    def predict(self, X: Any) -> NDArray[Any]:
        """`classes_[1]` where the score is above 0, else `classes_[0]`."""
        above: Any = (self.decision_function(X) > 0).astype(np.intp)
        if is_dask(above):
            return cast(NDArray[Any], above.map_blocks(self.classes_.take, meta=self.classes_[:0]))
        return np.asarray(self.classes_[above])

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """AUC: of P against N when `y` has no U, else of P against U, or of U against N without P."""
        return auc_scorer(self, X, y, sample_weight)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "scorer_")

    @abstractmethod
    def _learn(self, source: Source, sample: Rows, seed: int) -> Scorer:
        """Fit, and set the subclass's own attributes. `sample` is a bounded uniform sample of each group.

        The cells have not been checked for NaN, since most first passes find that out for free.
        """

    def _require_scorer(self) -> None:
        check_is_fitted(self, "scorer_")

    def _read_training(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        groups: ArrayLike | None,
        reviewed: ArrayLike | None = None,
    ) -> tuple[Source, NDArray[Any]]:
        forget_fit(self)
        source: Source
        if is_dask(X):
            from aucrank._estimators.dask_inputs import read_collections

            source, classes = read_collections(self, X, y, sample_weight, groups, reviewed, reset=True)
        else:
            X = read_matrix(X, self, reset=True)
            y, sample_weight, groups = in_memory(y, sample_weight, groups)
            labels, weights = read_target(y, X.shape[0]), read_weights(sample_weight, X.shape[0])
            keys = read_entities(groups, X.shape[0])
            rows = Rows(X, labels.groups, weights, reviewed=read_reviewed(reviewed, X.shape[0]), keys=keys)
            source, classes = checked_rows(rows), labels.classes
        _warn_of_recoding(source.counts)
        return source, classes

    def _fit_source(self, source: Source, classes: NDArray[Any] | None = None, *, sample: Rows | None = None) -> Self:
        """Fit on rows that are already numeric and grouped, wherever they lie. A `sample` of them spares a pass."""
        require_two_groups(source.counts)
        seed = read_seed(self.random_state)
        sample = draw_sample(source, seed) if sample is None else sample
        scorer = self._learn(source, sample, seed)
        self.n_features_in_ = source.n_features
        self.classes_ = np.array([0, 1]) if classes is None else classes
        self.intercept_, self.scorer_ = fit_intercept(scorer, sample, source.counts), scorer
        return self


def auc_scorer(estimator: Any, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
    """A `scoring=` for scikit-learn's searches that understands unlabeled rows.

    It gives the AUC of P against N when `y` has no U, else of P against U, or of U against N without P.
    """
    if len(getattr(estimator, "classes_", ())) > 2:
        raise InputError("auc_scorer takes a model of two classes. For OneVsRestRanker, leave scoring= out.")
    scores, labels, weights = _scored(estimator, X, y, sample_weight)
    require_same_coding(estimator, labels)
    return group_auc(labels.groups, scores, weights, judged_pair(group_totals(labels.groups, weights)))


def require_same_coding(estimator: Any, labels: Labels) -> None:
    known = np.asarray(getattr(estimator, "classes_", labels.classes)).tolist()
    given = labels.classes.tolist()
    if given != known and not (given[1] == known[1] == 1):
        raise InputError(f"y holds the labels {given}, but the model learned {known}. Use the same coding for both.")


def _weights_request() -> Any:
    request = MetadataRequest(owner="auc_scorer")
    request.score.add_request(param="sample_weight", alias=True)
    return request


# With metadata routing on, scikit-learn gives a scorer no weights unless it asks for them.
vars(auc_scorer)["get_metadata_routing"] = _weights_request
# With it off, a search over several scorers asks each one this, which a plain function cannot answer.
vars(auc_scorer)["_accept_sample_weight"] = lambda: True


def _scored(estimator: Any, X: Any, y: ArrayLike, sample_weight: Any) -> tuple[Floats, Labels, Floats | None]:
    if isinstance(estimator, Ranker) and is_dask(X):
        from aucrank._estimators.dask_inputs import scored_rows

        estimator._require_scorer()
        return scored_rows(estimator, X, y, sample_weight)
    X, y, sample_weight = in_memory(X, y, sample_weight)
    scores = ranking_scores(estimator, X)
    return scores, read_target(y, len(scores)), read_weights(sample_weight, len(scores))


def ranking_scores(estimator: Any, X: Any) -> Floats:
    """Any fitted binary classifier's scores. A `Ranker`'s are lazy for Dask input."""
    if isinstance(estimator, Ranker):
        return estimator.decision_function(X)
    if hasattr(estimator, "decision_function"):
        return np.asarray(estimator.decision_function(X), dtype=np.float64)
    return np.asarray(estimator.predict_proba(X)[:, 1], dtype=np.float64)


def _warn_of_recoding(counts: Floats) -> None:
    if counts[U] == 0 and counts[N] > 0 and counts[P] > 0.9 * counts.sum():
        warn(
            f"{counts[P] / counts.sum():.0%} of y is the positive class. If y had NaN for unlabeled rows and went "
            "through scikit-learn's cross_val_predict, it was re-encoded and the ranking is inverted: use "
            "aucrank.out_of_fold_scores instead."
        )
