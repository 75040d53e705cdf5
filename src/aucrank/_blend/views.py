"""The sample's rows under one scaling, with what families need to know of their shape."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aucrank._core.moments import cell_moments
from aucrank._core.protocols import Transformer
from aucrank._core.types import Floats
from aucrank._features.composed import Projection


@dataclass(frozen=True, eq=False)
class View:
    scaling: Transformer
    points: Floats
    weights: Floats

    @cached_property
    def principal_axes(self) -> tuple[Floats, Floats]:
        """The directions of variation as columns, the strongest first, and their variances."""
        moments = cell_moments(self.points, np.zeros(len(self.points), dtype=np.int8), self.weights).cells[0]
        variances, axes = np.linalg.eigh(moments.covariance)
        kept = np.flatnonzero(variances >= 1e-6 * variances[-1])[::-1]
        # An axis's sign is arbitrary, and rounding must not be what sets it.
        signs = np.where(np.cos(np.arange(len(axes))) @ axes[:, kept] < 0, -1, 1)
        return axes[:, kept] * signs, np.maximum(variances[kept], 1e-12)

    def whitened(self, n_axes: int, power: float, floor: float = 0.02) -> Projection:
        """The strongest axes, each over its variance to this power. The floor keeps a faint one's noise down."""
        axes, variances = self.principal_axes
        return Projection((axes / (variances + floor * variances.mean()) ** power)[:, :n_axes])
