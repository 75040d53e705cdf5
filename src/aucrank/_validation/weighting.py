"""Weights for a blend, from the candidates' held-out AUCs and from how well those are known."""

from collections.abc import Sequence

import numpy as np

from aucrank._core.operators import DenseOperator
from aucrank._core.risks import Pairs
from aucrank._core.types import Floats, Ints
from aucrank._evaluation.auc import placements
from aucrank._solvers.losses import SquaredHinge
from aucrank._solvers.newton import Problem, minimize
from aucrank._validation.weighted_labels import WeightedLabels

# With 30 labels, a candidate that trails the best by this many standard errors loses a factor of e in weight. Standard
# errors from few labels are themselves unsure, so the temperature falls as labels grow.
_TEMPERATURE = 2.0
_PASSES = 3
# From this many labels on, the weights are fitted by a RankSVM on the candidates' scores.
_STACKING_LABELS = 1000


def blend_weights(labels: WeightedLabels, scores: Floats, priors: Floats) -> Floats:
    """prior·exp(AUC / T), with T in standard errors of the differences between the candidates that are in the running.

    With few labels the differences are mostly noise and the blend stays broad. With more it narrows to the best,
    and with many the weights are fitted outright, which also credits a candidate for making different errors.
    """
    pairs, n_labels = labels.merit.pairs, labels.effective_n_labels
    if n_labels >= _STACKING_LABELS and (stacked := stacked_weights(pairs, scores, n_labels)).any():
        return np.asarray(stacked / stacked.sum())
    aucs, influence = _aucs_and_influence(pairs, scores)
    if labels.units is not None:  # The errors of one unit's rows add up, and do not average out.
        influence = np.column_stack([np.bincount(labels.units, column) for column in influence.T])
    weights: Floats = priors / priors.sum()
    temperature = _TEMPERATURE * (30 / min(n_labels, 300)) ** 0.3
    for _ in range(_PASSES):
        variances = np.square(influence - (influence @ weights)[:, None]).sum(axis=0)
        weights = priors * np.exp((aucs - aucs.max()) / (temperature * np.sqrt(variances @ weights) + 1e-9))
        weights /= weights.sum()
    return weights


def nested_blend(labels: WeightedLabels, scores: Floats, priors: Floats, folds: Sequence[Ints]) -> Floats:
    """Blend each fold's scores with weights that were chosen without that fold."""
    blended = np.empty(len(scores))
    for rows in folds:
        blended[rows] = np.einsum("ij,j->i", scores[rows], blend_weights(labels.without(rows), scores, priors))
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


def _aucs_and_influence(pairs: Sequence[Pairs], scores: Floats) -> tuple[Floats, Floats]:
    """Each column's AUC, and each row's part in its sampling error (DeLong's decomposition)."""
    aucs, influence = np.zeros(scores.shape[1]), np.zeros(scores.shape)
    for pair in pairs:
        upper, lower = pair.upper, pair.lower
        sides = list(zip(scores[upper.rows].T, scores[lower.rows].T, strict=True))
        beaten = np.column_stack([placements(high, low, lower.shares) for high, low in sides])
        beating = np.column_stack([placements(low, high, upper.shares) for high, low in sides])
        auc = upper.shares @ beaten
        aucs += pair.weight * auc
        influence[upper.rows] += pair.weight * upper.shares[:, None] * (beaten - auc)
        influence[lower.rows] += pair.weight * lower.shares[:, None] * (1 - beating - auc)
    return aucs, influence
