"""What the families of one blend share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aucrank._core.moments import cell_moments
from aucrank._core.rows import Source
from aucrank._core.types import Floats
from aucrank._features.composed import Projection
from aucrank._training.sample import TrainingSample

_MANY_LABELS = 2000
_LEAST_ROWS = 60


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
    def principal_axes(self) -> tuple[Floats, Floats]:
        """The scaled rows' directions of variation as columns, the strongest first, and their variances."""
        sample = self.sample
        moments = cell_moments(sample.scaled, np.zeros(len(sample), dtype=np.int8), sample.labels.weights).cells[0]
        variances, axes = np.linalg.eigh(moments.covariance)
        kept = np.flatnonzero(variances >= 1e-6 * variances[-1])[::-1]
        # An axis's sign is arbitrary, and rounding must not be what sets it.
        signs = np.where(np.cos(np.arange(len(axes))) @ axes[:, kept] < 0, -1, 1)
        return axes[:, kept] * signs, np.maximum(variances[kept], 1e-12)

    def whitened(self, n_axes: int = 20, power: float = 0.25) -> Projection:
        """The strongest axes, whitened only in part, so that a faint one counts without its noise taking over."""
        axes, variances = self.principal_axes
        return Projection((axes / (variances + 0.05 * variances.mean()) ** power)[:, :n_axes])
