"""AUCLoss against a matrix of every pair, forward and backward: `python -m benchmarks.pytorch.speed`."""

import argparse
import statistics
import time
from functools import partial

import torch

from aucrank.torch import AUCLoss

# The shares of P, N and U in a batch.
MIXES = {"a third each": (1, 1, 1), "half P, half U": (1, 0, 1), "an eighth P, the rest U": (1, 0, 7)}
ROUNDS = 9


def listed_pairs(scores: torch.Tensor, y: torch.Tensor, loss: str) -> torch.Tensor:
    positive, negative, unlabeled = scores[y == 1], scores[y == 0], scores[y.isnan()]
    sides = ((positive, negative), (positive, unlabeled), (unlabeled, negative))
    gaps = ((1 - upper)[:, None] + lower for upper, lower in sides if len(upper) and len(lower))
    return sum((gap if loss == "squared" else gap.relu()).square().mean() for gap in gaps) / 2


def timed(function, scores: torch.Tensor, y: torch.Tensor) -> tuple[float, torch.Tensor]:
    """Seconds, of the processor or else of the clock, and the gradient."""
    clock = time.process_time if scores.is_cpu else time.perf_counter
    started = clock()
    gradient = torch.autograd.grad(function(scores, y), scores)[0].cpu()  # The copy waits for an accelerator.
    return clock() - started, gradient


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.pytorch.speed", description=__doc__)
    parser.add_argument("--batch", type=int, default=8192)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    print("| Loss | Batch | AUCLoss, ms | Listed pairs, ms | Ratio |\n|---|---|---|---|---|")
    for loss in ("squared_hinge", "squared"):
        for name, mix in MIXES.items():
            groups = torch.multinomial(torch.tensor(mix).float(), options.batch, replacement=True)
            y = torch.tensor([1, 0, torch.nan])[groups].to(options.device)
            scores = (torch.randn_like(y) + y.nan_to_num(0.3)).requires_grad_()
            contenders = AUCLoss(loss), partial(listed_pairs, loss=loss)
            rounds = [[timed(function, scores, y) for function in contenders] for _ in range(1 + ROUNDS)]
            torch.testing.assert_close(rounds[0][0][1], rounds[0][1][1], rtol=1e-3, atol=1e-8)
            ours, theirs = (1000 * statistics.median(each[side][0] for each in rounds[1:]) for side in (0, 1))
            print(f"| {loss} | {name} | {ours:.1f} | {theirs:.0f} | {theirs / ours:.0f} × |", flush=True)


if __name__ == "__main__":
    main()
