"""Cells as keys: the one spelling in which they are compared, with null for every spelling of a missing value.

The SQL export repeats these rules and saved models rely on them, so they are part of the model format.
"""

import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from itertools import accumulate, starmap
from typing import Any, TypeVar

import numpy as np
import polars as pl

from aucrank._columns.number_parsing import are_decimal
from aucrank._core.errors import InputError
from aucrank._core.types import Bools, Floats, Ints
from aucrank._io.batching import batched_by_size
from aucrank._io.mixed import merged_text, typed_fields
from aucrank._io.nested import is_vector, json_text
from aucrank._io.spellings import MISSING, RESPELLED
from aucrank._io.table import without_pattern
from aucrank._io.texts import LEAST_TEXTS, rewritten, without_repeats

T = TypeVar("T")

# This many floats stay in the processor's cache. With fewer at a time, threads would queue for the interpreter.
CACHED_VALUES = 1 << 18
_JOINED_CELLS = 1 << 14
# What a number or a date gains on its way through a typed format.
_ADDED_ZEROS = r"^(?:(-?[0-9]+)\.0|([-0-9]{10})[ T]00:00:00(?:\.0+)?|(.+:[0-9]{2})\.0+([-+][0-9:]+)?)$"


@dataclass(frozen=True)
class Cells:
    """One column of one block, as its kind has read it."""

    # An array of floats, or of rows of them, with NaN for missing; or a Series with null for missing.
    values: Any
    # The rows that drift should count, by cause. The "unreadable" ones hold something, yet count as missing.
    flags: dict[str, Bools] = field(default_factory=dict)
    # Where cells repeat: fewer cells and each row's place among them, so that equal cells are encoded only once.
    repeats: "tuple[Cells, Ints] | None" = None

    def __getitem__(self, rows: slice | Ints) -> "Cells":
        return Cells(self.values[rows], {cause: flagged[rows] for cause, flagged in self.flags.items()})

    def repeated(self, places: Ints) -> "Cells":
        fewer, own = self.repeats or (self, None)
        return replace(self[places], repeats=(fewer, places if own is None else own[places]))

    @property
    def missing(self) -> Bools:
        if isinstance(self.values, pl.Series):
            return self.values.is_null().to_numpy()
        return np.asarray(np.isnan(self.values if self.values.ndim == 1 else self.values[:, 0]))


def read_by_type(series: pl.Series, read: Callable[[pl.Series], Cells]) -> Cells:
    """Read a column that was joined from parts of different types, each cell as in its own part."""
    fields, height = typed_fields(series), len(series)
    pieces, unflagged = [read(cells) for cells in fields], np.zeros(height, bool)
    join: Any = pl.concat if isinstance(pieces[0].values, pl.Series) else np.concatenate
    causes = {cause for piece in pieces for cause in piece.flags}
    flags = {cause: np.concatenate([piece.flags.get(cause, unflagged) for piece in pieces]) for cause in causes}
    own = np.argmax([cells.is_not_null().to_numpy() for cells in fields], axis=0)
    return Cells(join([piece.values for piece in pieces]), flags)[own * height + np.arange(height)]


@dataclass(frozen=True)
class DistinctKeys:
    """The key of each distinct cell and each row's position among them, so that a spelling is parsed only once."""

    keys: pl.Series
    positions: Ints
    # So many of the first keys are plain numbers.
    n_plain: int


def distinct_keys(series: pl.Series) -> DistinctKeys:
    """A key is in lower case, with single inner spaces and none around it; 7.0 is 7; a missing value is null."""
    text, places = without_repeats(as_text(series))
    if (plain := are_decimal(text)).all():
        return DistinctKeys(_without_point_zero(text), places, len(text))
    keys = rewritten(text.filter(~plain).str.to_lowercase(), r"[^ -~]|  |^ | $", _respelled)
    keys = keys.set(keys.is_in(MISSING), None)
    if not plain.any():
        return DistinctKeys(keys, places, 0)
    before, n_plain = plain.cumsum(), len(text) - len(keys)
    positions = np.where(plain, before - 1, n_plain + np.arange(len(text)) - before)
    keys = pl.concat([_without_point_zero(text.filter(plain)), keys], rechunk=True)
    return DistinctKeys(keys, positions[places], n_plain)


def _without_point_zero(decimals: pl.Series) -> pl.Series:
    return decimals.str.strip_suffix(".0") if decimals.str.ends_with(".0").any() else decimals


def _respelled(keys: pl.Series) -> pl.Series:
    keys = lower_case(keys).str.replace_many(list(RESPELLED), list(RESPELLED.values()))
    return keys.str.replace_all("  +", " ").str.strip_chars(" ").str.replace(r"^(-?[0-9]+)\.0$", "${1}")


def keys_of(series: pl.Series, *, compose: bool = False) -> pl.Series:
    distinct = distinct_keys(series)
    return (composed(distinct.keys) if compose else distinct.keys).gather(distinct.positions)


def composed(keys: pl.Series) -> pl.Series:
    """Keys in Unicode's normal form C, in which a letter and its accent are one character."""
    if keys.str.len_bytes().sum() == keys.str.len_chars().sum():
        return keys
    # Nothing below the combining accents changes.
    return rewritten(keys, r"[^\x00-\u02ff]", lambda some: some.str.normalize("NFC"))


def end_to_end(
    columns: Sequence[tuple[T, pl.Series]],
) -> Iterator[tuple[pl.Series, list[tuple[T, slice, Ints | None]]]]:
    """Columns without their repeats, joined into a few long ones.

    Each comes with its parts: the owner, its span, and the rows' places within that, or None if it has every row.
    A call into polars costs as much as a thousand cells do, so short columns are parsed together.
    """

    def shortened(owner: T, series: pl.Series) -> tuple[T, pl.Series, Ints | None]:
        text = as_text(series)
        fewer, places = without_repeats(text) if len(text) >= 8 * LEAST_TEXTS else (text, None)
        return owner, fewer, None if fewer is text else places

    for some in batched_by_size(starmap(shortened, columns), lambda part: len(part[1]), _JOINED_CELLS):
        ends = accumulate(len(text) for _, text, _ in some)
        parts = [
            (owner, slice(end - len(text), end), places) for (owner, text, places), end in zip(some, ends, strict=True)
        ]
        yield pl.concat([text for _, text, _ in some], rechunk=True), parts


def is_numeric(series: pl.Series) -> bool:
    return series.dtype.is_numeric() or series.dtype == pl.Duration


def as_floats(series: pl.Series) -> Floats:
    """A natively numeric column, with NaN for missing. Durations are in seconds."""
    if series.dtype == pl.Duration:
        series = series.dt.total_microseconds() / 1e6
    return (series if series.dtype == pl.Float64 else series.cast(pl.Float64)).to_numpy()


def as_text(series: pl.Series) -> pl.Series:
    series = without_pattern(series)
    if series.dtype == pl.Struct:
        return merged_text(series, as_text)
    if is_vector(series.dtype):
        return json_text(series)
    if series.dtype.is_nested() or series.dtype in (pl.Binary, pl.Object):
        raise InputError(
            f"Column {series.name!r} holds values of type {series.dtype}, which cannot be made into features. "
            f"Leave it out with --ignore {shlex.quote(series.name)}."
        )
    if series.dtype == pl.Duration:
        series = pl.Series(series.name, as_floats(series))
    if series.dtype in (pl.Date, pl.Datetime):
        # A database's "infinity" is the largest value of the type, which polars cannot write.
        ticks = series.to_physical().cast(pl.Float64)
        endless = (ticks.abs() > (9e7 if series.dtype == pl.Date else 9.22e18)).fill_null(False)
        if endless.any():
            text = series.set(endless, None).cast(pl.String)
            return text.set(endless & (ticks > 0), "infinity").set(endless & (ticks < 0), "-infinity")
    return series.cast(pl.String)


def as_written(series: pl.Series) -> pl.Series:
    """Cells as a person would have typed them: 0.3 and not 0.30000000000000004, a date without its midnight."""
    if series.dtype == pl.Struct:
        return merged_text(series, as_written)
    if series.dtype == pl.Duration:
        return pl.Series(
            [None if np.isnan(value) else show_duration(value) for value in as_floats(series)], dtype=pl.String
        )
    if series.dtype.is_float():
        series = series.cast(pl.Float64).round_sig_figs(7 if series.dtype == pl.Float32 else 14)
    return as_text(series).str.replace(_ADDED_ZEROS, "${1}${2}${3}${4}")


def lower_case(text: pl.Series) -> pl.Series:
    """Letter by letter: a final sigma is the only letter whose lower case depends on its place."""
    return text.str.to_lowercase().str.replace_all("ς", "σ", literal=True)


def show_number(value: float) -> str:
    """Without the digits that only the binary form of a fraction has."""
    return f"{value:.15g}" if value.is_integer() else f"{value:.7g}"


def show_duration(seconds: float) -> str:
    return "-" * bool(seconds < 0) + str(timedelta(seconds=min(abs(seconds), 8e13)))


def shorten(text: str, most: int = 40) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"
