"""Cross-validation that understands unlabeled rows, for use with scikit-learn."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn import get_config
from sklearn.base import clone
from sklearn.model_selection import BaseCrossValidator
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, indexable

from aucrank._core.arguments import read_count
from aucrank._core.dask_collections import in_memory
from aucrank._core.errors import InputError
from aucrank._core.labels import GROUP_NAMES, read_weights, require_two_groups
from aucrank._core.rows import Rows
from aucrank._core.types import Floats, Ints, Matrix
from aucrank._estimators.base import ranking_scores
from aucrank._estimators.inputs import read_matrix, read_seed, read_target
from aucrank._validation.cross_fitting import Folds, RowScorer
from aucrank._validation.folds import MAX_FOLDS, FoldPlan, plan_folds


@dataclass(repr=False, eq=False)
class PNUKFold(BaseCrossValidator):
    """Folds stratified over positive, negative and unlabeled rows, in which identical rows stay together.

    scikit-learn's own splitters refuse the NaN that marks an unlabeled row.

    Args:
        n_splits: The number of folds. Each group needs that many distinct rows.
        random_state: Seeds the folds, which do not depend on the order of numeric rows.
    """

    n_splits: int = 5
    _: KW_ONLY
    random_state: Any = 0

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return read_count("n_splits", self.n_splits, least=2, most=MAX_FOLDS)

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Ints, Ints]]:
        """Yield each fold's (training, held-out) row numbers."""
        if groups is not None:
            raise InputError("PNUKFold groups identical rows only, and would ignore `groups`. Use GroupKFold.")
        n_splits, rows = self.get_n_splits(), _identified(*in_memory(X, y))
        plan = plan_folds(rows, n_splits, read_seed(self.random_state))
        for count, name in zip(plan.distinct, GROUP_NAMES, strict=True):
            if 0 < count < n_splits:
                raise InputError(
                    f"{n_splits} folds need {n_splits} distinct {name} rows, but found {count}. "
                    "Lower n_splits or label more rows."
                )
        for held_out in _usable_folds(rows, plan).held_out:
            yield np.delete(np.arange(len(rows)), held_out), held_out


def out_of_fold_scores(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    *,
    n_folds: int = 5,
    sample_weight: ArrayLike | None = None,
    random_state: Any = 0,
) -> Floats:
    """Score every row with a copy of `estimator` that was trained without it.

    Use this instead of scikit-learn's `cross_val_predict`, which re-encodes a `y` with NaN and inverts the ranking.
    The folds are `PNUKFold`'s, fewer than `n_folds` where a group is smaller. Each fold's scores are standardized,
    so that they can be pooled. A pipeline's weights go to its last step.
    """
    X, y, sample_weight = in_memory(X, y, sample_weight)
    rows = _identified(X, y, sample_weight)
    X, y = indexable(X, y)
    plan = plan_folds(rows, read_count("n_folds", n_folds, least=2, most=MAX_FOLDS), read_seed(random_state))

    def train_without(held_out: Ints) -> RowScorer:
        training = np.delete(np.arange(len(rows)), held_out)
        weights = None if rows.weights is None else rows.weights[training]
        model = fitted_copy(estimator, _safe_indexing(X, training), _safe_indexing(y, training), weights)
        return lambda chosen: ranking_scores(model, _safe_indexing(X, chosen))

    return _usable_folds(rows, plan).cross_fit(train_without)


def _usable_folds(rows: Rows, plan: FoldPlan) -> Folds:
    require_two_groups(plan.distinct)
    if not (folds := Folds.of(rows, plan)):
        found = " and ".join(f"{n:,} {name}" for n, name in zip(plan.distinct, GROUP_NAMES, strict=True) if n)
        raise InputError(
            f"Cross-validation needs at least 2 distinct rows in each of two groups, but found {found}. "
            "Label more rows."
        )
    return folds


def fitted_copy(estimator: Any, X: Any, y: Any, weights: ArrayLike | None) -> Any:
    """A clone, fitted. A pipeline's weights go to its last step, or wherever metadata routing sends them."""
    return clone(estimator).fit(X, y, **({} if weights is None else {_weight_argument(estimator): weights}))


def _weight_argument(estimator: Any) -> str:
    if isinstance(estimator, Pipeline) and not get_config()["enable_metadata_routing"]:
        name, last = estimator.steps[-1]
        return f"{name}__{_weight_argument(last)}"
    return "sample_weight"


def _identified(X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Rows:
    matrix = _as_numbers(X)
    return Rows(matrix, read_target(y, matrix.shape[0]).groups, read_weights(sample_weight, matrix.shape[0]))


def _as_numbers(X: Any) -> Matrix:
    """Numbers that are equal where the rows are. A pipeline's input may be text, or a table of mixed types."""
    if sparse.issparse(X):
        return read_matrix(X)
    texts = isinstance(X, list | tuple) and any(isinstance(row, str) for row in X[:1])
    cells = np.asarray(X, dtype=object if texts else None)
    cells = cells.reshape(len(cells), -1)
    if cells.dtype.kind in "biuf":
        return cells
    seen: dict[str, int] = {}
    return np.array([[seen.setdefault(repr(row), len(seen))] for row in cells.tolist()])
