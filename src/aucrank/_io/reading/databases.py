"""Tables and queries of one database, all read at one moment."""

import glob
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any

from aucrank._core.errors import InputError
from aucrank._io import limits
from aucrank._io.databases.connecting import connected
from aucrank._io.databases.database import Database, TableName, tables_named
from aucrank._io.databases.local_copy import copied
from aucrank._io.databases.urls import is_url
from aucrank._io.read_options import ReadOptions
from aucrank._io.reading.names import listed, unique_names
from aucrank._io.table import Table

_QUERY = re.compile(r"(?:\s|\(|--.*|/\*(?s:.*?)\*/)*+(?:select|with|values|from|table)[\s(*\"']", re.IGNORECASE)
# A login within a query, as dblink and postgres_scan take one: in a URL, or among a connection string's settings.
_LOGIN = re.compile(
    r"\w://[^\s:/'%]*:[^\s/']+@|['$](?=[^']*\b(?:host|hostaddr|dbname|user)\s*=)[\w\s=.:/,@?&-]*\bpassword\s*=",
    re.IGNORECASE,
)

# Other inputs of a job, each with its flag. A text that names no file is a table of the database, or a query.
Beside = Iterable[tuple[str, Any]]


def open_database(source: Any, options: ReadOptions, beside: Beside = ()) -> Table:
    """The table or query of the options, with those inputs that the database holds as its `siblings`."""
    if options.query is not None and not is_query(options.query):
        raise InputError("--query must be one SELECT statement, which may start with WITH. For a table, pass --table.")
    with (
        connected(source) as database,
        database.failing_as(f"Cannot read {database.name}", "Check that it is a database, and is open to you."),
        database.snapshot(),
    ):
        tables = database.tables()
        others = {text: (flag, _sibling(database, tables, flag, text)) for flag, text in beside if _is_name(text)}
        # With events and no main table, the result has only siblings.
        has_main = options.table is not None or not any(
            flag == "--related" and found for flag, found in others.values()
        )
        main = options.query or (_table(database, tables, "--table", options.table) if has_main else None)
        # The small ones first, so that a fault in them does not wait for the large one.
        siblings = {text: _read(database, flag, found) for text, (flag, found) in others.items() if found}
        table = _read(database, "--query", main) if main else Table(database.name, (), ())
    unused = options.unused(("table", "query", *["skip_footer"] * (options.skip_footer == 0)))
    guesses = (*table.guesses, *(f"{flag} has no effect on a database." for flag in unused))
    return replace(table, guesses=guesses, siblings=siblings)


def is_query(text: str) -> bool:
    return _QUERY.match(text) is not None


def _is_name(source: Any) -> bool:
    return isinstance(source, str) and source != "-" and not is_url(source)


def _sibling(database: Database, tables: dict[TableName, bool], flag: str, text: str) -> TableName | str | None:
    """None for a file."""
    path, found = os.path.expanduser(text), tables_named(text, tables)  # noqa: PTH111
    if os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a long query)
        if found:
            raise InputError(
                f"{flag} {text!r} is both a file and a table of {database.name}. Write ./{text} for the file, or "
                f"{found[0]} for the table."
            )
        return None
    if is_query(text) and not found:
        return text
    if not found and any(glob.iglob(path, recursive=True)):  # noqa: PTH207
        return None
    return _table(database, tables, flag, text, or_file=True)


def _table(
    database: Database, tables: dict[TableName, bool], flag: str, name: str | None, *, or_file: bool = False
) -> TableName:
    found = [] if name is None else tables_named(name, tables)
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(f"{flag} {name!r} could mean {listed(map(str, found))} in {database.name}. Spell it exactly.")
    if name is None:
        raise InputError(f"Say what to read from {database.name} with --table NAME or --query SQL. {_held(tables)}")
    no_file = ", and there is no such file" * or_file
    raise InputError(f"{flag}: {database.name} has no table {name!r}{no_file}. {_held(tables)}")


def _held(tables: Mapping[TableName, bool]) -> str:
    names = sorted((not is_visible, table.name if is_visible else str(table)) for table, is_visible in tables.items())
    return f"Its tables are {listed((name for _, name in names), 20)}." if names else "It has no tables."


def _read(database: Database, flag: str, source: TableName | str) -> Table:
    """A query's text stays out of the table's name, and so out of summaries and reports."""
    if isinstance(source, TableName):
        name, query = f"{source.name} in {database.name}", database.select_all(source)
        failing = database.failing_as(f"Cannot read {name}", "Check your rights to it, and the connection.")
    elif _LOGIN.search(source):
        raise InputError(
            f"{flag} holds a password, and a review's project keeps a query's text. Give the password in PGPASSWORD, "
            "a DuckDB secret or a user mapping, or read through a view."
        )
    else:
        name, query = f"the query{f' of {flag}' * (flag != '--query')} on {database.name}", source
        failing = database.failing_as(
            f"Cannot run {name}", "It must be one SELECT statement that runs in that database and only reads."
        )
    with failing:
        headings, batches = database.select(query)
        limits.COLUMNS.check(len(headings), name)
        if not headings:
            raise InputError(f"{name} has no columns. Select at least one.")
        columns = unique_names(headings) if len(set(headings)) < len(headings) else tuple(headings)
        with closing(batches):
            table = copied(name, columns, batches)
    renamed = [own for own, heading in zip(columns, headings, strict=True) if own != heading]
    guess = f"{name}: named the columns whose names repeat {listed(renamed)}. Leave out with --ignore what is a copy."
    return replace(table, guesses=(guess,) * bool(renamed))
