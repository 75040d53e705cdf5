"""The kinds of column that a schema holds. Each reads its cells, and encodes them as pieces of the feature matrix.

A piece is a vector (one feature) or a CSR array (several). The constants here are part of the model format.
"""

from functools import cached_property
from typing import TypeAlias

import numpy as np
import polars as pl
from scipy import sparse

from aucrank._columns import cells, dates, ngrams
from aucrank._columns.cells import Cells
from aucrank._columns.numbers import OTHER_MARK, Readings, parse_numbers, parse_plain, plain_rows
from aucrank._core.records import record
from aucrank._core.threads import spans
from aucrank._core.types import Floats, Ints, Matrix

# The value of a category's or a missing cell's indicator, beside numbers of unit variance.
INDICATOR = 1.0
CYCLE_INDICATOR = 0.5
# The length of a text's vector.
TEXT_NORM = 3.0


@record("column.quantity")
class Quantity:
    """Numbers, booleans or dates.

    Features: (clip(value, low, high) − center) / scale, with `typical` for a missing value; an indicator of
    missing, if any was; and an indicator for each place in each cycle.
    """

    name: str
    kind: str
    # The decimal mark or the date order, and whether the data or the user settled it.
    style: str
    settled: bool
    typical: float
    low: float
    high: float
    center: float
    scale: float
    cycles: tuple[str, ...]
    # The profile: rows without a value, and how many values lay below each cut.
    missing: int
    cuts: Floats
    below: Ints

    @property
    def width(self) -> int:
        return 1 + (self.missing > 0) + sum(dates.CYCLES[cycle][2] for cycle in self.cycles)

    def read(self, series: pl.Series) -> Cells:
        if self.kind == "date" and dates.is_temporal(series):
            return Cells(dates.as_seconds(series))
        if self.kind == "number" and cells.is_numeric(series):
            return Cells(cells.as_floats(series))
        if self.kind == "boolean" and (cells.is_numeric(series) or series.dtype == pl.Boolean):
            values = cells.as_floats(series)
            other = (values != 0) & (values != 1) & ~np.isnan(values)
            return Cells(np.where(other, np.nan, values), other) if other.any() else Cells(values)
        if self.kind == "number":
            return self._read_numbers(series)
        keys, positions = cells.distinct_keys(series)
        ambiguous = 0
        if self.kind == "date":
            readings = dates.parse_dates(keys, (self.style,) if self.settled else dates.ORDERS)
            values = readings[self.style]
            if not self.settled:
                ambiguous = int((np.abs(readings["dmy"] - readings["mdy"]) > 0)[positions].sum())
        else:
            values = cells.parse_booleans(keys)
        unreadable = np.isnan(values) & keys.is_not_null().to_numpy()
        return Cells(values[positions], unreadable[positions], ambiguous=ambiguous)

    def _read_numbers(self, series: pl.Series) -> Cells:
        plain = plain_rows(series)
        under: dict[str, Floats]
        if plain is None:
            rest, under = np.arange(len(series)), {mark: np.empty(len(series)) for mark in ".,"}
        else:
            rest = (~plain & series.is_not_null()).arg_true().to_numpy()
            under = parse_plain(series.set(~plain, None) if len(rest) else series).under
        unreadable = np.zeros(len(series), bool)
        if len(rest):
            keys, positions = cells.distinct_keys(series.gather(rest))
            others, under = parse_numbers(keys), {mark: values.copy() for mark, values in under.items()}
            for mark, values in under.items():
                values[rest] = others.under[mark][positions]
            unreadable[rest] = (np.isnan(others.preferring(".")) & keys.is_not_null().to_numpy())[positions]
        numbers = Readings(under)
        foreign, ambiguous = numbers.only(OTHER_MARK[self.style]), numbers.ambiguous()
        return Cells(numbers.preferring(self.style), unreadable, int(foreign.sum()), int(ambiguous.sum()))

    def encode(self, read: Cells, out: Floats | None = None) -> list[Matrix]:
        """The first piece is `out`, if that is given."""
        values = np.asarray(read.values)
        scaled = np.empty(len(values)) if out is None else out
        for rows in spans(len(values), cells.CACHED_VALUES):
            piece = values[rows].clip(self.low, self.high, out=scaled[rows])
            if np.isnan(piece.min(initial=0)):
                np.putmask(piece, np.isnan(piece), self.typical)
            piece -= self.center
            piece *= 1 / self.scale
        cycles = [_one_hot(dates.place_in_cycle(values, c), dates.CYCLES[c][2], CYCLE_INDICATOR) for c in self.cycles]
        return [scaled, *([np.isnan(values) * INDICATOR] if self.missing else []), *cycles]


@record("column.category")
class Category:
    """Features: an indicator for each level, or for each of 2**hash_bits buckets; then one of missing, if any was."""

    name: str
    # Commonest first. With hashing, only the typical one.
    levels: tuple[str, ...]
    hash_bits: int
    # The profile: rows without a value, rows whose value occurred once, and the rows of each level.
    missing: int
    rare: int
    counts: tuple[int, ...] = ()

    kind = "category"

    @property
    def width(self) -> int:
        return (1 << self.hash_bits if self.hash_bits else len(self.levels)) + (self.missing > 0)

    def read(self, series: pl.Series) -> Cells:
        return Cells(cells.keys_of(series))

    def codes(self, keys: pl.Series) -> Ints:
        """Each key's feature, or -1 where it is missing or unseen."""
        if self.hash_bits:
            return ngrams.whole_buckets(keys, self.hash_bits)
        return keys.cast(pl.Enum(self.levels), strict=False).to_physical().cast(pl.Int64).fill_null(-1).to_numpy()

    def encode(self, read: Cells) -> list[Matrix]:
        keys = pl.Series(read.values)
        codes = np.where(keys.is_null().to_numpy() & (self.missing > 0), self.width - 1, self.codes(keys))
        return [_one_hot(codes, self.width, INDICATOR)]


@record("column.text")
class Text:
    """Features: the weights of the cell's n-gram buckets, scaled to TEXT_NORM; then an indicator of missing."""

    name: str
    hash: str
    buckets: Ints
    weights: Floats
    missing: int

    kind = "text"

    @property
    def width(self) -> int:
        return len(self.buckets) + (self.missing > 0)

    def read(self, series: pl.Series) -> Cells:
        return Cells(cells.keys_of(series))

    def encode(self, read: Cells) -> list[Matrix]:
        keys = pl.Series(read.values)
        X = _select(ngrams.ngram_buckets(keys), self._positions, self.weights)
        norms = np.sqrt(X.power(2).sum(axis=1))
        X.data *= TEXT_NORM / np.repeat(norms, np.diff(X.indptr))
        return [X, *([keys.is_null().to_numpy() * INDICATOR] if self.missing else [])]

    @cached_property
    def _positions(self) -> Ints:
        positions = np.full(1 << ngrams.BITS, -1, np.int32)
        positions[self.buckets] = np.arange(len(self.buckets))
        return positions


@record("column.sparse")
class SparseFeatures:
    """The features of a LIBSVM file that were ever nonzero, each divided by its largest magnitude."""

    indices: Ints
    largest: Floats

    def encode(self, X: Matrix) -> Matrix:
        places = np.searchsorted(self.indices, X.indices).clip(max=len(self.indices) - 1)
        known = self.indices[places] == X.indices
        starts = np.concatenate([[0], np.cumsum(known)])[X.indptr]
        data = X.data[known] / self.largest[places[known]]
        return sparse.csr_array((data, places[known], starts), shape=(X.shape[0], len(self.indices)))


Column: TypeAlias = Quantity | Category | Text


def _one_hot(codes: Ints, width: int, value: float) -> Matrix:
    hot = codes >= 0
    starts = np.concatenate([[0], np.cumsum(hot)]).astype(np.int32)
    return sparse.csr_array((np.full(starts[-1], value), codes[hot].astype(np.int32), starts), (len(codes), width))


def _select(ones: Matrix, positions: Ints, weights: Floats) -> Matrix:
    """Move each column of `ones` to its position, or drop it at -1, and give it that position's weight."""
    places = positions[ones.indices]
    known = places >= 0
    starts = np.concatenate([[0], np.cumsum(known)])[ones.indptr].astype(ones.indptr.dtype)
    return sparse.csr_array((weights[places[known]], places[known], starts), (ones.shape[0], len(weights)))
