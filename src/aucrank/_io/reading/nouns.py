"""What a table's rows are called, and the columns of other tables that are named after them."""

import os
import re
from collections.abc import Iterable

from aucrank._io.reading.databases import is_query

UNNAMED = "events"
_EXTENSIONS = re.compile(r"(?i)(\.([a-z]{2,3}|bz2|arff|jsonl?|ndjson|parquet|snappy|xls[xm]))+$")


def noun_of(source: str | os.PathLike[str]) -> str:
    """What a table's rows are called. Both card_payments/2024-06.csv and bank.card_payments hold card payments."""
    name = os.fspath(source)
    if is_query(name):
        name = next(iter(re.findall(r"(?i)\bfrom\s+([\w.\"]+)", name)), "")
    for part in reversed(re.split(r"[/\\.]", _EXTENSIONS.sub("", name))):
        if words := re.findall(r"[^\W\d_]+", part):
            return " ".join(words).lower()
    return UNNAMED


def is_generic(column: str) -> bool:
    """Whether any table may call the numbers of its own rows so."""
    return letters(column) in ("id", "key", "no", "nr", "number", "pk", "rowid", "uuid")


def named_after(owner: str | None, columns: Iterable[str], ending: str = "") -> list[str]:
    """The columns such as customer_id, for the owner customers and the ending id."""
    names = {letters(noun + ending) for noun in (owner, singular(owner))} if owner else set()
    return [name for name in columns if letters(name) in names]


def singular(noun: str) -> str:
    return re.sub(r"(?<=ss|sh|ch|.x)es$|(?<!s)s$", "", re.sub("(?<=..)ies$", "y", noun))


def letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold() or name
