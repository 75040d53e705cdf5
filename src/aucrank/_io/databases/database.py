"""What reading and writing need of a database, and what the three kinds have in common."""

import csv
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, ClassVar, NamedTuple, Self

import polars as pl

from aucrank._core.errors import InputError
from aucrank._io.databases.urls import DatabaseUrl

# A result's rows, a bounded number at a time, as columns.
Batches = Generator[list[pl.Series], None, None]

_FETCH_CELLS, _FETCH_ROWS = 2**18, 2048
# PostgreSQL's names, which DuckDB knows too, and from which SQLite takes a column's affinity.
_SQL_TYPES: dict[type[pl.DataType], str] = {
    pl.Boolean: "boolean",
    pl.Date: "date",
    pl.Time: "time without time zone",
    pl.Duration: "interval",
    pl.Binary: "bytea",
}


class TableName(NamedTuple):
    schema: str
    name: str

    def __str__(self) -> str:
        return ".".join(filter(None, self))


class Database(ABC):
    """A connection, which may be the user's own. Its methods raise the driver's `errors`."""

    errors: ClassVar[tuple[type[Exception], ...]]

    def __init__(self, connection: Any, name: str) -> None:
        self.connection, self.name = connection, name

    @classmethod
    @abstractmethod
    def connect(cls, url: DatabaseUrl, *, write: bool) -> Self:
        """Only a connection for writing may create a file."""

    @abstractmethod
    def snapshot(self) -> AbstractContextManager[None]:
        """A transaction in which all queries see the same rows, and none can change any."""

    @abstractmethod
    def tables(self) -> dict[TableName, bool]:
        """Each table and view, and whether a name without a schema leads to it."""

    @abstractmethod
    def select(self, query: str) -> tuple[Sequence[str], Batches]:
        """The names of the result's columns, and their cells."""

    @abstractmethod
    def insert(self, table: TableName, frame: pl.DataFrame) -> None: ...

    @abstractmethod
    def identity(self) -> object:
        """Equal for two connections to one database, however their URLs are spelled."""

    def sql_name(self, table: TableName) -> str:
        return ".".join(quoted(part) for part in table if part)

    def select_all(self, table: TableName) -> str:
        return f"SELECT * FROM {self.sql_name(table)}"

    def uuid_columns(self, query: str) -> set[str]:
        """The result's columns that hold UUIDs, which are read as text."""
        return set()

    def begin_writing(self) -> None:
        self.connection.execute("BEGIN")

    def commit(self) -> None:
        self.connection.execute("COMMIT")

    def create(self, table: TableName, types: dict[str, str], replacing: TableName | None = None) -> None:
        if replacing is not None:
            self.connection.execute(f"DROP TABLE {self.sql_name(replacing)}")
        columns = ", ".join(f"{quoted(name)} {kind}" for name, kind in types.items())
        self.connection.execute(f"CREATE TABLE {self.sql_name(table)} ({columns})")

    def sql_type(self, dtype: pl.DataType) -> str:
        if isinstance(dtype, pl.Datetime):
            return f"timestamp with{'' if dtype.time_zone else 'out'} time zone"
        if isinstance(dtype, pl.Decimal):
            return f"numeric({dtype.precision},{dtype.scale})"
        if dtype.is_integer():
            return "numeric(38,0)" if dtype in (pl.UInt64, pl.Int128, pl.UInt128) else "bigint"
        return "double precision" if dtype.is_float() else _SQL_TYPES.get(type(dtype), "text")

    def same_name(self, one: str, other: str) -> bool:
        """Whether two quoted names mean the same."""
        return one.encode().lower() == other.encode().lower()

    @classmethod
    def cause(cls, error: Exception) -> str:
        """The driver's words on one line, without the echo of the statement that follows them."""
        return " ".join(str(error).partition("\n\n")[0].split()).rstrip(".")

    @classmethod
    def remedy(cls, error: Exception) -> str | None:
        """Where the error itself shows what to do."""
        return None

    @classmethod
    @contextmanager
    def failing_as(cls, what: str, remedy: str) -> Iterator[None]:
        try:
            yield
        except cls.errors as error:
            raise InputError(f"{what} ({cls.cause(error)}). {cls.remedy(error) or remedy}") from None


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def split_name(text: str) -> TableName | None:
    """NAME or SCHEMA.NAME, in which double quotes protect a dot. None for any other text."""
    try:
        parts = next(csv.reader([text], delimiter=".", strict=True))
    except csv.Error:
        return None
    return TableName(*["", *parts][-2:]) if 0 < len(parts) <= 2 and all(parts) and "\0" not in text else None


def tables_named(text: str, tables: dict[TableName, bool]) -> list[TableName]:
    """The tables that a user's name means: exactly, or else in any letter case."""
    asked = [name for name in (split_name(text), TableName("", text)) if name is not None]
    for spell in (str, str.casefold):
        for schema, name in asked:
            found = [
                table
                for table, is_visible in tables.items()
                if spell(table.name) == spell(name) and (spell(table.schema) == spell(schema) if schema else is_visible)
            ]
            if found:
                return found
    return []


def fetch_size(n_columns: int) -> int:
    return max(1, min(_FETCH_ROWS, _FETCH_CELLS // max(1, n_columns)))


def fetched_columns(cursor: Any) -> Iterator[Iterable[Sequence[Any]]]:
    """A DB-API cursor's rows in batches, each as its columns."""
    size = fetch_size(len(cursor.description))
    while rows := cursor.fetchmany(size):
        yield zip(*rows, strict=True)
