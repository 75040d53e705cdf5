"""The review learner's models of ordinary columns: two kernels, a forest and an additive model.

In each, the checked negatives share the lower side with unlabeled rows, which weigh less since some are positive.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import linalg

from aucrank._blend.closed_form_family import column_relevance
from aucrank._blend.review.member import Fitted, Lesson
from aucrank._core.labels import N, P, U
from aucrank._core.matrices import map_rows
from aucrank._core.operators import DenseOperator
from aucrank._core.rows import Rows
from aucrank._core.threads import spans
from aucrank._core.types import Floats, Ints, Matrix
from aucrank._features.kernel import Kernel, KernelScorer
from aucrank._features.ramps import Ramps, fit_ramps
from aucrank._features.scaling import Scaling
from aucrank._features.tree_scorer import TreeScorer
from aucrank._solvers.losses import SquaredHinge
from aucrank._solvers.newton import Problem, minimize
from aucrank._solvers.tree_growing import Grower, grow_forest

# The unlabeled rows together weigh as much as this many checked negatives.
UNLABELED_WORTH = 150
# The most rows of P, N and U that the kernel's exact fit takes.
_LANDMARKS = (500, 600, 400)
_GRAM_ROWS = 128
_TREES, _LEAVES, _COLUMNS_PER_TREE, _COLUMN_SHARE = 64, 48, 60, 0.4
_ADDITIVE_PENALTY, _RAMP_HEIGHT = 0.2, 0.5
# With more columns than this, the additive model is linear.
_MOST_BENT_COLUMNS = 120


def fit_kernel(
    points: Floats,
    lesson: Lesson,
    *,
    bandwidth: float,
    ridge: float,
    focus: float,
    most_rows: Sequence[int] = _LANDMARKS,
) -> Fitted:
    """Kernel ridge regression of 1 for P and 0 for the rest. A region that is found empty sinks below unseen ones.

    Each column is stretched by its relevance to the power `focus`.
    """
    known, labels = points[lesson.rows], lesson.labels
    by_group = [np.flatnonzero(labels.groups == group) for group in (P, N, U)]
    chosen = np.concatenate([rows[:most] for rows, most in zip(by_group, most_rows, strict=True)])
    stands_for = np.maximum(np.array([len(rows) for rows in by_group]) / most_rows, 1)
    weights = labels.weights[chosen] * stands_for[labels.groups[chosen]]

    scaling = Scaling(np.zeros(points.shape[1]), column_relevance(known, labels) ** focus)
    spread = float(known[by_group[U] if len(by_group[U]) > 1 else chosen].var(axis=0) @ scaling.factor**2)
    kernel = Kernel(scaling, scaling.transform(known[chosen]), 1 / (2 * bandwidth**2 * (spread or 1.0)))
    root = _inverse_root(kernel, known[chosen], ridge / weights)
    targets = labels.groups[chosen] == P
    scorer = KernelScorer(kernel, root @ (targets @ root))
    held_out, others = np.empty(len(known)), np.delete(np.arange(len(known)), chosen)
    held_out[others] = _RoughKernelScorer(kernel, scorer.coef).score(known[others])
    held_out[chosen] = targets - scorer.coef / np.einsum("ij,ij->i", root, root)
    return Fitted(
        lambda rows: scorer.score(points[rows]),
        held_out,
        lambda factor: replace(scorer, coef=factor * scorer.coef),
        lambda factor: _RoughKernelScorer(kernel, factor * scorer.coef),
    )


def _inverse_root(kernel: Kernel, landmarks: Floats, ridges: Floats) -> Floats:
    """The triangle R for which R·Rᵀ is the inverse of the ridged similarities. Only half of those are computed."""
    gram = np.zeros((len(ridges), len(ridges)))
    for rows in spans(len(ridges), _GRAM_ROWS):
        earlier = replace(kernel, landmarks=kernel.landmarks[: rows.stop])
        gram[rows, : rows.stop] = earlier.similarities(landmarks[rows])
    gram[np.diag_indices_from(gram)] += ridges
    factor = linalg.cholesky(gram.T, overwrite_a=True, check_finite=False)
    return np.asarray(linalg.lapack.dtrtri(factor, overwrite_c=True)[0])


class _RoughKernelScorer:
    """A Gaussian `KernelScorer` in float32, with the whole exponent as one matrix product."""

    def __init__(self, kernel: Kernel, coef: Floats) -> None:
        assert kernel.sharpness is not None
        landmarks = kernel.landmarks
        terms = np.vstack([2 * landmarks.T, -np.square(landmarks).sum(axis=1), -np.ones(len(coef))])
        self._terms = (kernel.sharpness * terms).astype(np.float32)
        self._scaling, self._coef = kernel.scaling, coef.astype(np.float32)

    def score(self, X: Matrix) -> Floats:
        return np.asarray(map_rows(self._score_block, X, width=len(self._coef)))

    def _score_block(self, block: Floats) -> Floats:
        points = self._scaling.transform(block)
        extended = [points, np.ones(len(points)), np.einsum("ij,ij->i", points, points)]
        exponents = np.column_stack(extended).astype(np.float32) @ self._terms
        np.maximum(exponents, -60, out=exponents)  # Further down lie subnormal numbers, which are very slow.
        return np.asarray(np.exp(exponents, out=exponents) @ self._coef)


def fit_forest(points: Floats, lesson: Lesson, seed: int) -> Fitted:
    labels, width = lesson.labels, min(points.shape[1], _COLUMNS_PER_TREE)
    upper = labels.weights * (labels.groups == P)
    forest = grow_forest(
        Grower(points[lesson.rows], 63, seed),
        upper,
        labels.weights - upper,
        np.minimum(labels.unit_totals(labels.weights), 1),
        lesson.keys,
        _TREES,
        num_leaves=_LEAVES,
        min_sum_hessian_in_leaf=0.5,
        feature_fraction=width / points.shape[1],
        feature_fraction_bynode=min(max(_COLUMN_SHARE, 1.5 / width), 1),
    )
    scorer = TreeScorer(forest.model)
    return Fitted(
        lambda rows: scorer.score(points[rows]), forest.held_out, lambda factor: replace(scorer, weight=factor)
    )


class AdditiveModel:
    """RankSVM on each column and a few ramps along it. It has few weights, so its scores stand in for held-out ones."""

    def __init__(self, sample: Floats, seed: int) -> None:
        low, high = sample.min(axis=0).astype(np.float64) - 1, sample.max(axis=0).astype(np.float64) + 1
        parts: list[tuple[Ints, Floats, Floats, Floats]] = [(np.arange(len(low)), low, high, high - low)]
        if len(low) <= _MOST_BENT_COLUMNS:
            bends = fit_ramps(Rows(sample, np.full(len(sample), U, dtype=np.int8)), standardize=True, seed=seed)
            kept = np.bincount(bends.columns)[bends.columns] > 1
            parts.append((bends.columns[kept], bends.low[kept], bends.high[kept], np.full(kept.sum(), _RAMP_HEIGHT)))
        self._ramps = Ramps(*map(np.concatenate, zip(*parts, strict=True)))
        # The last solution, from which the next fit starts.
        self._coef: Floats | None = None

    def fit(self, points: Floats, lesson: Lesson) -> Fitted:
        features, labels = self._ramps.transform(points[lesson.rows]), lesson.labels
        middle = features.mean(axis=0)
        alpha = _ADDITIVE_PENALTY / labels.weights[labels.groups == P].sum()
        problem = Problem(DenseOperator(features - middle), lesson.pairs, SquaredHinge, alpha)
        self._coef = coef = minimize(problem, self._coef, tol=1e-5, max_iter=20).coef
        scorer = self._ramps.scorer(coef)
        return Fitted(
            lambda rows: scorer.score(points[rows]), features @ coef, lambda factor: replace(scorer, coef=factor * coef)
        )
