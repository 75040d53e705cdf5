"""Families that model where the positives lie: far from the usual rows, in one ellipsoid, or next to known ones."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from aucrank._blend.context import Context
from aucrank._blend.family import Candidates, Family
from aucrank._core.labels import P
from aucrank._core.matrices import dense
from aucrank._core.moments import cell_moments
from aucrank._core.operators import DenseOperator
from aucrank._core.protocols import Transformer
from aucrank._core.types import Floats
from aucrank._features.composed import CombinedScorer
from aucrank._features.densities import Ellipsoids, Neighbourhoods
from aucrank._features.landmarks import squared_distances
from aucrank._validation.weighted_labels import WeightedLabels

_MOST_POSITIVES, _USUAL_ROWS = 300, 600
# A positive's neighbourhood is measured at these two shares of the other rows.
_NEAR, _FAR = 0.02, 0.3


def families(context: Context) -> Iterator[Family]:
    sample = context.sample
    if context.has_few_labels and context.has_enough_rows and sample.labels.sizes[P]:
        view = context.unbent
        yield Outliers(sample, "outlier scores", prior=0.6, order=60, view=view, context=context)
        yield Ellipsoid(sample, "ellipsoid", prior=0.8, order=80, view=view, projection=view.whitened(30, 0))
        yield Neighbours(
            sample, "nearest positives", prior=0.4, order=100, view=view, projection=view.whitened(60, 0.4)
        )


class _TwoCandidates(Family):
    n_candidates = 2

    def _combined(self, features: Transformer, coefs: Floats) -> Candidates:
        return Candidates(
            lambda rows: features.transform(self.points[rows]) @ coefs,
            lambda mix: CombinedScorer(features, coefs @ mix),
        )


@dataclass(kw_only=True)
class Outliers(_TwoCandidates):
    context: Context
    reads_labels = False

    def fit(self, labels: WeightedLabels) -> Candidates:
        features, scores = self.context.remoteness
        return Candidates(lambda rows: dense(scores[rows]), lambda mix: CombinedScorer(features, mix))


class Ellipsoid(_TwoCandidates):
    """Quadratic discriminant analysis, with the positives' covariance pulled towards that of the other rows."""

    def fit(self, labels: WeightedLabels) -> Candidates:
        upper, lower = labels.side_shares()
        sides = cell_moments(self.points, (upper == 0).astype(np.int8), upper + lower).cells
        positive, usual = sides[0], sides[1]
        width, n_labels = self.points.shape[1], labels.effective_n_labels
        spread = usual.covariance + (0.02 * usual.covariance.trace() / width or 1.0) * np.eye(width)
        pulled = [
            (n_labels * positive.covariance + pull * spread) / (n_labels + pull)
            for pull in (2 * width + 10, 0.4 * width + 3)
        ]
        whitenings = np.linalg.cholesky(np.linalg.inv([spread, *pulled]))
        features = Ellipsoids(np.array([usual.mean, positive.mean, positive.mean]), whitenings)
        return self._combined(features, np.vstack([np.ones(2), -np.eye(2)]))


class Neighbours(_TwoCandidates):
    """A row scores high if it is among the nearest rows of some positive, however sparse that region is."""

    def fit(self, labels: WeightedLabels) -> Candidates:
        upper, lower = labels.side_shares()
        known, usual = np.flatnonzero(upper)[:_MOST_POSITIVES], np.flatnonzero(lower)[:_USUAL_ROWS]
        positives = dense(self.points[known])
        distances = squared_distances(DenseOperator(dense(self.points[usual])), positives)
        floor = 0.02 * float(np.median(distances)) or 1.0
        near, far = np.log(np.quantile(distances, [_NEAR, _FAR], axis=0) + floor)
        slopes = np.log(_FAR / _NEAR) / (far - near + 0.05)
        slopes = np.sqrt(slopes * np.median(slopes))
        features = Neighbourhoods(
            positives, upper[known], floor, slopes, np.log(_FAR) - slopes * far, np.array([0.7, 1.3])
        )
        return self._combined(features, np.eye(2))
