"""Traits: the values, and the ranges of values, that known positives have more often than other rows do."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import rel_entr

from aucrank._core.records import record
from aucrank._core.types import Bools, Floats, Ints

_MOST_RANGES, _MOST_VALUES = 3, 1000
_QUANTILES = np.array([0.01, 0.025, *np.linspace(0.05, 0.95, 19), 0.975, 0.99])
# A log likelihood ratio. With less, chance alone would make a trait of every other value.
_LEAST_EVIDENCE = 1.0
# There are many more ranges with two ends, so one of them fits by chance more easily.
_COST_OF_TWO_ENDS = 2.0


@dataclass(frozen=True)
class Facet:
    """One way to look at a column's cells, such as a date's weekday. A row may have no value, or several."""

    rows: Ints
    values: Floats
    # Whether a trait is a range of the values, and not just one of them.
    ordered: bool = False
    # The text that each value stands for, if it is a hash.
    labels: pl.Series | None = None

    @staticmethod
    def of_numbers(values: Floats, *, ordered: bool) -> "Facet":
        rows = np.flatnonzero(~np.isnan(values))
        return Facet(rows, values[rows], ordered)

    @staticmethod
    def of_labels(labels: pl.Series) -> "Facet":
        """From a text, or a list of distinct texts, for each row. They are hashed, so that a model holds none."""
        pairs = labels.to_frame("label").with_row_index()
        pairs = (pairs.explode("label") if labels.dtype == pl.List else pairs).drop_nulls()
        distinct = pairs["label"].unique()
        digests = (hashlib.blake2b(label.encode(), digest_size=6).digest() for label in distinct)
        hashes = np.array([int.from_bytes(digest) for digest in digests], dtype=np.float64)
        places = pairs["label"].cast(pl.Enum(distinct)).to_physical().to_numpy()
        return Facet(pairs["index"].to_numpy().astype(np.int64), hashes[places], labels=pairs["label"])


class Finding(NamedTuple):
    """A trait that a row has."""

    facet: int
    low: float
    high: float
    label: str
    # "89% of known, 55% of all"
    shares: str

    def remark(self, description: str) -> str:
        return f"{description}: {self.shares}" if description else self.shares

    def range(self, show: Callable[[float], str], less: str = "less", more: str = "more") -> str:
        """The trait's range in words, or nothing if it is just the row's own value."""
        if self.low == -np.inf:
            return "any value" if self.high == np.inf else f"{show(self.high)} or {less}"
        if self.high == np.inf:
            return f"{show(self.low)} or {more}"
        return "" if self.low == self.high else f"{show(self.low)} to {show(self.high)}"


@record("traits")
class Traits:
    """Each array has an entry for each trait. They are sorted by column, facet and `low`, and none overlap."""

    # The column's place in the schema. The features of a LIBSVM file are the facets of one more column.
    columns: Ints
    facets: Ints
    low: Floats
    high: Floats
    # The shares that have the trait, of the known rows and of all rows.
    known: Floats
    everyone: Floats
    # Without known positives, a trait is what the known negatives seldom have.
    of_negatives: bool

    def strength(self, traits: Ints) -> Floats:
        return _divergence(self.known[traits], self.everyone[traits])

    def of_column(self, column: int) -> Ints:
        return np.arange(*np.searchsorted(self.columns, [column, column + 1]))

    def matches(self, column: int, facets: Mapping[int, Facet]) -> pl.DataFrame:
        """The row, trait, strength and label of each trait that a row has, the strongest first."""
        own, found = self.of_column(column), []
        for number, facet in facets.items():
            traits = own[self.facets[own] == number]
            places = np.searchsorted(self.low[traits], facet.values, side="right") - 1
            entries = np.flatnonzero(facet.values <= np.append(self.high[traits], np.nan)[places])
            labels = pl.Series([""] * len(entries), dtype=pl.String) if facet.labels is None else facet.labels[entries]
            hits = traits[places[entries]]
            found.append({"row": facet.rows[entries], "trait": hits, "strength": self.strength(hits), "label": labels})
        return pl.concat(map(pl.DataFrame, found)).sort("strength", "trait", descending=True)

    def finding(self, trait: int, label: str) -> Finding:
        known = "known negatives" if self.of_negatives else "known"
        shares = f"{_percent(self.known[trait])} of {known}, {_percent(self.everyone[trait])} of all"
        return Finding(int(self.facets[trait]), float(self.low[trait]), float(self.high[trait]), label, shares)


@dataclass(frozen=True)
class Comparison:
    """A sample's known rows against the whole table."""

    known: Bools
    # The share of the table that each row stands for.
    weights: Floats
    of_negatives: bool

    def traits(self, facet: Facet) -> Iterator[tuple[float, ...]]:
        """The low end, the high end and the two shares of each trait."""
        if not len(facet.rows):
            return
        values, places = np.unique(facet.values, return_inverse=True)
        known = np.bincount(places, self.known[facet.rows]) / self.known.sum()
        everyone = np.bincount(places, self.weights[facet.rows]).astype(np.float64)
        if facet.ordered:
            yield from self._ranges(values, known, everyone)
            return
        evidence = self._evidence(known, everyone)
        for best in np.argsort(-evidence, kind="stable")[: min(_MOST_VALUES, np.count_nonzero(evidence))]:
            yield values[best], values[best], known[best], everyone[best]

    def _ranges(self, values: Floats, known: Floats, everyone: Floats) -> Iterator[tuple[float, ...]]:
        """The most telling range, then the most telling one outside it, and so on."""
        cuts = _round_cuts(values, known + everyone)
        ends, (first, last) = np.concatenate([[-np.inf], cuts, [np.inf]]), np.triu_indices(len(cuts) + 2, 1)
        # The first of equals wins, so "0" goes before "0 or less".
        low, high = np.append(cuts, ends[first]), np.append(cuts, ends[last])
        start, stop = np.searchsorted(values, low), np.searchsorted(values, high, side="right")
        totals = (np.append(0, shares.cumsum()) for shares in (known, everyone))
        known, everyone = (total[stop] - total[start] for total in totals)
        has_two_ends = (low < high) & np.isfinite(low) & np.isfinite(high)
        evidence = self._evidence(known, everyone).round(6) - _COST_OF_TWO_ENDS * has_two_ends
        for _ in range(_MOST_RANGES):
            if evidence[best := evidence.argmax()] <= 0:
                return
            yield low[best], high[best], known[best], everyone[best]
            evidence[(low <= high[best]) & (high >= low[best])] = 0

    def _evidence(self, known: Floats, everyone: Floats) -> Floats:
        """How clearly each pair of shares differs in favour of the positives, or 0 if not enough to tell anyone."""
        count = int(self.known.sum())
        more, less = (everyone, known) if self.of_negatives else (known, everyone)
        # A value that one known row has says nothing of the others.
        shared = more * count > min(2, count) - 0.5
        visible = more - less >= np.maximum(0.1 * np.minimum(less, 1 - less), np.minimum(less, 0.015))
        evidence = count * _divergence(known, everyone)
        return np.where(shared & visible & (evidence >= _LEAST_EVIDENCE), evidence, 0)


def _divergence(known: Floats, everyone: Floats) -> Floats:
    known, everyone = known.clip(0, 1), everyone.clip(1e-12, 1 - 1e-12)
    return np.asarray(rel_entr(known, everyone) + rel_entr(1 - known, 1 - everyone))


def _round_cuts(values: Floats, mass: Floats) -> Floats:
    """Quantiles with no more digits than tell them apart. A value that many rows have stays as it is."""
    shares = mass / mass.sum()
    places = np.unique(np.searchsorted(shares.cumsum(), _QUANTILES))
    cuts, common = values[places], shares[places] > 0.05
    if len(cuts) < 2:
        return cuts
    digits = -np.floor(np.log10(np.gradient(cuts))).astype(int)
    rounded = [round(cut, digit) for cut, digit in zip(cuts.tolist(), digits.tolist(), strict=True)]
    return np.unique(np.where(common, cuts, rounded) + 0.0)


def _percent(share: float) -> str:
    if 0 < share < 0.0095:
        return f"{share:.1%}" if share >= 0.001 else "under 0.1%"
    return f"{share if share > 1 - 1e-9 else min(share, 0.99):.0%}"
