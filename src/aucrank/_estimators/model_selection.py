"""Cross-validation that understands unlabeled rows, for use with scikit-learn."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn import get_config
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import BaseCrossValidator
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, indexable
from sklearn.utils.validation import has_fit_parameter

from aucrank._core.arguments import read_count
from aucrank._core.dask_collections import in_memory
from aucrank._core.errors import InputError
from aucrank._core.labels import GROUP_NAMES, read_weights, require_two_groups
from aucrank._core.rows import Rows
from aucrank._core.types import Floats, Hashes, Ints, Matrix
from aucrank._estimators.base import ranking_scores
from aucrank._estimators.inputs import read_entities, read_matrix, read_seed, read_target
from aucrank._validation.cross_fitting import Folds, centre_and_spread
from aucrank._validation.fold_keys import observation_keys
from aucrank._validation.folds import MAX_FOLDS, FoldPlan, plan_folds


@dataclass(repr=False, eq=False)
class PNUKFold(BaseCrossValidator):
    """Folds stratified over positive, negative and unlabeled rows, in which copies of a row stay together.

    scikit-learn's own splitters refuse the NaN that marks an unlabeled row.

    Args:
        n_splits: The number of folds. Each group needs that many distinct rows.
        random_state: Seeds the folds, which do not depend on the order of numeric rows.
    """

    __metadata_request__split: ClassVar = {"groups": True}

    n_splits: int = 5
    _: KW_ONLY
    random_state: Any = 0

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return read_count("n_splits", self.n_splits, least=2, most=MAX_FOLDS)

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Ints, Ints]]:
        """Yield each fold's (training, held-out) row numbers. Rows with equal `groups` stay together."""
        n_splits, rows = self.get_n_splits(), _keyed(*in_memory(X, y, None, groups))
        plan = plan_folds(rows, n_splits, read_seed(self.random_state))
        for count, name in zip(plan.distinct, GROUP_NAMES, strict=True):
            if 0 < count < n_splits:
                raise InputError(
                    f"{n_splits} folds need {n_splits} distinct {name} rows, but found {count}. "
                    "Copies, and rows with equal `groups`, count once. Lower n_splits or label more rows."
                )
        for held_out in _held_out_rows(rows, plan):
            yield np.delete(np.arange(len(rows)), held_out), held_out


def out_of_fold_scores(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    *,
    n_folds: int = 5,
    sample_weight: ArrayLike | None = None,
    random_state: Any = 0,
    groups: ArrayLike | None = None,
) -> Floats:
    """Score every row with a copy of `estimator` that was trained without it.

    Use this instead of scikit-learn's `cross_val_predict`, which re-encodes a `y` with NaN and inverts the ranking.
    The folds are `PNUKFold`'s, fewer than `n_folds` where a group is smaller. Each fold's scores are standardized,
    so that they can be pooled. A pipeline's weights and `groups` go to its last step.
    """
    X, y, sample_weight, groups = in_memory(X, y, sample_weight, groups)
    return cross_fitted(estimator, X, y, sample_weight, groups, n_folds, random_state)[0]


def cross_fitted(
    estimator: Any, X: Any, y: Any, sample_weight: Any, groups: Any, n_folds: int, random_state: Any
) -> tuple[Floats, Hashes]:
    """The out-of-fold scores, and keys that are equal for rows that are one observation."""
    rows = _keyed(X, y, sample_weight, groups)
    X, y = indexable(X, y)
    plan = plan_folds(rows, read_count("n_folds", n_folds, least=2, most=MAX_FOLDS), read_seed(random_state))
    scores = np.empty(len(rows))
    for held_out in _held_out_rows(rows, plan):
        training = np.delete(np.arange(len(rows)), held_out)
        weights = None if rows.weights is None else rows.weights[training]
        entities = None if groups is None else rows.fold_keys[training]
        model = fitted_copy(estimator, _safe_indexing(X, training), _safe_indexing(y, training), weights, entities)
        # On all rows, since a sample would miss a rare value or an outlier that sets the scale.
        found = ranking_scores(model, X)
        centre, spread = centre_and_spread(found, rows.weights)
        scores[held_out] = (found[held_out] - centre) / spread if spread else 0
    return scores, rows.fold_keys


def _held_out_rows(rows: Rows, plan: FoldPlan) -> list[Ints]:
    require_two_groups(plan.distinct)
    if not (folds := Folds.of(rows, plan, shuffled=np.arange(len(rows)))):
        found = " and ".join(f"{n:,} {name}" for n, name in zip(plan.distinct, GROUP_NAMES, strict=True) if n)
        raise InputError(
            f"Cross-validation needs at least 2 distinct rows in each of two groups, but found {found}. "
            "Label more rows."
        )
    return folds.held_out


def fitted_copy(estimator: Any, X: Any, y: Any, weights: ArrayLike | None, groups: ArrayLike | None) -> Any:
    """A clone, fitted. A pipeline's last step gets the weights and groups, unless metadata routing directs them."""
    last, prefix = estimator, ""
    while isinstance(last, Pipeline):
        name, last = last.steps[-1]
        prefix += "" if get_config()["enable_metadata_routing"] else f"{name}__"
    if isinstance(last, FrozenEstimator):
        raise InputError(
            "The ranker is frozen, so no row can be held out from it. Give it unfrozen. To calibrate a fitted "
            "pipeline on an audit, freeze the whole pipeline."
        )
    given = {"sample_weight": weights, "groups": groups if has_fit_parameter(last, "groups") else None}
    given = {prefix + name: value for name, value in given.items() if value is not None}
    try:
        return clone(estimator).fit(X, y, **given)
    except ValueError as error:
        if "y contains NaN" not in str(error):
            raise
        raise InputError(
            f"{type(last).__name__} cannot learn from unlabeled rows, which y marks with NaN. Use one of aucrank's "
            "rankers, or give only the labeled rows."
        ) from error


def _keyed(X: Any, y: ArrayLike, sample_weight: ArrayLike | None, groups: ArrayLike | None) -> Rows:
    matrix = _as_numbers(X)
    n_rows = matrix.shape[0]
    labels, weights = read_target(y, n_rows), read_weights(sample_weight, n_rows)
    rows = Rows(matrix, labels.groups, weights, keys=read_entities(groups, n_rows))
    return replace(rows, keys=observation_keys(rows)[1])


def _as_numbers(X: Any) -> Matrix:
    """Numbers that are equal where the cells are. A pipeline's input may be text, or a table of mixed types."""
    if sparse.issparse(X):
        return read_matrix(X)
    texts = isinstance(X, list | tuple) and any(isinstance(row, str) for row in X[:1])
    cells = np.asarray(X, dtype=object if texts else None)
    if cells.dtype.kind in "biuf":
        return cells.reshape(len(cells), -1)
    # A text counts as several columns, since it is far less likely than a category to recur by chance.
    cells = np.repeat(cells[:, None], 4, axis=1) if cells.ndim == 1 else cells.reshape(len(cells), -1)
    seen: dict[str, int] = {}
    return np.array([[seen.setdefault(repr(cell), len(seen) + 1) for cell in row] for row in cells.tolist()])
