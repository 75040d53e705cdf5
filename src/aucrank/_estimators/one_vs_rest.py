"""Ranking for more than two classes."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin
from sklearn.linear_model import LogisticRegression
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from aucrank._core.dask_collections import in_memory, is_dask
from aucrank._core.errors import InputError
from aucrank._core.labels import as_vector, listed_labels, missing_labels, read_weights, refuse_spelled_nan
from aucrank._core.types import Floats
from aucrank._estimators.base import Ranker, ranking_scores
from aucrank._estimators.inputs import forget_fit, read_vector
from aucrank._estimators.model_selection import fitted_copy
from aucrank._evaluation.multiclass import read_classes

# In log-odds per standard deviation. A model that learned nothing keeps its order, close to its class's base rate.
_LEAST_SLOPE = 1e-3


@dataclass(repr=False, eq=False)
class OneVsRestRanker(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """One ranker a class: its rows against the other classes' rows. Unlabeled rows stay unlabeled for every class.

    Each ranker's scores are put on a common scale, the log-odds of its class among the labeled rows, by Platt's
    logistic fit. That keeps each class's ranking as it is, and lets `predict` take the highest score.

    Args:
        estimator: The ranker to copy for each class.

    Attributes:
        classes_: The labels, sorted.
        estimators_: Each class's fitted ranker.
        slopes_, offsets_: A class's score is slope·(its ranker's score) + offset.

    >>> from aucrank import SAMULT
    >>> X = [[5, 0], [6, 1], [0, 5], [1, 6], [-5, -5], [-6, -5], [5, 1], [0, 6], [-5, -6]]
    >>> y = ["a", "a", "b", "b", "c", "c", None, None, None]
    >>> OneVsRestRanker(SAMULT()).fit(X, y).predict(X[6:]).tolist()
    ['a', 'b', 'c']
    """

    __metadata_request__fit: ClassVar = {"groups": True}

    estimator: Any

    def fit(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None, *, groups: ArrayLike | None = None
    ) -> Self:
        """Learn from `y`: a class a row, with NaN, None or blank text for unlabeled. The rankers get `groups`."""
        forget_fit(self)
        X, y, sample_weight, groups = self._readable(X, y, sample_weight, groups)
        labels, given_weights = in_memory(y, sample_weight)
        values = read_vector(labels)
        weights = read_weights(given_weights, len(values))
        classes = _read_classes(values if weights is None else values[weights > 0])
        places = _places(classes, y if is_dask(y) else values)
        row_weights = sample_weight if is_dask(sample_weight) else weights
        estimators, lines = [], []
        for place in range(len(classes)):
            target = (places == place) + 0 * places  # NaN stays NaN.
            estimators.append(fitted_copy(self.estimator, X, target, row_weights, groups))
            lines.append(_log_odds_line(*in_memory(ranking_scores(estimators[-1], X), target, row_weights)))
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(estimators[0], name):
                setattr(self, name, getattr(estimators[0], name))
        self.slopes_, self.offsets_ = np.array(lines).T.copy()
        self.classes_, self.estimators_ = classes, tuple(estimators)
        return self

    def decision_function(self, X: Any) -> Floats:
        """A column of scores for each class. With two classes it is one score a row, for `classes_[1]`."""
        (scores,) = self._scores(X)
        return _margin(scores) if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> NDArray[Any]:
        """The class with the highest score."""
        (scores,) = self._scores(X)
        return np.asarray(self.classes_[scores.argmax(axis=1)])

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Macro AUC on the labeled rows: the mean, over the classes in `y`, of each one's AUC against the others."""
        scores, y, sample_weight = self._scores(X, y, sample_weight)
        if len(self.classes_) == 2:
            scores = np.outer(_margin(scores), [-1, 1])
        values = read_vector(y, len(scores))
        found = set(values[~missing_labels(values)].tolist())
        unknown = found.difference(self.classes_.tolist())
        if unknown:
            raise InputError(
                f"y holds {listed_labels(np.array(sorted(unknown, key=str), dtype=object))}, but the model learned "
                f"{listed_labels(self.classes_)}. Use the same labels for both."
            )
        present = np.array([name in found for name in self.classes_.tolist()])
        return read_classes(values, scores[:, present], self.classes_[present], sample_weight).macro_auc()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "estimators_")

    def _readable(self, *inputs: Any) -> list[Any]:
        """Only aucrank's own rankers read Dask collections where they lie."""
        return list(inputs) if isinstance(self.estimator, Ranker) else in_memory(*inputs)

    def _scores(self, X: Any, *vectors: Any) -> list[Any]:
        """Every class's scores, and then some vectors that go with the rows, all in memory."""
        check_is_fitted(self)
        X, *others = self._readable(X, *vectors)
        found = in_memory(*(ranking_scores(estimator, X) for estimator in self.estimators_), *others)
        n_classes = len(self.classes_)
        return [np.column_stack(found[:n_classes]) * self.slopes_ + self.offsets_, *found[n_classes:]]


def _margin(scores: Floats) -> Floats:
    return (scores[:, 1] - scores[:, 0]) / 2


def _places(classes: NDArray[Any], y: Any) -> Any:
    """Each label's place among the classes, or NaN. It is lazy for Dask input, so that it stays with its row of X."""
    if is_dask(y):
        from aucrank._estimators.dask_inputs import lazy_vector

        return lazy_vector(y, lambda _, block: _places(classes, block))
    place_of = {name: place for place, name in enumerate(classes.tolist())}
    return np.array([place_of.get(label, np.nan) for label in as_vector(y).tolist()], dtype=np.float64)


def _read_classes(values: NDArray[Any]) -> NDArray[Any]:
    """The sorted classes."""
    given = values[~missing_labels(values)]
    if given.dtype == object and not all(isinstance(value, str) for value in given):
        if not all(isinstance(value, int | float | np.number | np.bool_) for value in given):
            raise InputError(f"Unknown label type: y mixes {listed_labels(given)}. Name every class in the same way.")
        given = np.array(given.tolist())
    classes = np.unique(given)
    refuse_spelled_nan(classes)
    if classes.dtype.kind == "f" and not (np.isfinite(classes).all() and (classes % 1 == 0).all()):
        raise InputError(
            f"Unknown label type: continuous. y holds {listed_labels(classes)}. Give whole numbers or text."
        )
    if len(classes) < 2:
        found = f"only one class, {listed_labels(classes)}" if len(classes) else "no labeled row"
        raise InputError(f"y holds {found}. Label rows of at least two classes, or use the ranker by itself.")
    if classes.dtype.kind in "if" and classes[0] == -1 and (len(classes) > 2 or classes[1] != 1):
        raise InputError(
            "y holds -1, which other libraries read as unlabeled. Use NaN or None if it means that, and another label "
            "if it is a class."
        )
    return classes


def _log_odds_line(scores: Floats, target: Floats, weights: Floats | None) -> tuple[float, float]:
    """The slope and offset of Platt's fit. Its softened targets keep the slope finite where the class is separable."""
    weights = np.ones(len(scores)) if weights is None else np.asarray(weights, dtype=np.float64)
    labeled = ~np.isnan(target) & (weights > 0)
    scores, members, weights = scores[labeled], target[labeled] == 1, weights[labeled]
    weights = weights / min(weights.min(), 1)
    inside, outside = weights[members].sum(), weights[~members].sum()
    targets = np.where(members, (inside + 1) / (inside + 2), 1 / (outside + 2))
    centre = np.average(scores, weights=weights)
    spread = np.sqrt(np.average((scores - centre) ** 2, weights=weights))
    base_rate = float(np.average(targets, weights=weights))
    slope, offset = _LEAST_SLOPE, np.log(base_rate / (1 - base_rate))
    if scores.min() == scores.max():
        return slope, float(offset - slope * centre)
    model = LogisticRegression(solver="newton-cholesky", tol=1e-10).fit(
        np.tile((scores - centre) / spread, 2)[:, None],
        np.repeat([1, 0], len(scores)),
        sample_weight=1e12 * np.concatenate([weights * targets, weights * (1 - targets)]),  # Drowns the penalty.
    )
    if model.coef_[0, 0] > slope:
        slope, offset = model.coef_[0, 0], model.intercept_[0]
    return float(slope / spread), float(offset - slope * centre / spread)
