"""What a compact model loses against the blend, on rows that it was not fitted to.

The labels cannot tell: the blend has learned them, and has passed that on. So the blend's out-of-fold scores say how
dense the positives are at each depth of its list, and a row counts by that density wherever the compact model puts it.

That takes every wrinkle of the blend for knowledge, though some come from its random choices. A second draw of the
blend has other such wrinkles, so as the judge of both models it counts only what the two draws share.
"""

from dataclasses import dataclass

import numpy as np

from aucrank._core.labels import group_totals, judged_pair
from aucrank._core.types import Floats
from aucrank._evaluation.auc import placements
from aucrank._evaluation.quality import OutOfFold, Quality

_DEPTHS = np.array([0, 0.003, 0.01, 0.03, 0.06, 0.12, 0.2, 0.3, 0.45, 0.65, 1])
# Before any evidence, so many positives lie as a list with an AUC of 5/6 would place them.
_PRIOR_POSITIVES, _PRIOR_POWER = 3, 5
# The top is this share of the rows, or so many of them if that is more.
_TOP_SHARE, _LEAST_TOP = 0.05, 20
# The loss in AUC may be this share of the stated AUC's interval, about a standard error, within these bounds.
_INTERVAL_SHARE, _LOSS_BOUNDS = 0.25, (0.0001, 0.004)
# At least this share of the blend's top must stay in the top, which may lose so much of its expected finds.
_LEAST_SHARED, _MOST_FINDS_LOST = 0.7, 0.05
# This share of a limit is too little to prefer a larger model for.
_NEGLIGIBLE = 0.1


@dataclass(frozen=True)
class Fidelity:
    auc_loss: float
    # The length of the top, and how many of the judge's top rows are in the compact model's and in the blend's.
    top: int
    shared: int
    # None where the blend is the judge.
    shared_by_blend: int | None
    finds_lost: float
    # The loss in AUC, and the largest loss of any kind, over what is allowed. Up to 1, the model is faithful.
    auc_excess: float
    excess: float

    def is_as_good_as(self, other: "Fidelity") -> bool:
        """Whether it is faithful, and loses hardly more than the other."""
        keeps_top = self.finds_lost <= other.finds_lost + _NEGLIGIBLE * _MOST_FINDS_LOST
        return self.excess <= 1 and keeps_top and self.auc_excess <= other.auc_excess + _NEGLIGIBLE


@dataclass(frozen=True)
class Standard:
    """What the blend's own figures ask of a stand-in."""

    # Of positives, between each two of _DEPTHS.
    densities: Floats
    most_auc_loss: float

    def check(self, blend: Floats, compact: Floats, weights: Floats, judge: Floats | None = None) -> Fidelity:
        """From the models' scores of rows that stand for so many of the table's. The blend is the default `judge`."""
        is_own_judge, judge = judge is None, blend if judge is None else judge
        judged, theirs, ours = (placements(scores, scores, weights) for scores in (judge, blend, compact))
        densities = np.interp(1 - judged, (_DEPTHS[1:] + _DEPTHS[:-1]) / 2, self.densities)
        auc_loss = max(float(np.average(theirs - ours, weights=weights * densities)), 0.0)
        top = min(max(round(_TOP_SHARE * len(blend)), _LEAST_TOP), -(-len(blend) // 2))
        best, listed = (np.argsort(-scores, kind="stable")[:top] for scores in (blend, compact))
        shared_by_blend, shared = (int((judge[rows] >= np.sort(judge)[-top]).sum()) for rows in (best, listed))
        finds_lost = float(1 - densities[listed].sum() / densities[best].sum())
        excesses = (
            auc_loss / self.most_auc_loss,
            finds_lost / _MOST_FINDS_LOST,
            (1 - shared / max(shared_by_blend, 1)) / (1 - _LEAST_SHARED),
        )
        beside = None if is_own_judge else shared_by_blend
        return Fidelity(auc_loss, top, shared, beside, finds_lost, excesses[0], max(excesses))


def standard_of(held_out: OutOfFold | None, quality: Quality | None) -> Standard:
    counts = _PRIOR_POSITIVES * -np.diff((1 - _DEPTHS) ** _PRIOR_POWER)
    most_loss = _LOSS_BOUNDS[1]
    if held_out is not None and quality is not None:
        weights = np.ones(len(held_out.groups)) if held_out.weights is None else held_out.weights
        sizes = group_totals(held_out.groups)
        represented = weights * (np.asarray(quality.counts) / np.maximum(sizes, 1))[held_out.groups]
        upper = held_out.groups == judged_pair(sizes)[0]
        depths = 1 - placements(held_out.scores[upper], held_out.scores, represented)
        counts += np.histogram(depths, _DEPTHS, weights=weights[upper] / weights[upper].mean())[0]
        most_loss = float(np.clip(_INTERVAL_SHARE * (quality.auc.high - quality.auc.low), *_LOSS_BOUNDS))
    return Standard(falling_densities(counts, _DEPTHS), most_loss)


def falling_densities(counts: Floats, edges: Floats) -> Floats:
    """Isotonic regression of a few bins, by its min-max formula. SciPy's is slow to import."""
    totals, bins = np.append(0, counts.cumsum()), range(1, len(edges))
    slopes = [(totals[stop:, None] - totals[:stop]) / (edges[stop:, None] - edges[:stop]) for stop in bins]
    return np.array([spanning.max(axis=0).min() for spanning in slopes])
