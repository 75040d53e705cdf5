import os
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta
from unicodedata import normalize

import duckdb
import numpy as np
import polars as pl
import pytest

from aucrank._columns.sql.terms import Ramp
from aucrank._columns.sql_export import export_sql
from aucrank._core.errors import InputError
from tests.columns.helpers import as_first_released, block, infer, mutated

TYPES = {
    pl.String: "TEXT",
    pl.Float64: "DOUBLE PRECISION",
    pl.Int64: "BIGINT",
    pl.Boolean: "BOOLEAN",
    pl.Date: "DATE",
    pl.Datetime: "TIMESTAMP",
}


def create(frame):
    columns = (
        f'"{name.replace(chr(34), 2 * chr(34))}" {TYPES[kind.base_type()]}' for name, kind in frame.schema.items()
    )
    return f'CREATE TEMPORARY TABLE "my table" ({", ".join(columns)});'


def run_sqlite(frame, query):
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(create(frame))
        rows = frame.with_columns(pl.col(pl.Date, pl.Datetime).cast(pl.String)).rows()
        db.executemany(f'INSERT INTO "my table" VALUES ({", ".join("?" * frame.width)})', rows)
        return db.execute(query).fetchall()


def run_duckdb(frame, query):
    with duckdb.connect() as db:
        db.register("my table", frame.to_arrow())
        return db.execute(query).fetchall()


def run_postgres(frame, query):
    address = os.environ.get("AUCRANK_TEST_POSTGRES")
    if not address:
        pytest.skip("needs a PostgreSQL server in AUCRANK_TEST_POSTGRES; .ci/run starts one")
    rows = frame.write_csv(include_header=False)
    script = f'{create(frame)}\nCOPY "my table" FROM STDIN (FORMAT csv);\n{rows}\\.\n{query}'
    command = ["psql", "-XqAt", "-v", "ON_ERROR_STOP=1", address]
    done = subprocess.run(
        command, input=script, capture_output=True, encoding="utf-8", env=os.environ | {"PGCLIENTENCODING": "UTF8"}
    )
    assert done.returncode == 0, done.stderr
    return [tuple(float(cell) if cell else None for cell in line.split("|")) for line in done.stdout.splitlines()]


RUN = {"sqlite": run_sqlite, "duckdb": run_duckdb, "postgres": run_postgres}
every_dialect = pytest.mark.parametrize("dialect", RUN)


def check(schema, frame, dialect, n_ramps=30):
    rng, X = np.random.default_rng(0), schema.transform(block(frame))
    weights = rng.normal(size=schema.width)
    ramps = [Ramp(rng.integers(schema.width), low, low + 1.5, rng.normal()) for low in rng.normal(size=n_ramps)]
    X = X.toarray() if schema.is_sparse else X
    expected = 0.25 + X @ weights + sum(w * np.clip((X[:, j] - low) / (high - low), 0, 1) for j, low, high, w in ramps)
    query = export_sql(schema, 0.25, weights, ramps, dialect=dialect, table="my table", keep=["row"])
    rows = sorted(RUN[dialect](frame.with_columns(row=pl.int_range(pl.len())), query))
    wrong = ~(np.abs(np.array([score for _, score in rows], float) - expected) <= 1e-9)
    assert frame.filter(wrong).rows()[:10] == []


@every_dialect
@pytest.mark.parametrize("mark", ".,")
def test_numbers_and_near_misses(dialect, mark):
    forms = ["1,234.5", "1.234,5 €", "(12)", "−3", "12 %", "1e-5", "1,234", "1.234", "$ -7", "12,34,567", "1 234", ".5"]
    forms += ["1'234.50", "USD 40", "5-", "inf", "-Infinity", "NA", " ", "7.0", "1e999", "1e-999", "0,123", "n/a"]
    forms += ["R$ 3,5", "US$7", "4 kr", "1,5 ZŁ", "eur$1"]
    schema = infer({"x": [-1e6, 0.5, 1e6, None]}, decimal=mark).schema
    check(schema, pl.DataFrame({"x": [None, *forms, *mutated(forms, "0123456789.,-+e ()%$x#\t", 3000, 1)]}), dialect)


@every_dialect
@pytest.mark.parametrize("order", ["dmy", "mdy", "ymd"])
def test_dates_and_near_misses(dialect, order):
    forms = ["2024-02-29", "1/2/2024", "31.12.99", "01/02/03", "3 March 2021", "Mar 3rd, 2021", "03-SEP-68", "2024-05"]
    forms += ["May 2020", "2024-01-05T10:20:30.123Z", "1/2/2024 12:05 AM", "1969-12-31 23:59:59+05:30", "13:45", "?"]
    forms += ["1999-12-31 23:59:024", "1999-12-31 23:59:02,5 +01", "1999-12-31 23:59:02.5.5"]
    forms += ["Monday, March 4th, 2024", "Sat, 3 Feb 2024 10:00:00,5 -0530"]
    schema = infer({"x": ["1900-01-01 10:00", "2100-01-01", None]}, date_order=order).schema
    check(schema, pl.DataFrame({"x": [None, *forms, *mutated(forms, "0123456789.,-/: +tap", 3000, 2)]}), dialect)


@every_dialect
def test_users_text_stays_text(dialect):
    levels = ["O'Neil", "a\\b", "a\\", "<script>", "ÉCOLE", "ΟΔΟΣ", "İzmir", "New York", "'; --", "7", ":x", "v1", None]
    levels.append("абвгдежзийклмнопрстуфхцчшщъыьэюя")
    schema = infer({"order": levels * 3, 'a "b" {}': (levels * 3)[::-1]}).schema
    seen = [*levels, *(level.swapcase() for level in levels if level), " new \u00a0 york\t", "7.0", "other", "NULL"]
    check(schema, pl.DataFrame({"order": seen, 'a "b" {}': seen[::-1]}), dialect)


@every_dialect
def test_native_types(dialect):
    rng = np.random.default_rng(3)
    times = [datetime(1965, 1, 1) + timedelta(seconds=s) for s in rng.uniform(0, 2e9, 200)]
    frame = pl.DataFrame(
        {
            "real": [np.nan, np.inf, None, 1.234, *rng.normal(size=196)],
            "whole": rng.integers(9, size=200),
            "large": 1.7e9 + rng.normal(size=200),
            "flag": [True, False, None, True] * 50,
            "code": rng.integers(4, size=200) * 1.0,
            "time": times,
            "day": [time.date() for time in times],
        }
    )
    check(infer(frame, decimal=",", types={"code": "category"}).schema, frame, dialect)


def test_wide_and_deep_models_stay_within_sqlites_limits():
    rng = np.random.default_rng(4)
    frame = pl.DataFrame(rng.normal(size=(20, 150)))
    check(infer(frame).schema, frame, "sqlite")
    check(infer(frame[:, :1]).schema, frame, "sqlite", n_ramps=1500)


@every_dialect
def test_telco(dialect, shared_data):
    frame = pl.read_csv(shared_data / "tables/telco-churn.csv", infer_schema=False)
    check(infer(frame, ignore=("Churn",)).schema, frame, dialect)


def test_an_absent_column_is_an_error_in_sqlite():
    query = export_sql(infer({"x": [1.5, 2.5]}).schema, 0, np.ones(1), dialect="sqlite", table="my table")
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        run_sqlite(pl.DataFrame({"y": [1.0]}), query)


def test_free_text_is_refused_with_the_remedy():
    schema = infer({"note": [f"call me at {i}" for i in range(20)]}).schema
    with pytest.raises(InputError, match="--ignore note"):
        export_sql(schema, 0, np.ones(schema.width), dialect="duckdb", table="t")


def score_of(schema, dialect, cell):
    """The query's score for a cell that is given in SQL, with a weight of 1, 2, 3... on the features."""
    query = export_sql(schema, 0, 1.0 + np.arange(schema.width), dialect=dialect, table="t")
    query = query.replace("WITH ", f"WITH t AS (SELECT {cell} AS x), ", 1).replace('"score"\nFROM', '"score", 1\nFROM')
    ((score, _),) = RUN[dialect](pl.DataFrame({"unused": [1]}), query)
    return score


@every_dialect
def test_a_level_is_found_in_the_spelling_of_the_database(dialect):
    levels = ["7.5", "10", "0.50", "00501", "=x", "-2.0", "0", "1.1", "1.10", "Huế", "서울", "ÉCOLE"]
    schema = infer({"x": levels}, types={"x": "category"}).schema
    cells = [*levels, "7.50", "10.00", "'=x", "0.00", "1.100", *(normalize("NFD", level) for level in levels)]
    check(schema, pl.DataFrame({"x": [*cells, *mutated(cells, "00.'- 5", 400, 5)]}), dialect)
    old, wanted = as_first_released(schema), 1 + schema.columns[0].levels.index("7.5")
    assert score_of(schema, dialect, "CAST(7.5 AS NUMERIC(6, 2))") == wanted
    assert score_of(old, dialect, "CAST(7.5 AS NUMERIC(6, 2))") in (wanted, None)
    assert score_of(old, dialect, "'''=x'") is None


@every_dialect
def test_numbers_in_a_column_of_dates(dialect):
    schema = infer({"x": ["1900-01-01 10:00", "2100-01-01", None]}).schema
    forms = ["44773", "44773.4375", "44773,5", "20240229", "73051", "9999"]
    for reader in (schema, as_first_released(schema)):
        check(reader, pl.DataFrame({"x": [*forms, *mutated(forms, "0123456789.,", 300, 6)]}), dialect)
        assert score_of(reader, dialect, "1700000000") is None
    check(schema, pl.DataFrame({"x": [44773.25, 20240229, None]}), dialect)


@pytest.mark.parametrize("dialect", ["duckdb", "postgres"])
def test_a_type_that_cannot_be_read_gives_no_score(dialect):
    for cells in ([1.5, 2.5], ["a", "b", "a"], [True, False]):
        for cell in ("INTERVAL '2 days'", "ARRAY[1, 2]"):
            assert score_of(infer({"x": cells}).schema, dialect, cell) is None
    assert score_of(infer({"x": ["2020-01-01", "2021-01-01"]}).schema, dialect, "CAST('infinity' AS DATE)") is None


def test_money_is_a_number():
    schema = infer({"x": [1000.5, 2000.5]}).schema
    assert score_of(schema, "postgres", "CAST(1234.5 AS MONEY)") == pytest.approx(-0.532)


def test_lists_are_refused_but_labels_in_brackets_are_not():
    with pytest.raises(InputError, match="holds lists"):
        score_of(infer({"x": ['["a", "b"]', "[]"] * 3}).schema, "sqlite", "1")
    assert score_of(infer({"x": ["[0-9]", "[10-19]"] * 3}).schema, "sqlite", "'[10-19]'") == 2


def test_a_model_that_is_too_wide_is_refused_with_the_limit():
    schema = infer({"x": ["2020-01-01", "2021-01-01"]}).schema
    fits, wide = (
        replace(schema, columns=tuple(replace(schema.columns[0], name=str(i)) for i in range(n))) for n in (84, 85)
    )
    export_sql(fits, 0, np.ones(fits.width), dialect="postgres", table="t", keep=["id"])
    with pytest.raises(InputError, match="84 of dates"):
        export_sql(wide, 0, np.ones(wide.width), dialect="postgres", table="t", keep=["id"])
