"""Gradient-boosted trees, as many as the held-out merit calls for."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from aucrank._blend.context import Context
from aucrank._blend.family import Candidates, Family
from aucrank._core.rows import Source
from aucrank._core.types import Floats
from aucrank._training.boosting import UNTUNED_TREES, Boosting
from aucrank._validation.weighted_labels import WeightedLabels

# With fewer labels, boosting adds nothing to the other families.
_LEAST_LABELS = 150
# With few labels, boosting is one family of many, and gets no pass of its own over a table longer than this.
_MOST_ROWS_TO_REREAD = 2_000_000


def families(context: Context) -> Iterator[Family]:
    if context.sample.labels.effective_n_labels >= _LEAST_LABELS:
        yield BoostedTrees(context.sample, "boosted trees", prior=1.5, order=30, view=None, context=context)


@dataclass(kw_only=True)
class BoostedTrees(Family):
    context: Context
    n_trees: int = UNTUNED_TREES

    @property
    def has_own_threads(self) -> bool:
        return Boosting(self.sample).may_use_threads(self._source)

    @property
    def _source(self) -> Source | None:
        source = self.context.source
        is_too_long = source is not None and self.context.has_few_labels and source.counts.sum() > _MOST_ROWS_TO_REREAD
        return None if is_too_long else source

    def out_of_fold_scores(self) -> Floats:
        self.n_trees, scores = Boosting(self.sample, deadline=self.context.deadline).tune()
        return scores

    def fit(self, labels: WeightedLabels) -> Candidates:
        boosting = Boosting(self.sample)
        trees = boosting.fit(labels, self.n_trees, self._source)
        return Candidates(
            lambda rows: boosting.wrapped(trees).score(self.sample.X[rows])[:, None],
            lambda mix: boosting.wrapped(replace(trees, weight=float(mix[0]))),
        )
