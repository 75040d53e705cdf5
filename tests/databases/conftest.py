import os
import secrets

import psycopg
import pytest

from tests.cli.helpers import customers, write_job
from tests.databases.helpers import Shop


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PGPASSWORD", raising=False)
    monkeypatch.setenv("PGPASSFILE", str(tmp_path / "no-pgpass"))


@pytest.fixture(scope="session")
def _server():
    """The URL of a database of this process's own."""
    if not (address := os.environ.get("AUCRANK_TEST_POSTGRES")):
        pytest.skip("needs a PostgreSQL server in AUCRANK_TEST_POSTGRES; .ci/run starts one")
    name = f"shop_{secrets.token_hex(4)}"
    with psycopg.connect(address, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        yield f"{address.rpartition('/')[0]}/{name}"
        server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(params=["sqlite", "duckdb", "postgresql"])
def shop(request):
    """A database with the tables customers and known, which table.csv and known.txt hold too."""
    kind = request.param
    shop = Shop(kind, request.getfixturevalue("_server") if kind == "postgresql" else f"{kind}:///shop.db")
    if kind == "postgresql":
        shop.run("DROP SCHEMA IF EXISTS public, sales CASCADE", "CREATE SCHEMA public")
    frame = customers(300)
    known = write_job(frame, 25)
    shop.load("customers", "id text, a double precision, b double precision, c text, truth boolean", frame.rows())
    shop.load("known", "id text", [(name,) for name in known])
    return shop
