import gc
import pickle
import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import polars as pl
import pytest
import sqlalchemy

import aucrank
from aucrank._io.databases import database, local_copy
from aucrank._io.reading import ReadOptions, databases, open_table
from tests.cli.helpers import refusal, run
from tests.databases.helpers import FLAGS, frame_of, from_files, only

UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(database, "_FETCH_ROWS", 2)
    monkeypatch.setattr(local_copy, "BLOCK_BYTES", 100)


def test_a_table_gives_the_list_of_its_csv_file(shop):
    expected = from_files("--reasons 1")
    assert expected.count("\n") == 276
    assert run(f"{shop.rank} --reasons 1").out == expected
    queries = (
        "--query '-- All\nSELECT * FROM customers ORDER BY id; -- of them' --positives 'select id as x from known'"
    )
    assert run(f"rank {shop.arg} {queries} {FLAGS} --reasons 1").out == expected


@only("sqlite")
def test_a_model_from_a_database_scores_and_is_judged_as_from_a_file(shop):
    run(f"fit {shop.arg} --table CUSTOMERS --positives known.txt {FLAGS} -o model.zip")
    assert run(f"score model.zip {shop.arg} --table customers").out == run("score model.zip table.csv").out
    judged = run(f"evaluate model.zip {shop.arg} --table customers --positives known --json").summary
    assert judged["quality"] == run("evaluate model.zip table.csv --positives known.txt --json").summary["quality"]
    empty = run(f"score model.zip {shop.arg} --query 'SELECT * FROM customers WHERE a < 0'")
    assert empty.out == "id,score\n" and "has no rows" in empty.err


@only("duckdb", "postgresql")
def test_types_are_kept(shop):
    cells = {
        "9007199254740993::bigint": 9007199254740993,
        "0.1::float8 + 0.2::float8": 0.1 + 0.2,
        "12.50::numeric(6,2)": Decimal("12.50"),
        "true": True,
        "'007'::text": "007",
        "''::text": "",
        "date '2024-02-03'": date(2024, 2, 3),
        "time '01:02:03.5'": time(1, 2, 3, 500_000),
        "timestamp '2024-02-03 04:05:06.789'": datetime(2024, 2, 3, 4, 5, 6, 789_000),
        "timestamptz '2024-02-03 04:05:06+05:30'": datetime(2024, 2, 2, 22, 35, 6, tzinfo=UTC),
        "interval '1 month 2 hours'": timedelta(days=30, hours=2),
        "'ab'::bytea": b"ab",
        "array[1.5, 0]::float8[]": [1.5, 0.0],
        f"'{UUID}'::uuid": UUID,
        "'{\"a\": 1}'::json": '{"a": 1}',
        "'101'::bit(3)" if shop.kind == "postgresql" else "'101'::bit": "101",
        "date 'infinity'": None,
    }
    row = ", ".join(f"{cell} AS c{place}" for place, cell in enumerate(cells))
    shop.run(f"CREATE TABLE typed AS SELECT {row}", "INSERT INTO typed (c0) VALUES (NULL)")
    frame = shop.read(table="typed")
    assert [(type(cell), cell) for cell in frame.row(0)] == [(type(cell), cell) for cell in cells.values()]
    assert set(frame.row(1)) == {None} and frame.dtypes[-1] == pl.Date


@only("postgresql")
def test_numbers_without_a_size_and_dates_before_our_era_lose_nothing(shop, small_batches):
    rows = [f"({n}::numeric, {n}::numeric, {n}::numeric, date '2020-01-0{n}')" for n in range(1, 8)]
    rows.append(f"(8, 2.5, {10**25 + 1}, date '0044-03-15 BC')")
    frame = shop.read(query=f"VALUES {', '.join(rows)}")
    assert frame.dtypes == [pl.Int64, pl.Float64, pl.String, pl.String]
    assert frame[[0, -1]].rows() == [(1, 1.0, "1", "2020-01-01"), (8, 2.5, str(10**25 + 1), "0044-03-15 BC")]


@only("sqlite")
@pytest.mark.parametrize("in_batches", [False, True])
def test_a_column_of_mixed_cells_has_one_type_wherever_a_batch_ends(shop, request, in_batches):
    if in_batches:
        request.getfixturevalue("small_batches")
    early = ["(1, 7, NULL, 9007199254740993, 1.0)"] * 8
    frame = shop.read(query=f"VALUES {', '.join(early)}, (2.5, 'K7', 3, 0.5, x'ff')")
    assert frame[[0, -1]].rows() == [(1.0, "7", None, "9007199254740993", "1"), (2.5, "K7", 3, "0.5", "ff")]


@only("sqlite", "postgresql")
def test_all_inputs_and_all_passes_see_one_moment(shop, monkeypatch):
    if shop.kind == "sqlite":
        shop.run("PRAGMA journal_mode = WAL")

    def copy_then_change(*arguments):
        table = local_copy.copied(*arguments)
        shop.run("DELETE FROM customers WHERE a > 50", "DELETE FROM known")
        return table

    monkeypatch.setattr(databases, "copied", copy_then_change)
    table = open_table(shop.url, ReadOptions(table="customers"), beside=[("--positives", "known")])
    assert shop.run("SELECT count(*) FROM customers")[0][0] < 200
    assert frame_of(table).height == frame_of(table).height == 300 and frame_of(table.siblings["known"]).height == 25


@only("sqlite")
def test_the_copy_serves_a_worker_and_goes_with_the_table(shop, small_batches):
    table = open_table(shop.url, ReadOptions(table="customers"))
    folder, sent = table.parts[0].folder.path, pickle.loads(pickle.dumps(table.parts))
    ids = [cell for part in sent for block in part.blocks(["c", "id"]) for cell in block.frame["id"]]
    assert len(sent) > 1 and ids == pl.read_csv("table.csv")["id"].to_list()
    del sent
    assert folder.is_dir()
    del table
    gc.collect()
    assert not folder.exists()


def test_a_query_cannot_change_anything(shop):
    queries = [
        "DELETE FROM known RETURNING id",
        "SELECT 1; COMMIT; DELETE FROM known",
        "WITH t AS (SELECT 1) DELETE FROM known",
        "WITH gone AS (DELETE FROM known RETURNING id) SELECT * FROM gone",
        "SELECT * INTO made FROM known",
        "SELECT 1; COPY known TO 'made.csv'" if shop.kind == "duckdb" else "VACUUM INTO 'made.db'",
    ]
    if shop.kind == "postgresql":
        shop.run("CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM known RETURNING 1'")
        queries.append("SELECT wipe()")
    for query in queries:
        assert "one SELECT statement" in refusal(f"rank {shop.arg} --query {shlex.quote(query)} --label a")
    assert shop.tables() == {"customers", "known"} and shop.run("SELECT count(*) FROM known") == [(25,)]


def test_each_fault_gets_one_message(shop):
    late = "abs(-9223372036854775807 - (CASE WHEN id > 'C0-00290' THEN 1 ELSE 0 END))"
    for flags, words in {
        "": "with --table NAME or --query SQL. Its tables are 'customers', 'known'.",
        "--table clients": "has no table 'clients'. Its tables are 'customers', 'known'.",
        "--table 'known; DROP TABLE known'": "has no table",
        "--table customers --query 'SELECT 1'": "Leave one out",
        "--query 'SELECT nickname FROM customers'": "nickname",
        f'--query "SELECT {late} FROM customers"': "Cannot run the query on shop",
        "--table customers --positives know.txt": "has no table 'know.txt', and there is no such file",
        "--table customers --positives 'SELECT x FROM known'": "Cannot run the query of --positives on shop",
    }.items():
        assert words in refusal(f"rank {shop.arg} {flags} --id id")
    Path("known").write_text("C0-00001\n")
    assert "both a file and a table" in refusal(shop.rank)


@only("sqlite")
@pytest.mark.parametrize("column", ["customer_id", "customer"])
def test_the_numbers_of_cases_are_not_taken_for_their_customers(shop, column):
    shop.run(f"CREATE TABLE cases AS SELECT rowid AS id, id AS {column} FROM known")
    assert f"those of its column '{column}'" in refusal(f"rank {shop.arg} --table customers --positives cases {FLAGS}")


@only("sqlite", "duckdb")
def test_a_wrong_path_is_named_and_makes_no_file(shop):
    for table, words in {
        f"{shop.kind}:///shpo.db --table customers": "Found no database at",
        f"{shop.kind}://shop.db --table customers": f"Write {shop.kind}:///FILE",
        f"{shop.kind}:///table.csv --table customers": "Check that it is a",
        "shop.db": f"Name it as {shop.kind}:///shop.db",
        "shop.db --table customers": "Give its URL",
    }.items():
        assert words in refusal(f"rank {table} --label a")


@only("duckdb", "postgresql")
def test_a_missing_driver_names_its_extra(shop, monkeypatch):
    module, driver, extra = {"duckdb": ("duck", "duckdb", "duckdb")}.get(shop.kind, ("postgres", "psycopg", "postgres"))
    monkeypatch.delitem(sys.modules, f"aucrank._io.databases.{module}", raising=False)
    monkeypatch.setitem(sys.modules, driver, None)
    assert f"pip install 'aucrank[{extra}]'" in refusal(shop.rank)


@only("duckdb")
def test_duckdb_draws_no_progress_bar_among_the_rows(shop):
    script = (
        "import sys; from aucrank._io.databases.connecting import connected\n"
        "with connected(sys.argv[1]) as database: print(*database.connection.sql(sys.argv[2]).fetchall()[0])"
    )
    command = [sys.executable, "-c", script, shop.url, "SELECT current_setting('enable_progress_bar')"]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "False\n"


def test_odd_names_stay_names(shop):
    shop.run('CREATE TABLE "my ""odd"".table %s" AS SELECT 1 AS "^a.*$", 2 AS "b c"')
    assert shop.read(table='my "odd".table %s').to_dicts() == [{"^a.*$": 1, "b c": 2}]
    table = open_table(shop.url, ReadOptions(query="SELECT * FROM known a JOIN known b ON a.id = b.id"))
    assert table.columns == ("id", "id_2") and "'id_2'" in table.guesses[0]


@pytest.mark.parametrize("in_transaction", [False, True])
def test_a_connection_is_read_and_left_as_it_was(shop, in_transaction):
    asked = {"id": "id", "ignore": "truth", "method": "samult"}
    expected = aucrank.rank("table.csv", positives="known.txt", **asked).list
    with closing(shop.connect()) as connection:
        if in_transaction:
            connection.execute("BEGIN")
        connection.execute("CREATE TEMP TABLE mine AS SELECT * FROM known")
        assert aucrank.rank(connection, table="customers", positives="mine", **asked).list.equals(expected)
        with pytest.raises(aucrank.InputError, match="nickname"):
            aucrank.rank(connection, query="SELECT nickname FROM customers", positives="mine", **asked)
        connection.execute("DELETE FROM known WHERE id IN (SELECT id FROM mine)")
    assert shop.run("SELECT count(*) FROM known") == [(25 * in_transaction,)]


@only("sqlite", "postgresql")
def test_sqlalchemy_works_too(shop):
    engine = sqlalchemy.create_engine(shop.url.replace("postgresql:", "postgresql+psycopg:"))
    with engine.connect() as connection:
        for source in (engine, connection):
            assert frame_of(open_table(source, ReadOptions(table="known"))).height == 25
    assert engine.pool.checkedout() == 0
    engine.dispose()


def test_a_closed_connection_is_bad_input():
    (connection := sqlite3.connect(":memory:")).close()
    with pytest.raises(aucrank.InputError, match="closed database"):
        aucrank.rank(connection, table="customers", label="a")
