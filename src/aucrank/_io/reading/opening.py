"""Opening what a user names (a file, folder, glob, pipe or data frame) as one table."""

import atexit
import io
import os
import shutil
import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import polars as pl

from aucrank._core.errors import InputError
from aucrank._core.scratch import scratch_folder
from aucrank._io.databases.connecting import is_database
from aucrank._io.read_options import ReadOptions
from aucrank._io.reading.databases import Beside, open_database
from aucrank._io.reading.folders import join_files
from aucrank._io.reading.formats import open_file
from aucrank._io.reading.listing import data_files
from aucrank._io.reading.nouns import noun_of
from aucrank._io.reading.text import opened
from aucrank._io.reading.typed import open_frame
from aucrank._io.table import Table

_GUESS_ALL = ReadOptions()
# A model scores cells as they were read when it was fitted. In version 1, ARFF's date formats were not obeyed, and
# pandas' arrays, and its durations outside NumPy, were text.
READING_VERSION = 2


def open_table(
    source: Any, options: ReadOptions = _GUESS_ALL, reading: int = READING_VERSION, beside: Beside = ()
) -> Table:
    """Open a file, folder or glob, "-" for standard input, a polars or pandas data frame, or a database."""
    if is_database(source):
        chosen = options.table or options.query
        return replace(open_database(source, options, beside), options=options, noun=chosen and noun_of(chosen))
    if options.table is not None or options.query is not None:
        raise InputError(
            "--table and --query read from a database. Give its URL, such as sqlite:///FILE, duckdb:///FILE or "
            "postgresql://USER@HOST/DATABASE, or leave them out."
        )
    if is_frame(source):
        return replace(open_frame(source, as_text=reading == 1), options=options)
    name, files = find_files(source)
    return replace(open_files(name, files, options, reading), options=options, noun=noun_of(name))


def is_frame(source: Any) -> bool:
    return isinstance(source, pl.DataFrame) or (hasattr(source, "iloc") and hasattr(source, "columns"))


def find_files(source: Any) -> tuple[str, dict[str, Path]]:
    """The source's name, and the absolute path of each file by its name. A pipe is copied, to be read again."""
    if is_database(source):
        raise InputError(
            "Only the main table can be a URL or a connection. Give any other input as a file, or as a table's name "
            "or a query in the main table's database."
        )
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"A table is a path, a pandas or polars DataFrame or a database, not a {type(source).__name__}."
        )
    name = os.fspath(source)
    if name == "-":
        return "standard input", {"standard input": _spooled(sys.stdin.buffer)}
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path.expanduser raises on "~name.csv")
    try:
        if path.is_file():
            return name, {name: path.resolve()}
        if path.exists() and not path.is_dir():
            with path.open("rb") as stream:
                return name, {name: _spooled(stream)}
        files = data_files(path) if name else []
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}. Check the path and its rights.") from None
    if not files:
        raise InputError(f"Found no file at {name!r}. Check the path.")
    return name, {str(file): file.absolute() for file in files}


def open_files(name: str, files: dict[str, Path], options: ReadOptions, reading: int = READING_VERSION) -> Table:
    # A job writes an empty file for each of its parts that got no rows.
    empty = [file for file, path in files.items() if _is_empty(path, file)]
    guesses = {"passed over as empty": empty} if 0 < len(empty) < len(files) else {}
    files = {file: path for file, path in files.items() if file not in empty} or files
    tables = [open_file(path, file, options, reading) for file, path in files.items()]
    for table in tables:
        for guess in table.guesses:
            guesses.setdefault(guess, []).append(table.name)
    sentences = tuple(
        f"{names[0]}{f' and {len(names) - 1} more' if len(names) > 1 else ''}: {guess}."
        for guess, names in guesses.items()
    )
    if list(files) == [name]:
        return replace(tables[0], guesses=sentences)
    joined = join_files(name, tables, list(files.values()))
    return replace(joined, guesses=sentences + joined.guesses)


def _is_empty(path: Path, name: str) -> bool:
    with opened(path, name) as stream:
        return not stream.read(io.DEFAULT_BUFFER_SIZE).strip() and not stream.read(1)


def _spooled(stream: IO[bytes]) -> Path:
    atexit.register((cleanup := ExitStack()).close)
    path = cleanup.enter_context(scratch_folder()) / "input"
    with path.open("wb") as copy:
        shutil.copyfileobj(stream, copy)
    return path
