"""Sums over pairs, without listing them.

`upper` and `lower` have a row for each comparison and a column for each score, and the pair (i, j) weighs
upper[i]·lower[j]. Scores outside a side weigh 0. So no shape depends on the data, and the host never waits for a value.
Nothing here is a matrix product, which autocast would round.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad


def squared(scores: Tensor, upper: Tensor, lower: Tensor) -> Tensor:
    """ℓ(z) = (1 − z)², whose mean over pairs is (1 − mean_A + mean_B)² + var_A + var_B."""
    sides = torch.stack([upper, lower])
    totals, shares = sides.sum(-1, keepdim=True), as_shares(sides)
    means = (shares * scores).sum(-1, keepdim=True)
    spreads = (shares * (scores - means).square()).sum(-1, keepdim=True)
    return (totals[0] * totals[1] * ((1 - means[0] + means[1]).square() + spreads[0] + spreads[1])).sum()


class _SquaredHinge(torch.autograd.Function):
    """ℓ(z) = max(0, 1 − z)². Autograd would find each slope as the difference of two large sums, and lose digits."""

    # This, and a context that is set up apart, let `torch.func` transform it.
    generate_vmap_rule = True

    @staticmethod
    def forward(scores: Tensor, upper: Tensor, lower: Tensor) -> tuple[Tensor, Tensor]:
        return _sweep(scores, upper, lower)

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Tensor, ...], output: tuple[Tensor, Tensor]) -> None:
        context.mark_non_differentiable(output[1])
        context.save_for_backward(*inputs, output[1])

    @staticmethod
    def backward(context: Any, outer: Tensor, _: Tensor) -> tuple[Tensor, None, None]:
        *inputs, slopes = context.saved_tensors
        # For a second derivative, the slopes need a graph of their own.
        return outer * (_sweep(*inputs)[1] if torch.is_grad_enabled() else slopes), None, None


def squared_hinge(scores: Tensor, upper: Tensor, lower: Tensor) -> Tensor:
    value: Tensor = _SquaredHinge.apply(scores, upper, lower)[0]
    return value


def _sweep(scores: Tensor, upper: Tensor, lower: Tensor) -> tuple[Tensor, Tensor]:
    """The squared hinge's value and gradient.

    A pair's loss is the square of how far the lower score passes the upper's bar, which is 1 below its score. With bars
    and scores on one sorted line, each gap between neighbours adds to every violation that spans it. Those sums are of
    terms of one sign, so single precision loses nothing to cancellation.
    """
    places = _merged_places(scores.detach())
    line = scores.new_zeros(2 * len(scores)).scatter(0, places.flatten(), torch.cat([scores - 1, scores]))
    at_bars, at_lows = places[:, None].expand(-1, len(upper), -1)
    empty, gaps = scores.new_zeros(len(upper), len(line)), line.diff()
    # Each gap's length times the weight of the bars below it, and of the lower scores above it.
    below = gaps * empty.scatter(1, at_bars, upper).cumsum(1)[:, :-1]
    above = gaps * _from_the_top(empty.scatter(1, at_lows, lower))[:, 1:]
    # At each point, the weighted sum of the distances down to the bars, and up to the lower scores.
    down, up = pad(below.cumsum(1), (1, 0)), pad(_from_the_top(above), (0, 1))
    slopes = 2 * (lower * down.gather(1, at_lows) - upper * up.gather(1, at_bars)).sum(0)
    return (below * (up[:, :-1] + up[:, 1:])).sum(), slopes


def _merged_places(scores: Tensor) -> Tensor:
    """Where each row's bar, and then its score, stands among all of those in ascending order. One sort serves both."""
    ascending, order = scores.sort()
    ranks = torch.arange(len(scores), device=scores.device)
    passed = torch.searchsorted(ascending, ascending - 1)
    # The score of rank r lies above each bar that has at most r scores below it.
    bars_below = ranks.new_zeros(len(scores) + 1).scatter_add(0, passed, torch.ones_like(ranks)).cumsum(0)[:-1]
    places = ranks + torch.stack([passed, bars_below])
    return torch.empty_like(places).scatter(1, order.expand(2, -1), places)


def highest(scores: Tensor, members: Tensor, share: float) -> Tensor:
    """Each row's part in the highest-scored `share` of each set of `members`. Ties at the cut get equal parts."""
    ascending, order = scores.sort()
    from_place = pad(_from_the_top(members[:, order]), (0, 1))
    at_least, higher = (from_place[:, torch.searchsorted(ascending, scores, side=side)] for side in ("left", "right"))
    room = share * from_place[:, :1] - higher
    return members * (room / (at_least - higher).clamp(min=1)).clamp(0, 1)


def as_shares(sides: Tensor) -> Tensor:
    """Weights that sum to 1 on each side, or to 0 on an empty one."""
    totals = sides.sum(-1, keepdim=True)
    return sides / totals.where(totals > 0, 1)


def _from_the_top(values: Tensor) -> Tensor:
    return values.flip(-1).cumsum(-1).flip(-1)


RISKS = {"squared_hinge": squared_hinge, "squared": squared}
