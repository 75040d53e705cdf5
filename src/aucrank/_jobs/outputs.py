"""A job's files: checked before any work, and written all or none."""

import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from aucrank._core.errors import InputError
from aucrank._core.files import replacing
from aucrank._io.databases.urls import is_url, parse_url
from aucrank._io.destination import Destination
from aucrank._io.reading.opening import find_files
from aucrank._io.writing import output_format, write_table
from aucrank._jobs.model import TableModel
from aucrank._storage.archive import pack_archive


@dataclass(frozen=True)
class Listing:
    frames: Iterable[pl.DataFrame]
    # None stands for standard output.
    path: str | Destination | None
    escape_formulas: bool = True

    @property
    def notes(self) -> list[str]:
        """To say once it is written."""
        return [f"Wrote {self.path}{', a new file' * self.path.is_new}."] if isinstance(self.path, Destination) else []


def check_outputs(
    inputs: Iterable[str | None], *, table: str | Destination | None = None, others: Iterable[str | None] = ()
) -> None:
    """Refuse a path that cannot be written, that is given twice, or that an input is read from."""
    if isinstance(table, Destination):
        inputs, table = [*inputs, str(table.url)], None
    paths = [path for path in (table, *others) if path is not None]
    for path in paths:
        _require_writable(path)
    if table is not None:
        output_format(table)
    files = [path for path in paths if Path(path).is_file() or not Path(path).exists()]
    if len({Path(path).resolve() for path in files}) < len(files):
        raise InputError(f"Two of the outputs {', '.join(files)} are the same file. Give each its own name.")
    existing = [path for path in files if Path(path).exists()]
    for source in filter(None, inputs) if existing else ():
        for path in existing:
            if any(file.exists() and file.samefile(path) for file in _files_of(source)):
                name = parse_url(source) if is_url(source) else source
                raise InputError(f"Writing {path} would overwrite the input {name}. Give the output another name.")


def write_outputs(files: Mapping[str, str | TableModel], listing: Listing | None = None) -> list[str]:
    """Write texts and models by their paths, and a list, with its warnings. No file appears until all are whole."""
    with ExitStack() as unfinished:
        for path, content in files.items():
            temporary = unfinished.enter_context(replacing(path))
            if isinstance(content, str):
                temporary.write_text(content, encoding="utf-8", errors="replace")
            else:
                pack_archive(content, temporary, path)
        if listing and isinstance(listing.path, Destination):
            listing.path.write(listing.frames)
            return []
        if listing and isinstance(listing.path, str):
            return write_table(listing.frames, listing.path, escape_formulas=listing.escape_formulas)
    # Last, so that a reader who stops early, such as `head`, costs no file.
    return write_table(listing.frames, None, escape_formulas=listing.escape_formulas) if listing else []


def _files_of(source: str) -> list[Path]:
    if is_url(source):
        return list(filter(None, [parse_url(source).file]))
    try:
        # A pipe can be read only once, and is no output's name.
        if source == "-" or (Path(source).exists() and not (Path(source).is_file() or Path(source).is_dir())):
            return []
        return list(find_files(source)[1].values())
    except (InputError, OSError):  # It may be a table or a query. If not, reading it will say what is wrong.
        return []


def _require_writable(path: str) -> None:
    if is_url(path):
        raise InputError("Only the list of rank, score or batch export can go to a database. Give a file name here.")
    target = Path(path)
    try:
        if target.is_dir() or path.endswith(os.sep):
            raise InputError(f"Cannot write {path!r}: it is a folder. Give a file name.")
        folder = target.resolve().parent
        is_device = target.exists() and not target.is_file()
        if not is_device and not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise InputError(f"Cannot write {path}. Check that its folder exists and is writable.")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Give another name.") from None
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"Cannot write {path}: it is read-only. Give another name.")
