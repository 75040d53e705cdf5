"""The stopping rule on made-up reading orders: its errors, the share it reads, and how often its range holds.

python -m benchmarks.stopping [runs]
"""

import sys
from collections.abc import Iterator

import numpy as np

from aucrank._evaluation.stopping import Checks, assess_stopping, certified_recall, random_draws
from benchmarks.quality import hypergeometric

RECALL = 0.95
# The number of rows, and for each kind of positive its number and its mean score. Negatives have a mean of 0.
CASES = {
    "useless model": (2_000, [(300, 0.0)]),
    "weak model": (400, [(40, 1.5)]),
    "good model": (4_000, [(160, 2.5)]),
    "a tenth unseen": (4_000, [(144, 3.0), (16, 0.0)]),
    "a fifth buried": (4_000, [(128, 3.0), (32, -3.0)]),
    "many positives": (20_000, [(1_000, 2.0)]),
}


def reading_order(rows: int, kinds: list[tuple[int, float]], rng: np.random.Generator) -> np.ndarray:
    """Whether each row is positive, from the highest score to the lowest."""
    counts, means = zip(*kinds, strict=True)
    scores = rng.normal(size=rows)
    scores[: sum(counts)] += np.repeat(means, counts)
    return np.argsort(-scores) < sum(counts)


def review(order: np.ndarray, batch: int, rng: np.random.Generator, recall: float = RECALL) -> Iterator[Checks]:
    """The checks after each batch of a review that follows `order`, but for the random rows that the rule asks for."""
    checks = Checks(np.zeros(0, bool), np.zeros(0, bool), len(order))
    while len(order):
        count = min(batch, len(order))
        picked = count - random_draws(checks, recall, count)
        rows = np.append(np.arange(picked), picked + rng.choice(len(order) - picked, count - picked, replace=False))
        drawn = np.arange(count) >= picked
        checks = Checks(np.append(checks.found, order[rows]), np.append(checks.drawn, drawn), len(order) - count)
        order = np.delete(order, rows)
        yield checks


def stop(order: np.ndarray, batch: int, rng: np.random.Generator, recall: float = RECALL) -> Checks:
    """The checks at the first moment that the rule lets the review stop."""
    return next(checks for checks in review(order, batch, rng, recall) if certified_recall(checks)[0] >= recall)


def range_holds(order: np.ndarray, checks: Checks) -> bool:
    status = assess_stopping(checks, RECALL)
    return status.remaining_low <= order.sum() - checks.found.sum() <= status.remaining_high


def measure(order: np.ndarray, rng: np.random.Generator) -> list[float]:
    """Our error and share read, the rival's, and whether the range holds at four moments of the review."""
    rows, batch = len(order), round(len(order) / 50)
    ours = stop(order, batch, rng)
    read = len(ours.found)
    ends = (min(end, rows) for end in range(batch, rows + batch, batch))
    rivals = next(end for end in ends if hypergeometric.can_stop(order[:end], rows - end, RECALL))
    half_found = min(int(np.searchsorted(ours.found.cumsum(), order.sum() / 2)), read)
    moments = [read // 10, half_found, read // 2, 9 * read // 10]
    return [
        ours.found.sum() / order.sum() < RECALL,
        read / rows,
        order[:rivals].sum() / order.sum() < RECALL,
        rivals / rows,
        *(range_holds(order, Checks(ours.found[:end], ours.drawn[:end], rows - end)) for end in moments),
    ]


def main(runs: int = 200) -> None:
    rng = np.random.default_rng(100)
    print("| Order | Too early | Read | Rival: too early | read | Range holds: early | half found | midway | late |")
    print("|---" * 9 + "|")
    for name, (rows, kinds) in CASES.items():
        means = np.mean([measure(reading_order(rows, kinds, rng), rng) for _ in range(runs)], axis=0)
        print(f"| {name} | " + " | ".join(f"{mean:.1%}" for mean in means) + " |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
