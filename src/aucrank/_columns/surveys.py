"""The first pass over a table: what each column's cells could be, counted block by block."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from aucrank._columns.cells import DistinctKeys, composed, distinct_keys, end_to_end
from aucrank._columns.column import Column
from aucrank._columns.column_options import ColumnOptions
from aucrank._columns.evidence import EXAMPLES, ColumnSurvey, Evidence, ParsedKeys, merge_by_name
from aucrank._columns.kinds import KINDS
from aucrank._columns.parsed import ParsedColumn
from aucrank._columns.sketches import Tally, ValueHistogram
from aucrank._columns.sparse_features import SparseFeatures
from aucrank._core.sampling import spread_evenly
from aucrank._core.types import Bools, Floats, Ints
from aucrank._io.table import Block, without_pattern

QUANTILE_ROWS = 500_000


@dataclass(frozen=True)
class Survey:
    rows: int
    columns: dict[str, ColumnSurvey]
    decimal_hints: frozenset[str]
    sparse: SparseFeatures | None

    def merge(self, other: "Survey") -> "Survey":
        sparse = self.sparse.merge(other.sparse) if self.sparse and other.sparse else self.sparse or other.sparse
        columns = merge_by_name(self.columns, other.columns)
        return Survey(self.rows + other.rows, columns, self.decimal_hints | other.decimal_hints, sparse)


def survey(
    block: Block,
    options: ColumnOptions,
    start: int = 0,
    table_rows: int = 0,
    kept: dict[str, ParsedColumn] | None = None,
) -> Survey:
    """Summarize a block. Merged over all blocks, the summaries are the same wherever the blocks were cut.

    Given the position of the block's first row and the size of a large table, quantiles come from an even sample of
    QUANTILE_ROWS rows, which is several times faster. What a column is still rests on every cell.

    `kept` is filled with the parsed columns, for `Schema.transform` of the same block.
    """
    sample = None
    if table_rows > QUANTILE_ROWS:
        positions = np.arange(start, start + block.frame.height)
        sample = np.flatnonzero(spread_evenly(positions) < 2**32 * QUANTILE_ROWS // table_rows)
    columns = _survey_columns(block.frame, options, sample, kept)
    hints = frozenset([block.decimal_hint] if block.decimal_hint else [])
    if block.sparse is None:
        return Survey(block.frame.height, columns, hints, None)
    return Survey(block.sparse.shape[0], columns, hints, SparseFeatures.of(block.sparse.indices, block.sparse.data))


def _survey_columns(
    frame: pl.DataFrame, options: ColumnOptions, sample: Ints | None, kept: dict[str, ParsedColumn] | None
) -> dict[str, ColumnSurvey]:
    ignored, found = set(options.ignore), {}
    texts: defaultdict[str | None, list[tuple[str, pl.Series]]] = defaultdict(list)
    for series in (series for series in frame if series.name not in ignored):
        forced = options.types.get(series.name)
        natives = (kind.survey_native(without_pattern(series), sample) for kind in _candidates(forced))
        if native := next(filter(None, natives), None):
            found[series.name] = native
        else:
            texts[forced].append((series.name, series))
    for forced, columns in texts.items():
        for series, parts in end_to_end(columns):
            cells = distinct_keys(series)
            parsed = _parse(cells, forced)
            positions = (cells.positions[span][slice(None) if places is None else places] for _, span, places in parts)
            found.update(zip((part[0] for part in parts), _survey_text(cells, parsed, positions, sample), strict=True))
            if kept is not None and forced is None:
                kept.update(_parsed_columns(series, parts, cells, parsed))
    return {name: found[name] for name in frame.columns if name in found}


def _parsed_columns(
    texts: pl.Series, parts: list[tuple[str, slice, Ints | None]], cells: DistinctKeys, parsed: dict[str, ParsedKeys]
) -> Iterator[tuple[str, ParsedColumn]]:
    missing = cells.keys.is_null().to_numpy()
    readings = {(kind, style): values for kind, keys in parsed.items() for style, values in keys.readings.items()}
    unread = {key: np.isnan(values) & ~missing for key, values in readings.items()}
    for name, span, places in parts:
        own = cells.positions[span]
        values = {key: readings[key][own] for key in readings if not unread[key][own].any()}
        yield name, ParsedColumn(texts[span], None if places is None else places.astype(np.int32), values)


def _candidates(forced: str | None) -> list[type[Column]]:
    return [KINDS[forced]] if forced else list(KINDS.values())


def _survey_text(
    cells: DistinctKeys, parsed: dict[str, ParsedKeys], columns: Iterable[Ints], sample: Ints | None
) -> Iterator[ColumnSurvey]:
    """The survey of each column, from its rows' positions among the keys."""
    keys = pl.concat([cells.keys[: cells.n_plain], composed(cells.keys[cells.n_plain :])], rechunk=True)
    filled, hashes = keys.is_not_null().to_numpy(), keys.hash().to_numpy()
    for positions in columns:
        counts = np.bincount(positions, minlength=len(filled))
        present = (counts > 0) & filled
        own = slice(None) if present.all() else np.flatnonzero(present)
        tally, evidence = Tally(keys.filter(present), hashes[own], counts[own]), {}
        for name, by_kind in parsed.items():
            traits = {trait: holds[own] for trait, holds in by_kind.traits.items()}
            evidence[name] = found = _evidence(traits, tally)
            if found.counts["claimed"] and name in KINDS:
                claimed = traits["claimed"]
                own_keys = tally.keys.filter(claimed), tally.counts[claimed]
                found.sums.update(KINDS[name].sums(*own_keys))
                found.sketches.update(KINDS[name].sketches(*own_keys))
            if found.counts["claimed"] or found.counts["shared"]:
                found.histograms.update(_histograms(by_kind.readings, own, positions, sample))
        yield ColumnSurvey(int(tally.counts.sum()), evidence, tally)


def _evidence(traits: dict[str, Bools], tally: Tally) -> Evidence:
    counts = Counter({trait: int(tally.counts @ holds) for trait, holds in traits.items() if holds.any()})
    shown = (trait for trait in ("claimed", "ambiguous") if counts[trait])
    examples = {trait: _first_alphabetically(tally.keys.filter(traits[trait])) for trait in shown}
    return Evidence(counts, examples=examples)


def _parse(cells: DistinctKeys, forced: str | None) -> dict[str, ParsedKeys]:
    """Offer the keys to each kind in turn, with null in place of those that an earlier kind has claimed."""
    parsed, unclaimed = {}, cells.keys.is_not_null().to_numpy()
    for kind in _candidates(forced):
        parsed[kind.kind] = kind.parse(cells, forced is not None)
        if (claimed := parsed[kind.kind].traits.get("claimed")) is not None and claimed.any():
            unclaimed = unclaimed & ~claimed
            if not unclaimed.any():
                break
            cells = replace(cells, keys=cells.keys.set(pl.Series(claimed), None), n_plain=0)
    return parsed | {"other": ParsedKeys({"claimed": unclaimed})}


def _histograms(
    readings: dict[str, Floats], own: Ints | slice, positions: Ints, sample: Ints | None
) -> dict[str, ValueHistogram]:
    """Styles mostly give the same values, and then share one histogram."""
    histograms, last = {}, None
    for style, by_key in readings.items():
        bits = by_key[own].view(np.int64)
        if last is None or not np.array_equal(bits, last):
            last, histogram = bits, ValueHistogram.of(by_key[positions], sample)
        histograms[style] = histogram
    return histograms


def _first_alphabetically(keys: pl.Series) -> list[str]:
    if len(keys) <= 1000:  # Too few to repay five calls into polars.
        return heapq.nsmallest(EXAMPLES, set(keys.to_list()))
    # The first of some of the keys are a bound that few others pass.
    if len(some := _first_alphabetically(keys.gather_every(len(keys) // 256))) == EXAMPLES:
        keys = keys.filter(keys <= some[-1])
    found = [str(keys.min())]
    while len(found) < EXAMPLES and len(keys := keys.filter(keys > found[-1])):
        found.append(str(keys.min()))
    return found
