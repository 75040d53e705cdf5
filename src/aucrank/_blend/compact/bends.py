"""Where to bend each column: a few ramps, spent on the columns and the ranges that the scores depend on."""

import heapq
from itertools import pairwise
from typing import Any

import numpy as np

from aucrank._blend.compact.teacher import Curve
from aucrank._core.types import Floats
from aucrank._features.ramps import Ramps

# How much it counts to halve a piece that is straight already, beside following the column's curve.
_HALVING = 0.3
# A column's effect by itself is measured on so many ranges. One with no such effect still gets this share of the mean.
_RANGES, _LEAST_EFFECT = 8, 0.2
# A line that misses a curve by more than this share of its height, as a far outlier makes it, is bent free of charge.
_CROOKED = 0.12


def fit_bends(values: Floats, curves: list[Curve], scores: Floats, weights: Floats, n_bends: int) -> Ramps:
    """One ramp for each column of `values`, and about `n_bends` more, by splitting the piece that gains most."""
    weights = weights / weights.sum()
    deviations = weights * (scores - weights @ scores)
    bendable = [column for column, curve in enumerate(curves) if len(curve.knots) > 2]
    masses: dict[int, Any] = {}
    effects: dict[int, float] = {}
    for column in bendable:
        knots = curves[column].knots
        places = knots[:-1].searchsorted(values[:, column])
        masses[column], ranges = np.bincount(places, weights, len(knots)), places * _RANGES // len(knots)
        effects[column] = np.sqrt((np.bincount(ranges, deviations) ** 2 / (np.bincount(ranges, weights) + 1e-9)).sum())
    least = _LEAST_EFFECT * sum(effects.values()) / max(len(effects), 1)
    kept = [[0, len(curve.knots) - 1] for curve in curves]
    splits: list[tuple[float, int, int, int, int]] = []

    def offer(column: int, first: int, last: int) -> None:
        if last - first > 1:
            (knots, levels), piece = curves[column], slice(first, last + 1)
            gains = _gains(knots[piece], levels[piece], masses[column][piece])
            gain = round(float(gains.max() * np.sqrt(effects[column] + least)), 6)
            is_crooked = _misfit(knots[piece], levels[piece], masses[column][piece]) > _CROOKED * np.ptp(levels)
            worth = np.abs(_off_the_line(knots[piece], levels[piece]))[1:-1] if is_crooked else gains
            middle = first + 1 + int(worth.round(6).argmax())
            heapq.heappush(splits, (-np.inf if is_crooked else -gain, column, first, middle, last))

    for column in bendable:
        offer(column, *kept[column])
    while splits and n_bends:
        priority, column, first, middle, last = heapq.heappop(splits)
        n_bends -= priority > -np.inf
        kept[column].append(middle)
        offer(column, first, middle)
        offer(column, middle, last)
    pieces = [
        # A short piece is stretched, so that training takes notice of it.
        (column, knots[first], knots[last], np.sqrt((levels[last] - levels[first]) * np.ptp(levels)))
        for column, (knots, levels) in enumerate(curves)
        for first, last in pairwise(sorted(kept[column]))
    ]
    return Ramps(*map(np.array, zip(*pieces, strict=True)))


def _off_the_line(knots: Floats, levels: Floats) -> Floats:
    return np.asarray(levels - levels[0] - (levels[-1] - levels[0]) * ((knots - knots[0]) / (knots[-1] - knots[0])))


def _misfit(knots: Floats, levels: Floats, masses: Floats) -> float:
    """The standard deviation of a piece around its line, which counts by the piece's share of the rows."""
    gaps = _off_the_line(knots, levels)
    return float(np.sqrt(masses @ (gaps - masses @ gaps / (masses.sum() + 1e-9)) ** 2))


def _gains(knots: Floats, levels: Floats, masses: Floats) -> Floats:
    """What a bend at each inner knot of a piece is worth."""
    rise, below = levels[-1] - levels[0], masses.cumsum() - masses / 2 - masses[0] / 2
    halving = rise * np.sqrt(np.minimum(below, below[-1] - below).clip(0))
    return np.asarray(np.abs(_off_the_line(knots, levels)) * np.sqrt(below[-1] + 0.01) + _HALVING * halving)[1:-1]
