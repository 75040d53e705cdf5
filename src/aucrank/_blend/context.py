"""What the families of one blend share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aucrank._blend.views import View
from aucrank._core.labels import N, U
from aucrank._core.rows import Source
from aucrank._core.types import Floats
from aucrank._features.composed import Joined
from aucrank._features.remoteness import fit_remoteness
from aucrank._features.soft_scaling import fit_soft_scaling
from aucrank._training.sample import TrainingSample

_MANY_LABELS = 2000
_LEAST_ROWS = 60
_USUAL_ROWS = 400


@dataclass(frozen=True)
class Context:
    sample: TrainingSample
    # Where the final fit may read more rows. None where the sample's labels are no longer the source's.
    source: Source | None = None
    # A reading of `time.monotonic` after which no family is started.
    deadline: float = np.inf

    @property
    def has_few_labels(self) -> bool:
        """With many labels, the families that guard against scarce ones add nothing."""
        return self.sample.labels.effective_n_labels < _MANY_LABELS

    @property
    def has_enough_rows(self) -> bool:
        """Below 60 distinct rows, only the simplest families are fitted."""
        return len(self.sample) >= _LEAST_ROWS

    @cached_property
    def bent(self) -> View:
        """Robustly scaled: bounded columns, on which no outlier counts for much."""
        return View(self.sample.scaling, self.sample.scaled, self.sample.labels.weights)

    @cached_property
    def unbent(self) -> View:
        sample = self.sample
        scaling = fit_soft_scaling(sample.X, sample.labels.weights, sample.scaling)
        return View(scaling, scaling.transform(sample.X), sample.labels.weights)

    @cached_property
    def remoteness(self) -> tuple[Joined, Floats]:
        """Two outlier scores of unbent rows, by plain and by whitened distance; and the sample's, as if it were new."""
        labels, keys, points = self.sample.labels, self.sample.keys, self.unbent.points
        # The rows are in random order, so the first of a group are a sample of it.
        usual = np.flatnonzero(labels.groups == (U if labels.sizes[U] else N))[:_USUAL_ROWS]
        fitted = [
            fit_remoteness(points[usual], keys[usual], axes) for axes in (None, self.unbent.whitened(60, 0.5).axes)
        ]
        scores = [part.transform(points, keys, landmark_keys) for part, landmark_keys in fitted]
        return Joined(tuple(part for part, _ in fitted)), np.hstack(scores)
