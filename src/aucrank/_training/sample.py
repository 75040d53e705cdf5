"""A sample prepared for models that draw on its rows at random: copies merged, and in an order set by content alone.

So a weight equals a repeated row, and neither the rows' order nor the columns' units change the model.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aucrank._core.hashing import row_hashes, scramble
from aucrank._core.labels import GROUPS, U
from aucrank._core.matrices import dense, take_rows
from aucrank._core.rows import Rows
from aucrank._core.types import Floats, Hashes, Ints, Matrix
from aucrank._evaluation.auc import rescaled
from aucrank._features.robust_scaling import RobustScaling, fit_robust_scaling
from aucrank._features.scaling import block_scaling
from aucrank._validation.cross_fitting import Folds
from aucrank._validation.fold_keys import linked, observation_keys
from aucrank._validation.folds import plan_folds
from aucrank._validation.near_copies import near_copies
from aucrank._validation.weighted_labels import WeightedLabels

_FOLDS, _VARIED_ROWS = 5, 10
# With this many labels a third of the rows is enough to judge by, and two thirds to learn from.
_MANY_LABELS, _FEW_FOLDS = 2000, 3


@dataclass(frozen=True)
class TrainingSample:
    X: Matrix
    scaling: RobustScaling
    scaled: Floats
    # Equal for rows that must share a fold.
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
        # Scores are standardized on the first rows, which must not all be alike where few rows differ.
        varied = np.sort(np.unique(rows.hashes, return_index=True)[1])[:_VARIED_ROWS]
        shuffled = np.append(varied, np.delete(np.arange(len(self)), varied))
        return Folds.of(rows, plan_folds(rows, n_folds, self.seed), shuffled)


def prepare_sample(drawn: Rows, seed: int) -> TrainingSample:
    """Every row must have a weight above zero, as those of `draw_sample` do."""
    weights = np.ones(len(drawn)) if drawn.weights is None else rescaled(drawn.weights)
    scaling = fit_robust_scaling(drawn.X, weights, drawn.layout.vectors)
    values = _rank_hashes(drawn.X, scaling) if scaling.complete else drawn.hashes
    copies, keys = (scramble(keys, seed) for keys in observation_keys(drawn, values))
    # Copies stay apart where their fold keys, their labels or the origins of those differ.
    kinds = drawn.groups if drawn.reviewed is None else drawn.groups + len(GROUPS) * drawn.reviewed
    order = np.lexsort((kinds, keys, copies))
    is_first = np.append(True, np.any([np.diff(vector[order]) != 0 for vector in (copies, keys, kinds)], axis=0))
    first, merged_into = order[is_first], np.empty(len(drawn), dtype=np.intp)
    merged_into[order] = is_first.cumsum() - 1
    X, weights = take_rows(drawn.X, first), np.bincount(merged_into, weights).astype(np.float64)
    scaled, groups = np.ascontiguousarray(scaling.transform(X)), drawn.before_review().groups[first]

    distinct = np.sort(np.unique(values[first], return_index=True)[1])
    points = take_rows(scaled if scaling.complete else block_scaling(X, weights).operator(X).values, distinct)
    rows, partners = near_copies(points, np.isin(values[first][distinct], values[drawn.groups != U], kind="sort"))
    keys = linked(keys[first], distinct[rows], distinct[partners])
    labels = WeightedLabels(groups, weights, np.unique(keys, return_inverse=True)[1])
    return TrainingSample(X, scaling, scaled, keys, labels, seed, drawn, merged_into)


def _rank_hashes(X: Matrix, scaling: RobustScaling) -> Hashes:
    """A hash of each cell's rank within its column, which no change of units alters."""
    ranks = [np.unique(column, return_inverse=True)[1].astype(np.int32) for column in dense(X[:, scaling.columns]).T]
    return row_hashes(np.column_stack(ranks))
