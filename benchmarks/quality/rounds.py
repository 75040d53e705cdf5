"""Finding positives in a table, round by round: aucrank.Review, and classifiers that are refitted after each batch."""

import time
import warnings
from collections.abc import Callable

import numpy as np
import polars as pl
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from aucrank import RankingWarning, Review, rank
from benchmarks.mixed_table import customers
from benchmarks.quality.sets import TableSet

SIX = ("adult", "magic04", "ijcnn1", "covtype", "phishing", "usps")
# The rare-class sets with 170 positives or more. The learner was designed on SIX and on the first of these two halves.
RARE_DESIGN = tuple(f"rare/{name}" for name in ("aloi", "campaign", "celeba", "donors", "mammography", "wilt"))
RARE_CONFIRMATION = tuple(f"rare/{n}" for n in ("annthyroid", "cardio", "cardiotocography", "cover", "fault", "mnist"))

_NEGATIVES, _HIDDEN, _KNOWN, _ROUNDS, _BATCH = 4000, 160, 10, 8, 40
# A peer takes so many random unlabeled rows as negative.
_ASSUMED_NEGATIVES = 100
PEERS = {
    "logistic regression": lambda seed: LogisticRegression(C=0.1, class_weight="balanced", max_iter=500),
    "extra trees": lambda seed: ExtraTreesClassifier(100, random_state=seed),
    "random forest": lambda seed: RandomForestClassifier(100, random_state=seed),
}


def _draw(truth: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows in random order, and the places of the known positives among them."""
    random = np.random.default_rng(seed)
    positives, negatives = (random.permutation(np.flatnonzero(truth == label)) for label in (1, 0))
    rows = random.permutation(np.append(positives[: _KNOWN + _HIDDEN], negatives[:_NEGATIVES]))
    return rows, np.flatnonzero(np.isin(rows, positives[:_KNOWN]))


def _played(one_round: Callable[[], int]) -> dict:
    """The share of the hidden positives found, and the mean processor seconds of a round."""
    started = time.process_time()
    found = sum(one_round() for _ in range(_ROUNDS))
    return {"found": found / _HIDDEN, "seconds": (time.process_time() - started) / _ROUNDS}


def _review_round(review: Review, truth: np.ndarray, size: int) -> int:
    rows = review.next(size)["row"].to_numpy()
    review.record(dict(zip(rows.tolist(), truth[rows - 1].tolist(), strict=True)))
    return int(truth[rows - 1].sum())


def _review(table: pl.DataFrame, known: np.ndarray, seed: int) -> Review:
    labels = pl.Series(np.isin(np.arange(len(table)), known)).replace_strict({True: "yes", False: None})
    with warnings.catch_warnings(action="ignore", category=RankingWarning):
        return Review(table.with_columns(known=labels), label="known", positive="yes", seed=seed)


def measure_tables(data, seed: int) -> dict:
    rows, known = _draw(data.truth, seed)
    truth, X = data.truth[rows] == 1, data.features(rows, rows[:1])[0]
    table = data.block.frame[rows] if isinstance(data, TableSet) else pl.DataFrame(X, orient="row")
    with _review(table, known, seed) as review:
        results = {"aucrank": _played(lambda: _review_round(review, truth, _BATCH))}
    X = StandardScaler().fit_transform(X)
    for name, peer in PEERS.items():
        results[name] = _played(_peer_rounds(peer(seed), X, truth, known, np.random.default_rng(seed)))
    return results


def _peer_rounds(model, X: np.ndarray, truth: np.ndarray, known: np.ndarray, random) -> Callable[[], int]:
    is_labeled = np.isin(np.arange(len(X)), known)

    def one_round() -> int:
        unlabeled = np.flatnonzero(~is_labeled)
        rows = np.append(np.flatnonzero(is_labeled), random.choice(unlabeled, _ASSUMED_NEGATIVES, replace=False))
        scores = model.fit(X[rows], truth[rows] & is_labeled[rows]).predict_proba(X[unlabeled])[:, 1]
        batch = unlabeled[np.argsort(-scores, kind="stable")[:_BATCH]]
        is_labeled[batch] = True
        return int(truth[batch].sum())

    return one_round


def measure_million(rounds: int = 10, size: int = 100) -> dict:
    """Processor seconds on a million rows, 100 of them known: a whole `rank`, opening a review, and its rounds."""
    table, truth = customers(1_000_000)
    known = np.flatnonzero(truth)[:100]
    started = time.process_time()
    with warnings.catch_warnings(action="ignore", category=RankingWarning):
        ranked = rank(table, id="id", positives=table["id"][known].to_list()).list
    times = [started, time.process_time()]
    found = 0
    with _review(table.drop("id"), known, 0) as review:
        for _ in range(1 + rounds):
            found += _review_round(review, truth, size)
            times.append(time.process_time())
    whole, opening, *later = np.diff(times).tolist()
    listed = truth[ranked["id"].head((1 + rounds) * size).str.slice(1).cast(int).to_numpy()].sum()
    return {"rank": whole, "opening": opening, "round": float(np.mean(later)), "found": found, "listed": int(listed)}
