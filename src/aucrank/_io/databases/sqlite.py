"""SQLite, through Python's own driver."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Self

import polars as pl

from aucrank._io.databases.cells import series_of
from aucrank._io.databases.database import Batches, Database, TableName, fetched_columns, quoted
from aucrank._io.databases.urls import DatabaseUrl

_STORED_AS = {"bigint": "INTEGER", "double precision": "REAL", "boolean": "BOOLEAN", "bytea": "BLOB", "date": "DATE"}


class SQLite(Database):
    errors = (sqlite3.Error,)

    @classmethod
    def connect(cls, url: DatabaseUrl, *, write: bool) -> Self:
        assert url.file is not None
        # Not mode=ro, which could not roll back what a killed writer has left. `snapshot` forbids changes.
        address = f"{url.file.absolute().as_uri()}?mode={'rwc' if write else 'rw'}"
        with cls.failing_as(f"Cannot open {url}", "Check the path and its rights."):
            return cls(sqlite3.connect(address, uri=True, isolation_level=None), url.name)

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        with ExitStack() as undo:
            ((before,),) = self._run("PRAGMA query_only")
            self._run("PRAGMA query_only = 1")
            undo.callback(self._run, f"PRAGMA query_only = {before}")
            # Unlike BEGIN, a savepoint also works inside a transaction of the user's.
            self._run("SAVEPOINT aucrank")
            undo.callback(lambda: self.connection.in_transaction and self._run("RELEASE aucrank"))
            yield

    def tables(self) -> dict[TableName, bool]:
        found, taken = {}, set()
        for schema in dict.fromkeys(["temp", *(row[1] for row in self._run("PRAGMA database_list"))]):
            query = f"SELECT name FROM {quoted(schema)}.sqlite_master WHERE type IN ('table', 'view')"
            for (name,) in self._run(query):
                found[TableName(schema, name)] = name.lower() not in taken
                taken.add(name.lower())
        return found

    def select(self, query: str) -> tuple[Sequence[str], Batches]:
        cursor = self._run(query)
        batches = (list(map(series_of, columns)) for columns in fetched_columns(cursor))
        return [column[0] for column in cursor.description], batches

    def identity(self) -> object:
        return self._run("PRAGMA database_list").fetchall()[0][2]

    def begin_writing(self) -> None:
        self._run("BEGIN IMMEDIATE")

    def sql_type(self, dtype: pl.DataType) -> str:
        return _STORED_AS.get(super().sql_type(dtype), "TEXT")

    def insert(self, table: TableName, frame: pl.DataFrame) -> None:
        columns = [self._stored(cells.alias("")).to_list() for cells in frame]
        statement = f"INSERT INTO {self.sql_name(table)} VALUES ({', '.join('?' * frame.width)})"
        self.connection.executemany(statement, zip(*columns, strict=True))

    @classmethod
    def remedy(cls, error: Exception) -> str | None:
        return "Try again once the program that is using it has finished." if "is locked" in str(error) else None

    def _stored(self, cells: pl.Series) -> pl.Series:
        if cells.dtype.is_temporal():
            return cells.dt.to_string("iso")
        return cells.cast(pl.String) if self.sql_type(cells.dtype) == "TEXT" else cells

    def _run(self, statement: str) -> sqlite3.Cursor:
        cursor: sqlite3.Cursor = self.connection.cursor()
        cursor.row_factory = None  # The user's connection may make its rows into anything.
        return cursor.execute(statement)
