"""Lists of numbers as JSON, NumPy and PostgreSQL write them: [1.5, 2], [1.5 2. ] and {1.5,2}."""

import polars as pl

from aucrank._core.types import Floats

_NUMBER = r"([-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?|inf|infinity|nan)|null|none)"
_ITEMS = rf" ?({_NUMBER}(( ?, ?| ){_NUMBER})* ?)?"


def are_lists(keys: pl.Series) -> pl.Series:
    return keys.str.contains(rf"^(\[{_ITEMS}\]|\{{{_ITEMS}\}})$").fill_null(False)


def parse_lists(keys: pl.Series) -> pl.Series:
    """A list of floats for each key, or null if it is none."""
    items = keys.set(~are_lists(keys), None).str.extract_all(r"[^\[\]{}, ]+")
    return items.cast(pl.List(pl.Float64), strict=False)


def as_matrix(lists: pl.Series, length: int) -> Floats:
    """Lists that all have this length, with NaN for a null among their numbers."""
    return lists.explode().cast(pl.Float64).to_numpy()[: len(lists) * length].reshape(len(lists), length)
