"""A sample prepared for models that draw on its rows at random: copies merged, and in an order set by content alone.

So a weight equals a repeated row, and neither the rows' order nor the columns' units change the model.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aucrank._core.hashing import row_hashes, scramble
from aucrank._core.labels import GROUPS
from aucrank._core.matrices import dense, take_rows
from aucrank._core.rows import Rows
from aucrank._core.types import Floats, Hashes, Ints, Matrix
from aucrank._evaluation.auc import rescaled
from aucrank._features.robust_scaling import RobustScaling, fit_robust_scaling
from aucrank._validation.cross_fitting import Folds
from aucrank._validation.folds import plan_folds
from aucrank._validation.weighted_labels import WeightedLabels

_FOLDS = 5
# With this many labels a third of the rows is enough to judge by, and two thirds to learn from.
_MANY_LABELS, _FEW_FOLDS = 2000, 3


@dataclass(frozen=True)
class TrainingSample:
    X: Matrix
    scaling: RobustScaling
    scaled: Floats
    # Fold keys: equal for identical rows, ascending, and otherwise random.
    keys: Hashes
    # With reviewed rows in U.
    labels: WeightedLabels
    seed: int
    # The rows as they were drawn, and for each of them the row here that it was merged into.
    drawn: Rows
    merged_into: Ints

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def folds(self) -> Folds:
        """The folds of everything that is tuned, blended or judged on this sample."""
        rows = Rows(self.X, self.labels.groups, self.labels.weights, keys=self.keys)
        n_folds = _FEW_FOLDS if self.labels.effective_n_labels >= _MANY_LABELS else _FOLDS
        return Folds.of(rows, plan_folds(rows, n_folds, self.seed))


def prepare_sample(drawn: Rows, seed: int) -> TrainingSample:
    """Every row must have a weight above zero, as those of `draw_sample` do."""
    weights = np.ones(len(drawn)) if drawn.weights is None else rescaled(drawn.weights)
    scaling = fit_robust_scaling(drawn.X, weights)
    keys = scramble(_rank_hashes(drawn.X, scaling) if scaling.complete else drawn.hashes, seed)
    # Copies stay apart where their labels, or the origins of those, differ.
    kinds = drawn.groups if drawn.reviewed is None else drawn.groups + len(GROUPS) * drawn.reviewed
    order = np.lexsort((kinds, keys))
    is_first = np.append(True, (np.diff(keys[order]) != 0) | (np.diff(kinds[order]) != 0))
    first, merged_into = order[is_first], np.empty(len(drawn), dtype=np.intp)
    merged_into[order] = is_first.cumsum() - 1
    X = take_rows(drawn.X, first)
    labels = WeightedLabels(drawn.before_review().groups[first], np.bincount(merged_into, weights).astype(np.float64))
    scaled = np.ascontiguousarray(scaling.transform(X))
    return TrainingSample(X, scaling, scaled, keys[first], labels, seed, drawn, merged_into)


def _rank_hashes(X: Matrix, scaling: RobustScaling) -> Hashes:
    """A hash of each cell's rank within its column, which no change of units alters."""
    ranks = [np.unique(column, return_inverse=True)[1].astype(np.int32) for column in dense(X[:, scaling.columns]).T]
    return row_hashes(np.column_stack(ranks))
