import shlex
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from aucrank._io import destination
from aucrank._io.databases.postgres import PostgreSQL
from aucrank._io.reading import ReadOptions
from tests.cli.helpers import attempt, refusal, run
from tests.databases.helpers import FLAGS, from_files, only

OLD = "CREATE TABLE ranked AS SELECT 'old' AS id"

DIE_WHILE_WRITING = """
import os, sys
import polars as pl
from aucrank._io.destination import checked_destination
from aucrank._io.read_options import ReadOptions

def frames():
    yield pl.DataFrame({"id": ["x" * 100] * 50_000})
    os._exit(9)

checked_destination(sys.argv[1], "ranked", True, None, ReadOptions()).write(frames())
"""


def write(shop, frames, into="ranked"):
    destination.checked_destination(shop.url, into, True, None, ReadOptions()).write(frames)


def test_the_list_goes_back_to_the_database_that_it_came_from(shop):
    done = run(f"{shop.rank} --keep c --reasons 1 -o {shop.arg} --into ranked --save model.zip")
    assert done.out == "" and "Wrote the table 'ranked' of shop" in done.err
    assert (
        shop.run("SELECT * FROM ranked ORDER BY rank")
        == pl.read_csv(from_files("--keep c --reasons 1").encode()).rows()
    )

    score = f"score model.zip {shop.arg} --table customers -o {shop.arg} --into ranked"
    assert "already has a table 'ranked'. Pass --replace" in refusal(score)
    run(f"{score} --replace")
    assert shop.run("SELECT * FROM ranked") == run("score model.zip table.csv").frame.rows()


def test_an_input_is_not_replaced_and_bad_flags_cost_no_work(shop):
    queried = f"rank {shop.arg} --query 'SELECT * FROM known JOIN customers USING (id)' --label c"
    for line, words in {
        f"{shop.rank} -o {shop.arg} --into customers --replace": "would overwrite an input",
        f"{shop.rank} -o {shop.arg} --into known --replace": "would overwrite an input",
        f"{queried} -o {shop.arg} --into customers --replace": "would overwrite an input",
        f"{shop.rank} -o {shop.arg}": "--into NAME",
        f"{shop.rank} -o list.csv --into ranked": "Give its URL with -o",
        f"{shop.rank} -o {shop.arg} --into a.b.c": "SCHEMA.NAME",
        f"rank missing.csv --label a -o {shop.arg} --into slaes.ranked": "slaes",
        f"{shop.rank} --save {shop.arg}": "Give a file name",
    }.items():
        assert words in refusal(line)
    assert shop.tables() == {"customers", "known"}


@only("sqlite", "duckdb")
def test_a_new_file_appears_only_with_its_table_and_no_file_takes_the_databases_place(shop):
    output = f"-o {shop.kind}:///new.db --into ranked"
    refusal(f"rank table.csv --label nothing {output}")
    assert "a new file" in run(f"rank table.csv --positives known.txt {FLAGS} {output}").err
    assert Path("new.db").stat().st_size
    assert "would overwrite the input" in refusal(f"{shop.rank} --save shop.db")
    assert "is not a" in refusal(f"{shop.rank} -o {shop.kind}:///table.csv --into ranked")


def test_names_and_cells_stay_text(shop):
    name, cells = 'x"); DROP TABLE known; -- %s', ["'); DROP TABLE known; --", "=1+1", "a\tb\n\\.\n\\N", "", None]
    write(shop, [pl.DataFrame({name: cells, "Score": 1, "score": 0.5})], into=name)
    back = shop.read(table=name)
    assert back.columns == [name, "Score" if shop.kind == "postgresql" else "kept_Score", "score"]
    assert back[name].to_list() == cells and shop.tables() == {"customers", "known", name}


@only("duckdb", "postgresql")
def test_ids_and_kept_columns_go_back_in_their_types(shop):
    kept = {
        "paid": "12.50::numeric(6,2)",
        "day": "date '2024-02-03'",
        "seen": "timestamptz '2024-02-03 04:05:06+05:30'",
        "local": "timestamp '2024-02-03 04:05:06.5'",
        "wait": "interval '26 hours'",
        "flag": "true",
        "raw": "'ab'::bytea",
    }
    columns = ", ".join(f'{value} AS "{name}"' for name, value in kept.items())
    shop.run("CREATE SCHEMA sales", f"CREATE TABLE sales.t AS SELECT md5(id)::uuid AS id, a, {columns} FROM customers")
    flags = " ".join(f"--keep {name} --ignore {name}" for name in kept)
    known = shlex.quote("SELECT md5(id) FROM known")
    flags += f" -o {shop.arg} --into sales.r"
    run(f"rank {shop.arg} --table sales.t --id id --positives {known} --method samult {flags}")
    same = " AND ".join(
        f't."{name}" = r."{name}" AND pg_typeof(t."{name}") = pg_typeof(r."{name}")' for name in ("id", *kept)
    )
    assert shop.run(f"SELECT count(*) FROM sales.t AS t JOIN sales.r AS r ON {same}") == [(275,)]


@only("duckdb")
def test_a_schema_may_be_named_like_its_file(shop):
    shop.run("CREATE SCHEMA shop")
    for name in ("old", "new"):
        write(shop, [pl.DataFrame({"id": [name]})], into="shop.ranked")
    assert shop.read(table="shop.ranked").rows() == [("new",)]


@only("postgresql")
def test_a_view_of_the_list_outlives_a_new_list_of_the_same_columns(shop):
    write(shop, [pl.DataFrame({"id": ["old"], "score": 0.5})])
    shop.run("CREATE VIEW board AS SELECT id FROM ranked")
    write(shop, [pl.DataFrame({"id": ["new"], "score": 0.5})])
    assert "other objects depend on it" in refusal(f"{shop.rank} -o {shop.arg} --into ranked --replace")
    assert shop.run("SELECT * FROM board") == [("new",)]


def test_ctrl_c_while_writing_leaves_the_old_table(shop):
    def frames():
        yield pl.DataFrame({"id": ["new"]})
        raise KeyboardInterrupt

    shop.run(OLD)
    with pytest.raises(KeyboardInterrupt):
        write(shop, frames())
    assert shop.run("SELECT * FROM ranked") == [("old",)]


@only("sqlite", "duckdb")
def test_a_process_that_dies_while_writing_leaves_the_old_table(shop):
    shop.run(OLD)
    assert subprocess.run([sys.executable, "-c", DIE_WHILE_WRITING, shop.url]).returncode == 9
    assert shop.read(table="ranked").rows() == [("old",)]


@only("postgresql")
@pytest.mark.parametrize(("batch", "words"), [(1, "Nothing in the database has changed"), (3, "was not confirmed")])
def test_a_connection_lost_while_writing_gives_one_message_and_loses_nothing(shop, monkeypatch, caplog, batch, words):
    insert, batches = PostgreSQL.insert, []

    def insert_then_lose_the_connection(database, table, frame):
        insert(database, table, frame)
        batches.append(frame)
        if len(batches) == batch:
            shop.run(f"SELECT pg_terminate_backend({database.connection.info.backend_pid}, 5000)")

    shop.run(OLD)
    monkeypatch.setattr(destination, "_INSERTED_ROWS", 100)
    monkeypatch.setattr(PostgreSQL, "insert", insert_then_lose_the_connection)
    assert words in refusal(f"{shop.rank} -o {shop.arg} --into ranked --replace --save model.zip")
    assert shop.run("SELECT * FROM ranked") == [("old",)] and not caplog.records


@only("postgresql")
def test_a_connection_lost_while_reading_gives_one_message(shop, caplog):
    query = "SELECT *, CASE WHEN id > 'C0-00290' THEN pg_terminate_backend(pg_backend_pid()) END FROM customers"
    result = attempt(f"rank {shop.arg} --query {shlex.quote(query)} --label a")
    assert (result.status, result.err.count("\n")) == (2, 1) and "terminating connection" in result.err
    assert not caplog.records
