"""DuckDB, through its own client, which hands over Arrow batches."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex
from typing import Any, Self

import duckdb
import polars as pl
import pyarrow

from aucrank._core.errors import InputError
from aucrank._io.databases.database import Batches, Database, TableName, fetch_size, quoted
from aucrank._io.databases.urls import DatabaseUrl

# Options in the URL override these.
_SETTINGS = {"threads": "2", "autoinstall_known_extensions": "false"}
# Left alone, DuckDB caches what it scans in up to 80% of the memory. A scan needs little, and a join or a sort more.
_SCAN_MB, _COLUMN_MB, _QUERY_MB = 128, 2, 2048
_MOMENTS = {"date", "timestamp", "timestamp_s", "timestamp_ms", "timestamp_ns", "timestamp with time zone"}
_PLAIN = {
    *(f"{sign}{size}" for sign in ("", "u") for size in ("tinyint", "smallint", "integer", "bigint")),
    *("hugeint", "boolean", "float", "double", "decimal", "varchar", "blob", "time"),
}
# DuckDB builds on a query by nesting its text, and overlooks a semicolon that comments follow.
_LAST_COMMENTS = re.compile(r""";(?:\s*+--[^\n'"$]*+)+\s*$""")
_TABLES = """
SELECT table_catalog, table_schema, table_name, table_catalog = current_database(), table_schema = current_schema()
FROM information_schema.tables WHERE table_catalog IN (current_database(), 'temp') ORDER BY table_catalog <> 'temp'
"""


class DuckDB(Database):
    # Arrow passes on the faults of a running query as its own.
    errors = (duckdb.Error, pyarrow.ArrowException, OSError)
    # Not in the user's own connection, nor where the URL sets a limit.
    _limits_memory = False

    @classmethod
    def connect(cls, url: DatabaseUrl, *, write: bool) -> Self:
        assert url.file is not None
        # DuckDB makes this folder only if a query spills, and removes it again.
        spill = {"temp_directory": str(Path(tempfile.gettempdir(), f"aucrank-duckdb-{token_hex(8)}"))}
        settings: dict[str, Any] = _SETTINGS | spill | url.options | url.secrets
        remedy = "Check that it is a DuckDB file which no program holds open. In Python, pass an open connection."
        with cls.failing_as(f"Cannot open {url}", remedy):
            database = cls(duckdb.connect(url.file.absolute(), read_only=not write, config=settings), url.name)
        database._rows("SET enable_progress_bar = false")  # It would go to standard output, among the rows.
        if database.identity() is None:  # DuckDB opens a CSV file as a view in memory, and would lose what is written.
            raise InputError(f"{url.place} is not a DuckDB database. Give a file of data without duckdb:///.")
        database._limits_memory = not {"memory_limit", "max_memory"} & url.options.keys()
        return database

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        # A second BEGIN would abort the user's transaction. Only within one do two statements get the same number.
        if self._rows("SELECT txid_current()") == self._rows("SELECT txid_current()"):
            yield
            return
        self._rows("BEGIN TRANSACTION READ ONLY")
        try:
            yield
        finally:
            self._rows("ROLLBACK")

    def tables(self) -> dict[TableName, bool]:
        found, taken = {}, set()
        for _, schema, name, is_lasting, in_schema in self._rows(_TABLES):
            is_visible = (in_schema or not is_lasting) and name.lower() not in taken
            found[TableName(schema if is_lasting else "temp", name)] = is_visible
            taken |= {name.lower()} if is_visible else set()
        return found

    def select(self, query: str) -> tuple[Sequence[str], Batches]:
        result = self._relation(query)
        types = result.types
        if self._limits_memory:
            stored = self._rows("SELECT database_name, schema_name, table_name FROM duckdb_tables()")
            is_scan = any(query == f"SELECT * FROM {'.'.join(map(quoted, parts))}" for parts in stored)
            self._rows(f"SET memory_limit = '{(_SCAN_MB if is_scan else _QUERY_MB) + _COLUMN_MB * len(types)}MB'")
        projected = result.project(", ".join(f"{_readable(f'#{i}', kind)} AS c{i}" for i, kind in enumerate(types, 1)))

        def batches() -> Batches:
            with projected.to_arrow_reader(fetch_size(len(types))) as reader:
                for batch in reader:
                    yield [_series(pl.Series(cells), kind) for cells, kind in zip(batch.columns, types, strict=True)]

        return result.columns, batches()

    def sql_name(self, table: TableName) -> str:
        """With the catalog, or a schema that is named like the file would be ambiguous."""
        ((catalog,),) = self._rows("SELECT current_database()")
        return f"{quoted(catalog)}." * (table.schema not in ("", "temp")) + super().sql_name(table)

    def uuid_columns(self, query: str) -> set[str]:
        result = self._relation(query)
        return {name for name, kind in zip(result.columns, result.types, strict=True) if kind.id == "uuid"}

    def identity(self) -> object:
        return self._rows("SELECT path FROM duckdb_databases() WHERE database_name = current_database()")[0][0]

    def insert(self, table: TableName, frame: pl.DataFrame) -> None:
        name = f"aucrank_{token_hex(8)}"
        self.connection.register(name, pyarrow.table([cells.to_arrow() for cells in frame], frame.columns))
        self._rows(f"INSERT INTO {self.sql_name(table)} SELECT * FROM {name}")
        self.connection.unregister(name)

    @classmethod
    def remedy(cls, error: Exception) -> str | None:
        return "Allow more by ending the URL in ?memory_limit=8GB." if "Out of Memory" in str(error) else None

    def _relation(self, query: str) -> Any:
        # A read-only transaction would still let COPY or EXPORT write over files.
        if [found.type for found in self.connection.extract_statements(query)] != [duckdb.StatementType.SELECT]:
            raise duckdb.InvalidInputException("only one SELECT statement is allowed")
        return self.connection.sql(_LAST_COMMENTS.sub("", query))

    def _rows(self, statement: str) -> list[Any]:
        return list(self.connection.execute(statement).fetchall())


def _readable(column: str, kind: Any) -> str:
    """SQL for a column in a type that polars holds without loss."""
    if kind.id in _MOMENTS:
        return f"CASE WHEN isfinite({column}) THEN {column} END"
    if kind.id == "interval":
        return f"epoch_us({column})"
    return column if _is_plain(kind) else f"CAST({column} AS VARCHAR)"


def _is_plain(kind: Any) -> bool:
    if kind.id in ("list", "array", "struct"):
        return all(_is_plain(child) for _, child in kind.children if not isinstance(child, int))
    return kind.id in _PLAIN


def _series(cells: pl.Series, kind: Any) -> pl.Series:
    if kind.id == "timestamp with time zone":
        return cells.dt.convert_time_zone("UTC")
    return cells.cast(pl.Duration("us")) if kind.id == "interval" else cells
