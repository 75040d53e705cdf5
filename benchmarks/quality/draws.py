"""Hide the labels of a fully labeled set, by the protocols that the benchmark reports."""

from dataclasses import dataclass

import numpy as np

REGIMES = {"5 P": (5, 0), "20 P": (20, 0), "30 P + 30 N": (30, 30), "100 P": (100, 0)}
MOST_UNLABELED = 3_000
MOST_TEST = 6_000
# A test set with fewer positives gets more from the rows that were left over.
_LEAST_TEST_POSITIVES = 15


@dataclass(frozen=True)
class Draw:
    """Row numbers to train and to test on, and the labels that the training rows show (NaN: unlabeled)."""

    train: np.ndarray
    shown: np.ndarray
    test: np.ndarray


def few_labels(truth: np.ndarray, positives: int, negatives: int, seed: int, most: int | None = None) -> Draw:
    """Label some rows at random (at most a third of each class); half of the others are unlabeled, the rest test.

    `most` takes the place of the usual limits on both.
    """
    generator = np.random.default_rng([seed, positives, negatives])
    order = generator.permutation(len(truth))
    by_class = [(order[truth[order] == 1], positives), (order[truth[order] == 0], negatives)]
    labeled = np.concatenate([rows[: min(count, len(rows) // 3)] for rows, count in by_class])
    others = generator.permutation(np.setdiff1d(order, labeled))
    unlabeled = min(len(others) // 2, most or MOST_UNLABELED)
    shown = np.concatenate([truth[labeled], np.full(unlabeled, np.nan)])
    test, spare = np.split(others[unlabeled:], [most or MOST_TEST])
    lacking = max(_LEAST_TEST_POSITIVES - int(truth[test].sum()), 0)
    return Draw(
        np.concatenate([labeled, others[:unlabeled]]), shown, np.append(test, spare[truth[spare] == 1][:lacking])
    )


def share_labeled(truth: np.ndarray, share: float, seed: int, most_rows: int | None = None) -> Draw:
    """Hold out a fifth of each class for the test, and label `share` of the rest of each.

    A set with more than `most_rows` rows is first sampled down to that many.
    """
    order = np.random.default_rng(seed).permutation(len(truth))[:most_rows]
    shown = np.full(len(truth), np.nan)
    held_out = np.zeros(len(truth), dtype=bool)
    for label in (0, 1):
        rows = order[truth[order] == label]
        test, train = np.split(rows, [len(rows) // 5])
        held_out[test] = True
        shown[train[: round(share * len(train))]] = label
    train = order[~held_out[order]]
    return Draw(train, shown[train], order[held_out[order]])


def fully_labeled(truth: np.ndarray, official_test: np.ndarray | None, seed: int) -> Draw:
    """The set's own split, or else a fifth held out."""
    if official_test is None:
        return share_labeled(truth, 1.0, seed)
    train = np.flatnonzero(~official_test)
    return Draw(train, truth[train], np.flatnonzero(official_test))
