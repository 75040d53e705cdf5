"""The loss as a module: its arguments, and from a batch's labels to the sides of each term."""

import torch
from torch import Tensor

from aucrank._core.arguments import read_option, require_fraction
from aucrank._core.errors import InputError
from aucrank._core.labels import N, P, U
from aucrank._core.risks import read_pair_weights
from aucrank.torch._pair_risks import RISKS, as_shares, highest


class AUCLoss(torch.nn.Module):
    """γ·R(P,N) + (1 − γ)·(R(P,U) + R(U,N)), where R(A,B) is the mean of ℓ(a − b) over a batch's pairs of scores.

    It is exact, in O(n log n) time and O(n) memory, and needs no share of positives. A term whose group the batch lacks
    is 0, and the others keep their weights. Half-precision scores are summed, and their loss returned, as float32.

    Args:
        loss: "squared_hinge" for ℓ(z) = max(0, 1 − z)², or "squared" for (1 − z)².
        gamma: γ, from 0 to 1, or three weights for the P-N, P-U and U-N pairs.
        max_fpr: For partial AUC: pair each upper row only with this highest-scored share of the lower side's rows.
    """

    def __init__(
        self,
        loss: str = "squared_hinge",
        *,
        gamma: float | tuple[float, float, float] = 0.5,
        max_fpr: float | None = None,
    ) -> None:
        super().__init__()
        self.loss, self.gamma, self.max_fpr = read_option("loss", loss, RISKS), gamma, max_fpr
        self._weights = read_pair_weights(gamma, tunable=False)
        if max_fpr is not None:
            require_fraction("max_fpr", max_fpr, one=True)

    def forward(self, scores: Tensor, y: Tensor) -> Tensor:
        """`scores` are raw, with no sigmoid. `y` is 1 for positive, 0 or −1 for negative, and NaN for unlabeled."""
        scores, y = _as_vector("scores", scores), _as_vector("y", y)
        if len(scores) != len(y):
            raise InputError(f"There are {len(scores)} scores but {len(y)} labels. Give one of each for every row.")
        scores = scores.to(torch.promote_types(scores.dtype, torch.float32))
        if not len(scores):
            return scores.sum()
        groups, is_readable = _groups(y)
        members, weights = groups.to(scores), self._weights
        shares = as_shares(members)
        lows = shares if self.max_fpr is None else as_shares(highest(scores.detach(), members, self.max_fpr))
        # The two terms of P are one comparison, with a mixture of N and U.
        lower = torch.stack([weights.pn * lows[N] + weights.pu * lows[U], weights.un * lows[N]])
        # Only differences count, and they keep more digits around 0.
        risk = RISKS[self.loss](scores - scores.detach().mean(), torch.stack([shares[P], shares[U]]), lower)
        return risk.where(is_readable.to(risk.device), torch.nan)

    def extra_repr(self) -> str:
        return f"loss={self.loss!r}, gamma={self.gamma!r}, max_fpr={self.max_fpr!r}"


def _as_vector(name: str, values: Tensor) -> Tensor:
    if not isinstance(values, Tensor):
        raise InputError(f"{name} is a {type(values).__name__}. Give a tensor, as from torch.as_tensor({name}).")
    if values.ndim == 0 or values.shape[1:] not in ((), (1,)):
        raise InputError(f"{name} has the shape {tuple(values.shape)}. Give one number a row, as (n,) or (n, 1).")
    return values.reshape(-1).contiguous()


def _groups(y: Tensor) -> tuple[Tensor, Tensor]:
    """Masks of P, N and U, and whether every label has a clear meaning."""
    y = y.to(torch.promote_types(y.dtype, torch.float32))
    zero, minus_one = y == 0, y == -1
    groups = torch.stack([y == 1, zero | minus_one, y.isnan()])
    is_readable = groups.any(0).all() & ~(zero.any() & minus_one.any())
    # Looking at the answer on an accelerator would stall it, so there the loss becomes NaN instead.
    if y.is_cpu and not torch.compiler.is_compiling() and not is_readable:
        raise InputError(
            f"y holds {y[~y.isnan()].unique()[:8].tolist()}. Use 1 for positive, either 0 or -1 for negative, and NaN "
            "for unlabeled. aucrank.encode_labels translates any other coding."
        )
    return groups, is_readable
