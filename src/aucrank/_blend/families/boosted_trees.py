"""Gradient-boosted trees, as many as the held-out merit calls for."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from aucrank._blend.context import Context
from aucrank._blend.family import Candidates, Family
from aucrank._core.types import Floats
from aucrank._solvers.tree_growing import THREADED_CELLS
from aucrank._training.boosting import UNTUNED_TREES, Boosting
from aucrank._validation.weighted_labels import WeightedLabels

# With fewer labels, boosting adds nothing to the other families.
_LEAST_LABELS = 150
# With few labels, more unlabeled rows gain too little for one more pass over a table longer than this.
_LONG = 2_000_000


def families(context: Context) -> Iterator[Family]:
    if context.sample.labels.effective_n_labels >= _LEAST_LABELS:
        yield BoostedTrees(context.sample, "boosted trees", prior=1.5, order=30, view=None, context=context)


@dataclass(kw_only=True)
class BoostedTrees(Family):
    context: Context
    n_trees: int = UNTUNED_TREES

    @property
    def has_own_threads(self) -> bool:
        return not self.context.has_few_labels or self.sample.X.size >= THREADED_CELLS

    def out_of_fold_scores(self) -> Floats:
        self.n_trees, scores = Boosting(self.sample, deadline=self.context.deadline).tune()
        return scores

    def fit(self, labels: WeightedLabels) -> Candidates:
        boosting = Boosting(self.sample)
        source = self.context.source
        is_worth_a_pass = source is not None and not (self.context.has_few_labels and source.counts.sum() > _LONG)
        trees = boosting.fit(labels, self.n_trees, source if is_worth_a_pass else None)
        return Candidates(
            lambda rows: boosting.wrapped(trees).score(self.sample.X[rows])[:, None],
            lambda mix: boosting.wrapped(replace(trees, weight=float(mix[0]))),
        )
