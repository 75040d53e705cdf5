"""Sorting and running sums, at about twice the speed of NumPy's own for the long vectors of a solver's step."""

import numpy as np

from aucrank._core.types import Floats, Ints

_LONG, _RUN = 2048, 16
_TRIANGLE = np.triu(np.ones((_RUN, _RUN)))


def ascending(values: Floats) -> tuple[Ints, Floats]:
    """The stable order of float64 values, and the values in it.

    Sorting numbers is three times as fast as sorting indices, so each index takes the place of its value's last digits.
    """
    if len(values) < _LONG // 4:
        order = values.argsort(kind="stable")
        return order, values[order]
    order, places = (values + 0.0).view(np.int64), (1 << len(values).bit_length()) - 1
    order ^= (order >> 63) & (2**63 - 1)  # Negative floats count down.
    order &= ~places
    order |= np.arange(len(values))
    order.sort()
    order &= places
    found = values.take(order)
    if (found[1:] < found[:-1]).any():  # Some differ only in those digits. This sort is quick when so few do.
        mended = found.argsort(kind="stable")
        return order.take(mended), found.take(mended)
    return order, found


def running_sums(values: Floats) -> Floats:
    """`cumsum` of finite values. It waits for each sum in turn, whereas a product adds up many short runs at once."""
    if len(values) < 2 * _LONG:
        return values.cumsum()
    whole, sums = len(values) // _RUN * _RUN, np.empty(len(values))
    runs = np.matmul(values[:whole].reshape(-1, _RUN), _TRIANGLE, out=sums[:whole].reshape(-1, _RUN))
    runs[1:] += runs[:-1, -1].cumsum()[:, None]
    sums[whole:] = values[whole:].cumsum() + sums[whole - 1]
    return sums
