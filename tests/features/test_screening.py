"""Screening in single precision never loses one of the best rows."""

import numpy as np
import polars as pl
import pytest
from scipy import sparse

import aucrank
from aucrank._features.compact_scorer import CompactScorer
from aucrank._features.scorers import LinearScorer
from aucrank._features.screening import contenders
from aucrank._jobs.model import TableModel


def model(random, centre=0.0, unit=1.0, linear=()):
    low = centre + unit * random.standard_normal(30)
    weights, offsets = (random.integers(-20_000, 20_000, size).astype(np.int32) for size in ((21, 30), 21))
    columns, signs = random.integers(0, 8, 30), random.choice([-1, 1], 20).astype(np.int8)
    return CompactScorer(
        columns, low, low + unit * random.uniform(0.01, 2, 30), weights, offsets, signs, 2**-15, linear
    )


def best_with_ties(scorer, X, rows, count):
    scores = scorer.score(X)[rows]
    return set(rows[scores >= np.sort(scores)[-count]])


@pytest.mark.parametrize(
    ("centre", "unit"), [(0, 1), (1e3, 1), (1.7e9, 1), (0, 1e-42), (0, 1e-305), (0, 1e36), (0, 1e90)]
)
@pytest.mark.parametrize("spread", [1, 1e-7])
def test_the_best_rows_and_their_ties_stay_at_any_scale(centre, unit, spread):
    """With the smaller spread, single precision cannot tell the rows apart."""
    random = np.random.default_rng(0)
    scorer = model(random, centre, unit)
    X = centre + unit * (0.3 + spread * random.standard_normal((1500, 8))).repeat(2, axis=0)
    X[::100, 3], rows = 1e200, np.flatnonzero(random.random(len(X)) < 0.9)
    assert set(rows) >= set(contenders(scorer, X, rows, 25)) >= best_with_ties(scorer, X, rows, 25)


def test_few_other_rows_stay_and_the_linear_part_counts():
    random = np.random.default_rng(0)
    scorer, X = model(random, linear=(LinearScorer(np.arange(8.0)),)), random.standard_normal((20_000, 8))
    kept = contenders(scorer, X, rows := np.arange(len(X)), 100)
    assert set(kept) >= best_with_ties(scorer, X, rows, 100) and len(kept) < 150
    assert len(contenders(scorer, sparse.csr_array(X), rows, 100)) == len(X)


def test_a_short_list_is_the_head_of_the_whole_list_though_few_rows_are_scored(monkeypatch):
    random = np.random.default_rng(0)
    values = random.integers(0, 6, (3000, 4))
    table = pl.DataFrame(values).with_row_index("id")
    known = np.flatnonzero(values[:, 0] * values[:, 1] > 12)[:40].tolist()
    whole, scored, score = aucrank.rank(table, id="id", positives=known), [], TableModel.score_features
    monkeypatch.setattr(TableModel, "score_features", lambda self, X: scored.append(len(X)) or score(self, X))
    short = aucrank.rank(table, id="id", positives=known, top=50)
    assert 50 <= scored[-1] < 100
    assert short.list.equals(whole.list.head(50))
