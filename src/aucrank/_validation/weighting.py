"""Weights for a blend: those that rank the held-out rows best, kept as near their defaults as few labels demand."""

from collections.abc import Sequence

import numpy as np

from aucrank._core.operators import DenseOperator
from aucrank._core.risks import Pairs
from aucrank._core.threads import in_threads
from aucrank._core.types import Bools, Floats, Ints
from aucrank._solvers.losses import SquaredHinge
from aucrank._solvers.newton import Problem, minimize
from aucrank._validation.weighted_labels import WeightedLabels

# How much the held-out rows count against the defaults with 20 labels, and the power of the labels that it grows by.
# Below 20 it falls in proportion: a handful of positives that look unusual by chance must not decide.
_EVIDENCE, _GROWTH = 4.0, 0.6
# A pair is half won at equal scores, and the odds grow by e for each standard deviation over this.
_SHARPNESS = 2.5
# A positive costs _DEPTH_COST·d + log(d + _LEAST_DEPTH) at the depth d in the list. The logarithm weighs the top.
_DEPTH_COST, _LEAST_DEPTH = 6.0, 0.015
_STEPS = 15
_MOST_UPPER = 1000
# From this many labels on, the defaults no longer matter, and a RankSVM on the candidates' scores gives the weights.
_STACKING_LABELS = 1000
# Scores that learned from no label get at most this share, or a few positives that suit them by chance could decide.
_MOST_UNTAUGHT = 0.25


def blend_weights(labels: WeightedLabels, scores: Floats, priors: Floats, untaught: Bools | None = None) -> Floats:
    """The candidates' shares, which add up to 1. `untaught` marks those that learned from no label."""
    weights = _free_weights(labels, scores, priors)
    if untaught is None or (share := weights[untaught].sum()) <= _MOST_UNTAUGHT:
        return weights
    others = np.where(untaught, 0, weights + 1e-9 * priors)
    return np.asarray(_MOST_UNTAUGHT * untaught * weights / share + (1 - _MOST_UNTAUGHT) * others / others.sum())


def _free_weights(labels: WeightedLabels, scores: Floats, priors: Floats) -> Floats:
    """Minimize the held-out positives' mean cost, times the evidence, plus the weights' divergence from the `priors`.

    So a candidate gains weight by mending the others' errors, and not only by being good alone.
    """
    pairs, n_labels = labels.merit.pairs, labels.effective_n_labels
    priors = np.asarray(priors / priors.sum())
    if n_labels >= _STACKING_LABELS and (stacked := stacked_weights(pairs, scores, n_labels)).any():
        return np.asarray(stacked / stacked.sum())
    if not pairs:
        return priors
    upper, upper_shares = scores[pairs[0].upper.rows[:_MOST_UPPER]], pairs[0].upper.shares[:_MOST_UPPER]
    upper_shares = upper_shares * (_EVIDENCE * min(n_labels / 20, (n_labels / 20) ** _GROWTH) / upper_shares.sum())
    lower, lower_shares = _lower_rows(pairs, scores, priors)

    def objective(weights: Floats) -> tuple[float, Floats]:
        lost = 0.5 + 0.5 * np.tanh(_SHARPNESS / 2 * (lower @ weights - (upper @ weights)[:, None]))
        depths, ratios = lost @ lower_shares, np.log(weights / priors)
        pulls = lost * (1 - lost) * lower_shares
        pulls *= (_SHARPNESS * upper_shares * (_DEPTH_COST + 1 / (depths + _LEAST_DEPTH)))[:, None]
        value = upper_shares @ (_DEPTH_COST * depths + np.log(depths + _LEAST_DEPTH)) + weights @ ratios
        return float(value), pulls.sum(axis=0) @ lower - pulls.sum(axis=1) @ upper + ratios

    weights, (value, gradient), stride = priors, objective(priors), 0.5
    for _ in range(_STEPS):  # Exponentiated gradient descent.
        trial = weights * np.exp((stride * (weights @ gradient - gradient)).clip(-3, 3))
        trial /= trial.sum()
        trial_value, trial_gradient = objective(trial)
        if trial_value < value:
            weights, value, gradient, stride = trial, trial_value, trial_gradient, min(1.3 * stride, 1)
        else:
            stride /= 3
    return weights


def nested_blend(
    labels: WeightedLabels, scores: Floats, priors: Floats, folds: Sequence[Ints], untaught: Bools | None = None
) -> Floats:
    """Blend each fold's scores with weights that were chosen without that fold."""
    blended = np.empty(len(scores))

    def blend(rows: Ints) -> None:
        weights = blend_weights(labels.without(rows), scores, priors, untaught)
        blended[rows] = np.einsum("ij,j->i", scores[rows], weights)

    in_threads(blend, folds)
    return blended


def stacked_weights(pairs: Sequence[Pairs], scores: Floats, n_labels: float) -> Floats:
    """A RankSVM on the candidates' scores, refitted without those that it would subtract."""
    weights, kept = np.zeros(scores.shape[1]), np.arange(scores.shape[1])
    while len(kept):
        problem = Problem(DenseOperator(scores[:, kept]), pairs, SquaredHinge, 0.1 / n_labels)
        weights[kept] = minimize(problem, weights[kept], tol=1e-3, max_iter=15).coef
        if (weights >= 0).all():
            break
        weights = weights.clip(min=0)
        kept = np.flatnonzero(weights)
    return weights


def _lower_rows(pairs: Sequence[Pairs], scores: Floats, priors: Floats) -> tuple[Floats, Floats]:
    """A few hundred rows' scores and shares that stand for the lower sides: all of the top, and fewer further down."""
    rows = np.concatenate([comparison.lower.rows for comparison in pairs])
    shares = np.concatenate([comparison.weight * comparison.lower.shares for comparison in pairs])
    order = np.argsort(-(scores[rows] @ priors).astype(np.float32), kind="stable")
    rates = np.minimum(40 / np.arange(1, len(rows) + 1) + 150 * shares[order], 1)
    is_kept = np.diff(np.floor(rates.cumsum()), prepend=0) > 0
    shares = (shares[order] / rates)[is_kept]
    return scores[rows[order[is_kept]]], shares / shares.sum()
