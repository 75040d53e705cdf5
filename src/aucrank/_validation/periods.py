"""Labels from some periods only: comparing them with rows of the same time, and judging forwards.

Other columns stand in for a date, so leaving the date out is not enough. The other rows are weighted until they are
spread over time as the labeled ones are.
"""

from dataclasses import dataclass

import numpy as np

from aucrank._core.labels import GROUPS, N, P, U, group_totals, judged_pair
from aucrank._core.rows import Rows
from aucrank._core.types import Bools, Floats, Ints

# Labels that are less likely than this to be evenly spread over their periods are matched step by step.
_EVEN_SPREAD = 0.01
# There are at most this many steps, each with at least this many labeled rows.
_MOST_STEPS, _LEAST_PER_STEP = 12, 20
# A stretch without labels ends a period if it is this many times the usual gap, and holds this share of the rows.
_BREAK_FACTOR, _BREAK_SHARE = 10, 0.02
_EARLIER_SHARE = 0.6


@dataclass(frozen=True)
class Periods:
    # Step i runs from edges[i − 1] up to edges[i]. The first and last steps, and a missing time, lie outside.
    edges: Floats
    # For each group and step.
    weights: Floats

    def weights_of(self, times: Floats, groups: Ints) -> Floats:
        return self.weights[groups, self.edges.searchsorted(times, "right")]


def labeled_periods(times: Floats, groups: Ints) -> Periods:
    """From a uniform sample of each group. A labeled row with no other row in its step gets weight 0."""
    upper, lower = judged_pair(group_totals(groups))
    known, compared = (P, lower) if upper == P else (N, U)
    edges = _edges(*(np.sort(times[(groups == group) & ~np.isnan(times)]) for group in (known, compared)))
    steps = edges.searchsorted(times, "right")
    counts = np.array([np.bincount(steps[groups == group], minlength=len(edges) + 1) for group in GROUPS])
    wanted = counts[known] * (counts[compared] > 0)
    wanted[[0, -1]] = 0
    # Each group keeps a mean weight of 1.
    totals = counts @ (wanted > 0) / np.maximum((counts > 0) @ wanted, 1)
    return Periods(edges, np.divide(np.outer(totals, wanted), counts, out=np.zeros(counts.shape), where=counts > 0))


def _edges(known: Floats, others: Floats) -> Floats:
    from scipy.stats import ks_2samp  # Slow to import, and only --time needs it.

    if not (len(known) and len(others)):
        return np.zeros(1)
    distinct = np.unique(known)
    before, up_to = others.searchsorted(distinct, "left"), others.searchsorted(distinct, "right")
    gaps = before[1:] - up_to[:-1]
    usual = int(np.quantile(gaps, 0.75, method="lower")) if len(gaps) else 0
    breaks = np.flatnonzero(gaps > max(_BREAK_FACTOR * usual, _BREAK_SHARE * len(others)))
    starts, ends = distinct[np.append(0, breaks + 1)], distinct[np.append(breaks, -1)]
    if usual:  # A period begins a little before its first label, and ends a little after its last.
        starts = np.minimum(starts, others[(others.searchsorted(starts, "left") - usual).clip(min=0)])
        ends = np.maximum(ends, others[(others.searchsorted(ends, "right") + usual - 1).clip(max=len(others) - 1)])
    edges = np.unique([*starts, *np.nextafter(ends, np.inf)])
    inside = others[edges.searchsorted(others, "right") % 2 == 1]
    # Steps add noise, and hide a real change in the rate of positives, so they are cut only on evidence.
    if not len(inside) or ks_2samp(known, inside, method="asymp").pvalue > _EVEN_SPREAD:
        return edges
    size = max(_LEAST_PER_STEP, len(known) // _MOST_STEPS)
    return np.union1d(edges, known[size : len(known) - size // 2 : size])


def earlier_and_later(rows: Rows) -> tuple[Bools, Bools]:
    """The rows before the time by which most labels had come, and the rows of entities that first appear after it."""
    assert rows.times is not None
    entity = np.arange(len(rows)) if rows.keys is None else np.unique(rows.keys, return_inverse=True)[1]
    first_seen = np.full(len(rows), np.inf)
    np.minimum.at(first_seen, entity, rows.times)
    labeled = np.unique(entity[rows.groups == (P if rows.counts[P] else N)])
    cutoff = np.quantile(first_seen[labeled], _EARLIER_SHARE, method="higher")
    return rows.times < cutoff, first_seen[entity] >= cutoff
