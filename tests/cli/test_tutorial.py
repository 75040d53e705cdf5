import re
import sqlite3
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest

from tests.cli.helpers import run, scores_by_id
from tests.review.web.helpers import visit_instead_of_browser

TUTORIAL = Path(__file__).resolve().parents[2] / "docs" / "tutorial.md"


def test_the_tutorial_runs_as_written(monkeypatch):
    pages = visit_instead_of_browser(monkeypatch)
    for language, code in re.findall(r"```(\w+)\n(.*?)```", TUTORIAL.read_text(), re.DOTALL):
        if language == "python":
            exec(code, {})
        else:
            for line in code.splitlines():
                assert "Warning" not in run(line.removeprefix("aucrank ")).err

    assert [page["progress"]["checked"] for page in pages] == [0, 1]
    truth = pl.read_csv("truth.csv")
    ranked, shortlist = (pl.read_csv(name).join(truth, on="customer") for name in ("ranked.csv", "shortlist.csv"))
    assert ranked.height == 4900 and pl.read_csv("round-2.csv").height == 4700
    assert shortlist["fraud"].sum() / ranked["fraud"].sum() == pytest.approx(0.8, abs=0.1)
    precision = run("audit read checked.csv --json").summary["audit"]["precision"]
    assert precision["low"] <= ranked.filter(pl.col("rank") <= 500)["fraud"].mean() <= precision["high"]
    assert pl.read_excel("scores.xlsx").height == 2000

    with closing(sqlite3.connect("shop.db")) as shop:
        stored = shop.execute("SELECT customer, score FROM ranked ORDER BY rank").fetchall()
    assert stored == pl.read_csv("ranked.csv").select("customer", "score").rows()

    table = pl.read_csv("customers.csv", infer_schema=False)
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE customers ({', '.join(table.columns)})")
        database.executemany("INSERT INTO customers VALUES (?, ?, ?, ?, ?, ?)", table.rows())
        scores = dict(database.execute(Path("score.sql").read_text()))
        run("fit customers.csv --id customer --positives known.txt --method additive -o additive.zip")
        additive = dict(database.execute(run("export additive.zip --sql sqlite --table customers").out))
    assert additive == pytest.approx(scores_by_id(run("score additive.zip customers.csv").frame), abs=1e-9)
    # The compact model rounds its ramps, and the query does not.
    assert scores == pytest.approx(scores_by_id(run("score model.zip customers.csv").frame), abs=1e-6)
