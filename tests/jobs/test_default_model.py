"""The default model of a table gives a row one score: in the list, in `score`, in `score_one` and in SQL."""

import subprocess
import sys
import warnings
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

import aucrank
from aucrank import InputError, RankingWarning
from aucrank._columns import sql_export
from aucrank._features.scorers import LinearScorer
from aucrank._jobs.exporting import model_as_sql
from aucrank._jobs.model import TableModel
from benchmarks.mixed_table import customers
from tests.cli.helpers import refusal, run, write_ids
from tests.columns.helpers import infer, mutated
from tests.columns.test_sql_export import RUN

TABLE, TRUTH = customers(1500)
TABLE = TABLE.with_columns(id=pl.int_range(1500), page=pl.format("shop/{}/{}", "plan", pl.int_range(1500) * 7919))
TABLE = TABLE.drop("calls", "discount", "product", "balance")
KNOWN = np.flatnonzero(TRUTH).tolist()
# With an unseen category, gaps where there were none, and values beyond all that were seen.
FRESH = pl.concat(
    [TABLE[:300], TABLE[:20].with_columns(id=pl.col("id") + 2000, plan=pl.lit("new"), spend=1e9, joined=None)]
)


def quietly(function, *arguments, **options):
    with warnings.catch_warnings(action="ignore", category=RankingWarning):
        return function(*arguments, **options)


@pytest.fixture(scope="module")
def ranking():
    return quietly(aucrank.rank, TABLE, id="id", positives=KNOWN, verbose=True)


def test_the_list_score_and_score_one_agree_to_the_last_bit(ranking):
    model = ranking.model
    assert "hyperplanes stands in for the blend" in " ".join(str(ranking.summary).split())
    assert ranking.list["score"].equals(model.score(TABLE)["score"][ranking.list["id"]])
    expected = quietly(model.score, FRESH)["score"].to_list()
    assert [model.score_one(row) for row in FRESH[-60:].to_dicts()] == expected[-60:]
    assert [model.score_one(row) for row in FRESH[:20].cast(pl.String).to_dicts()] == expected[:20]


@pytest.mark.parametrize("dialect", RUN)
def test_the_query_gives_the_same_scores(ranking, dialect):
    scores = [score for _, score in sorted(RUN[dialect](FRESH, model_as_sql(ranking.model, dialect, "my table")))]
    np.testing.assert_allclose(scores, quietly(ranking.model.score, FRESH)["score"], rtol=0, atol=1e-6)


def test_scoring_imports_neither_lightgbm_nor_scikit_learn(ranking, tmp_path):
    aucrank.save(ranking.model, tmp_path / "model.zip")
    TABLE[:50].write_csv(tmp_path / "rows.csv")
    program = f"""
import datetime, sys, aucrank
model = aucrank.load("model.zip")
model.score("rows.csv", reasons=2)
print(model.score_one({TABLE.row(0, named=True)!r}), {{"lightgbm", "sklearn"}} & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout == f"{ranking.model.score(TABLE[:1])['score'][0]} set()\n"


def test_no_compact_keeps_the_blend(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.write_csv("table.csv")
    write_ids(KNOWN)
    done = run("fit table.csv --id id --positives known.txt --time-budget 1e-9 --no-compact --verbose -o model.zip")
    assert "compact" not in done.out + done.err
    assert "without --no-compact" in refusal("export model.zip --sql sqlite")
    model = aucrank.load("model.zip")
    assert model.score_one(TABLE.row(5, named=True)) == model.score(TABLE)["score"][5]
    with pytest.raises(InputError, match="compact is 'no'"):
        aucrank.rank(TABLE, id="id", positives=KNOWN, compact="no")


def test_a_row_that_cannot_be_read_is_not_scored_in_silence(ranking):
    model, row = ranking.model, TABLE.row(0, named=True)
    for _ in range(2):
        with pytest.warns(RankingWarning, match="'age' has 1 value that cannot be read as a number, such as 'old'"):
            assert model.score_one(row | {"age": "old"}) == model.score_one(row | {"age": None})
    assert model.score_one({name.upper(): cell for name, cell in row.items()}) == model.score_one(row)
    with pytest.raises(InputError, match=r"The row lacks 'age'.*Give None"):
        model.score_one({name: cell for name, cell in row.items() if name != "age"})
    with pytest.raises(InputError, match="takes a dict"):
        model.score_one(TABLE[:1])
    with pytest.raises(InputError, match="--related"):
        replace(model, related=(None,)).score_one(row)


MOMENT = datetime(2021, 3, 4, 23, 59, 59, 999_999)
NUMBERS = ["12", "-3.5", "$1,234.50", "-$7", "1.234", "0.12345", "1,234", "007", "1e3", "(5)"]
DATES = ["2024-02-29", "1969-12-31T23:59:59.5Z", "2021-03-04 05:06", "2021-03-04T05:06:07-05:30", "3/4/2021"]
ANY_CELL = [
    None,
    np.nan,
    pd.NA,
    pd.NaT,
    "",
    "N/A",
    0,
    1,
    7,
    7.0,
    2.5,
    -np.inf,
    True,
    "Yes",
    " no",
    np.float64(1),
    np.int8(7),
]
CASES = {
    "number": ([-1e4, 0.5, 1e6, None], {}, [2**62 + 1, Decimal("1.5"), *mutated(NUMBERS, "0123456789.,-$", 120, 0)]),
    "decimal comma": ([-1e4, 0.5, 1e6], {"decimal": ","}, NUMBERS),
    "boolean": (["yes", "no", "no", None], {}, ["T", "1.0", 1.0, np.True_]),
    "category": (["Gold", "7", "a b", "é", "007x", None] * 2, {}, ["GOLD", "a  b", "É", "e\u0301", "07", "new"]),
    "date": (
        ["1900-01-01 10:00", "2100-01-01", None],
        {"date_order": "dmy"},
        [
            *(MOMENT, MOMENT.replace(year=1950), MOMENT.replace(tzinfo=UTC), MOMENT.date(), date(1, 1, 1), time(5)),
            *(pd.Timestamp(MOMENT), MOMENT.replace(tzinfo=timezone(timedelta(hours=2)))),
            *mutated(DATES, "0123456789-: TZ", 80, 0),
        ],
    ),
    "duration": (["1h 5m", "2h 30m", "40h 1m"], {}, [timedelta(hours=3), timedelta(seconds=-1.5), "3h"]),
    "text": ([f"call me at {i} about the refund" for i in range(30)], {}, ["about a refund"]),
}


@pytest.mark.parametrize("kind", CASES)
def test_score_one_reads_a_cell_as_score_does(kind):
    values, options, cells = CASES[kind]
    schema = infer({"x": values}, **options).schema
    scorer = LinearScorer(np.random.default_rng(0).standard_normal(schema.width))
    model, by_type = TableModel("samult", schema, scorer, 0.5, None, None, np.zeros(0, np.uint64)), {}
    for cell in [*cells, *ANY_CELL]:
        by_type.setdefault((type(cell), getattr(cell, "tzinfo", None)), []).append(cell)
    for same in by_type.values():
        column = pl.Series([None], dtype=pl.String) if same[0] is pd.NA or same[0] is pd.NaT else pl.Series(same)
        expected = quietly(model.score, column.to_frame("x"))["score"]
        assert [(c, quietly(model.score_one, {"x": c})) for c in same] == list(zip(same, expected, strict=True))


def test_a_query_opens_with_the_setting_that_its_database_needs(ranking, monkeypatch):
    assert model_as_sql(ranking.model, "postgres", "my table").startswith("-- Run SET jit = off first.")
    assert not model_as_sql(ranking.model, "duckdb", "my table").startswith("--")
    monkeypatch.setattr(sql_export, "_MOST_WEIGHTS_TO_OPTIMIZE", 10)
    query = model_as_sql(ranking.model, "duckdb", "my table")
    setting = query.removeprefix("-- Run ").partition(" first.")[0]
    scores = [score for _, score in sorted(RUN["duckdb"](TABLE[:20], f"{setting};\n{query}"))]
    np.testing.assert_allclose(scores, ranking.model.score(TABLE[:20])["score"], rtol=0, atol=1e-6)
