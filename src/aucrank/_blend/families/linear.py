"""Linear models of the scaled columns. The focused one stretches the columns that tell the groups apart."""

from collections.abc import Iterator
from dataclasses import dataclass

from aucrank._blend.closed_form_family import ClosedFormFamily
from aucrank._blend.context import Context
from aucrank._blend.family import Family
from aucrank._core.protocols import FeatureMap
from aucrank._validation.weighted_labels import WeightedLabels


def families(context: Context) -> Iterator[Family]:
    yield LinearFamily(context.sample, "linear", prior=0.6, order=20, lightest=0.3)
    if context.has_few_labels and context.has_enough_rows:
        yield LinearFamily(context.sample, "focused linear", prior=0.8, order=70, focus=1)


@dataclass(kw_only=True)
class LinearFamily(ClosedFormFamily):
    focus: float = 0

    def feature_map(self, labels: WeightedLabels) -> FeatureMap:
        return self.stretching(labels, self.focus)
