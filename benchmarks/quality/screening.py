"""Screening abstracts for a systematic review: aucrank's reading order, and ASReview's from the same start."""

import json
import subprocess
import time
import warnings
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from aucrank import RankingWarning, Review

# The learner was designed on the first five alone.
DESIGN = ("Antihistamines", "Estrogens", "OralHypoglycemics", "ADHD", "Bannach-Brown_2019")
CONFIRMATION = ("UrinaryIncontinence", "NSAIDS", "Triptans", "Kitchenham_2010", "Nagtegaal_2019")
EMBEDDING = "Xenova/all-MiniLM-L6-v2"
RECALL = 0.95
_KNOWN_POSITIVES, _BATCH_SHARE = 3, 0.02


@cache
def _load(folder: Path, name: str) -> tuple[pl.DataFrame, np.ndarray]:
    frame = pl.read_csv(folder / "screening" / f"{name}.csv.gz", infer_schema=False)
    # Some files are sorted by label, which would decide ties.
    frame = frame[np.random.default_rng(0).permutation(len(frame))]
    return frame.select("title", "abstract"), (frame["label_included"].cast(float) == 1).to_numpy()


def _start(truth: np.ndarray, seed: int) -> list[int]:
    """Three positives, and then one negative."""
    random = np.random.default_rng(seed)
    positives = random.choice(np.flatnonzero(truth), _KNOWN_POSITIVES, replace=False)
    return [*positives.tolist(), int(random.choice(np.flatnonzero(~truth)))]


def batch_size(rows: int) -> int:
    return round(_BATCH_SHARE * rows)


def ours(folder: Path, name: str, seed: int, embed: str | None = None) -> dict:
    """The answers in the order of reading, until all is found and the rule has stopped; and the checks by that stop."""
    texts, truth = _load(folder, name)
    *positives, negative = _start(truth, seed)
    with warnings.catch_warnings(action="ignore", category=RankingWarning):
        review = Review(
            texts.with_row_index("id"), id="id", positives=positives, negatives=[negative], seed=seed, embed=embed
        )
    found, seconds, stop, size = [], [], None, batch_size(len(truth))
    with review:
        while stop is None or sum(found) < truth.sum() - len(positives):
            started = time.process_time()
            rows = review.next(size)["id"].to_list()
            review.record({row: bool(truth[row]) for row in rows})
            seconds.append(time.process_time() - started)
            found += truth[rows].tolist()
            if stop is None and review.status(RECALL).can_stop:
                stop = len(found)
    unread = len(truth) - len(positives) - 1 - len(found)
    return {"found": [*map(int, found), *[0] * unread], "seconds": seconds, "stop": stop}


def asreview(python: Path, folder: Path, name: str, seeds: range) -> list[dict]:
    texts, truth = _load(folder, name)
    job = {
        "texts": texts.fill_null("").to_dict(as_series=False),
        "truth": truth.astype(int).tolist(),
        "starts": [_start(truth, seed) for seed in seeds],
        "size": batch_size(len(truth)),
    }
    command = [python.absolute(), "-I", Path(__file__).with_name("asreview_orders.py")]
    with TemporaryDirectory() as scratch:  # ASReview writes a cache where it runs.
        done = subprocess.run(
            command, input=json.dumps(job), text=True, stdout=subprocess.PIPE, cwd=scratch, check=True
        )
    return json.loads(done.stdout)


def loss(found: list[int]) -> float:
    """1 − AUC of a reading order."""
    answers = np.array(found, dtype=bool)
    return float((~answers).cumsum()[answers].mean() / (~answers).sum())
