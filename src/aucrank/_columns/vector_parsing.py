"""Lists of numbers as JSON, Python, NumPy, PostgreSQL and Spark write them: [1.5, 2], [1.5 2. ] or {1.5,2}."""

import polars as pl

from aucrank._core.types import Floats

_NUMBER = r"([-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?|inf|infinity|nan)|null|none)"
_ITEMS = rf" ?({_NUMBER}(( ?, ?| ){_NUMBER})* ?)?"
_LIST = rf"^(\[{_ITEMS}\]|\{{{_ITEMS}\}})$"
_LIKELY = r"^([\[{(]|([-+.0-9e]+(, ?| )){3})"
# In order. A tuple needs a space and a bare list two points, since (1,234) and 1,234,567,890.5 are numbers.
_RESPELLINGS = (
    (r'"|np\.(?:float|int)[0-9]+\(([^()]*)\)', "${1}"),
    (r"^\{type: ?1, ?size: ?null, ?indices: ?null, ?values: ?(.*)\}$", "${1}"),
    (r"^\[(\[[^\[]*\])\]$", "${1}"),
    (r"^\((.*, .*)\)$", "[${1}]"),
    (r"^([-+0-9, e]*\.[^.]*\..*)$", "[${1}]"),
)


def are_lists(keys: pl.Series) -> pl.Series:
    return _in_brackets(keys).is_not_null()


def parse_lists(keys: pl.Series) -> pl.Series:
    """A list of floats for each key, or null if it is none."""
    return _in_brackets(keys).str.extract_all(r"[^\[\]{}, ]+").cast(pl.List(pl.Float64), strict=False)


def _in_brackets(keys: pl.Series) -> pl.Series:
    """The lists in a plain spelling, and null for other keys."""
    likely = keys.str.contains(_LIKELY).fill_null(False)
    keys = keys.set(~likely, None)
    if likely.any() and not keys.str.contains(_LIST).all():
        for spelling, plain in _RESPELLINGS:
            keys = keys.str.replace_all(spelling, plain)
        keys = keys.set(~keys.str.contains(_LIST).fill_null(False), None)
    return keys


def as_matrix(lists: pl.Series, length: int) -> Floats:
    """Lists that all have this length, with NaN for a null among their numbers."""
    return lists.explode().cast(pl.Float64).to_numpy()[: len(lists) * length].reshape(len(lists), length)
