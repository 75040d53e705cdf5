"""A table of a database as the place for a result, written in one transaction."""

import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain

import polars as pl

from aucrank._core.errors import InputError
from aucrank._io.databases.connecting import connected
from aucrank._io.databases.database import Database, TableName, split_name, tables_named
from aucrank._io.databases.urls import DatabaseUrl, is_url, parse_url
from aucrank._io.nested import json_text
from aucrank._io.read_options import ReadOptions
from aucrank._io.reading.databases import is_query

_INSERTED_ROWS = 50_000
_NAME = r'(?:"(?:[^"]|"")+"|\w+)'
_SELECTED_FROM = re.compile(rf"\b(?:from|join)\s+({_NAME}(?:\.{_NAME})?)", re.IGNORECASE)


@dataclass(frozen=True)
class Destination:
    url: DatabaseUrl
    table: TableName
    replace: bool
    # Columns that were UUIDs in the input. They go back as such, or they could not be joined to it.
    uuids: frozenset[str]
    # Whether the database is a file that has yet to be made.
    is_new: bool

    def __str__(self) -> str:
        return f"the table {str(self.table)!r} of {self.url.name}"

    def write(self, frames: Iterable[pl.DataFrame]) -> None:
        """One or more like frames, all or nothing."""
        frames = map(_storable, frames)
        first = next(frames)
        with self.transaction() as database:
            types = {name: self._type(database, name, dtype) for name, dtype in first.schema.items()}
            old = self.existing(database)
            database.create(old or self.table, _apart(database, types), old)
            for frame in chain([first], frames):
                for rows in frame.iter_slices(_INSERTED_ROWS):
                    database.insert(old or self.table, rows)
            outcome = "The table is either as it was or wholly written. Check which, or write it again with --replace."
            with database.failing_as(f"The commit of {self} was not confirmed", outcome):
                database.commit()

    @contextmanager
    def transaction(self) -> Iterator[Database]:
        """What is not committed is rolled back, and a file that was made for it is removed."""
        file = self.url.file
        with ExitStack() as on_failure:
            if file is not None and not file.exists():
                on_failure.callback(file.unlink, missing_ok=True)
            remedy = "Nothing in the database has changed. Mend that, and run the command again."
            with connected(self.url, write=True) as database, database.failing_as(f"Cannot write {self}", remedy):
                database.begin_writing()
                yield database
            on_failure.pop_all()

    def existing(self, database: Database) -> TableName | None:
        """The table that is to be replaced."""
        schema, name = self.table
        for table, is_visible in database.tables().items():
            if database.same_name(table.name, name) and (
                database.same_name(table.schema, schema) if schema else is_visible
            ):
                if not self.replace:
                    raise InputError(
                        f"{self.url.name} already has a table {table.name!r}. Pass --replace to replace it, or give "
                        "--into another name."
                    )
                return table
        return None

    def _type(self, database: Database, name: str, dtype: pl.DataType) -> str:
        is_uuid = name in self.uuids and dtype == pl.String and self.url.kind != "sqlite"
        return "uuid" if is_uuid else database.sql_type(dtype)


def checked_destination(
    url: str,
    into: str,
    replace: bool,
    source: object,
    reading: ReadOptions,
    others: Iterable[object] = (),
    events: Iterable[str] = (),
) -> Destination:
    """Refuse before any work what could not be written. `source`, `reading` and `others` are what the job reads.

    Without a main table, the IDs come from the `events`.
    """
    if (table := split_name(into)) is None:
        raise InputError(f"--into is {into!r}. Give NAME or SCHEMA.NAME, with double quotes around a name with a dot.")
    main, read_from, uuids = reading.table or reading.query, None, set[str]()
    if is_url(source):
        with connected(source) as database:
            read_from, uuids = _about_input(database, [main] if main else events)
    file = (address := parse_url(url)).file
    destination = Destination(address, table, replace, frozenset(uuids), file is not None and not file.exists())
    with destination.transaction() as database:
        if (old := destination.existing(database)) is None:
            database.create(table, {"score": "double precision"})  # A trial of the user's rights, never committed.
        elif database.identity() == read_from and old in _read_by(database, [main, *others]):
            raise InputError(f"Writing {destination} would overwrite an input. Give --into another name.")
    if file is not None and destination.is_new:
        file.unlink(missing_ok=True)
    return destination


def _about_input(database: Database, inputs: Iterable[str]) -> tuple[object, set[str]]:
    """The database's identity, and the columns that hold UUIDs in all these tables and queries."""
    try:
        with database.snapshot():
            tables, uuids = database.tables(), []
            for text in inputs:
                query = database.select_all(named[0]) if (named := tables_named(text, tables)) else text
                uuids.append(database.uuid_columns(query) if is_query(query) else set())
            return database.identity(), set.intersection(*uuids or [set()])
    except database.errors:  # Reading the table is about to name the fault.
        return None, set()


def _read_by(database: Database, inputs: Iterable[object]) -> set[TableName]:
    """The tables that these names mean, and those that follow FROM or JOIN in these queries."""
    texts, tables = [text for text in inputs if isinstance(text, str)], database.tables()
    names = chain(texts, *(_SELECTED_FROM.findall(text) for text in texts if is_query(text)))
    return {table for name in names for table in tables_named(name, tables)}


def _storable(frame: pl.DataFrame) -> pl.DataFrame:
    def stored(cells: pl.Series) -> pl.Series:
        if cells.dtype.is_nested():
            return json_text(cells)
        return cells.cast(pl.String) if cells.dtype in (pl.Categorical, pl.Enum, pl.Int128, pl.UInt128) else cells

    return pl.DataFrame({cells.name: stored(cells.alias("")) for cells in frame})


def _apart(database: Database, types: dict[str, str]) -> dict[str, str]:
    """Where letter case does not tell names apart, a kept column such as Score makes way for score."""
    names: dict[str, str] = {}
    for name in sorted(types, key=lambda name: name != name.lower()):
        own = name
        while any(database.same_name(own, taken) for taken in names.values()):
            own = f"kept_{own}"
        names[name] = own
    return {names[name]: kind for name, kind in types.items()}
