"""Linear models of the columns, bent and unbent."""

from collections.abc import Iterator

from aucrank._blend.closed_form_family import ClosedFormFamily
from aucrank._blend.context import Context
from aucrank._blend.family import Family
from aucrank._core.protocols import FeatureMap
from aucrank._validation.weighted_labels import WeightedLabels


def families(context: Context) -> Iterator[Family]:
    # From two or three labels, little more than a direction can be learned.
    prior = max(0.5, 2 / max(context.sample.labels.effective_n_labels, 1))
    yield LinearFamily(context.sample, "linear", prior=prior, order=20, view=context.bent, lightest=0.3)
    if context.has_enough_rows:
        yield LinearFamily(context.sample, "unbent linear", prior=0.4, order=70, view=context.unbent, lightest=0.05)


class LinearFamily(ClosedFormFamily):
    def feature_map(self, labels: WeightedLabels) -> FeatureMap:
        return self.stretching(labels, 0)
