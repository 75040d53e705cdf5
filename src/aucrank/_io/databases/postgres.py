"""PostgreSQL, through psycopg: a cursor on the server for reading, and COPY for writing."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, Self

import polars as pl
import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import tuple_row
from psycopg.types.string import TextLoader

from aucrank._core.errors import InputError
from aucrank._io.databases.cells import series_of
from aucrank._io.databases.database import Batches, Database, TableName, fetched_columns
from aucrank._io.databases.urls import DatabaseUrl

_TYPES = psycopg.postgres.types
# psycopg makes the values of these types. Every other type arrives as its text.
_LOADED: dict[int, pl.DataType] = {
    **{_TYPES[name].oid: pl.Int64() for name in ("int2", "int4", "int8")},
    **{_TYPES[name].oid: pl.Float64() for name in ("float4", "float8")},
    _TYPES["bool"].oid: pl.Boolean(),
    _TYPES["bytea"].oid: pl.Binary(),
    _TYPES["interval"].oid: pl.Duration("us"),
}
_VECTORS = {_TYPES[name].array_oid for name in ("int2", "int4", "int8", "float4", "float8", "numeric")}
_MOMENTS: dict[int, tuple[Any, str]] = {
    _TYPES["date"].oid: (pl.Date, "%F"),
    _TYPES["time"].oid: (pl.Time, "%T%.f"),
    _TYPES["timestamp"].oid: (pl.Datetime("us"), "%F %T%.f"),
    _TYPES["timestamptz"].oid: (pl.Datetime("us", "UTC"), "%F %T%.f%#z"),
}
_NUMERIC, _UUID = _TYPES["numeric"].oid, _TYPES["uuid"].oid
_MOST_DIGITS, _LONGEST_NAME = 38, 63
# Values in one spelling and with all their digits, a plan for all rows, and a scan that starts at the first row.
_READING = (
    "DateStyle = ISO",
    "IntervalStyle = postgres",
    "extra_float_digits = 3",
    "cursor_tuple_fraction = 1",
    "synchronize_seqscans = off",
)
_TABLES = """
SELECT nspname, relname, pg_table_is_visible(c.oid) FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname NOT IN ('pg_catalog', 'information_schema')
"""
_COLUMNS = """
SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
WHERE c.oid = to_regclass(%s) AND relkind = 'r' AND attnum > 0 AND NOT attisdropped ORDER BY attnum
"""


class PostgreSQL(Database):
    errors = (psycopg.Error,)

    @classmethod
    def connect(cls, url: DatabaseUrl, *, write: bool) -> Self:
        settings: dict[str, Any] = {"fallback_application_name": "aucrank", "client_encoding": "utf8"}
        settings |= {} if "PGCONNECT_TIMEOUT" in os.environ else {"connect_timeout": 20}
        try:
            settings |= conninfo_to_dict(str(replace(url, options={}))) | url.options | url.secrets
            return cls(psycopg.connect(**settings, autocommit=True), url.name)
        except psycopg.Error as error:
            cause = cls.cause(error)
        remedy = "Check the address, and that the server is running."
        if "password" in cause:
            remedy = "Give the user's password in PGPASSWORD, in ~/.pgpass or in the URL."
        raise InputError(f"Cannot connect to {url} ({cause}). {remedy}")

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        # Within a transaction of the user's this is a savepoint, whose isolation is settled already.
        is_own = self.connection.info.transaction_status == psycopg.pq.TransactionStatus.IDLE
        with self.connection.transaction(force_rollback=True):
            self._run(f"SET TRANSACTION {'ISOLATION LEVEL REPEATABLE READ, ' * is_own}READ ONLY")
            for setting in _READING:
                self._run(f"SET LOCAL {setting}")
            yield

    def tables(self) -> dict[TableName, bool]:
        return {TableName(schema, name): is_visible for schema, name, is_visible in self._run(_TABLES)}

    def select(self, query: str) -> tuple[Sequence[str], Batches]:
        with self._cursor(query) as cursor:
            columns = cursor.description or []

        def batches() -> Batches:
            with self._cursor(query, {column.type_code for column in columns} - _LOADED.keys() - _VECTORS) as cursor:
                for batch in fetched_columns(cursor):
                    yield [_series(cells, column) for cells, column in zip(batch, columns, strict=True)]

        return [column.name for column in columns], batches()

    def uuid_columns(self, query: str) -> set[str]:
        with self._cursor(query) as cursor:
            return {column.name for column in cursor.description or () if column.type_code == _UUID}

    def identity(self) -> object:
        return self._run("SELECT current_database(), extract(epoch FROM pg_postmaster_start_time())").fetchall()

    def same_name(self, one: str, other: str) -> bool:
        return one.encode()[:_LONGEST_NAME] == other.encode()[:_LONGEST_NAME]

    def create(self, table: TableName, types: dict[str, str], replacing: TableName | None = None) -> None:
        """A table that keeps its columns is only emptied, so that its views, grants and indexes remain."""
        if replacing is not None and self._run(_COLUMNS, self.sql_name(replacing)).fetchall() == list(types.items()):
            self._run(f"TRUNCATE ONLY {self.sql_name(replacing)}")
        else:
            super().create(table, types, replacing)

    def insert(self, table: TableName, frame: pl.DataFrame) -> None:
        with self.connection.cursor().copy(f"COPY {self.sql_name(table)} FROM STDIN") as copy:
            for row in frame.iter_rows():
                copy.write_row(row)

    @classmethod
    def cause(cls, error: Exception) -> str:
        said = error.diag.message_primary if isinstance(error, psycopg.Error) else None
        line = said or re.sub(r".*(FATAL|failed): +", "", str(error).partition("\n")[0])
        return " ".join(line.split()).rstrip(".")

    @contextmanager
    def _cursor(self, query: str, as_text: Iterable[int] = ()) -> Iterator[psycopg.ServerCursor[Any]]:
        """Declaring a cursor runs nothing yet, and takes only one statement that changes nothing."""
        with psycopg.ServerCursor(self.connection, "aucrank_rows", row_factory=tuple_row) as cursor:
            for oid in as_text:
                cursor.adapters.register_loader(oid, TextLoader)
            yield cursor.execute(query)

    def _run(self, statement: str, *values: str) -> psycopg.Cursor[Any]:
        return psycopg.Cursor(self.connection, row_factory=tuple_row).execute(statement, values or None)


def _series(cells: Sequence[Any], column: psycopg.Column) -> pl.Series:
    oid = column.type_code
    if oid in _LOADED:
        return pl.Series(cells, dtype=_LOADED[oid])
    if oid in _VECTORS:
        with suppress(TypeError):  # An array of arrays is text.
            return pl.Series([cell and list(map(_float, cell)) for cell in cells], dtype=pl.List(pl.Float64))
    texts = series_of(cells).cast(pl.String)
    if oid in _MOMENTS:
        texts = texts.set(texts.is_in(["infinity", "-infinity"]).fill_null(False), None)
        moments = texts.str.strptime(*_MOMENTS[oid], strict=False)
        return moments if moments.count() == texts.count() else texts
    return _numbers(texts, column.precision, column.scale) if oid == _NUMERIC else texts


def _float(value: Any) -> float | None:
    return None if value is None else float(value)


def _numbers(texts: pl.Series, precision: int | None, scale: int | None) -> pl.Series:
    """NUMERIC without a size, as sums and means are, is whole numbers or floats. A long ID keeps its digits as text."""
    texts = texts.set((texts == "NaN").fill_null(False), None)
    if precision is not None and scale is not None and 0 <= scale <= precision <= _MOST_DIGITS:
        return texts.cast(pl.Decimal(precision, scale))
    if texts.str.contains(r"^-?[0-9]+$").all():
        whole = texts.cast(pl.Int64, strict=False)
        return whole if whole.count() == texts.count() else texts
    return texts.cast(pl.Float64)
