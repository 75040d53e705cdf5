"""What --positives and --negatives name: IDs, or a table of labeled rows."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from aucrank._core.errors import InputError
from aucrank._io.read_options import ReadOptions
from aucrank._io.reading.names import folded, own_name
from aucrank._io.reading.sources import find_files, is_frame, open_files
from aucrank._io.reading.text import CHUNK_BYTES, guess_encoding, opened
from aucrank._io.reading.typed import open_frame
from aucrank._io.table import Table
from aucrank._matching.labeling import label_text


@dataclass(frozen=True)
class IdList:
    ids: tuple[str, ...]
    # The list itself, if its rows hold all the columns of the main table.
    rows: Table | None = None
    guesses: tuple[str, ...] = ()


def read_list(source: Any, flag: str, column: str | None, needed: Sequence[str], main: ReadOptions) -> IdList:
    """A list is read by itself first, since it need not be saved like the main table. `main` settles what is left."""
    if is_frame(source):
        table = open_frame(source)
        return _headed_list(table, column, needed) or _bare_list(table, flag, column)
    if not isinstance(source, str | os.PathLike):
        if column is None:
            raise InputError(f"{flag} is a list of IDs, so pass --id to say which column holds them.")
        return IdList(_distinct([_id_text(value) for value in source]))
    name, files = find_files(source)
    own, errors = _harmless(main, files), []
    for options in dict.fromkeys([own, replace(main, encoding=own.encoding, skip_footer=own.skip_footer)]):
        try:
            if headed := _headed_list(open_files(name, files, options), column, needed):
                return headed
        except InputError as error:
            errors.append(error)
    if errors and column is None:
        raise errors[0]
    # One ID a line, so a comma or a space is part of it.
    lines = replace(own, header=False, header_rows=None, separator="\x1f")
    try:
        table = open_files(name, files, lines)
    except InputError:
        table = open_files(name, files, replace(lines, quote=main.quote or "none", sheet=main.sheet))
    bare = _bare_list(table, flag, column)
    if errors and bare.ids and _is_heading(bare.ids[0], column):
        raise errors[0]
    return bare


def _harmless(main: ReadOptions, files: dict[str, Path]) -> ReadOptions:
    """The main table's options that keep rows, and its encoding if the list does not show its own."""
    name, path = next(iter(files.items()))
    with opened(path, name) as stream:
        legacy = guess_encoding(stream.read(CHUNK_BYTES)) == "cp1252" and "utf" not in (main.encoding or "").lower()
    return ReadOptions(
        encoding=main.encoding if legacy else None,
        skip_footer=0 if main.skip_footer == 0 else None,
        header_rows=1 if main.header_rows == 1 else None,
    )


def _headed_list(table: Table, column: str | None, needed: Sequence[str]) -> IdList | None:
    """A table with the main table's columns, or with its ID column among others."""
    whole = (len(needed) > 1 or column is None) and len(needed) <= len(table.columns)
    whole = whole and all(own_name(table.columns, name) for name in set(needed) - set(table.columns))
    own = None if column is None else own_name(table.columns, column)
    if not whole and (own is None or (len(table.columns) == 1 and own.isdigit())):
        return None
    ids = (
        [] if own is None else [value for block in table.blocks([own]) for value in label_text(block.frame.to_series())]
    )
    return IdList(_distinct(ids), table if whole else None, table.guesses)


def _bare_list(table: Table, flag: str, column: str | None) -> IdList:
    if column is None or len(table.columns) > 1:
        raise InputError(
            f"{flag}: {table.name} has neither the main table's columns nor its ID column. "
            "Give a table with the same columns, or one ID a line together with --id."
        )
    ids = [value for block in table.blocks() for value in label_text(block.frame.to_series())]
    ids = [value for value in ids if value and value.strip(",;\t ")]
    # A list saved from a wider sheet ends each line with separators.
    if all(value.endswith((",", ";", "\t")) for value in ids):
        ids = [value.rstrip(",;\t") for value in ids]
    # A column named by its position has no heading, so a first line "1" is an ID.
    headed = ids and folded(ids[0]) == folded(column) and not column.isdigit()
    return IdList(_distinct(ids[1:] if headed else ids))


def _is_heading(line: str, column: str | None) -> bool:
    """Whether a line is the header of a table with the ID column, so that the table's own fault is the one to name."""
    cells = re.split("[,;\t|]", line)
    return len(cells) > 1 and column is not None and own_name([cell.strip('"') for cell in cells], column) is not None


def _id_text(value: Any) -> str | None:
    if value is None or type(value).__name__ == "NAType" or value != value:
        return None
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _distinct(ids: Sequence[str | None]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(value for value in ids if value and value.strip()))
