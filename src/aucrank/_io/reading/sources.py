"""From what a user names (a file, folder, glob, pipe or data frame) to one table."""

import atexit
import glob
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

import polars as pl

from aucrank._core.errors import InputError
from aucrank._io.read_options import ReadOptions
from aucrank._io.reading.formats import open_file
from aucrank._io.reading.libsvm import LibsvmPart
from aucrank._io.reading.names import listed, pick
from aucrank._io.reading.typed import open_frame
from aucrank._io.table import Block, Part, Table

_GUESS_ALL = ReadOptions()


def open_table(source: Any, options: ReadOptions = _GUESS_ALL) -> Table:
    """Open a file, folder or glob, "-" for standard input, or a polars or pandas data frame."""
    if is_frame(source):
        return open_frame(source)
    name, files = find_files(source)
    return replace(open_files(name, files, options), options=options)


def is_frame(source: Any) -> bool:
    return isinstance(source, pl.DataFrame) or (hasattr(source, "iloc") and hasattr(source, "columns"))


def find_files(source: Any) -> tuple[str, dict[str, Path]]:
    """The source's name, and the absolute path of each file by its name. A pipe is copied, to be read again."""
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"A table is a path or a pandas or polars DataFrame, not a {type(source).__name__}.")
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
        matches = [path] if path.is_dir() else map(Path, glob.glob(str(path), recursive=True))  # noqa: PTH207
        files = sorted({file for match in matches for file in _files_in(match)}) if name else []
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}. Check the path and its rights.") from None
    if not files:
        raise InputError(f"Found no file at {name!r}. Check the path.")
    return name, {str(file): file.absolute() for file in files}


def open_files(name: str, files: dict[str, Path], options: ReadOptions) -> Table:
    tables = [open_file(path, file, options) for file, path in files.items()]
    guesses: dict[str, list[str]] = {}
    for table in tables:
        for guess in table.guesses:
            guesses.setdefault(guess, []).append(table.name)
    sentences = tuple(
        f"{names[0]}{f' and {len(names) - 1} more' if len(names) > 1 else ''}: {guess}."
        for guess, names in guesses.items()
    )
    if list(files) == [name]:
        return replace(tables[0], guesses=sentences)
    return replace(_joined([_with_folder_columns(table, name) for table in tables]), name=name, guesses=sentences)


def _files_in(path: Path) -> Iterator[Path]:
    """Every file at or under `path`, but for hidden ones and markers such as _SUCCESS."""
    if not path.is_dir():
        yield path
        return
    for child in path.iterdir():
        if "=" in child.name or not child.name.startswith((".", "_", "~$")):
            yield from _files_in(child)


def _spooled(stream: IO[bytes]) -> Path:
    with tempfile.NamedTemporaryFile(prefix="aucrank-", delete=False) as copy:
        atexit.register(Path(copy.name).unlink, missing_ok=True)
        shutil.copyfileobj(stream, copy)
    return Path(copy.name)


@dataclass(frozen=True)
class FolderPart:
    """One file's part in the table's column order, with the columns that folders such as year=2024 name."""

    part: Part
    own: tuple[str, ...]
    constants: dict[str, str | None]
    order: tuple[str, ...]

    def blocks(self, columns: Sequence[str] | None = None) -> Iterator[Block]:
        wanted = self.order if columns is None else columns
        for block in self.part.blocks([name for name in wanted if name not in self.constants] or self.own[:1]):
            height = block.frame.height
            added = [pl.repeat(v, height, dtype=pl.String, eager=True).alias(k) for k, v in self.constants.items()]
            yield replace(block, frame=pick(block.frame.hstack(added), wanted))


def _with_folder_columns(table: Table, source: str) -> tuple[Table, dict[str, str | None]]:
    pairs = (folder.partition("=") for folder in Path(table.name).parent.parts if folder not in Path(source).parts)
    return table, {
        unquote(key): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for key, equals, value in pairs
        if equals and unquote(key) not in table.columns
    }


def _joined(files: Sequence[tuple[Table, dict[str, str | None]]]) -> Table:
    first = files[0][0]
    order = (*first.columns, *files[0][1])
    width = max((part.width for table, _ in files for part in table.parts if isinstance(part, LibsvmPart)), default=0)
    parts = []
    for table, constants in files:
        if different := sorted({*table.columns, *constants} ^ set(order)):
            raise InputError(
                f"The columns of {table.name} and {first.name} disagree: only one has {listed(different)}. "
                "Export them alike, or pass a glob that matches one kind of file."
            )
        for part in table.parts:
            widened = replace(part, width=width) if isinstance(part, LibsvmPart) else part
            parts.append(FolderPart(widened, table.columns, constants, order))
    return replace(first, columns=order, parts=tuple(parts))
