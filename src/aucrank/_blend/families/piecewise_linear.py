"""Models that are linear in pieces: along each column (additive), or around each landmark (K-hyperplane)."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from aucrank._blend.closed_form_family import ClosedFormFamily
from aucrank._blend.context import Context
from aucrank._blend.family import Family
from aucrank._core.labels import U
from aucrank._core.protocols import FeatureMap
from aucrank._core.rows import Rows
from aucrank._features.local_coding import DEFAULT_LANDMARKS, fit_local_coding
from aucrank._features.ramps import fit_ramps
from aucrank._validation.weighted_labels import WeightedLabels

_MOST_ADDITIVE_COLUMNS = 110
# With fewer labels, hyperplanes add nothing to the other families.
_LEAST_HYPERPLANE_LABELS = 150


def families(context: Context) -> Iterator[Family]:
    sample = context.sample
    if context.has_enough_rows and sample.scaled.shape[1] <= _MOST_ADDITIVE_COLUMNS:
        yield PiecewiseLinear(
            sample, "additive", prior=1.2, order=45, view=context.bent, fit_map=partial(fit_ramps, standardize=True)
        )
    if sample.labels.effective_n_labels >= _LEAST_HYPERPLANE_LABELS:
        coding = partial(fit_local_coding, n_landmarks=DEFAULT_LANDMARKS, standardize=False)
        yield PiecewiseLinear(
            sample,
            "K-hyperplane",
            prior=0.5,
            order=120,
            view=context.bent,
            projection=context.bent.whitened(20, 0.25, 0.05),
            fit_map=coding,
        )


@dataclass(kw_only=True)
class PiecewiseLinear(ClosedFormFamily):
    fit_map: Callable[..., FeatureMap]

    def feature_map(self, labels: WeightedLabels) -> FeatureMap:
        return self._features

    @cached_property
    def _features(self) -> FeatureMap:
        """Labels play no part in placing the pieces, so all folds share them."""
        rows = Rows(self.points, np.full(len(self.points), U, dtype=np.int8), self.sample.labels.weights)
        return self.fit_map(rows, seed=self.sample.seed)
