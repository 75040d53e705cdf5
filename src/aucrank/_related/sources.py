"""Opening the tables that --related names: what each is called, and which of its columns holds the IDs."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

from aucrank._core.errors import InputError
from aucrank._io.databases.connecting import is_database
from aucrank._io.reading import ReadOptions, open_table
from aucrank._io.reading.names import listed, match_columns
from aucrank._io.reading.nouns import UNNAMED, is_generic, letters, named_after, noun_of
from aucrank._io.reading.opening import is_frame
from aucrank._io.table import Table
from aucrank._matching.labeling import label_text

# So many first rows show whether a column numbers the events themselves.
_GLANCE_ROWS = 10_000


@dataclass(frozen=True)
class RelatedOptions:
    """The flags --related, --as-of, --related-id and --related-time."""

    # Each path or frame, by what its events are called.
    sources: Mapping[str, Any] = field(default_factory=dict)
    as_of: str | None = None
    ids: tuple[str, ...] = ()
    times: tuple[str, ...] = ()

    def require_sources(self) -> None:
        for flag, value in (("--as-of", self.as_of), ("--related-id", self.ids), ("--related-time", self.times)):
            if value and not self.sources:
                raise InputError(f"{flag} is about a table of events. Name one with --related, or leave {flag} out.")


def as_of_text(as_of: object) -> str | None:
    if as_of is None or isinstance(as_of, str):
        return as_of
    if isinstance(as_of, date):
        return as_of.isoformat()
    raise InputError(f"as_of is {as_of!r:.60}. Give a date, or its text, such as '2024-06-30'.")


def named_sources(related: Any) -> dict[str, Any]:
    """From one path or frame, several, or a dict that names them."""
    if isinstance(related, Mapping):
        return {str(noun): source for noun, source in related.items()}
    named: dict[str, Any] = {}
    for source in () if related is None else related if isinstance(related, list | tuple) else [related]:
        if is_database(source):
            raise InputError("--related takes a file, or a table's name or a query in the database that TABLE names.")
        noun = noun_of(source) if isinstance(source, str | os.PathLike) else UNNAMED
        if noun in named and (is_frame(source) or is_frame(named[noun])):
            raise InputError("Give each frame of events a name, as in related={'orders': orders, 'calls': calls}.")
        if noun in named:
            raise InputError(
                f"--related names two tables of {noun!r}: {named[noun]} and {source}. If they are parts of one table, "
                "give their folder or a quoted glob instead. If not, rename one."
            )
        named[noun] = source
    return named


def open_events(source: Any, main: Table | None, options: ReadOptions, reading: int) -> Table:
    """Events need not be saved like the main table, so its options are only the second try."""
    if main is not None and isinstance(source, str) and source in main.siblings:
        return main.siblings[source]
    if main is None:
        return open_table(source, options, reading)
    try:
        return open_table(source, ReadOptions(), reading)
    except InputError:
        if (alike := replace(options, table=None, query=None)) == ReadOptions():
            raise
        return open_table(source, alike, reading)


def asked_column(events: Table, names: Sequence[str]) -> str | None:
    """The first of the names of a repeatable flag that this table has."""
    return next(iter(match_columns(events.columns, names).values()), None)


def find_key(events: Table, id_column: str, owner: str | None) -> str:
    """The column that is named after the main table, as customer_id is after customers, or else like its IDs."""
    wanted = letters(id_column)
    foreign = named_after(owner, events.columns, id_column)
    same = [name for name in events.columns if letters(name) == wanted]
    if len(found := foreign or ([id_column] if id_column in same else same)) != 1:
        raise InputError(
            f"--related: {events.name} has no column {id_column!r}. Its columns are {listed(events.columns, 40)}. "
            "Say which one holds the IDs with --related-id."
        )
    ending = "" if is_generic(id_column) else wanted
    rivals = [name for name in events.columns if name not in same and letters(name).endswith(ending)]
    if not foreign and rivals and _never_repeats(events, found[0]):
        raise InputError(
            f"--related: column {found[0]!r} of {events.name} does not repeat, so it may number the events themselves. "
            f"Say with --related-id which column holds the IDs: that one, or one of {listed(rivals, 40)}."
        )
    return found[0]


def _never_repeats(events: Table, column: str) -> bool:
    ids: list[str | None] = []
    for block in events.blocks([column]):
        ids += label_text(block.frame.to_series().head(_GLANCE_ROWS - len(ids))).drop_nulls().to_list()
        if len(ids) >= _GLANCE_ROWS:
            break
    return len(set(ids)) == len(ids)
