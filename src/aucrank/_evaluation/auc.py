"""The share of pairs that two groups of scores put in the right order."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from aucrank._core.errors import InputError
from aucrank._core.threads import spans
from aucrank._core.types import Bools, Floats, Ints

# Scores keep their own dtype, because float64 would tie distinct integers beyond 2^53.
Scores: TypeAlias = NDArray[Any]
# So many scores and their temporaries stay in a core's own cache.
_CACHED = 1 << 15


def pair_auc(
    upper_scores: Scores, lower_scores: Scores, upper_weights: Floats | None = None, lower_weights: Floats | None = None
) -> float:
    """The weighted share of (upper, lower) pairs in which upper scores higher. A tie counts half. O(n log n)."""
    if not len(upper_scores) or not len(lower_scores):
        raise InputError("An AUC needs at least one row on each side.")
    if upper_weights is None and lower_weights is None:
        return _counted_auc(np.sort(upper_scores), np.sort(lower_scores))
    order = upper_scores.argsort()  # Sorted keys make the binary searches several times faster.
    beaten = placements(upper_scores[order], lower_scores, lower_weights)
    weights = np.ones(len(order)) if upper_weights is None else rescaled(upper_weights[order])
    return float((weights * beaten).sum() / weights.sum())


def labeled_auc(is_upper: Bools, scores: Scores) -> float | None:
    """`pair_auc` of two non-empty groups from one sort, with each row's side in the last bit of its score.

    None if the scores leave no bit free, as infinite ones do.
    """
    if (keys := _keys(is_upper, scores)) is None:
        return None
    keys.sort()
    n_upper, ranks, tied = 0, 0, []
    for rows in spans(len(keys), _CACHED):
        places = np.flatnonzero((keys[rows] & 1).astype(bool))
        n_upper, ranks = n_upper + len(places), ranks + int(places.sum()) + rows.start * len(places)
        pairs = keys[rows.start : rows.stop + 1]
        tied.append(rows.start + 1 + np.flatnonzero(pairs[1:] ^ pairs[:-1] == 1))
    # Among equal scores the lower side comes first, so the ranks have counted each tie as a whole win.
    firsts = np.concatenate(tied)
    n_tied = (firsts - keys.searchsorted(keys[firsts] - 1)) @ (keys.searchsorted(keys[firsts], "right") - firsts)
    return (2 * ranks - n_upper * (n_upper - 1) - int(n_tied)) / (2 * n_upper * (len(keys) - n_upper))


def _keys(is_upper: Bools, scores: Scores) -> Ints | None:
    """Integers in the scores' order, which are odd for the upper side."""
    largest, is_float = max(abs(float(scores.min())), abs(float(scores.max()))), scores.dtype.kind == "f"
    if not largest < 2.0**61 or scores.itemsize > 8 or len(scores) >= 1 << 32:
        return None
    # Under 2 a float leaves its highest bit of exponent free, and a power of two scales it exactly.
    keys, shift = np.empty(len(scores), np.int64), max(math.frexp(largest)[1] - 1, 0)
    for rows in spans(len(scores), _CACHED):
        bits = keys[rows]
        if is_float:
            values = np.multiply(scores[rows], 2.0**-shift, out=bits.view(np.float64), dtype=np.float64)
            if shift and (values * 2.0**shift != scores[rows]).any():  # A tiny one has lost digits.
                return None
            signs = bits >> 63
            bits <<= 1
            bits ^= signs
            bits -= signs
        else:
            bits[:] = scores[rows]
            bits <<= 1
        bits |= is_upper[rows]
    return keys


def placements(scores: Scores, others: Scores, other_weights: Floats | None = None) -> Floats:
    """For each score, the weighted share of `others` below it, ties counting half."""
    if other_weights is None:
        others, running = np.sort(others), np.arange(len(others) + 1.0)
    else:
        order = others.argsort()
        others, running = others[order], np.concatenate([[0.0], rescaled(other_weights[order]).cumsum()])
    _refuse_nan(scores.max(), others[-1])
    below = running[others.searchsorted(scores, "left")] + running[others.searchsorted(scores, "right")]
    return np.asarray(below / (2 * running[-1]))


def rescaled(weights: Floats) -> Floats:
    """Weights times the power of two that brings the largest near 1: exact, and safe from overflow."""
    largest = weights.max()
    if not largest > 0:
        raise InputError("Every weight in one group is zero. Give each group some weight.")
    return np.asarray(np.ldexp(weights, -np.frexp(largest)[1], dtype=np.float64))


def _counted_auc(upper: Scores, lower: Scores) -> float:
    _refuse_nan(upper[-1], lower[-1])
    swapped = len(upper) > len(lower)
    few, many = (lower, upper) if swapped else (upper, lower)
    below = many.searchsorted(few)
    tied = many.take(below, mode="clip") == few
    halves, whole = 2 * int(below.sum()), 2 * len(few) * len(many)
    if tied.any():
        halves += int((many.searchsorted(few[tied], "right") - below[tied]).sum())
    return (whole - halves if swapped else halves) / whole


def _refuse_nan(first_maximum: Any, second_maximum: Any) -> None:
    if first_maximum != first_maximum or second_maximum != second_maximum:
        raise InputError("The scores contain NaN, which has no rank. Remove those rows or give them a score.")


def true_auc(auc_pu: float, positive_share: float) -> float:
    """The AUC against negatives, given that against unlabeled rows of which this share is positive."""
    return min(max((auc_pu - positive_share / 2) / (1 - positive_share), 0.0), 1.0)
