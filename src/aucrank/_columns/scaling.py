"""From a histogram to the bounds, the scale and the profile of a quantity."""

import numpy as np

from aucrank._columns.kinds import INDICATOR, Quantity
from aucrank._columns.sketches import Histogram
from aucrank._core.types import Floats, Ints


def fit_quantity(
    name: str, kind: str, histogram: Histogram, rows: int, style: str, settled: bool, cycles: tuple[str, ...] = ()
) -> Quantity:
    values, counts = histogram.bins()
    typical = float(_quantile(values, counts, 0.5))
    if kind == "boolean":
        low, high, center, scale = 0.0, 1.0, 0.0, 1 / INDICATOR
    else:
        low, high = _fences(values, counts, typical)
        clipped = values.clip(low, high)
        center = float(np.average(clipped, weights=counts))
        deviation = float(np.sqrt(np.average((clipped - center) ** 2, weights=counts)))
        # The floor keeps the few nonzero values of a mostly constant column from becoming outliers.
        scale = max(deviation, float(np.abs(clipped - center).max()) / 12) or 1.0
    # A cut at 1 holds a boolean's share of true cells, however small it is.
    inner = np.ones(1) if kind == "boolean" else _quantile(values, counts, np.linspace(0.1, 0.9, 9))
    cuts = np.unique([low, *inner, np.nextafter(high, np.inf)])
    shares = np.concatenate([[0], np.cumsum(counts)])[np.searchsorted(values, cuts)] / counts.sum()
    below = np.rint(shares * histogram.total).astype(np.int64)
    missing = rows - histogram.total
    return Quantity(name, kind, style, settled, typical, low, high, center, scale, cycles, missing, cuts, below)


def _fences(values: Floats, counts: Ints, typical: float) -> tuple[float, float]:
    """Bounds that ordinary values never reach: the central 98% of them, widened on each side by twice its range."""
    total = counts.sum()
    tail = max(0.01, 1.5 / total) if total >= 10 else 0.0
    first, last = _quantile(values, counts, np.array([tail, 1 - tail]))
    reach = 2 * (last - first)
    if not reach and (other := values != typical).any():
        distances = np.abs(values[other] - typical)
        order = np.argsort(distances)
        reach = 5 * _quantile(distances[order], counts[other][order], 0.5)
    return float(first - reach), float(last + reach)


def _quantile(values: Floats, counts: Ints, share: float | Floats) -> Floats:
    return np.asarray(values[np.searchsorted(np.cumsum(counts), share * counts.sum())])
