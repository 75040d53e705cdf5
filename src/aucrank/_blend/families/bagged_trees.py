"""Forests whose trees each cut between the labeled rows and a few of the unlabeled ones."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from aucrank._blend.context import Context
from aucrank._blend.family import Candidates, Family
from aucrank._core.protocols import Scorer
from aucrank._core.types import Floats, Ints
from aucrank._features.composed import Joined, ProjectedScorer, Projection
from aucrank._training.random_forest import Forest, Growth, grow_forest
from aucrank._validation.weighted_labels import WeightedLabels

_TREES = 200
# Further than any two forests' orders are apart, so that no two share a seed.
_OTHER_SEED = 1000
# With more labels, the other forests find the best cuts in time.
_MOST_GREEDY_LABELS = 80
# Each outlier score is drawn as often as one column in so many.
_COLUMNS_PER_OUTLIER_SCORE = 25


def families(context: Context) -> Iterator[Family]:
    sample = context.sample
    if context.has_few_labels:
        yield BaggedTrees(sample, "bagged trees", prior=2, order=40, view=context.bent, ratio=2, tried_share=0.6)
    if sample.labels.effective_n_labels < _MOST_GREEDY_LABELS and context.has_enough_rows:
        yield BaggedTrees(
            sample, "greedy trees", prior=2, order=43, view=context.bent, ratio=2, tried_share=3, most_tried=96
        )
    if context.has_few_labels and context.has_enough_rows:
        yield ObliqueTrees(
            sample, "oblique trees", prior=3, order=35, view=context.unbent, ratio=3, tried_share=0.2, context=context
        )


@dataclass(kw_only=True)
class BaggedTrees(Family):
    """A row's out-of-fold score comes from the trees that did not see its fold, so one forest is enough."""

    ratio: float
    # The cuts tried at a node, for each column and at most.
    tried_share: float
    most_tried: int = 24

    def redrawn(self) -> Family:
        return replace(self, sample=replace(self.sample, seed=self.sample.seed + _OTHER_SEED))

    def out_of_fold_scores(self) -> Floats:
        return self.sample.folds.pooled(scores[:, None].__getitem__ for scores in self._forest.without_fold.T)

    def fit(self, labels: WeightedLabels) -> Candidates:
        forest = self._forest if labels is self.sample.labels else self._grow(labels)
        scorer = forest.scorer
        return Candidates(
            lambda rows: forest.scores[rows, None], lambda mix: replace(scorer, values=mix[0] * scorer.values)
        )

    @property
    def _columns(self) -> Ints:
        return np.arange(self.points.shape[1])

    @cached_property
    def _forest(self) -> Forest:
        return self._grow(self.sample.labels)

    def _grow(self, labels: WeightedLabels) -> Forest:
        folds = self.sample.folds.held_out
        n_tried = int(np.clip(self.tried_share * len(self._columns), 2, self.most_tried))
        growth, seed = Growth(_TREES, self.ratio, self._columns, n_tried), self.sample.seed + self.order
        return grow_forest(self.points, *labels.side_shares(), folds, labels.effective_n_labels, growth, seed)


@dataclass(kw_only=True)
class ObliqueTrees(BaggedTrees):
    """They also cut along principal axes, random mixtures of two or three columns, and the outlier scores."""

    context: Context

    @cached_property
    def points(self) -> Floats:
        return np.hstack([self._mixtures.transform(self.context.unbent.points), self.context.remoteness[1]])

    def frozen(self, candidates: Candidates, weights: Floats) -> Scorer:
        return ProjectedScorer(Joined((self._mixtures, self.context.remoteness[0])), candidates.scorer(weights))

    @property
    def _columns(self) -> Ints:
        columns, outlier_scores = np.split(super()._columns, [-self.context.remoteness[1].shape[1]])
        return np.append(columns, np.tile(outlier_scores, max(len(columns) // _COLUMNS_PER_OUTLIER_SCORE, 1)))

    @cached_property
    def _mixtures(self) -> Projection:
        principal, random = self.context.unbent.principal_axes[0], np.random.default_rng(self.sample.seed)
        width = len(principal)
        mixtures = np.zeros((width, min(40, width + 4)))
        for index, mixture in enumerate(mixtures.T):
            chosen = random.choice(width, min(width, 2 + index % 2), replace=False)
            mixture[chosen] = random.standard_normal(len(chosen))
        return Projection(np.hstack([principal[:, :10], principal[:, :60][:, -5:], mixtures]), extends=True)
