"""From a URL, or from a connection that the user has opened, to a `Database`."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib import import_module
from typing import Any

from aucrank._core.errors import InputError, InstallationError
from aucrank._io.databases.database import Database
from aucrank._io.databases.urls import DatabaseUrl, is_url, parse_url

# Each kind's module and class here, and the extra that brings its driver.
_BACKENDS = {
    "sqlite": ("sqlite", "SQLite", ""),
    "duckdb": ("duck", "DuckDB", "[duckdb]"),
    "postgresql": ("postgres", "PostgreSQL", "[postgres]"),
}
_CONNECTIONS = {
    "sqlite3.Connection": "sqlite",
    "duckdb.DuckDBPyConnection": "duckdb",
    "psycopg.Connection": "postgresql",
}


def is_database(source: Any) -> bool:
    """Whether this is a URL, a DB-API connection, or an engine or connection of SQLAlchemy."""
    if hasattr(type(source), "cursor"):
        return True
    return is_url(source) or _is_a(source, "sqlalchemy.Engine") or _is_a(source, "sqlalchemy.Connection")


@contextmanager
def connected(source: Any, *, write: bool = False) -> Iterator[Database]:
    """Closing rolls back what is not committed. The user's own connection stays open."""
    with ExitStack() as cleanup:
        if isinstance(source, str | DatabaseUrl):
            url = parse_url(source) if isinstance(source, str) else source
            if url.file is not None and not write and not url.file.is_file():
                raise InputError(f"Found no database at {url.file.absolute()}. Check the path in {url}.")
            database = _backend(url.kind).connect(url, write=write)
            cleanup.callback(database.connection.close)
        else:
            database = _borrowed(source, cleanup)
        yield database


def _borrowed(connection: Any, cleanup: ExitStack) -> Database:
    if _is_a(connection, "sqlalchemy.Engine"):
        with _as_input_error():
            connection = cleanup.enter_context(closing(connection.raw_connection())).driver_connection
    elif _is_a(connection, "sqlalchemy.Connection"):
        with _as_input_error():
            connection = connection.connection.driver_connection
    for name, kind in _CONNECTIONS.items():
        if _is_a(connection, name):
            return _backend(kind)(connection, "the database")
    raise InputError(
        f"aucrank cannot read through {type(connection).__module__.partition('.')[0]}. Pass a connection of sqlite3, "
        "duckdb or psycopg 3, or the database's URL."
    )


@contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # SQLAlchemy passes on the errors of whichever driver it uses.
        cause = str(error).partition("\n")[0]
        raise InputError(f"SQLAlchemy cannot connect ({cause}). Check the engine's URL.") from None


def _backend(kind: str) -> type[Database]:
    module, name, extra = _BACKENDS[kind]
    try:
        backend: type[Database] = getattr(import_module(f"{__package__}.{module}"), name)
    except ImportError as error:
        cause = str(error).partition("\n")[0]
        raise InstallationError(
            f"The driver for {name} is missing ({cause}). Run: pip install 'aucrank{extra}'"
        ) from None
    return backend


def _is_a(value: Any, name: str) -> bool:
    """Without importing the library, since a value of its class means that it is loaded."""
    module, _, attribute = name.partition(".")
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], attribute))
