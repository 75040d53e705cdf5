from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from aucrank._io.databases import local_copy
from aucrank._io.reading import databases
from tests.cli.helpers import refusal, run
from tests.databases.helpers import from_files, only


@pytest.fixture
def _purchases(shop):
    random, ids = np.random.default_rng(0), pl.read_csv("table.csv")["id"].to_list()
    days = [str(date(2024, 1, 1) + timedelta(int(day))) for day in random.integers(0, 200, 900)]
    events = pl.DataFrame({"id": random.choice(ids, 900), "day": days, "amount": random.integers(1, 9999, 900) / 100})
    events.write_csv("purchases.csv")
    shop.load("purchases", "id text, day date, amount numeric(8,2)", events.rows())


@pytest.mark.usefixtures("_purchases")
def test_a_table_of_events_gives_the_list_of_its_csv_file(shop):
    expected = from_files("--related purchases.csv --as-of 2024-06-01")
    assert run(f"{shop.rank} --related purchases --as-of 2024-06-01").out == expected
    assert "overwrite an input" in refusal(f"{shop.rank} --related purchases -o {shop.arg} --into purchases --replace")


@only("duckdb")
@pytest.mark.usefixtures("_purchases")
def test_the_ids_of_events_alone_go_back_in_their_type(shop):
    shop.run("CREATE TABLE sales AS SELECT md5(id)::uuid AS id, day FROM purchases")
    labels = "--id id --positives 'SELECT md5(id) FROM known' --method samult"
    run(f"rank {shop.arg} --related sales {labels} -o {shop.arg} --into r")
    buyers = shop.run("SELECT DISTINCT md5(id)::uuid FROM purchases WHERE id NOT IN (SELECT id FROM known)")
    assert sorted(shop.run("SELECT id FROM r")) == sorted(buyers)


@only("postgresql")
@pytest.mark.usefixtures("_purchases")
def test_events_come_from_the_tables_snapshot_and_a_review_finds_them_again(shop, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", shop.password)
    query = f"SELECT id, day FROM purchases -- {'long ' * 60}"
    run(f"batch next {shop.arg} --related '{query}' --id id --positives known --project p.review --method samult")
    assert run("batch status --project p.review --json").summary["warnings"] == []

    def empty_then_copy(*arguments):
        shop.run("DELETE FROM purchases", "DELETE FROM customers", "DELETE FROM known")
        return local_copy.copied(*arguments)

    expected = run(f"{shop.rank} --related purchases").out
    monkeypatch.setattr(databases, "copied", empty_then_copy)
    assert run(f"{shop.rank} --related purchases").out == expected
    assert shop.run("SELECT count(*) FROM purchases") == [(0,)]
