"""What --positives and --negatives name: IDs, or a table of labeled rows."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from aucrank._core.errors import InputError
from aucrank._io.databases.connecting import is_database
from aucrank._io.databases.database import quoted
from aucrank._io.held import held_if_small
from aucrank._io.read_options import ReadOptions
from aucrank._io.reading.names import folded, match_columns, pick, similar_columns
from aucrank._io.reading.nouns import is_generic, named_after
from aucrank._io.reading.opening import find_files, is_frame, open_files
from aucrank._io.reading.text import CHUNK_BYTES, LEGACY_ENCODINGS, guess_encoding, opened
from aucrank._io.reading.typed import open_frame
from aucrank._io.table import Block, Part, Table, kept_locator
from aucrank._matching.labeling import label_text
from aucrank._matching.pasted import splittings

KeysOf = Callable[[pl.DataFrame], pl.Series]
# The column of answers in the sheets and labels that aucrank writes, and the answers that suit each list.
_ANSWER = "positive"
_ANSWERS = {"--positives": {"yes", "y", "true", "1"}, "--negatives": {"no", "n", "false", "0"}}


class _AmbiguousListError(InputError):
    """No other way of reading the file would mend it."""


@dataclass(frozen=True)
class IdList:
    # The flag that gave the list, for messages.
    flag: str
    ids: tuple[str, ...]
    guesses: tuple[str, ...] = ()
    # The list itself, if it holds columns to learn from, and its own name for each of the main table's that it has.
    rows: Table | None = None
    names: dict[str, str] = field(default_factory=dict)
    # The columns to learn from that those rows lack.
    lacking: tuple[str, ...] = ()
    # Other readings of `ids`, with several IDs on a line.
    splittings: tuple[tuple[str, ...], ...] = ()

    def frames(self) -> list[pl.DataFrame]:
        return [_renamed(block.frame, self.names) for block in self.rows.blocks()] if self.rows else []

    def extra_parts(self, group: int, keys: KeysOf, in_main: Iterable[str]) -> list[tuple[Part, int, int]]:
        """The rows whose keys the main table lacks, in the form of `LabelLookup.extra`."""
        parts = [_ExtraPart(part, self.names, keys, tuple(in_main)) for part in self.rows.parts] if self.rows else []
        return [(part, group, sum(block.frame.height for block in part.blocks())) for part in parts]


@dataclass(frozen=True)
class _ExtraPart:
    part: Part
    names: dict[str, str]
    keys: KeysOf
    in_main: tuple[str, ...]

    def blocks(self, columns: Sequence[str] | None = None) -> Iterator[Block]:
        for block in self.part.blocks():
            frame = _renamed(block.frame, self.names)
            if self.in_main:
                kept = (~self.keys(frame).is_in(self.in_main).fill_null(False)).arg_true()
                frame, block = frame[kept], replace(block, locate=kept_locator(block.locate, kept))
            if frame.height:
                blank = pl.Series(dtype=pl.String).clear(frame.height)
                frame = frame.hstack([blank.alias(name) for name in columns or () if name not in self.names])
                yield replace(block, frame=pick(frame, columns))


def read_list(source: Any, flag: str, column: str | None, needed: Sequence[str], main: Table) -> IdList:
    """A list need not be saved like the main table, so the table's options are only the second try."""
    headed_list = partial(_headed_list, flag=flag, column=column, needed=needed, main=main)
    if is_frame(source) or (isinstance(source, str) and source in main.siblings):
        table = open_frame(source) if is_frame(source) else main.siblings[source]
        return headed_list(table) or _bare_list(table, flag, column)
    if not isinstance(source, str | os.PathLike) and not is_database(source):
        if column is None:
            raise InputError(f"{flag} is a list of IDs, so pass --id to say which column holds them.")
        return IdList(flag, _distinct(_spelled_like(list(source), main, column)))
    name, files = find_files(source)
    own, errors = _inherited_options(main.options, files), []
    alike = replace(main.options, encoding=own.encoding, skip_footer=own.skip_footer, table=None, query=None)
    for options in dict.fromkeys([own, alike]):
        try:
            if headed := headed_list(open_files(name, files, options)):
                return headed
        except _AmbiguousListError:
            raise
        except InputError as error:
            errors.append(error)
    if errors and column is None:
        raise errors[0]
    # Whole lines, since a comma or a space may be part of an ID. Only the table can tell whether to split them.
    lines = replace(own, header=False, header_rows=None, separator="\x1f")
    try:
        table = open_files(name, files, lines)
    except InputError:
        lines = replace(lines, format="csv") if name.lower().endswith(".json") else lines
        table = open_files(name, files, replace(lines, quote=main.options.quote or "none", sheet=main.options.sheet))
    bare = _bare_list(table, flag, column)
    if errors and bare.ids and _is_heading(bare.ids[0], column):
        raise errors[0]
    return replace(bare, splittings=splittings(bare.ids))


def _inherited_options(main: ReadOptions, files: dict[str, Path]) -> ReadOptions:
    """The main table's options that drop no rows, and its legacy encoding unless the list is in Unicode."""
    encoding = None
    if main.encoding and "utf" not in main.encoding.lower():
        name, path = next(iter(files.items()))
        with opened(path, name) as stream:
            encoding = main.encoding if guess_encoding(stream.read(CHUNK_BYTES)) in LEGACY_ENCODINGS else None
    return ReadOptions(
        encoding=encoding,
        skip_footer=0 if main.skip_footer == 0 else None,
        header_rows=1 if main.header_rows == 1 else None,
    )


def _headed_list(table: Table, flag: str, column: str | None, needed: Sequence[str], main: Table) -> IdList | None:
    """A table with some or all of the main table's columns, or with its ID column among others."""
    names = match_columns(table.columns, main.columns)
    _require_one_answer(table, flag, main.columns)
    if column in names and is_generic(column):
        _require_one_id(table, flag, column, main)
    own, shared = None if column is None else names.get(column), [name for name in needed if name in names]
    whole = (len(needed) > 1 or column is None) and len(shared) == len(needed) <= len(table.columns)
    # One heading, or the numbers of unnamed columns, may agree by chance.
    if whole or sum(not name.isdigit() for name in shared) > 1:
        table = held_if_small(table, else_on_disk=False)  # A worker could not read this process's disk.
        lacking = tuple(name for name in needed if name not in names and name != column)
        return IdList(flag, _distinct(_cells_of(table, own) if own else ()), table.guesses, table, names, lacking)
    if own is None or (len(table.columns) == 1 and own.isdigit()):
        return None
    return IdList(flag, _distinct(_cells_of(table, own)), table.guesses)


def _require_one_answer(table: Table, flag: str, columns: Sequence[str]) -> None:
    """Every row of a list gets its label, so a review's labels or a filled sheet must not pass for one."""
    name = match_columns(table.columns, [_ANSWER]).get(_ANSWER)
    if name is None or flag not in _ANSWERS or len(table.columns) == 1 or match_columns(columns, [_ANSWER]):
        return
    cells = {(cell or "").strip().lower() for cell in _cells_of(table, name)}
    if cells - _ANSWERS[flag] and any(cells & answers for answers in _ANSWERS.values()):
        wanted = "yes" if flag == "--positives" else "no"
        raise _AmbiguousListError(
            f"{flag} takes every row of {table.name}, but its column {name!r} does not say {wanted} for all of them. "
            f"Keep only the rows that say {wanted}, or delete that column."
        )


def _require_one_id(table: Table, flag: str, column: str, main: Table) -> None:
    """The id of a table of cases numbers the cases themselves, and would match the wrong rows of customers."""
    foreign = [name for name in table.columns if not match_columns(main.columns, [name])]
    # In a file, a column that is only called "customer" is more likely to hold names.
    is_linked = any(table is sibling for sibling in main.siblings.values())
    for name in named_after(main.noun, foreign, column) + (named_after(main.noun, foreign) if is_linked else []):
        remedy = f"Give a query such as 'SELECT {quoted(name)} FROM ...'" if is_linked else "Delete the other column"
        raise _AmbiguousListError(
            f"{flag}: the IDs in {table.name} may be those of its column {name!r}, rather than {column!r}. "
            f"{remedy}, so that only the right one is read."
        )


def _bare_list(table: Table, flag: str, column: str | None) -> IdList:
    if column is None or len(table.columns) > 1:
        raise InputError(
            f"{flag}: {table.name} has neither the main table's columns nor its ID column. "
            "Give a table with the same columns, or one ID a line together with --id."
        )
    ids = [value for value in _cells_of(table, table.columns[0]) if value and value.strip(",;\t ")]
    # A list saved from a wider sheet ends each line with separators.
    if all(value.endswith((",", ";", "\t")) for value in ids):
        ids = [value.rstrip(",;\t") for value in ids]
    # A column named by its position has no heading, so a first line "1" is an ID.
    headed = ids and folded(ids[0]) == folded(column) and not column.isdigit()
    return IdList(flag, _distinct(ids[1:] if headed else ids))


def _is_heading(line: str, column: str | None) -> bool:
    """Whether a line is the header of a table with the ID column, so that the table's own fault is the one to name."""
    cells = re.split("[,;\t|]", line)
    return len(cells) > 1 and column is not None and bool(similar_columns((cell.strip('"') for cell in cells), column))


def _cells_of(table: Table, column: str) -> Iterator[str | None]:
    return (value for block in table.blocks([column]) for value in label_text(block.frame.to_series()))


def _renamed(frame: pl.DataFrame, names: dict[str, str]) -> pl.DataFrame:
    return pl.DataFrame({name: frame[own] for name, own in names.items()})


def _spelled_like(ids: list[Any], main: Table, column: str) -> Iterable[str | None]:
    """Bytes are hexadecimal in a binary column, while a pandas frame holds them as Python prints them."""
    if any(isinstance(value, bytes) for value in ids):
        first = next(main.blocks([column]), None)
        if first is not None and first.frame.dtypes == [pl.Binary]:
            ids = [value.hex() if isinstance(value, bytes) else value for value in ids]
    return map(id_text, ids)


def id_text(value: Any) -> str | None:
    if value is None or type(value).__name__ == "NAType" or value != value:
        return None
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _distinct(ids: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(value for value in ids if value and value.strip()))
