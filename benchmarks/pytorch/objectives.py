"""The losses that are compared, each with its optimizer and its learning rates."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch.nn.functional import softplus

from aucrank.torch import AUCLoss

ADAM_RATES = (3e-4, 2e-3, 1e-2)


@dataclass(frozen=True)
class Objective:
    # From a network, a learning rate, a weight decay and U's true share of positives, to a loss and an optimizer.
    build: Callable
    rates: tuple[float, ...] = ADAM_RATES


def with_adam(loss_at_share: Callable) -> Objective:
    def build(network, rate, decay, share):
        return loss_at_share(share), torch.optim.Adam(network.parameters(), rate, weight_decay=decay, fused=True)

    return Objective(build)


def balanced_cross_entropy(scores, y):
    return (softplus(-scores[y == 1]).mean() + softplus(scores[y.isnan()]).mean()) / 2


def non_negative_pu(share: float):
    """Kiryo, Niu, du Plessis and Sugiyama (2017), with β = 0 and γ = 1.

    It has the logistic loss, which on usps ranks far better than their sigmoid loss.
    """

    def loss(scores, y):
        positive, unlabeled = scores[y == 1], scores[y.isnan()]
        negative_risk = softplus(unlabeled).mean() - share * softplus(positive).mean()
        return share * softplus(-positive).mean() + negative_risk if negative_risk >= 0 else -negative_risk

    return loss


def libauc(network, rate, decay, share):
    """Its AUC-margin loss on the sigmoid of the scores, with its own optimizer. Unlabeled rows count as negative."""
    from libauc.losses import AUCMLoss
    from libauc.optimizers import PESG

    margin = AUCMLoss(device="cpu")
    optimizer = PESG(network.parameters(), margin, lr=rate, weight_decay=decay, verbose=False, device="cpu")
    return lambda scores, y: margin(scores.sigmoid(), y.nan_to_num(0)), optimizer


OBJECTIVES = {
    "AUCLoss": with_adam(lambda _: AUCLoss(gamma=0)),
    "Balanced cross-entropy": with_adam(lambda _: balanced_cross_entropy),
    "Non-negative PU, told the share": with_adam(non_negative_pu),
    "LibAUC": Objective(libauc, (0.3, 1.0, 3.0)),
}
