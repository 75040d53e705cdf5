"""The one sampler. Whether a row is drawn depends on its position only, and not on how the rows are cut into blocks."""

from collections.abc import Sequence
from operator import add

import numpy as np
from numpy.typing import ArrayLike

from aucrank._core.hashing import scramble
from aucrank._core.rows import Rows, Source, joined_rows
from aucrank._core.types import Bools, Floats, Ints

# The rows of each group that tuning and the threshold look at. It pins an AUC to about ±0.003.
SAMPLE_ROWS = 20_000
# So many of an entity's rows pin its mean score.
_ENTITY_ROWS = 100


def sampling_rates(counts: ArrayLike, most: ArrayLike) -> Floats:
    """The share of P, N and U that gives about `most` rows of each, and every row of a smaller group."""
    return np.asarray(np.minimum(np.asarray(most) / np.maximum(counts, 1), 1.0))


def is_sampled(positions: Ints, groups: Ints, rates: Floats, seed: int) -> Bools:
    """Which rows belong to the uniform sample that takes the given share of each group."""
    if rates.min() == 1:
        return np.ones(len(groups), dtype=bool)
    return np.asarray(spread_evenly(positions, seed) < (rates * 2**32).astype(np.uint64)[groups])


def draw_sample(source: Source, seed: int, most: int | Sequence[int] = SAMPLE_ROWS) -> Rows:
    """About `most` rows of each group, in source order. `most` is one number, or one each for P, N and U.

    Rows of weight 0 are left out.
    """
    rates = sampling_rates(source.counts, most)

    def pick(rows: Rows) -> list[Rows]:
        # Rows are counted within this source, so that a sample of a sample is an independent draw.
        kept = is_sampled(np.arange(rows.start, rows.start + len(rows)), rows.groups, rates, seed)
        if rows.weights is not None:
            kept &= rows.weights > 0
        return [rows if kept.all() else rows.take(np.flatnonzero(kept))]

    return joined_rows(source.reduce(pick, add))


def draw_entities(source: Source, uniform: Rows, seed: int) -> Rows:
    """A sample of the size of the `uniform` one, with all rows of each drawn entity, or enough rows of a large one."""
    assert uniform.keys is not None
    rates = sampling_rates(source.counts, SAMPLE_ROWS)
    if rates.min() == 1:
        return uniform
    keys, entity, seen = np.unique(uniform.keys, return_inverse=True, return_counts=True)
    stands_for, most = 1 / rates[uniform.groups], max(_ENTITY_ROWS, SAMPLE_ROWS / len(keys))
    # An entity's size can be told only from several of its rows.
    shares = np.where(seen >= 10, np.minimum(most / np.bincount(entity, stands_for), 1), 1)
    entity_rates = sampling_rates(np.bincount(uniform.groups, stands_for * shares[entity], len(rates)), SAMPLE_ROWS)

    def pick(rows: Rows) -> list[Rows]:
        assert rows.keys is not None
        place = keys.searchsorted(rows.keys).clip(max=len(keys) - 1)
        share = np.where((keys[place] == rows.keys) & (rates[rows.groups] < 1), shares[place], 1)
        kept = scramble(rows.keys, seed) / 2**64 <= entity_rates[rows.groups]
        kept &= spread_evenly(rows.positions, seed) < share * 2**32
        return [rows.take(np.flatnonzero(kept if rows.weights is None else kept & (rows.weights > 0)))]

    return joined_rows(source.reduce(pick, add))


def rows_represented(sample: Rows, counts: Floats) -> Floats:
    """How many rows each sampled row stands for, where the full groups have these sizes."""
    return (counts / np.maximum(sample.counts, 1))[sample.groups]


def representative_weights(sample: Rows, counts: Floats) -> Floats:
    """Weights under which the sample stands for groups of these sizes."""
    return rows_represented(sample, counts) * (1.0 if sample.weights is None else sample.weights)


def importance_sample(importance: Floats, most: int) -> tuple[Ints, Floats]:
    """About `most` rows, drawn in proportion to their importance, and how many rows each one stands for."""
    if np.count_nonzero(importance > 0) <= most:
        rows = np.flatnonzero(importance > 0)
        return rows, np.ones(len(rows))
    bar = importance.sum() / most
    for _ in range(2):  # Rows above the bar count once each, which leaves room for more of the others.
        bar = np.minimum(importance, bar).sum() / most
    rows = np.flatnonzero(spread_evenly(np.arange(len(importance))) * (bar / 2**32) < importance)
    return rows, np.maximum(bar / importance[rows], 1)


def spread_evenly(positions: Ints, seed: int = 0) -> Ints:
    """A uint32 for each position, such that those below any bound are an evenly spread sample.

    These are multiples of the golden ratio, which no sorting or period in the rows can line up with.
    """
    places = positions.astype(np.uint32)
    places += scramble(np.zeros(1, dtype=np.uint64), seed).astype(np.uint32)
    places *= np.uint32(0x9E3779B9)
    return places
