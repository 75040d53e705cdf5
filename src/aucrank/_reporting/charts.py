"""The geometry of the charts, in SVG units."""

from dataclasses import dataclass

import numpy as np

from aucrank._core.labels import GROUP_NAMES, N, P, U
from aucrank._core.types import Floats
from aucrank._evaluation.cuts import list_shares, recall_at
from aucrank._evaluation.quality import Quality

# The plotting area; the template adds margins for the labels.
WIDTH, HEIGHT = 340, 250

_BINS = 20


@dataclass(frozen=True)
class Line:
    """A curve from (0, 0) to (1, 1) and its band, as SVG point lists."""

    points: str
    band: str
    x_label: str
    y_label: str


@dataclass(frozen=True)
class Histogram:
    group: str
    points: str


def gain(quality: Quality) -> Line | None:
    """Recall against the share of the list that is read."""
    if not quality.counts[P]:
        return None
    tops = np.union1d(list_shares(quality), [0, 1])
    recall, low, high = recall_at(quality, tops)
    band = _points(np.append(tops, tops[::-1]), np.append(high, low[::-1]))
    return Line(_points(tops, recall), band, "Share of the list, from the top", "Positives found")


def roc(quality: Quality) -> Line:
    """The ROC curve against negatives, or against unlabeled rows when there are none."""
    curve = quality.curve
    upper, lower = (P, N) if quality.counts[P] and quality.counts[N] else quality.pair
    (left, right), (bottom, top) = curve.band(lower), curve.band(upper)
    band = _points(np.append(left, right[::-1]), np.append(top, bottom[::-1]))
    x_label, y_label = (f"{GROUP_NAMES[group].capitalize()} rows above the cut" for group in (lower, upper))
    return Line(_points(curve.shares[lower], curve.shares[upper]), band, x_label, y_label)


def histograms(quality: Quality) -> list[Histogram]:
    """Each group's distribution of scores, on one scale. The outermost 0.5% join the end bins."""
    curve = quality.curve
    present = [group for group in (U, N, P) if quality.counts[group]]
    pooled = curve.shares[present].mean(axis=0)
    high, low = curve.thresholds[pooled.searchsorted([0.005, 0.995])]
    scores = np.clip(curve.thresholds[1:], low, high)
    places = (scores - low) / (high - low) if 0 < high - low < np.inf else np.full(len(scores), 0.5)
    edges = np.linspace(0, 1, _BINS + 1)
    heights = np.array([np.histogram(places, edges, weights=np.diff(curve.shares[group]))[0] for group in present])
    return [
        Histogram(GROUP_NAMES[group], _points(np.repeat(edges, 2), np.pad(np.repeat(bars, 2), 1)))
        for group, bars in zip(present, 0.95 * heights / heights.max(), strict=True)
    ]


def _points(x: Floats, y: Floats) -> str:
    return " ".join(f"{WIDTH * across:.1f},{HEIGHT * (1 - up):.1f}" for across, up in zip(x, y, strict=True))
