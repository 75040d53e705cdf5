"""Cells as text: the one spelling in which they are compared, and the spellings of a missing value.

The SQL export repeats these rules and saved models rely on them, so they are part of the model format.
"""

import shlex
from dataclasses import dataclass

import numpy as np
import polars as pl

from aucrank._core.errors import InputError
from aucrank._core.types import Bools, Floats, Ints
from aucrank._io.spellings import MISSING, RESPELLED

TRUE = ("1", "true", "yes", "t", "y")
FALSE = ("0", "false", "no", "f", "n")
# This many floats and their temporaries stay in a core's own cache.
CACHED_VALUES = 1 << 15


@dataclass(frozen=True)
class Cells:
    """One column of one block, read: floats with NaN for missing, or keys with null for missing."""

    values: Floats | pl.Series
    # Cells that hold something, but not a value of the column's kind. They count as missing.
    unreadable: Bools | None = None
    # Numbers that only the other decimal mark explains, and numbers that either mark explains differently.
    foreign: int = 0
    ambiguous: int = 0


def is_numeric(series: pl.Series) -> bool:
    return series.dtype.is_numeric() or series.dtype == pl.Duration


def as_floats(series: pl.Series) -> Floats:
    """A natively numeric column, with NaN for missing. Durations are in seconds."""
    if series.dtype == pl.Duration:
        series = series.dt.total_microseconds() / 1e6
    return (series if series.dtype == pl.Float64 else series.cast(pl.Float64)).to_numpy()


def as_text(series: pl.Series) -> pl.Series:
    if series.dtype.is_nested() or series.dtype in (pl.Binary, pl.Object):
        raise InputError(
            f"Column {series.name!r} holds values of type {series.dtype}, which cannot be made into features. "
            f"Leave it out with --ignore {shlex.quote(series.name)}."
        )
    if series.dtype == pl.Duration:
        series = pl.Series(series.name, as_floats(series))
    return series.cast(pl.String)


def fold(text: pl.Series) -> pl.Series:
    """Lower case, letter by letter: a final sigma is the only letter whose lower case depends on its place."""
    return text.str.to_lowercase().str.replace_all("ς", "σ", literal=True)


def distinct_keys(series: pl.Series) -> tuple[pl.Series, Ints]:
    """The key of each distinct cell, and each row's position among them, so that a spelling is parsed only once.

    A key is in lower case, with single inner spaces and none around it; 7.0 is 7; a missing value is null.
    """
    text = as_text(series).fill_null("").rename("key")
    distinct = text.unique(maintain_order=True)
    if len(distinct) == len(text):
        positions: Ints = np.arange(len(text))
    else:
        positions = text.cast(pl.Enum(distinct)).to_physical().to_numpy()
    keys = fold(distinct).str.replace_many(list(RESPELLED), list(RESPELLED.values()))
    keys = keys.str.replace_all("  +", " ").str.strip_chars(" ")
    keys = keys.str.replace(r"^(-?[0-9]+)\.0$", "${1}")
    return keys.set(keys.is_in(MISSING), None), positions


def keys_of(series: pl.Series) -> pl.Series:
    keys, positions = distinct_keys(series)
    return keys.gather(positions)


def parse_booleans(keys: pl.Series) -> Floats:
    return np.where(among(keys, TRUE), 1.0, np.where(among(keys, FALSE), 0.0, np.nan))


def among(keys: pl.Series, words: tuple[str, ...]) -> Bools:
    return keys.is_in(words).fill_null(False).to_numpy()


def shorten(text: str, most: int = 40) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"
