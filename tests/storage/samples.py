"""Writes the sample model files that are missing: `python -m tests.storage.samples`. It never replaces one."""

import json
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline

import aucrank
from aucrank import baselines
from aucrank._columns.embedding import embedded_columns
from aucrank._storage.archive import FORMAT
from tests.oracles import make_pnu

FOLDER = Path(__file__).with_name(f"format_{FORMAT}")
# From tests/columns/tiny_encoder.py. A sample holds the hash of these files, so they too are never written again.
ENCODER = Path(__file__).with_name("encoder")


def estimators():
    X, y = make_pnu(30, 30, 60, d=3)
    for name, model in {
        "samult": aucrank.SAMULT(),
        "samult-additive": aucrank.SAMULT(features="additive"),
        "sampura": aucrank.SAMPURA(),
        "ranksvm": aucrank.RankSVM(),
        "k-hyperplane": aucrank.KHyperplane(2),
        "kernel-ranksvm": aucrank.KernelRankSVM(8),
        "local-coder": aucrank.LocalCoder(2),
        "boosted": aucrank.BoostedRanker(10),
        "auto": aucrank.AutoRanker(),
        "pnu-auc": baselines.PNUAUC(0.3),
        "pu-auc": baselines.PUAUC(0.3),
        "ssrankboost": baselines.SSRankBoost(n_estimators=10),
    }.items():
        yield name, model.fit(X, y), X
    yield "auto-reviewed", aucrank.AutoRanker().fit(X, y, reviewed=(y == 0) & (X[:, 0] > np.median(X[:, 0]))), X
    yield "auto-compact", aucrank.AutoRanker().fit(X, y), X
    only_one = np.where(np.arange(len(y)) == 0, 1, np.nan)  # So every family keeps its default weight.
    yield "auto-families", aucrank.AutoRanker(compact=False).fit(X, only_one), X
    wide = np.hstack([X, np.tile(np.eye(len(X)), 3)])
    yield "boosted-wide", aucrank.BoostedRanker(10).fit(wide, y), wide
    yield "samult-batches", aucrank.SAMULT().partial_fit(X, y), X
    yield "ranksvm-batches", aucrank.RankSVM().fit(X, y).partial_fit(sparse.csr_array(X), y), X
    frozen, checked = FrozenEstimator(aucrank.SAMULT().fit(X, y)), make_pnu(30, 30, 0, d=3)
    yield "calibrated", aucrank.CalibratedRanker(frozen).fit(*checked), X
    classes = np.array(["a", "b", "c"], dtype=object)[np.digitize(X[:, 0], np.quantile(X[:, 0], [0.3, 0.6]))]
    yield "one-vs-rest", aucrank.OneVsRestRanker(aucrank.SAMULT()).fit(X, classes), X


def orders():
    """Events by a formula, so that they are the same under every NumPy."""
    n = np.arange(1200)
    columns = {
        "id": [f"C{row:03}" for row in n**2 % 151],
        "day": (np.datetime64("2024-01-01") + n * 7 % 193).astype(str),
        "amount": [f"${cents / 100:.2f}" for cents in n**3 % 9973],
        "channel": np.array(["web", "shop", "phone"])[n**2 % 7 % 3],
    }
    return {"orders": pl.DataFrame(columns)}


def table_models(folder):
    random, n = np.random.default_rng(0), 150
    risky = random.random(n) < 0.3
    words = "red green blue fast slow old new cheap dear late".split()  # noqa: SIM905
    table = pl.DataFrame(
        {
            "id": [f"C{row:03}" for row in range(n)],
            "amount": [f"${value:,.2f}" if value > 150 else "" for value in 1000 * random.lognormal(risky)],
            "plan": np.where(random.random(n) < 0.2 + 0.6 * risky, "Gold", random.choice(["O'Neil", "Basic"], n)),
            "active": random.choice(["yes", "no"], n),
            "opened": [f"2024-{month:02}-{day:02}" for month, day in random.integers(1, [13, 29], (n, 2))],
            "note": [" ".join(random.choice(words + ["refund"] * 4 * int(flag), 8)) for flag in risky],
        }
    )
    known = table.filter(risky)["id"].head(25).to_list()
    for name, method, ignore in (
        ("table-samult", "samult", ()),
        ("table-auto", "auto", ()),
        ("table-sql", "additive", "note"),
    ):
        yield name, aucrank.rank(table, id="id", positives=known, method=method, ignore=ignore).model, table
    asked = {"method": "samult", "ignore": "note", "positive_share": 0.15, "probability": True}
    yield "table-probability", aucrank.rank(table, id="id", positives=known, **asked).model, table
    model = aucrank.rank(table.select("id", "note"), id="id", positives=known, method="samult", embed=ENCODER).model
    columns = tuple(replace(c, model=replace(c.model, name=ENCODER.name)) for c in model.schema.columns)
    yield "table-embedded", replace(model, schema=replace(model.schema, columns=columns)), table
    checked = table.filter(~risky)["id"].head(10).to_list()
    texts = table.select("id", "amount", "note", reply=pl.when(pl.int_range(n) % 4 > 0).then(pl.col("note").reverse()))
    model = aucrank.rank(texts, id="id", positives=known, negatives=checked, reviewed=checked).model
    yield "table-reviewed", model, texts
    table = table.with_columns(
        wait=pl.Series([f"{hours}h {minutes}m" for hours, minutes in random.integers(1, 60, (n, 2))]),
        vector=pl.Series([str(row) for row in random.normal(risky[:, None], size=(n, 3)).round(3).tolist()]),
        page=pl.Series([f"shop.example/{words[row % 4 + 4 * flag]}/{row}" for row, flag in enumerate(risky)]),
        zip=pl.Series(random.choice(["00501", "10001", "02134"], n)),
    )
    model = aucrank.rank(table, id="id", positives=known, method="samult").model
    pipeline = make_pipeline(aucrank.TableEncoder(ignore=["id"], types={"zip": "category"}), aucrank.SAMULT())
    yield "pipeline", pipeline.fit(table, np.where(table["id"].is_in(known), 1, np.nan)), table
    yield "table-kinds", model, table.with_columns(pl.col("zip").cast(int), opened=45300 + pl.int_range(n))
    model = aucrank.rank(table["id", "plan"], id="id", positives=known, method="samult", related=orders()).model
    yield "table-related", model, table["id", "plan"]
    X, y = make_pnu(30, 30, 0, d=3)
    lines = "".join(
        f"{int(label)} 1:{row[0]:.3f} 2:{row[1]:.3f} 7:{row[2]:.3f}\n" for row, label in zip(X, y, strict=True)
    )
    (path := folder / "rows.svm").write_text(lines)
    yield "table-libsvm", aucrank.rank(path, method="ranksvm").model, lines
    path.unlink()


def scores_of(model, rows, folder):
    """A model's numbers for stored rows: a matrix, a table as lists by column, or LIBSVM lines."""
    if isinstance(rows, list):
        return (getattr(model, "decision_function", None) or model.transform)(np.array(rows))
    if isinstance(rows, str):
        (data := folder / "rows.svm").write_text(rows)
    else:
        data = pl.DataFrame(rows)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", aucrank.RankingWarning)  # A few rows may pass for drift.
        if hasattr(model, "decision_function"):
            return model.decision_function(data)
        embed, related = ENCODER if embedded_columns(model.schema) else None, orders() if model.related else None
        scored = model.score(data, embed=embed, related=related)
        return scored["probability" if "probability" in scored else "score"].to_numpy()


def write_missing(scratch):
    FOLDER.mkdir(exist_ok=True)
    for name, model, data in (*estimators(), *table_models(scratch)):
        if not (path := FOLDER / f"{name}.zip").exists():
            if isinstance(data, str):
                rows = "".join(data.splitlines(keepends=True)[:8])
            else:
                rows = data[:8].tolist() if isinstance(data, np.ndarray) else data.head(8).to_dict(as_series=False)
            aucrank.save(model, path)
            expected = {"type": type(model).__name__, "rows": rows, "scores": scores_of(model, rows, scratch).tolist()}
            path.with_suffix(".json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        write_missing(Path(temporary))
