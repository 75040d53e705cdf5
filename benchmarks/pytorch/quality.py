"""One small network under several losses, from known positives and unlabeled rows.

Run as `python -m benchmarks.pytorch.quality --data DIR`. Every loss gets the same initial weights, batches, number of
candidates and checkpoints, and the best by held-out P against U is measured on the official test rows.
"""

import argparse
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice, product, repeat
from pathlib import Path

import joblib
import numpy as np
import torch

import aucrank
from aucrank.torch import PNUBatchSampler
from benchmarks.pytorch.objectives import OBJECTIVES
from benchmarks.quality import sets

KNOWN = (100, 1000)
DECAYS = (1e-4, 1e-2)
HIDDEN, BATCH, BATCH_POSITIVES, STEPS, CHECK_EVERY = 128, 256, 64, 600, 50
# A fifth of each group is held out, but no more rows than this.
MOST_HELD_OUT = 4000


@dataclass(frozen=True)
class Task:
    X: torch.Tensor
    y: torch.Tensor
    held_X: torch.Tensor
    held_y: np.ndarray
    test_X: torch.Tensor
    test_y: np.ndarray
    share: float


@cache
def pixels(folder: Path, name: str) -> torch.Tensor:
    X = torch.tensor(sets.load(folder, name).X, dtype=torch.float32)
    return (X - X.min()) / (X.max() - X.min())


def draw(folder: Path, name: str, known: int, seed: int) -> Task:
    data, X = sets.load(folder, name), pixels(folder, name)
    rows = np.random.default_rng([seed, known]).permutation(np.flatnonzero(~data.official_test))
    is_known = (data.truth[rows] == 1) & (data.truth[rows].cumsum() <= known)
    parts = [np.split(group, [min(len(group) // 5, MOST_HELD_OUT)]) for group in (rows[is_known], rows[~is_known])]
    held, train = map(np.concatenate, zip(*parts, strict=True))
    y = np.full(len(X), np.nan, dtype=np.float32)
    y[rows[is_known]] = 1
    test, share = data.official_test, float(data.truth[rows[~is_known]].mean())
    return Task(X[train], torch.tensor(y[train]), X[held], y[held], X[test], data.truth[test], share)


def train(task: Task, objective: str, rate: float, decay: float, seed: int) -> dict:
    """The best checkpoint's held-out AUC, and its true AUC."""
    torch.manual_seed(seed)
    network = torch.nn.Sequential(torch.nn.Linear(task.X.shape[1], HIDDEN), torch.nn.ReLU(), torch.nn.Linear(HIDDEN, 1))
    loss, optimizer = OBJECTIVES[objective].build(network, rate, decay, task.share)
    sampler = PNUBatchSampler(task.y, BATCH, min_per_group=BATCH_POSITIVES, random_state=seed)
    best, state = {"held_out": 0.0, "rate": rate, "decay": decay}, None
    for step, rows in enumerate(map(torch.tensor, islice(chain.from_iterable(repeat(sampler)), STEPS)), 1):
        optimizer.zero_grad()
        loss(network(task.X[rows])[:, 0], task.y[rows]).backward()
        optimizer.step()
        if step % CHECK_EVERY == 0:
            held_out = aucrank.metrics.auc_pu(task.held_y, scores(network, task.held_X))
            if held_out > best["held_out"]:
                best |= {"held_out": held_out, "step": step}
                state = {name: values.clone() for name, values in network.state_dict().items()}
    network.load_state_dict(state)
    return best | {"test": aucrank.metrics.auc(task.test_y, scores(network, task.test_X))}


@torch.no_grad()
def scores(network: torch.nn.Module, X: torch.Tensor) -> np.ndarray:
    return network(X)[:, 0].numpy()


def candidates(folder: Path, name: str, known: int, seed: int, objective: str) -> list[dict]:
    task = draw(folder, name, known, seed)
    return [train(task, objective, rate, decay, seed) for rate, decay in product(OBJECTIVES[objective].rates, DECAYS)]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.pytorch.quality", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder with papers/")
    parser.add_argument("--set", default="mnist", choices=("mnist", "usps"))
    parser.add_argument("--cache", type=Path, default=Path("build/pytorch"), help="delete it to measure again")
    parser.add_argument("--draws", type=int, default=5)
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # Weights that decay towards 0 would slow some candidates many times over.
    cached = joblib.Memory(options.cache, verbose=0).cache(candidates, ignore=["folder"])
    print("| Known | Loss | Test AUC | Less AUCLoss's, ± s.e. | Rates chosen |\n|---|---|---|---|---|")
    for known in KNOWN:
        found = {}
        for objective in OBJECTIVES:
            draws = [cached(options.data, options.set, known, seed, objective) for seed in range(options.draws)]
            chosen = [max(tried, key=lambda result: result["held_out"]) for tried in draws]
            found[objective] = np.array([result["test"] for result in chosen])
            gaps, rates = found[objective] - found["AUCLoss"], " ".join(f"{result['rate']:g}" for result in chosen)
            gap = f"{gaps.mean():+.4f} ± {gaps.std(ddof=1) / len(gaps) ** 0.5:.4f}" if gaps.any() else ""
            print(f"| {known:,} | {objective} | {found[objective].mean():.4f} | {gap} | {rates} |", flush=True)


if __name__ == "__main__":
    main()
