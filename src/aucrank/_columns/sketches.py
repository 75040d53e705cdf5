"""Bounded summaries whose merged state depends only on the values seen, never on how they were split or ordered."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from aucrank._columns.cells import CACHED_VALUES
from aucrank._columns.number_parsing import HUGE
from aucrank._core.threads import spans
from aucrank._core.types import Floats, Hashes, Ints

MOST_BINS = 4096
MOST_LEVELS = 20_000
LONGEST_LEVEL = 500


@dataclass(frozen=True)
class ValueHistogram:
    """Counts of floats by their leading bits, keeping as many bits as MOST_BINS allows.

    It is exact for few distinct values, and as fine for a column near 1.7e9 or with a wild outlier as for any other.
    """

    prefixes: Hashes = field(default_factory=lambda: np.zeros(0, np.uint64))
    counts: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    dropped_bits: int = 0
    # These describe every value, even where the bins hold only a sample.
    total: int = 0
    low: float = np.inf
    high: float = -np.inf
    # The sum and the sum of squares modulo 2**64, while every value is a whole number.
    checksum: tuple[int, int] | None = (0, 0)

    @staticmethod
    def of(values: Floats, sample: Ints | None = None) -> "ValueHistogram":
        """Summarize all but the NaNs. With `sample`, only those rows go into the bins."""
        total, low, high = _extent(values)
        if not total:
            return ValueHistogram()
        if max(-low, high) > HUGE:
            return ValueHistogram.of(values.clip(-HUGE, HUGE), sample)
        whole = max(-low, high) < 2**63 and not (low % 1 or high % 1)
        checksum = _checksum(values, total < len(values)) if whole else None
        ascending = (values if sample is None else values[sample]) + 0.0  # A copy, in which -0.0 is 0.0.
        ascending.sort()
        bits = ascending[: np.searchsorted(ascending, np.nan)].view(np.uint64)
        # A subset never needs more bits dropped than the whole, and dropping them first leaves little to do.
        dropped = _bits_to_drop(bits[:: 1 + len(bits) // (3 * MOST_BINS)])
        starts = _run_starts(bits, dropped)
        bins = _binned(bits[starts], np.diff(starts, append=len(bits)), dropped)
        return ValueHistogram(*bins, total, low, high, checksum)

    def merge(self, other: "ValueHistogram") -> "ValueHistogram":
        if not other.total or not self.total:
            return self if self.total else other
        checksum = None
        if self.checksum and other.checksum:
            checksum = (self.checksum[0] + other.checksum[0]) % 2**64, (self.checksum[1] + other.checksum[1]) % 2**64
        bits, counts = np.concatenate([self.prefixes, other.prefixes]), np.concatenate([self.counts, other.counts])
        bins = _binned(bits, counts, max(self.dropped_bits, other.dropped_bits))
        return ValueHistogram(
            *bins, self.total + other.total, min(self.low, other.low), max(self.high, other.high), checksum
        )

    def bins(self) -> tuple[Floats, Ints]:
        """Each bin's value nearest to zero, ascending, and its count."""
        values, counts = self.prefixes.view(np.float64).clip(self.low, self.high), self.counts
        if counts.sum() < self.total:  # A sample may have missed the few rows in which a column varies.
            values, counts = np.append(values, [self.low, self.high]), np.append(counts, [1, 1])
        order = np.argsort(values, kind="stable")
        return values[order], counts[order]

    def is_consecutive(self) -> bool:
        """Whether the values are the whole numbers from `low` to `high`, once each."""
        if self.checksum is None or self.high - self.low + 1 != self.total:
            return False
        low, high = int(self.low), int(self.high)
        squares = (high * (high + 1) * (2 * high + 1) - (low - 1) * low * (2 * low - 1)) // 6
        return self.checksum == ((low + high) * self.total // 2 % 2**64, squares % 2**64)


def _extent(values: Floats) -> tuple[int, float, float]:
    """How many values are not NaN, and their least and greatest."""
    total, low, high = len(values), np.inf, -np.inf
    for rows in spans(len(values), CACHED_VALUES):
        piece = values[rows]
        least, most = piece.min(), piece.max()
        if np.isnan(least):
            total -= int(np.count_nonzero(np.isnan(piece)))
            least, most = np.fmin.reduce(piece, initial=np.inf), np.fmax.reduce(piece, initial=-np.inf)
        low, high = min(low, float(least)), max(high, float(most))
    return total, low + 0.0, high + 0.0


def _checksum(values: Floats, gaps: bool) -> tuple[int, int] | None:
    first = second = 0
    for rows in spans(len(values), CACHED_VALUES):
        piece = np.where(np.isnan(values[rows]), 0, values[rows]) if gaps else values[rows]
        whole = piece.astype(np.int64)
        if (whole != piece).any():
            return None
        first, second = first + int(whole.sum()), second + int(whole @ whole)
    return first % 2**64, second % 2**64


def _binned(bits: Hashes, counts: Ints, dropped: int) -> tuple[Hashes, Ints, int]:
    order = np.argsort(bits, kind="stable")
    bits = bits[order]
    dropped = max(dropped, _bits_to_drop(bits))
    starts = _run_starts(bits, dropped)
    return bits[starts] >> np.uint64(dropped) << np.uint64(dropped), np.add.reduceat(counts[order], starts), dropped


def _bits_to_drop(bits: Hashes) -> int:
    """The fewest trailing bits to drop so that sorted values fall into at most MOST_BINS runs."""
    if len(bits) <= MOST_BINS:
        return 0
    return int(np.partition(bits[1:] ^ bits[:-1], -MOST_BINS)[-MOST_BINS]).bit_length()


def _run_starts(bits: Hashes, dropped: int) -> Ints:
    return np.concatenate([[0], np.flatnonzero(bits[1:] ^ bits[:-1] >= 1 << dropped) + 1])[: len(bits)]


@dataclass(frozen=True)
class Tally:
    """Exact counts of keys: of all of them or, past MOST_LEVELS, of those with the smallest hashes."""

    # Until they are compacted, keys may repeat, which lets a merge discard most of them unsorted.
    keys: pl.Series = field(default_factory=lambda: pl.Series(dtype=pl.String))
    # The hash only picks the sample, and is never stored in a model.
    hashes: Hashes = field(default_factory=lambda: np.zeros(0, np.uint64))
    counts: Ints = field(default_factory=lambda: np.zeros(0, np.int64))

    # No key with a larger hash can be among the smallest.
    bound: int = 2**64 - 1

    @cached_property
    def compacted(self) -> "Tally":
        """Each key once, by rising hash. One key more than MOST_LEVELS shows that the tally is only a sample."""
        rows = np.flatnonzero(self.hashes <= self.bound)
        order = rows[self.hashes[rows].argsort()]
        starts = _run_starts(self.hashes[order], 0)
        firsts = order[starts[: MOST_LEVELS + 1]]
        counts = np.add.reduceat(self.counts[order], starts)[: len(firsts)]
        # A string that was picked from a block keeps all of it in memory. Appending nothing makes a copy.
        keys, hashes = self.keys.gather(firsts) + "", self.hashes[firsts]
        if (too_long := keys.str.len_chars() > LONGEST_LEVEL).any():
            keys = keys.set(too_long, None)
        return Tally(keys, hashes, counts, int(hashes[-1]) if len(keys) > MOST_LEVELS else self.bound)

    def merge(self, other: "Tally") -> "Tally":
        if not len(self.counts) and not len(other.counts):
            return self
        hashes, counts = np.concatenate([self.hashes, other.hashes]), np.concatenate([self.counts, other.counts])
        return Tally(pl.concat([self.keys, other.keys]), hashes, counts, min(self.bound, other.bound)).compacted

    @property
    def complete(self) -> bool:
        return len(self.compacted.keys) <= MOST_LEVELS and not self.compacted.keys.has_nulls()

    def commonest(self) -> tuple[tuple[str, ...], tuple[int, ...]]:
        """The keys and their counts, by falling count and then alphabetically."""
        entries = zip(self.compacted.keys, self.compacted.counts.tolist(), strict=True)
        pairs = sorted((-count, key) for key, count in entries if key is not None)
        return tuple(key for _, key in pairs), tuple(-count for count, _ in pairs)

    def share_seen_at_most(self, times: int) -> float:
        """The share of rows whose key occurs at most so many times."""
        counts = self.compacted.counts
        return float(counts[counts <= times].sum() / max(counts.sum(), 1))
