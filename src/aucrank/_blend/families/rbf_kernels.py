"""RBF kernel models, on Nyström features whose landmarks are training rows of each group."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aucrank._blend.closed_form_family import ClosedFormFamily
from aucrank._blend.context import Context
from aucrank._blend.family import Family
from aucrank._core.labels import GROUPS
from aucrank._core.moments import column_moments
from aucrank._core.protocols import FeatureMap
from aucrank._core.types import Floats
from aucrank._features.kernel import kernel_map
from aucrank._validation.weighted_labels import WeightedLabels


def families(context: Context) -> Iterator[Family]:
    sample = context.sample
    # The fewer the labels, the fewer columns a kernel can learn about.
    focus = float(np.clip(20 / np.sqrt(sample.labels.effective_n_labels), 0.8, 2))
    yield KernelFamily(
        sample, "focused kernel", prior=1.2, order=50, view=context.bent, bandwidth=0.5 + focus / 4, focus=focus
    )
    if context.has_enough_rows:
        yield KernelFamily(sample, "narrow kernel", prior=0.7, order=90, view=context.bent, bandwidth=0.45)


@dataclass(kw_only=True)
class KernelFamily(ClosedFormFamily):
    bandwidth: float
    focus: float = 0

    def feature_map(self, labels: WeightedLabels) -> FeatureMap:
        per_group = int(np.clip(6 * np.sqrt(self.sample.labels.effective_n_labels), 110, 300))
        # The rows are in random order, so the first of each group are a sample of it.
        chosen = [np.flatnonzero((labels.groups == group) & (labels.weights > 0))[:per_group] for group in GROUPS]
        scaling = self.stretching(labels, self.focus)
        landmarks = scaling.transform(self.points[np.concatenate(chosen)])
        return kernel_map(scaling, landmarks, self.bandwidth, float(self._variance @ scaling.factor**2) or 1.0)

    @cached_property
    def _variance(self) -> Floats:
        return column_moments(self.points, self.sample.labels.weights).variance
