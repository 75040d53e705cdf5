"""Pair risks as functions of the scores, with their derivatives. No pair is ever listed."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Protocol

import numpy as np

from aucrank._core.ordering import ascending, running_sums
from aucrank._core.risks import Pairs
from aucrank._core.types import Floats


class Expansion(Protocol):
    """One term's mean pair loss around given scores. Its methods add their result into `out`."""

    value: float

    def add_gradient(self, out: Floats) -> None: ...

    def add_curvature(self, out: Floats) -> None:
        """The Hessian's diagonal."""

    def add_hessian_product(self, direction: Floats, out: Floats) -> None: ...


Loss = Callable[[Pairs, Floats], Expansion]


class RiskAt:
    """A whole risk and its derivatives with respect to the scores."""

    def __init__(self, loss: Loss, pairs: Sequence[Pairs], scores: Floats) -> None:
        self._parts = [loss(comparison, scores) for comparison in pairs]
        self.value = sum(part.value for part in self._parts)
        self.gradient = np.zeros(len(scores))
        for part in self._parts:
            part.add_gradient(self.gradient)

    @cached_property
    def curvature(self) -> Floats:
        out = np.zeros(len(self.gradient))
        for part in self._parts:
            part.add_curvature(out)
        return out

    def hessian_product(self, direction: Floats) -> Floats:
        out = np.zeros(len(direction))
        for part in self._parts:
            part.add_hessian_product(direction, out)
        return out


class Squared:
    """ℓ(z) = (1 − z)², whose mean over pairs is (1 − mean_A + mean_B)² + var_A + var_B. O(n)."""

    def __init__(self, pairs: Pairs, scores: Floats) -> None:
        self._pairs, self._scores = pairs, scores
        upper, lower, gap = self._centred(scores)
        spread = pairs.upper.shares @ upper**2 + pairs.lower.shares @ lower**2
        self.value = float(pairs.weight * ((1 - gap) ** 2 + spread))

    def add_gradient(self, out: Floats) -> None:
        self._add_residuals(self._scores, 1.0, out)

    def add_curvature(self, out: Floats) -> None:
        for side in (self._pairs.upper, self._pairs.lower):
            out[side.rows] += 2 * self._pairs.weight * side.shares

    def add_hessian_product(self, direction: Floats, out: Floats) -> None:
        self._add_residuals(direction, 0.0, out)

    def _centred(self, scores: Floats) -> tuple[Floats, Floats, float]:
        upper, lower = scores[self._pairs.upper.rows], scores[self._pairs.lower.rows]
        upper_mean, lower_mean = self._pairs.upper.shares @ upper, self._pairs.lower.shares @ lower
        return upper - upper_mean, lower - lower_mean, float(upper_mean - lower_mean)

    def _add_residuals(self, scores: Floats, margin: float, out: Floats) -> None:
        pairs = self._pairs
        upper, lower, gap = self._centred(scores)
        out[pairs.upper.rows] += 2 * pairs.weight * pairs.upper.shares * (upper + (gap - margin))
        out[pairs.lower.rows] += 2 * pairs.weight * pairs.lower.shares * (lower - (gap - margin))


class SquaredHinge:
    """ℓ(z) = max(0, 1 − z)². O(n log n) to build, then O(n) for each derivative.

    A pair violates its margin when the lower row's score passes the upper row's bar, which is its score less 1. With
    bars ascending and lower scores descending, each row's violating partners are a prefix of the other side.
    """

    def __init__(self, pairs: Pairs, scores: Floats) -> None:
        bars, lows = scores.take(pairs.upper.rows) - 1, scores.take(pairs.lower.rows)
        # Rows with no violating partner play no part.
        upper, lower = np.flatnonzero(bars < lows.max()), np.flatnonzero(lows > bars.min())
        # A lower row that only ties with a bar comes before it.
        order, values = ascending(np.concatenate([lows.take(lower), bars.take(upper)]))
        is_upper = order >= len(lower)
        at_upper, at_lower = np.flatnonzero(is_upper), np.flatnonzero(~is_upper)[::-1].copy()
        bars, lows = values.take(at_upper), values.take(at_lower)
        upper, lower = upper.take(order.take(at_upper) - len(lower)), lower.take(order.take(at_lower))
        self._upper, self._lower = pairs.upper.rows.take(upper), pairs.lower.rows.take(lower)
        self._upper_shares = pairs.upper.shares.take(upper) * (2 * pairs.weight)
        self._lower_shares = pairs.lower.shares.take(lower)

        # The position of each row's last partner on the other side.
        self._upper_last = np.arange(len(lows) - 1, len(order) - 1) - at_upper
        self._lower_last = at_lower - np.arange(len(lows), 0, -1)
        self._upper_mass = running_sums(self._lower_shares).take(self._upper_last)
        self._lower_mass = running_sums(self._upper_shares).take(self._lower_last)

        centre = bars[len(bars) // 2] if len(bars) else 0.0  # Keeps the sums below from cancelling.
        bars, lows = bars - centre, lows - centre
        self._slopes = self._differences(bars, lows)
        self.value = max(float(self._slopes[0] @ bars + self._slopes[1] @ lows) / 2, 0.0)

    def add_gradient(self, out: Floats) -> None:
        self._add(self._slopes, out)

    def add_curvature(self, out: Floats) -> None:
        self._add((self._upper_shares * self._upper_mass, self._lower_shares * self._lower_mass), out)

    def add_hessian_product(self, direction: Floats, out: Floats) -> None:
        self._add(self._differences(direction.take(self._upper), direction.take(self._lower)), out)

    def _differences(self, upper: Floats, lower: Floats) -> tuple[Floats, Floats]:
        """For each row, the weighted sum over its partners of its own value less the partner's."""
        upper_partners = running_sums(self._lower_shares * lower).take(self._upper_last)
        lower_partners = running_sums(self._upper_shares * upper).take(self._lower_last)
        return (
            self._upper_shares * (self._upper_mass * upper - upper_partners),
            self._lower_shares * (self._lower_mass * lower - lower_partners),
        )

    def _add(self, values: tuple[Floats, Floats], out: Floats) -> None:
        np.add.at(out, self._upper, values[0])
        np.add.at(out, self._lower, values[1])


def mean_hinge(pairs: Sequence[Pairs], scores: Floats) -> float:
    """The risk under ℓ(z) = max(0, 1 − z), which is the pull of the squared hinge on the lower side."""
    total = 0.0
    for comparison in pairs:
        total += RiskAt(SquaredHinge, [comparison], scores).gradient[comparison.lower.rows].sum() / 2
    return total


# A loss entered here is an option of `loss=`, in `fit` and `partial_fit`, and is solved by Newton's method.
SMOOTH_LOSSES: dict[str, Loss] = {"squared_hinge": SquaredHinge, "squared": Squared}
# The plain hinge has no second derivative, so Pegasos solves it.
LOSSES = (*SMOOTH_LOSSES, "hinge")
