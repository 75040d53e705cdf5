"""A cell's key in SQL, by the rules of `cells.distinct_keys`."""

from collections.abc import Iterable
from functools import cache
from itertools import permutations
from unicodedata import normalize

import polars as pl

from aucrank._columns.cells import lower_case
from aucrank._columns.sql.query import Query
from aucrank._io.spellings import MISSING, RESPELLED

NUMERALS = "'0123456789'"
_GUARDS = "' "


def sql_key(q: Query, cell: str, levels: Iterable[str] = (), *, compose: bool = False) -> str:
    """A cell's key, exact wherever it is ASCII or could be one of `levels`."""
    letters = set("".join(levels))
    compositions = _compositions(letters) if compose else {}
    letters |= set("".join(compositions))
    # Databases disagree on the lower case of anything but ASCII.
    capitals = {capital: small for capital, small in _small_letters().items() if small[0] in letters}
    text = q.replace(q.let(f"CAST({cell} AS TEXT)"), RESPELLED | capitals)
    # Each space becomes a pair of control characters, and those that meet inside a run cancel.
    one, two = q.text("\x01"), q.text("\x02")
    single = f"replace(replace(replace({text}, ' ', {one} || {two}), {two} || {one}, ''), {one} || {two}, ' ')"
    text = q.replace(q.let(q.dialect.lower.format(f"trim({single})")), compositions)
    unsigned = f"substr({text}, CASE WHEN {text} LIKE '-%' THEN 2 ELSE 1 END)"
    return q.let(
        f"CASE WHEN {text} IN {q.texts(MISSING)} THEN NULL "
        f"WHEN ltrim({unsigned}, {NUMERALS}) = '.0' AND {unsigned} <> '.0' THEN substr({text}, 1, length({text}) - 2) "
        f"ELSE {text} END"
    )


def sql_bare(q: Query, key: str) -> str:
    """What `codes.bare` gives."""
    unsigned = q.let(f"substr({key}, CASE WHEN {key} LIKE '-%' THEN 2 ELSE 1 END)")
    fraction = q.let(f"ltrim({unsigned}, {NUMERALS})")
    has_fraction = f"{fraction} LIKE '.%' AND ltrim(substr({fraction}, 2), {NUMERALS}) = ''"
    formula = f"ltrim({key}, {q.text(_GUARDS)})"
    trimmed = q.let(
        f"CASE WHEN {has_fraction} THEN ltrim(rtrim(rtrim({key}, '0'), '.'), '0') "
        f"WHEN {fraction} = '' THEN ltrim({key}, '0') "
        f"WHEN substr({formula}, 1, 1) IN ('-', '+', '=', '@') THEN {formula} ELSE {key} END"
    )
    return q.let(f"CASE WHEN {trimmed} = '' THEN '0' ELSE {trimmed} END")


def _compositions(letters: set[str]) -> dict[str, str]:
    """Each letter's spellings with separate accents, those with the most accents first. SQLite cannot normalize."""
    found: dict[str, str] = {}
    for letter in sorted(letters, key=lambda letter: (-len(normalize("NFD", letter)), letter)):
        parts = normalize("NFD", letter)
        for accents in permutations(parts[1:]):
            whole = parts[0] + "".join(accents)
            spellings = (whole, normalize("NFC", whole[:2]) + whole[2:])
            found |= {text: letter for text in spellings if text != letter == normalize("NFC", text)}
    return found


@cache
def _small_letters() -> dict[str, str]:
    """Every character beyond ASCII that has a lower case, with that lower case."""
    letters = [chr(code) for code in range(128, 0x1F000) if not 0xD800 <= code < 0xE000]
    return {old: new for old, new in zip(letters, lower_case(pl.Series(letters)), strict=True) if old != new}
