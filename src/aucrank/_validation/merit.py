"""The one measure by which candidates are compared on held-out rows."""

import numpy as np

from aucrank._core.labels import GROUPS, N, P, U
from aucrank._core.risks import Pairs, Term, pairs_of
from aucrank._core.types import Floats, Ints
from aucrank._evaluation.auc import pair_auc, placements


class Merit:
    """The mean of the P-U and P-N AUCs, each weighted by how precisely these rows measure it.

    U against N stands in only where no positive is held out: it carries little signal when positives are rare.
    """

    def __init__(self, groups: Ints, weights: Floats | None, *, with_positives: bool) -> None:
        sizes = np.bincount(groups, weights, minlength=len(GROUPS))
        compared = [(a, b) for a, b in (((P, U), (P, N)) if with_positives else ((U, N),)) if sizes[a] and sizes[b]]
        precisions = [1 / (1 / sizes[a] + 1 / sizes[b]) for a, b in compared]
        # Proportional to the inverse of the merit's variance, and 0 where the rows hold no pair to compare.
        self.precision = float(sum(precisions))
        only = np.eye(len(GROUPS), dtype=bool)
        terms = [Term(p / self.precision, only[a], only[b]) for p, (a, b) in zip(precisions, compared, strict=True)]
        self.pairs = pairs_of(terms, groups, weights)
        self._weighted = weights is not None

    def of(self, scores: Floats, max_fpr: float | None = None) -> float:
        """With `max_fpr`, of the partial AUCs against that top share of each lower side."""
        return sum(pairs.weight * self._auc(pairs, scores, max_fpr) for pairs in self.pairs)

    def _auc(self, pairs: Pairs, scores: Floats, max_fpr: float | None) -> float:
        if max_fpr:
            depths = 1 - placements(scores[pairs.upper.rows], scores[pairs.lower.rows], pairs.lower.shares)
            return float(pairs.upper.shares @ np.maximum(1 - depths / max_fpr, 0))
        shares = (pairs.upper.shares, pairs.lower.shares) if self._weighted else ()
        return pair_auc(scores[pairs.upper.rows], scores[pairs.lower.rows], *shares)
