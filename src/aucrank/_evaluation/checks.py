"""Checks on what users pass to the public measures."""

import numpy as np
from numpy.typing import ArrayLike

from aucrank._core.dask_collections import in_memory
from aucrank._core.errors import InputError
from aucrank._core.labels import GROUP_NAMES, U, group_totals, read_labels, read_weights
from aucrank._core.types import Floats, Ints
from aucrank._evaluation.auc import Scores, labeled_auc, pair_auc

# Fewer rows are sorted faster as two groups than as one.
_MANY = 1 << 12


def read_scores(scores: ArrayLike, n_rows: int) -> Scores:
    """One real number a row, in its own dtype."""
    values = np.asarray(scores)
    if values.dtype == object:
        values = np.array(values.tolist())
    if values.dtype.kind not in "biuf" or np.ma.is_masked(scores):
        raise InputError("The scores must all be real numbers, with none missing.")
    if values.shape not in ((n_rows,), (n_rows, 1)):
        raise InputError(f"The scores have shape {values.shape}. Give one score for each of the {n_rows} labels.")
    values = values.reshape(n_rows)
    if n_rows and np.isnan(values.max()):
        raise InputError(f"The score at index {np.isnan(values).argmax()} is NaN. Remove that row or give it a score.")
    return values


def read_pair(
    y: ArrayLike, scores: ArrayLike, sample_weight: ArrayLike | None, pair: tuple[int, int]
) -> tuple[Ints, Scores, Floats | None]:
    """The groups, scores and weights of all rows, once both groups of `pair` are known to be there."""
    y, scores, sample_weight = in_memory(y, scores, sample_weight)
    groups = read_labels(y).groups
    weights = read_weights(sample_weight, len(groups))
    totals = group_totals(groups, weights)
    for group in pair:
        if not totals[group] > 0:
            remedy = "Mark unlabeled rows with NaN." if group == U else "With only positives and NaN, use auc_pu."
            raise InputError(
                f"This measure compares {GROUP_NAMES[pair[0]]} with {GROUP_NAMES[pair[1]]} rows, but y has no "
                f"{GROUP_NAMES[group]} row with a weight above zero. {remedy if group == pair[1] else ''}".strip()
            )
    return groups, read_scores(scores, len(groups)), weights


def group_auc(groups: Ints, scores: Scores, weights: Floats | None, pair: tuple[int, int]) -> float:
    """The AUC of one group against another."""
    sides = [groups == group for group in pair]
    if weights is None and len(groups) >= _MANY and 0 < (n_upper := np.count_nonzero(sides[0])) < len(groups):
        is_whole = n_upper + np.count_nonzero(sides[1]) == len(groups)
        if is_whole and (found := labeled_auc(sides[0], scores)) is not None:
            return found
    upper, lower = map(np.flatnonzero, sides)
    if weights is None:
        return pair_auc(scores.take(upper), scores.take(lower))
    return pair_auc(scores.take(upper), scores.take(lower), weights.take(upper), weights.take(lower))
