"""Labels with a weight for each row, and how much can be learned from them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from aucrank._core.labels import GROUPS, N, P, U
from aucrank._core.risks import Pairs, PairWeights, Term, pairs_of
from aucrank._core.types import Bools, Floats, Ints
from aucrank._validation.merit import Merit

# The share of P's pairs that go to N, not U, when negatives far outnumber the known positives.
_MOST_NEGATIVE_SHARE = 0.8
_JUDGING_ROWS, _JUDGING_ROWS_PER_LABEL = 2000, 20


@dataclass(frozen=True)
class WeightedLabels:
    """A group and a weight for each row. A row of weight 0 is held out."""

    groups: Ints
    weights: Floats
    # Numbers from 0 that are equal for rows that are one observation, such as an entity's. None keeps all rows apart.
    units: Ints | None = None

    @cached_property
    def sizes(self) -> Floats:
        """How many independent, equally weighted rows of P, N and U would be as informative (Kish's size)."""
        totals = np.bincount(self.groups, self.weights, len(GROUPS))
        shares = self.weights / np.where(totals, totals, 1)[self.groups]
        squares = np.bincount(self.groups, shares * self.unit_totals(shares), len(GROUPS))
        return np.asarray(np.divide(1, squares, out=np.zeros(len(GROUPS)), where=squares > 0).round(6))

    @property
    def effective_n_labels(self) -> float:
        """The size of the scarcer side, which sets how much a model can learn."""
        sizes = self.sizes
        return float(min(sizes[P], sizes[N] + sizes[U]) if sizes[P] else min(sizes[N], sizes[U]))

    @cached_property
    def merit(self) -> Merit:
        return Merit(self.groups, self.weights, with_positives=bool(self.sizes[P]))

    @property
    def default_risk(self) -> PairWeights:
        """P against a mixture of N and U. Negatives are purer but fewer, so their share grows with their number."""
        sizes = self.sizes
        if not sizes.all():
            return PairWeights(1, 1, 1)
        share = float(sizes[N] * max(_MOST_NEGATIVE_SHARE / (sizes[N] + sizes[P]), 1 / (sizes[N] + sizes[U])))
        return PairWeights(share, 1 - share, 0)

    def terms(self, risk: PairWeights | None = None) -> list[Term]:
        return (risk or self.default_risk).members(self.sizes > 0)[0]

    def pairs(self, risk: PairWeights | None = None) -> list[Pairs]:
        return pairs_of(self.terms(risk), self.groups, self.weights)

    def side_shares(self) -> tuple[Floats, Floats]:
        """Each row's share of the upper side and of the lower side of the default risk."""
        upper, lower = np.zeros((2, len(self.groups)))
        for pairs in self.pairs():
            upper[pairs.upper.rows] += pairs.weight * pairs.upper.shares
            lower[pairs.lower.rows] += pairs.weight * pairs.lower.shares
        return upper, lower

    def unit_totals(self, values: Floats) -> Floats:
        """For each row, the sum of `values` over the rows of its unit and group."""
        if self.units is None:
            return values
        cells = self.units * len(GROUPS) + self.groups
        return np.asarray(np.bincount(cells, values)[cells])

    def without(self, rows: Ints | Bools) -> "WeightedLabels":
        weights = self.weights.copy()
        weights[rows] = 0
        return replace(self, weights=weights)

    def thinned(self) -> "WeightedLabels":
        """With only as many of the first unlabeled rows as a model needs that is to be judged, and not kept."""
        unlabeled = np.flatnonzero(self.groups == U)
        return self.without(unlabeled[max(_JUDGING_ROWS, int(_JUDGING_ROWS_PER_LABEL * self.effective_n_labels)) :])

    def take(self, rows: Ints) -> "WeightedLabels":
        return WeightedLabels(self.groups[rows], self.weights[rows], None if self.units is None else self.units[rows])
