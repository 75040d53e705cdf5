"""Forests whose trees each see the labeled rows and a few of the unlabeled ones."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aucrank._blend.context import Context
from aucrank._blend.family import Candidates, Family
from aucrank._core.labels import U
from aucrank._core.types import Floats
from aucrank._features.composed import Projection
from aucrank._features.tree_scorer import TreeScorer
from aucrank._solvers.tree_growing import Forest, Grower, grow_forest
from aucrank._validation.cross_fitting import standardized
from aucrank._validation.weighted_labels import WeightedLabels

_TREES = 128
_COLUMNS_PER_TREE = 60


def families(context: Context) -> Iterator[Family]:
    sample = context.sample
    if context.has_few_labels:
        yield BaggedTrees(sample, "bagged trees", prior=1.8, order=40, ratio=1, column_share=0.7)
    if context.has_few_labels and context.has_enough_rows:
        oblique = _oblique_axes(context.principal_axes[0], sample.seed)
        yield BaggedTrees(
            sample,
            "randomized trees",
            prior=1.2,
            order=100,
            projection=oblique,
            ratio=3,
            column_share=0.3,
            random_cuts=True,
        )


@dataclass(kw_only=True)
class BaggedTrees(Family):
    """A row's out-of-fold score comes from the trees that saw no row with its fold key, so one forest is enough."""

    # A tree splits on about this many rows of a large group for each labeled row.
    ratio: float
    column_share: float
    random_cuts: bool = False

    def out_of_fold_scores(self) -> Floats:
        return standardized(self._forest.held_out[:, None], self._forest.scores[self.sample.folds.reference, None])

    def fit(self, labels: WeightedLabels) -> Candidates:
        forest = self._forest if labels is self.sample.labels else self._grow(labels)
        return Candidates(lambda rows: forest.scores[rows, None], lambda mix: TreeScorer(forest.model, float(mix[0])))

    @cached_property
    def _forest(self) -> Forest:
        return self._grow(self.sample.labels)

    def _grow(self, labels: WeightedLabels) -> Forest:
        sample, n_labels = self.sample, labels.effective_n_labels
        upper, lower = (n_labels * shares for shares in labels.side_shares())
        # Rows with one fold key are drawn together, so their rate is that of their joint weight.
        rates = self.ratio * labels.unit_totals(upper + lower)
        most = np.where(labels.groups == U, 2 / 3, 1)
        width = min(self.points.shape[1], _COLUMNS_PER_TREE)
        return grow_forest(
            Grower(self.points, 63, sample.seed),
            upper,
            lower,
            np.minimum(np.maximum(rates, 1e-12), most),
            sample.keys,
            _TREES if len(sample) > 100 else _TREES // 4,
            num_leaves=int(np.clip(n_labels / 4, 32, 128)),
            min_sum_hessian_in_leaf=min(1.2 / self.ratio**0.7, n_labels / 4),
            extra_trees=self.random_cuts,
            feature_fraction=width / self.points.shape[1],
            feature_fraction_bynode=min(max(self.column_share, 1.5 / width), 1),
        )


def _oblique_axes(principal: Floats, seed: int) -> Projection:
    """The columns, the strongest principal axes, and random mixtures of two or three columns."""
    random, width = np.random.default_rng(seed), len(principal)
    mixtures = np.zeros((width, min(40, width + 4)))
    for index, mixture in enumerate(mixtures.T):
        chosen = random.choice(width, min(width, 2 + index % 2), replace=False)
        mixture[chosen] = random.standard_normal(len(chosen))
    return Projection(np.hstack([principal[:, :10], mixtures]), extends=True)
