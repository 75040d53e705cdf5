"""A table to review, and ways to review it."""

import polars as pl
import pytest

from aucrank import RankingWarning, Review
from aucrank._jobs.options import Input, LabelOptions
from aucrank._review.loop import Loop
from aucrank._review.settings import Settings
from tests.cli.helpers import customers

TABLE = customers(200)
TRUTH = dict(TABLE.select("id", "truth").rows())
DATA = TABLE.drop("truth")
POSITIVES = [name for name, positive in TRUTH.items() if positive]
NEGATIVES = [name for name, positive in TRUTH.items() if not positive]
START = {"id": "id", "positives": POSITIVES[:1]}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def answer(review, size=10, truth=TRUTH):
    """Check one batch, and return its IDs."""
    ids = list(review.next(size)["id"])
    review.record({name: truth[name] for name in ids})
    return ids


def warned(pattern, *data, **arguments):
    with pytest.warns(RankingWarning, match=pattern):
        return Review(*data, **arguments)


def decisions(review):
    labels = review.labels().filter(pl.col("source") == "review")
    return dict(zip(labels[:, 0], labels["positive"], strict=True))


def open_loop(data=DATA, project=None, positives=START["positives"]):
    return Loop.open(Settings(Input(data, "id"), LabelOptions(positives=positives)), project)
