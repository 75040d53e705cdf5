"""What numbers, booleans and dates share: a cell is one float, which becomes one clipped and scaled feature."""

import math
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from typing import Any, Self, cast

import numpy as np
import polars as pl

from aucrank._columns.cells import CACHED_VALUES, Cells, DistinctKeys, distinct_keys, show_number
from aucrank._columns.column import CLASS_OF_COLUMN_KIND, INDICATOR, Column, Entries, shared_with_a_positive
from aucrank._columns.column_drift import ColumnDrift, shares_differ
from aucrank._columns.evidence import ColumnSurvey, Evidence, SurveyedColumn
from aucrank._columns.number_parsing import HUGE
from aucrank._columns.parsed import ParsedColumn
from aucrank._columns.sketches import ValueHistogram
from aucrank._columns.sql.features import Indicators, SqlFeatures, flag
from aucrank._columns.sql.query import Query, literal
from aucrank._columns.traits import Facet, Finding
from aucrank._core.errors import InputError
from aucrank._core.records import KIND_OF_CLASS, record
from aucrank._core.threads import spans
from aucrank._core.types import Bools, Floats, Ints, Matrix
from aucrank._io.reading.names import listed
from aucrank._storage.encoding import UnknownContentError


@record("column.quantity")
class Quantity(Column):
    """Features: (clip(value, low, high) − center) / scale, with `typical` for a missing value; then an indicator of
    missing, if any cell was. A subclass needs only `parse`, with a reading for the style "", to be a kind.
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
    # Only dates have cycles.
    cycles: tuple[str, ...]
    missing: int
    # For drift: how many values lay below each cut. The outer cuts are `low` and just above `high`.
    cuts: Floats
    below: Ints
    # Only for dates: whether plain numbers such as Excel's serials are read. Models of the first release read none.
    serials: bool = False

    ordered = True

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        KIND_OF_CLASS[cls] = KIND_OF_CLASS[Quantity]

    def __new__(cls, *_: Any, **fields: Any) -> Self:
        """Model files store every subclass as this one record, so loading picks the subclass by the field `kind`."""
        subclass: Any = CLASS_OF_COLUMN_KIND.get(fields.get("kind", ""), object) if cls is Quantity else cls
        if not issubclass(subclass, Quantity):
            raise UnknownContentError(f"the column kind {fields.get('kind')!r}")
        return cast(Self, super().__new__(subclass))

    @classmethod
    def native_values(cls, series: pl.Series) -> Floats | None:
        """The values of a column whose data type is this kind's own."""
        return None

    @classmethod
    def survey_native(cls, series: pl.Series, sample: Ints | None) -> ColumnSurvey | None:
        return None if (values := cls.native_values(series)) is None else cls.survey_values(values, sample)

    @classmethod
    def survey_values(cls, values: Floats, sample: Ints | None) -> ColumnSurvey:
        histogram = ValueHistogram.of(values, sample)
        return ColumnSurvey(histogram.total, {cls.kind: Evidence(histograms={"native": histogram})})

    @classmethod
    def accepts(cls, survey: ColumnSurvey) -> bool:
        """The other cells must be strays: few, or a word or two (such as "unknown") among many distinct values."""
        evidence, (strays, words) = survey.of(cls.kind), survey.strays(cls.kind)
        values = max(map(evidence.values, evidence.histograms), key=lambda v: v.total, default=ValueHistogram())
        if strays <= 0.1 * survey.filled:
            return values.total > 0
        return len(values.counts) > 10 and (strays <= survey.filled / 2 or len(words) <= 2)

    @classmethod
    def infer_style(cls, column: SurveyedColumn) -> tuple[str, bool]:
        """The style, and whether the data settles it."""
        return "", True

    @classmethod
    def fit(cls, column: SurveyedColumn) -> Self | str:
        name, kind, filled = column.name, cls.kind, column.survey.filled
        style, settled = (column.stated_style, True) if column.stated_style else cls.infer_style(column)
        values, strays = column.survey.of(kind).values(style), listed(column.survey.strays(kind)[1])
        if not values.total:
            raise InputError(
                f"Column {name!r} holds no {kind}, but values such as {strays}. Choose another --type for it."
            )
        if values.total < filled:
            column.warnings.append(
                f"Column {name!r} holds {kind}s, but {filled - values.total:,} of its {filled:,} values cannot be read "
                f"as such{f' (for example {strays})' if strays else f' in the order {style}'} and count as missing. "
                f"Correct them, or pass {column.type_flag('category')}."
            )
        if values.low == values.high and values.total == column.rows:
            return "it is constant"
        return cls._scaled(column, style, settled, values)

    @classmethod
    def _scaled(cls, column: SurveyedColumn, style: str, settled: bool, histogram: ValueHistogram) -> Self:
        values, counts = histogram.bins()
        typical = float(_quantile(values, counts, 0.5))
        low, high = _clipping_bounds(values, counts, typical)
        clipped = values.clip(low, high)
        center = float(np.average(clipped, weights=counts))
        deviation = float(np.sqrt(np.average((clipped - center) ** 2, weights=counts)))
        # The floor keeps the few nonzero values of a mostly constant column from becoming outliers.
        scale = max(deviation, float(np.abs(clipped - center).max()) / 12) or 1.0
        cuts = np.unique([low, *_quantile(values, counts, np.linspace(0.1, 0.9, 9)), np.nextafter(high, np.inf)])
        shares = np.concatenate([[0], np.cumsum(counts)])[np.searchsorted(values, cuts)] / counts.sum()
        below, missing = np.rint(shares * histogram.total).astype(np.int64), column.rows - histogram.total
        return cls(column.name, cls.kind, style, settled, typical, low, high, center, scale, (), missing, cuts, below)

    @property
    def width(self) -> int:
        return 1 + (self.missing > 0)

    def suffixes(self) -> list[str]:
        return self.with_missing([""])

    @property
    def reading_rules(self) -> Hashable:
        return self.kind, self.style, self.settled, self.serials

    def restyled(self, style: str) -> Self:
        return replace(self, style=style, settled=True)

    def read(self, series: pl.Series) -> Cells:
        if (values := self.native_values(series)) is not None:
            return Cells(values)
        distinct = distinct_keys(series)
        cells = self.read_keys(distinct)
        cells.flags["unreadable"] = cells.missing & distinct.keys.is_not_null().to_numpy()
        return cells[distinct.positions]

    def recall(self, parsed: ParsedColumn) -> Cells | None:
        values = parsed.values.get((self.kind, self.style))
        return None if values is None else Cells(values)

    def read_keys(self, cells: DistinctKeys) -> Cells:
        return Cells(self.parse(cells, forced=True).readings[self.style])

    def encode(self, cells: Cells, out: Floats | None = None) -> list[Matrix]:
        scaled = np.empty(len(cells.values)) if out is None else out
        for rows in spans(len(scaled), CACHED_VALUES):
            piece = cells.values[rows].clip(self.low, self.high, out=scaled[rows])
            if np.isnan(piece.min(initial=0)):
                np.putmask(piece, np.isnan(piece), self.typical)
            piece -= self.center
            piece *= 1 / self.scale
        return [scaled, cells.missing * INDICATOR] if self.missing else [scaled]

    def read_one(self, cell: Any) -> float | None:
        """The value of a cell that is quick to read and draws no warning, or else None."""
        return None

    def encode_one(self, cell: Any) -> Entries | None:
        value = math.nan if cell is None or (type(cell) is float and cell != cell) else self.read_one(cell)
        return None if value is None else self.encode_value(value)

    def encode_value(self, value: float) -> Entries:
        if value != value:
            typical = 0, (self.typical - self.center) * (1 / self.scale)
            return [typical, (1, INDICATOR)] if self.missing else [typical]
        clipped = self.low if value < self.low else self.high if value > self.high else value
        return [(0, (clipped - self.center) * (1 / self.scale))]

    def drift_flags(self, cells: Cells) -> Iterator[tuple[str, Bools]]:
        yield from cells.flags.items()
        yield from ((f"below {i}", cells.values < cut) for i, cut in enumerate(self.cuts))

    def misreadings(self, new: ColumnDrift, table_causes: set[str]) -> Iterable[str]:
        if count := new.counts["unreadable"]:
            yield (
                f"has {count:,} value{'s' * (count > 1)} that cannot be read as a {self.kind}, such as "
                f"{new.examples['unreadable']}. They count as missing.{self.unreadable_advice(new)}"
            )

    def unreadable_advice(self, new: ColumnDrift) -> str:
        """Sentences on what to try, each after a space."""
        return ""

    def changes(self, new: ColumnDrift, fitted: int) -> Iterable[str]:
        shifts = []
        for i, (cut, before) in enumerate(zip(self.cuts, self.below.tolist(), strict=True)):
            # Even a few values should not cross the outer cuts, at which they are clipped.
            now, least = new.counts[f"below {i}"], 0.02 if i in (0, len(self.cuts) - 1) else 0.25
            if shares_differ(now, new.filled, before, fitted, least):
                shifts.append((cut, now / new.filled, before / fitted))
        if shifts:
            yield self.describe_shift(*max(shifts, key=lambda shift: abs(shift[1] - shift[2])))

    def describe_shift(self, cut: float, now: float, before: float) -> str:
        """`now` and `before` are the shares of values below the cut."""
        side, now, before = ("below", now, before) if now > before else ("at least", 1 - now, 1 - before)
        return (
            f"has shifted: {now:.0%} of its values are {side} {self.show_cut(cut)}, against {before:.0%} when the "
            "model was fitted. Has its unit or meaning changed?"
        )

    def show_cut(self, cut: float) -> str:
        return f"{cut:.4g}"

    def leak_rules(self, cells: Cells, positive: Bools) -> Iterator[Bools]:
        yield shared_with_a_positive(np.unique(cells.values, return_inverse=True)[1], positive)
        if len(known := np.sort(cells.values[positive & ~cells.missing])):
            for spared in {0, len(known) // 50, len(known) // 10}:
                yield cells.values >= known[spared]
                yield cells.values <= known[-1 - spared]

    def usual(self, rows: int) -> tuple[Cells, list[int]]:
        missing = self.missing if 2 * self.missing > rows else 0
        return Cells(np.array([np.nan, self.typical])), [missing, rows - missing]

    def facets(self, cells: Cells) -> list[Facet]:
        return [Facet.of_numbers(cells.values.clip(-HUGE, HUGE), ordered=True)]

    def describe(self, found: Finding, cell: str) -> str:
        return found.range(show_number)

    def contrast(self, key: str, rows: int) -> str:
        return "usually missing" if 2 * self.missing > rows else f"typical {self.show_typical(key)}"

    def show_typical(self, beside: str) -> str:
        """The median, in the style of the key beside which it is shown."""
        return f"{self.typical:.4g}"

    def sql_value(self, q: Query) -> str:
        """What `read` gives, in SQL."""
        raise self.sql_refusal(f"is of the kind {self.kind}")

    def sql_features(self, q: Query) -> SqlFeatures:
        return SqlFeatures(self.sql_parts(q, self.sql_value(q)))

    def sql_parts(self, q: Query, value: str) -> list[str | Indicators]:
        filled = f"coalesce(CAST({value} AS {q.dialect.double}), {literal(self.typical)})"
        x = q.let(f"({q.clip(filled, self.low, self.high)} - {literal(self.center)}) * {literal(1 / self.scale)}")
        return [x, flag(f"{value} IS NULL", INDICATOR)] if self.missing else [x]


def _clipping_bounds(values: Floats, counts: Ints, typical: float) -> tuple[float, float]:
    """Bounds that ordinary values never reach: the central 98% of them, widened on each side by twice its range."""
    total = counts.sum()
    tail = max(0.01, 1.5 / total) if total >= 10 else 0.0
    first, last = _quantile(values, counts, np.array([tail, 1 - tail]))
    reach = 2 * (last - first)
    if not reach and (other := values != typical).any():
        distances = np.abs(values[other] - typical)
        order = np.argsort(distances)
        reach = 5 * _quantile(distances[order], counts[other][order], 0.5)
    return float(first - reach), float(last + reach)


def _quantile(values: Floats, counts: Ints, share: float | Floats) -> Floats:
    return np.asarray(values[np.searchsorted(np.cumsum(counts), share * counts.sum())])
