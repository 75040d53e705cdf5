from contextlib import closing
from pathlib import Path

import polars as pl
import pytest

import aucrank
from tests.cli.helpers import refusal, run
from tests.databases.helpers import FLAGS, only


@only("duckdb", "postgresql")
def test_a_review_goes_from_a_database_to_a_database(shop, monkeypatch):
    sheet = run(f"batch next {shop.arg} --table customers --positives known {FLAGS} --project p.review --size 5").out
    offered = pl.read_csv(sheet.encode())
    from_file = run(f"batch next table.csv --positives known.txt {FLAGS} --project csv.review --size 5").out
    assert offered["id"].equals(pl.read_csv(from_file.encode())["id"])

    offered.with_columns(positive=pl.lit("no")).write_csv("sheet.csv")
    if shop.password:
        assert "PGPASSWORD" in refusal("batch record sheet.csv --project p.review")
        monkeypatch.setenv("PGPASSWORD", shop.password)
    run("batch record sheet.csv --project p.review")
    export = f"batch export --project p.review -o {shop.arg} --replace --into"
    assert "would overwrite an input" in refusal(f"{export} customers")
    assert "Wrote the table 'rest'" in run(f"{export} rest").err
    rest = {name for (name,) in shop.run("SELECT id FROM rest")}
    assert len(rest) == 270 and rest.isdisjoint(offered["id"])

    shop.run("INSERT INTO customers VALUES ('new', 1, 1, 'Gold', false)")
    assert "has changed since the project last saw it" in run("batch status --project p.review").out


@only("postgresql")
@pytest.mark.filterwarnings("ignore::aucrank.RankingWarning")
def test_the_url_or_a_connection_brings_the_password_again(shop):
    with aucrank.Review(shop.url, table="customers", id="id", positives="known", project="p.review") as review:
        review.record({"C0-00299": False})
    with closing(shop.connect()) as connection:
        for source in (shop.url, connection):
            with aucrank.Review(source, project="p.review") as review:
                assert review.status().checked == 1


@only("sqlite")
@pytest.mark.filterwarnings("ignore::aucrank.RankingWarning")
def test_a_project_moves_with_its_database_and_takes_another_source(shop):
    aucrank.Review(shop.url, table="customers", id="id", positives="known", project="p.review").close()
    Path("moved").mkdir()
    for name in ("shop.db", "p.review"):
        Path(name).rename(Path("moved", name))
    for data, options in ((None, {}), (None, {"query": "SELECT * FROM customers"}), ("table.csv", {})):
        with aucrank.Review(data, project="moved/p.review", **options) as review:
            assert review.labels().height == 25
