"""Families on the squared pair loss, which differ only in their feature map."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from aucrank._blend.family import Candidates, GridFamily
from aucrank._core.labels import N
from aucrank._core.matrices import map_rows
from aucrank._core.moments import cell_moments, column_moments
from aucrank._core.protocols import FeatureMap
from aucrank._core.types import Floats
from aucrank._features.scaling import Scaling
from aucrank._solvers.closed_form import squared_risk
from aucrank._validation.weighted_labels import WeightedLabels


@dataclass(kw_only=True)
class ClosedFormFamily(GridFamily):
    # A factor on the lightest of the three penalties.
    lightest: float = 1.0

    @abstractmethod
    def feature_map(self, labels: WeightedLabels) -> FeatureMap: ...

    def fit(self, labels: WeightedLabels) -> Candidates:
        features, points, columns = self.feature_map(labels), self.points, []
        moments = cell_moments(points, labels.groups, labels.weights, features.transform, features.width)
        for risk in self.risks:
            quadratic = squared_risk(labels.terms(risk), moments)
            within = quadratic.H - np.outer(quadratic.h, quadratic.h)
            typical = np.square(within).sum() / within.trace() if within.trace() > 1e-9 * quadratic.H.trace() else 1.0
            columns += [quadratic.minimizer(alpha) for alpha in typical * self.penalties(self.lightest)]
        coefs = np.column_stack(columns)

        def score_block(block: Floats) -> Floats:
            return features.transform(block) @ coefs

        return Candidates(
            lambda rows: map_rows(score_block, points[rows], width=features.width, tail=coefs.shape[1:]),
            lambda mix: features.scorer(coefs @ mix),
        )

    def stretching(self, labels: WeightedLabels, focus: float) -> Scaling:
        """Multiply each column by its relevance to the power `focus`. With 0, the columns stay as they are."""
        width = self.points.shape[1]
        return Scaling(np.zeros(width), column_relevance(self.points, labels) ** focus if focus else np.ones(width))


def column_relevance(points: Floats, labels: WeightedLabels) -> Floats:
    """How far each column's mean, and its distance from the middle, differ between the groups."""
    everything = column_moments(points, labels.weights)
    deviation = np.sqrt(everything.variance) + 1e-6
    distances = np.abs(points - everything.mean)
    spread = np.sqrt(column_moments(distances, labels.weights).variance) + 0.3 * deviation
    # Negatives from a review would mislead the candidates that are meant to do without them.
    if labels.sizes.all():
        labels = labels.without(labels.groups == N)
    contrast = np.subtract(*labels.side_shares())
    gaps = (contrast @ points / deviation) ** 2 + 0.7 * (contrast @ distances / spread) ** 2
    return np.asarray(np.sqrt(gaps + 0.2 / labels.effective_n_labels))
