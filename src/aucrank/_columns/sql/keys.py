"""A cell's key in SQL, by the rules of `cells.distinct_keys`."""

from collections.abc import Iterable
from functools import cache

import polars as pl

from aucrank._columns.cells import lower_case
from aucrank._columns.sql.query import Query
from aucrank._io.spellings import MISSING, RESPELLED

NUMERALS = "'0123456789'"


def sql_key(q: Query, cell: str, levels: Iterable[str] = ()) -> str:
    """A cell's key, exact wherever it is ASCII or could be one of `levels`."""
    letters = set("".join(levels))
    # Databases disagree on the lower case of anything but ASCII.
    capitals = {capital: small for capital, small in _small_letters().items() if small[0] in letters}
    text = q.replace(q.let(f"CAST({cell} AS TEXT)"), RESPELLED | capitals)
    # Each space becomes a pair of control characters, and those that meet inside a run cancel.
    one, two = q.text("\x01"), q.text("\x02")
    single = f"replace(replace(replace({text}, ' ', {one} || {two}), {two} || {one}, ''), {one} || {two}, ' ')"
    text = q.let(q.dialect.lower.format(f"trim({single})"))
    unsigned = f"substr({text}, CASE WHEN {text} LIKE '-%' THEN 2 ELSE 1 END)"
    return q.let(
        f"CASE WHEN {text} IN {q.texts(MISSING)} THEN NULL "
        f"WHEN ltrim({unsigned}, {NUMERALS}) = '.0' AND {unsigned} <> '.0' THEN substr({text}, 1, length({text}) - 2) "
        f"ELSE {text} END"
    )


@cache
def _small_letters() -> dict[str, str]:
    """Every character beyond ASCII that has a lower case, with that lower case."""
    letters = [chr(code) for code in range(128, 0x1F000) if not 0xD800 <= code < 0xE000]
    return {old: new for old, new in zip(letters, lower_case(pl.Series(letters)), strict=True) if old != new}
