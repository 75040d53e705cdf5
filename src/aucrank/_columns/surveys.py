"""The first pass over a table: what each column's cells could be, counted block by block."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
import polars as pl

from aucrank._columns import cells, dates
from aucrank._columns.ngrams import BITS, ngram_buckets
from aucrank._columns.numbers import Readings, parse_numbers, parse_plain, plain_rows
from aucrank._columns.options import ColumnOptions
from aucrank._columns.sketches import Histogram, Tally
from aucrank._core.sampling import spread_evenly
from aucrank._core.types import Bools, Floats, Ints, Matrix
from aucrank._io.table import Block

_IDENTIFIER_NAME = re.compile(
    r"(?i:(^|[\W_])(id|key|index|idx|row|no|nr|number|rownum|rowid|rownumber)$|^id[\W_]|^unnamed|^$)|[a-z](ID|Id|Key|No)$"
)
# Three words, or a run of a script that is written without spaces.
_PROSE = r" .* |[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{8}"
_EXAMPLES = 3
QUANTILE_ROWS = 500_000
_SHOWN = ("ambiguous number", "ambiguous date", "no number", "no date")

Sketch = TypeVar("Sketch", Histogram, "ColumnSurvey")


@dataclass(frozen=True)
class ColumnSurvey:
    # Numbers of cells: "filled" ones, and those that fit each description.
    counts: Counter[str]
    # The values under each decimal mark and each date order.
    readings: dict[str, Histogram]
    # The alphabetically first cells of some descriptions, for messages.
    examples: dict[str, tuple[str, ...]] = field(default_factory=dict)
    tally: Tally | None = None
    # For each n-gram bucket, the number of cells of prose that have it.
    ngrams: Ints | None = None

    def merge(self, other: "ColumnSurvey") -> "ColumnSurvey":
        examples = {
            what: tuple(sorted({*self.examples.get(what, ()), *other.examples.get(what, ())})[:_EXAMPLES])
            for what in self.examples | other.examples
        }
        tally = self.tally.merge(other.tally) if self.tally and other.tally else self.tally or other.tally
        ngrams = [counts for counts in (self.ngrams, other.ngrams) if counts is not None]
        readings = _merged(self.readings, other.readings)
        return ColumnSurvey(
            self.counts + other.counts, readings, examples, tally, np.sum(ngrams, 0) if ngrams else None
        )

    def reading(self, style: str) -> Histogram:
        """The values under a decimal mark or a date order, with those that need neither."""
        native = "number" if style in ".," else "date"
        return self.readings.get(style, Histogram()).merge(self.readings.get(native, Histogram()))


@dataclass(frozen=True)
class Survey:
    rows: int
    columns: dict[str, ColumnSurvey]
    decimal_hints: frozenset[str]
    # The indices in use among a LIBSVM file's features, and each one's largest magnitude.
    sparse: tuple[Ints, Floats] | None

    def merge(self, other: "Survey") -> "Survey":
        sparse = self.sparse or other.sparse
        if self.sparse and other.sparse:
            indices = np.concatenate([self.sparse[0], other.sparse[0]])
            sparse = _largest(indices, np.concatenate([self.sparse[1], other.sparse[1]]))
        columns = _merged(self.columns, other.columns)
        return Survey(self.rows + other.rows, columns, self.decimal_hints | other.decimal_hints, sparse)


def survey(block: Block, options: ColumnOptions, start: int = 0, table_rows: int = 0) -> Survey:
    """Summarize a block. Merged over all blocks, the summaries are the same wherever the blocks were cut.

    Given the position of the block's first row and the size of a large table, quantiles come from an even sample of
    QUANTILE_ROWS rows, which is several times faster. What a column is still rests on every cell.
    """
    sample = None
    if table_rows > QUANTILE_ROWS:
        sample = np.flatnonzero(spread_evenly(start, block.frame.height) < 2**32 * QUANTILE_ROWS // table_rows)
    columns = {
        series.name: _survey_column(series, options.types.get(series.name), sample)
        for series in block.frame
        if series.name not in options.ignore
    }
    hints = frozenset([block.decimal_hint] if block.decimal_hint else [])
    if block.sparse is None:
        return Survey(block.frame.height, columns, hints, None)
    return Survey(block.sparse.shape[0], columns, hints, _survey_sparse(block.sparse))


def is_named_like_identifier(name: str) -> bool:
    return _IDENTIFIER_NAME.search(name) is not None


def _survey_column(series: pl.Series, forced: str | None, sample: Ints | None) -> ColumnSurvey:
    if cells.is_numeric(series) and forced in (None, "number"):
        values = Histogram.of(cells.as_floats(series), sample)
        tally = None
        if values.checksum and is_named_like_identifier(series.name):
            keys, positions = cells.distinct_keys(series)
            tally = Tally.of(keys, np.bincount(positions, minlength=len(keys)))
        return ColumnSurvey(Counter(filled=values.total), {"number": values}, tally=tally)
    if dates.is_temporal(series) and forced in (None, "date"):
        seconds = dates.as_seconds(series)
        values = Histogram.of(seconds, sample)
        return ColumnSurvey(Counter(filled=values.total, timed=int((seconds % dates.DAY > 0).sum())), {"date": values})
    if forced == "text" or (plain := plain_rows(series)) is None:
        return _survey_text(series, forced, sample)
    keys = series if plain.all() else series.filter(plain)
    found = _summary(keys, None, _among(sample, plain), parse_plain(keys), {}, {})
    if len(keys) == series.count():
        return found
    return found.merge(_survey_text(series.filter(~plain), forced, _among(sample, ~plain)))


def _among(sample: Ints | None, kept: pl.Series) -> Ints | None:
    """The sample's positions among the rows that are kept."""
    if sample is None:
        return None
    chosen = np.zeros(len(kept), bool)
    chosen[sample] = True
    return np.flatnonzero(chosen[kept.to_numpy()])


def _survey_text(series: pl.Series, forced: str | None, sample: Ints | None) -> ColumnSurvey:
    keys, positions = cells.distinct_keys(series)
    numbers, filled = parse_numbers(keys), keys.is_not_null().to_numpy()
    is_number = ~np.isnan(numbers.preferring("."))
    seconds = dates.parse_dates(keys.set(pl.Series(is_number), None), dates.ORDERS)
    is_date = ~np.isnan(list(seconds.values())).all(axis=0)
    prose = keys.str.contains(_PROSE).fill_null(False).to_numpy() & ~is_number & ~is_date
    described: dict[str, Bools] = {
        "ambiguous date": np.abs(seconds["dmy"] - seconds["mdy"]) > 0,
        "no number": filled & ~is_number,
        "no date": filled & ~is_date,
        "timed": (np.array(list(seconds.values())) % dates.DAY > 0).any(axis=0),
        "prose": filled if forced == "text" else prose,
    }
    return _summary(keys, positions, sample, numbers, seconds, described)


def _summary(
    keys: pl.Series,
    positions: Ints | None,
    sample: Ints | None,
    numbers: Readings,
    seconds: dict[str, Floats],
    described: dict[str, Bools],
) -> ColumnSurvey:
    """`positions` gives each row's key. With None, each key is one row."""
    weights = np.ones(len(keys), np.int64) if positions is None else np.bincount(positions, minlength=len(keys))
    filled, point = keys.is_not_null().to_numpy(), numbers.under["."]
    flags = np.flatnonzero((point == 0) | (point == 1) | np.isnan(point))
    described = {"filled": filled, "no date": filled, "ambiguous number": numbers.ambiguous()} | described
    described |= {f"only {mark}": numbers.only(mark) for mark in ".,"}
    counts = Counter({what: int(weights @ fits) for what, fits in described.items() if fits.any()})
    for what, words in (("true", cells.TRUE), ("false", cells.FALSE)):
        counts[what] = int(weights[flags] @ cells.among(keys.gather(flags), words)) if len(flags) else 0
    readings: dict[str, Histogram] = {}
    last: tuple[Floats, Histogram] | None = None
    for style, values in ({mark: numbers.preferring(mark) for mark in ".,"} | seconds).items():
        if last is None or not np.array_equal(values.view(np.int64), last[0].view(np.int64)):
            last = (
                values,
                Histogram.of(values if positions is None or np.isnan(values).all() else values[positions], sample),
            )
        readings[style] = last[1]
    examples = {what: _examples(keys.filter(described[what])) if counts[what] else () for what in _SHOWN}
    ngrams = _count_ngrams(keys.filter(described["prose"]), weights[described["prose"]]) if counts["prose"] else None
    return ColumnSurvey(+counts, readings, examples, Tally.of(keys, weights), ngrams)


def _examples(keys: pl.Series) -> tuple[str, ...]:
    found: list[str] = []
    while len(found) < _EXAMPLES and len(keys := keys.filter(keys > found[-1]) if found else keys):
        found.append(str(keys.min()))
    return tuple(found)


def _count_ngrams(keys: pl.Series, weights: Ints) -> Ints:
    buckets = ngram_buckets(keys)
    return np.bincount(buckets.indices, np.repeat(weights, np.diff(buckets.indptr)), 1 << BITS).astype(np.int64)


def _survey_sparse(X: Matrix) -> tuple[Ints, Floats]:
    stored = X.data != 0
    return _largest(X.indices[stored].astype(np.int64), np.abs(X.data[stored]))


def _largest(indices: Ints, magnitudes: Floats) -> tuple[Ints, Floats]:
    used, positions = np.unique(indices, return_inverse=True)
    largest = np.zeros(len(used))
    np.maximum.at(largest, positions, magnitudes)
    return used, largest


def _merged(left: dict[str, Sketch], right: dict[str, Sketch]) -> dict[str, Sketch]:
    return left | {name: left[name].merge(sketch) if name in left else sketch for name, sketch in right.items()}
