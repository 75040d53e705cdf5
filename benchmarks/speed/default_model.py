"""Scoring with the default model: many numeric rows, one row of a table, and reasons."""

import warnings

import numpy as np
import polars as pl

import aucrank
from benchmarks.mixed_table import customers
from benchmarks.speed.contenders import lightgbm
from benchmarks.speed.harness import Contender, race, report
from benchmarks.speed.tasks import gaussians

_CALLS, _EXPLAINED = 2000, 2000


def default_scoring() -> None:
    """AutoRanker learns from 200 positives. LightGBM has every label, and its 100 trees cost the same either way."""
    for width, rows in (22, 1_000_000), (100, 250_000):
        task = gaussians(25_000, width, n_test=rows)
        model = aucrank.AutoRanker().fit(task.X, np.where((task.y == 1) & (task.y.cumsum() <= 200), 1, np.nan))
        scorers = {"AutoRanker": model.decision_function, "LightGBM": lightgbm(task).run().booster_.predict}
        contenders = [
            Contender(name, lambda f=score, X=task.test_X: f(X), lambda s, t=task: f"AUC {t.test_auc(s):.4f}")
            for name, score in scorers.items()
        ]
        mine, rival = race(f"scoring {rows:,} × {width}", contenders, rounds=3)
        report("LightGBM / AutoRanker", rival.seconds / mine.seconds, least=5)


def score_one() -> None:
    """The rival is the bare Booster, which is many times faster on one row than LGBMClassifier."""
    table, known = _twenty_columns()
    model, task = _ranked(table, known).model, gaussians(25_000, 20)
    trees, numbers = lightgbm(task).run().booster_, task.test_X[:_CALLS, None]
    expected = model.score(table[:_CALLS])["score"].to_list()

    def ours(name: str, rows: list[dict]) -> Contender:
        return Contender(name, lambda: [*map(model.score_one, rows)], lambda s: f"equals score: {s == expected}")

    contenders = [
        ours("score_one", table[:_CALLS].to_dicts()),
        ours("score_one, every cell as text", table[:_CALLS].cast(pl.String).to_dicts()),
        Contender("LightGBM", lambda: [*map(trees.predict, numbers)]),
    ]
    typed, text, rival = race(f"{_CALLS:,} calls with one row of 20 columns", contenders)
    report("score_one / LightGBM", typed.seconds / rival.seconds, most=4)
    report("with every cell as text", text.seconds / rival.seconds, most=4)


def reasons() -> None:
    table, known = _twenty_columns()
    models = {"compact model": _ranked(table, known).model, "blend": _ranked(table, known, compact=False).model}
    contenders = [Contender(name, lambda m=m: m.score(table[:_EXPLAINED], reasons=3)) for name, m in models.items()]
    compact, blend = race(f"three reasons for each of {_EXPLAINED:,} rows", contenders, rounds=3)
    report("blend / compact model", blend.seconds / compact.seconds, least=1)


def _twenty_columns() -> tuple[pl.DataFrame, pl.Series]:
    (table, truth), (other, _) = customers(20_000), customers(20_000, seed=1)
    more = other.select(pl.col("income", "spend", "region", "active", "joined").name.suffix("_2"))
    return table.hstack(more), table["id"].filter(truth)[:100]


def _ranked(table: pl.DataFrame, known: pl.Series, **options):
    with warnings.catch_warnings(action="ignore", category=aucrank.RankingWarning):
        return aucrank.rank(table, id="id", positives=known, **options)
