"""Boosted trees whose size follows the number of labels, and whose number is found on held-out rows."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from aucrank._core.labels import N, P, U
from aucrank._core.matrices import dense, is_sparse, stored_width
from aucrank._core.protocols import Scorer
from aucrank._core.risks import PairWeights
from aucrank._core.rows import Source
from aucrank._core.sampling import SAMPLE_ROWS, draw_sample
from aucrank._core.types import Floats, Ints, Matrix
from aucrank._evaluation.auc import rescaled
from aucrank._features.composed import ColumnsScorer, ScaledScorer
from aucrank._features.robust_scaling import columns_by_use
from aucrank._features.tree_scorer import TreeScorer
from aucrank._solvers.losses import Loss, SquaredHinge
from aucrank._solvers.partial_auc import top_loss
from aucrank._solvers.tree_growing import THREADED_CELLS, Grower, add_boosted_trees
from aucrank._training.sample import TrainingSample
from aucrank._validation.cross_fitting import RowScorer
from aucrank._validation.weighted_labels import WeightedLabels

# The final fit reads at most this many rows, and this many cells, of each group.
_MOST_ROWS, _MOST_CELLS = 1_000_000, 1 << 27
_UNLABELED_PER_LABEL = 50
_MOST_COLUMNS = 4096
# Trees between two looks at the held-out rows. The search ends after `_PATIENCE` looks without a gain.
_STEP, _PATIENCE, _MOST_TREES = 20, 2, 1000
# A gain counts when it removes this share of the misordered pairs.
_GAIN = 0.005
UNTUNED_TREES = 60


@dataclass(frozen=True)
class Boosting:
    sample: TrainingSample
    # None leaves each to the number of labels.
    risk: PairWeights | None = None
    n_leaves: int | None = None
    learning_rate: float | None = None
    # A reading of `time.monotonic` after which no more trees are tried.
    deadline: float = np.inf
    # The top share of each lower side that the pairs take, for partial AUC. None takes all.
    max_fpr: float | None = None

    def tune(self) -> tuple[int, Floats]:
        """The best number of trees, and the out-of-fold scores that it gives."""
        sample, best_merit = self.sample, -np.inf
        grower = self._grower(self._inputs(sample.X), sample.labels)
        runs = [self._run(grower, rows) for rows in sample.folds.held_out]
        for n_trees in range(_STEP, _MOST_TREES + 1, _STEP):
            scores = sample.folds.pooled(run() for run in runs)
            merit = sample.labels.merit.of(scores[:, 0], self.max_fpr)
            if n_trees == _STEP or merit > best_merit + _GAIN * (1 - best_merit):
                best, best_merit = (n_trees, scores), merit
            if n_trees >= best[0] + _PATIENCE * _STEP or time.monotonic() > self.deadline:
                break
        return best

    def fit(self, labels: WeightedLabels, n_trees: int, source: Source | None = None) -> TreeScorer:
        """Trees for `wrapped`. With the sample's `source`, they learn from more of its rows where that would help."""
        X, labels = (source and self._larger_sample(source)) or (self.sample.X, labels)
        grower = self._grower(self._inputs(X), labels)
        booster = grower.booster(**self._settings(labels, grower))
        add_boosted_trees(grower, booster, self._loss, labels.pairs(self.risk), labels.effective_n_labels, n_trees)
        return TreeScorer(booster.model_to_string())

    def may_use_threads(self, source: Source | None) -> bool:
        """Whether `tune`, or `fit` with this source, may have enough rows for LightGBM to take all cores."""
        is_large = max(self.sample.X.size, self.sample.scaled.size) >= THREADED_CELLS
        return is_large or (source is not None and self._larger_limits(source) is not None)

    def wrapped(self, trees: TreeScorer) -> Scorer:
        """The trees as a scorer of input rows."""
        return (
            ScaledScorer(self.sample.scaling, trees)
            if self.sample.scaling.complete
            else ColumnsScorer(self._columns, trees)
        )

    def _run(self, grower: Grower, held_out: Ints) -> Callable[[], RowScorer]:
        """A function that grows one fold's model by a step, and returns its scorer."""
        training = np.setdiff1d(np.arange(len(self.sample)), held_out)
        watched, labels = np.union1d(held_out, self.sample.folds.reference), self.sample.labels.take(training)
        booster, pairs = grower.booster(training, **self._settings(labels, grower)), labels.pairs(self.risk)
        scores = np.zeros((len(self.sample), 1))

        def advance() -> RowScorer:
            grown = booster.current_iteration()
            add_boosted_trees(grower, booster, self._loss, pairs, labels.effective_n_labels, _STEP)
            if booster.current_iteration() > grown:
                scores[watched, 0] += grower.predict(booster, watched, start_iteration=grown)
            return lambda rows: scores[rows]

        return advance

    @property
    def _loss(self) -> Loss:
        return top_loss(self.max_fpr) if self.max_fpr else SquaredHinge

    @cached_property
    def _columns(self) -> Ints:
        return np.sort(columns_by_use(self.sample.X, self.sample.labels.weights)[:_MOST_COLUMNS])

    def _inputs(self, X: Matrix) -> Matrix:
        if self.sample.scaling.complete:
            return self.sample.scaled if X is self.sample.X else self.sample.scaling.transform(X)
        picked = X[:, self._columns]
        return picked if is_sparse(X) else dense(picked)

    def _grower(self, inputs: Matrix, labels: WeightedLabels) -> Grower:
        return Grower(
            inputs, 63 if labels.effective_n_labels < 1000 or inputs.shape[1] > 100 else 255, self.sample.seed
        )

    def _settings(self, labels: WeightedLabels, grower: Grower) -> dict[str, Any]:
        n_labels, width = labels.effective_n_labels, grower.X.shape[1]
        few = n_labels < 300
        return {
            "num_leaves": self.n_leaves or int(np.clip(0.6 * np.sqrt(n_labels), 4, 63)),
            "learning_rate": self.learning_rate or (0.05 if few else 0.1),
            "extra_trees": few,
            "feature_fraction": float(np.clip(7 / np.sqrt(width), 0.1, 1)),
            "feature_fraction_bynode": 0.6 if width > 3 else 1.0,
            # With unlabeled rows a leaf must hold a labeled row's worth, or it would learn single ones as negative.
            "min_sum_hessian_in_leaf": min(1.0, n_labels / 10) if labels.sizes[U] or few else 0.01,
            "lambda_l2": float(np.clip(n_labels / 70, 1, 50)),
        }

    def _larger_limits(self, source: Source) -> list[int] | None:
        counts = source.counts
        most = max(min(_MOST_ROWS, _MOST_CELLS // stored_width(self.sample.drawn.X)), SAMPLE_ROWS)
        unlabeled = np.clip(_UNLABELED_PER_LABEL * (counts[P] or counts[N]), SAMPLE_ROWS, most)
        limits = [most, most, int(unlabeled)]
        return None if (np.minimum(counts, limits) <= SAMPLE_ROWS).all() else limits

    def _larger_sample(self, source: Source) -> tuple[Matrix, WeightedLabels] | None:
        if (limits := self._larger_limits(source)) is None:
            return None
        rows = draw_sample(source, self.sample.seed, limits)
        weights = np.ones(len(rows)) if rows.weights is None else rescaled(rows.weights)
        units = None if rows.keys is None else np.unique(rows.keys, return_inverse=True)[1]
        return rows.X, WeightedLabels(rows.groups, weights, units)
