"""Column names. They are user text, so they never reach polars where it could read them as a pattern."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence

import polars as pl

from aucrank._core.errors import InputError
from aucrank._io.table import Table


def find_column(table: Table, name: str, flag: str) -> str:
    """The column that `name` means: exactly, or else ignoring case and spaces."""
    if name in table.columns:
        return name
    close = similar_columns(table.columns, name)
    if len(close) == 1:
        return close[0]
    if close:
        raise InputError(f"{flag} {name!r} could mean {listed(close)} in {table.name}. Spell it exactly.")
    # A wrong guess about the header is a likely cause, and a job that fails prints no summary.
    fault = f"{flag}: {table.name} has no column {name!r}. Its columns are {listed(table.columns, 40)}."
    raise InputError(" ".join([fault, *table.guesses[:4]]))


def match_columns(columns: Sequence[str], names: Iterable[str]) -> dict[str, str]:
    """The column that each name means, by the rule of `find_column`. A name that means none or several is left out."""
    exact, similar = set(columns), defaultdict(list)
    for column in columns:
        similar[folded(column)].append(column)
    candidates = {name: [name] if name in exact else similar[folded(name)] for name in names}
    return {name: found[0] for name, found in candidates.items() if len(found) == 1}


def similar_columns(columns: Iterable[str], name: str) -> list[str]:
    return [column for column in columns if folded(column) == folded(name)]


def folded(name: str) -> str:
    return "".join(unicodedata.normalize("NFC", name).split()).casefold()


def listed(values: Iterable[str], most: int = 8) -> str:
    names = [repr(value[:60]) for value in values]
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def unique_names(header: Sequence[str]) -> tuple[str, ...]:
    """Names without outer spaces. A blank one becomes its position, and a repeated one gets _2, _3, ..."""
    given = [name.strip() for name in header]
    taken, last_suffix, names = set(given), dict[str, int](), []
    for position, name in enumerate(given, 1):
        base = name or str(position)
        if name and name not in last_suffix:
            last_suffix[name] = 1
        else:
            name = base
            while name in taken:
                last_suffix[base] = last_suffix.get(base, 1) + 1
                name = f"{base}_{last_suffix[base]}"
        taken.add(name)
        names.append(name)
    return tuple(names)


def pick(frame: pl.DataFrame, columns: Sequence[str] | None) -> pl.DataFrame:
    if columns is None or list(columns) == frame.columns:
        return frame
    return pl.DataFrame([frame.get_column(name) for name in columns])
