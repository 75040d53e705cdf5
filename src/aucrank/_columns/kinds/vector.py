"""Vectors, such as embeddings: lists of numbers that have the same length in every row."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from aucrank._columns.cells import Cells, DistinctKeys, keys_of
from aucrank._columns.column import INDICATOR, Column, ScoreDrop
from aucrank._columns.column_drift import ColumnDrift
from aucrank._columns.evidence import ColumnSurvey, Evidence, ParsedKeys, SurveyedColumn, merge_by_name
from aucrank._columns.number_parsing import HUGE
from aucrank._columns.vector_parsing import are_lists, as_matrix, parse_lists
from aucrank._core.errors import InputError
from aucrank._core.hashing import row_hashes, scramble
from aucrank._core.records import record
from aucrank._core.threads import spans
from aucrank._core.types import Floats, Hashes, Ints, Matrix
from aucrank._io.nested import is_vector

_SAMPLED, _NUMBERS_AT_ONCE = 256, 1 << 21
# However long a vector is, it weighs no more than so many columns of numbers, which is as much as a text does.
_MOST_WEIGHT = 9
# In radii. Saved models rely on the first.
_CLIPPED, _FAR = 3.0, 1.1


@dataclass(frozen=True)
class _Sample:
    """The distinct vectors of one length that have the smallest hashes, which no division into blocks changes."""

    rows: int
    vectors: Floats
    hashes: Hashes

    @staticmethod
    def of(rows: int, vectors: Floats, hashes: Hashes) -> "_Sample":
        kept = np.unique(hashes, return_index=True)[1][:_SAMPLED]
        return _Sample(rows, vectors[kept], hashes[kept])

    def merge(self, other: "_Sample") -> "_Sample":
        vectors, hashes = np.vstack([self.vectors, other.vectors]), np.append(self.hashes, other.hashes)
        return _Sample.of(self.rows + other.rows, vectors, hashes)


@record("column.vector")
class Vector(Column):
    """Features: (vector − center) / scale, which keeps angles and ratios of distances; then an indicator of missing."""

    name: str
    center: Floats
    scale: float
    # 95% of the vectors lay this near to the center.
    radius: float
    missing: int

    kind = "vector"
    precedence = 15
    has_traits = False

    @classmethod
    def survey_native(cls, series: pl.Series, sample: Ints | None) -> ColumnSurvey | None:
        # Lists of whole numbers may be tags or IDs, and other kinds can tell that only from their text.
        if not is_vector(series.dtype) or (isinstance(series.dtype, pl.List) and series.dtype.inner.is_integer()):
            return None
        lists = _lists(series).drop_nulls()
        return ColumnSurvey(len(lists), {cls.kind: Evidence(sketches=_samples(lists, np.ones(len(lists), np.int64)))})

    @classmethod
    def parse(cls, cells: DistinctKeys, forced: bool) -> ParsedKeys:
        others = are_lists(cells.keys[cells.n_plain :]).to_numpy()
        return ParsedKeys({"claimed": np.append(np.zeros(cells.n_plain, dtype=bool), others)})

    @classmethod
    def sketches(cls, keys: pl.Series, counts: Ints) -> dict[str, Any]:
        return _samples(parse_lists(keys), counts)

    @classmethod
    def accepts(cls, survey: ColumnSurvey) -> bool:
        samples = survey.of(cls.kind).sketches.values()
        if not samples or survey.strays(cls.kind)[0] > 0.1 * survey.filled:
            return False
        has_fractions = any((np.nan_to_num(sample.vectors) % 1).any() for sample in samples)
        return has_fractions or not len(survey.tally.counts) or _commonest(survey) is not None

    @classmethod
    def fit(cls, column: SurveyedColumn) -> Self | str:
        if not column.survey.of(cls.kind).sketches and column.forced:
            raise InputError(f"Column {column.name!r} holds no lists of numbers. Choose another --type for it.")
        if (sample := _commonest(column.survey)) is None:
            return "its lists differ in length (pad them to one length, or put a summary of each in a column)"
        vectors, missing = sample.vectors.clip(-HUGE, HUGE), column.rows - sample.rows
        if len(vectors) == 1 and not missing:
            return "it is constant"
        center = np.nanmedian(np.where(np.isnan(vectors).all(axis=0), 0, vectors), axis=0)
        distances = np.linalg.norm(np.nan_to_num(vectors - center), axis=1)
        radius = float(np.quantile(distances, 0.95, method="higher")) or 1.0
        spread = float(np.sqrt(np.mean(distances.clip(max=_CLIPPED * radius) ** 2))) or 1.0
        if others := column.survey.filled - sample.rows:
            column.warnings.append(
                f"Column {column.name!r} holds vectors of {len(center):,} numbers, but {others:,} of its "
                f"{column.survey.filled:,} values are no such vectors and count as missing."
            )
        column.guesses.append(f"is read as vectors of {len(center):,} numbers")
        return cls(column.name, center, spread / min(len(center), _MOST_WEIGHT) ** 0.5, radius, missing)

    @property
    def width(self) -> int:
        return len(self.center) + (self.missing > 0)

    def suffixes(self) -> list[str]:
        return self.with_missing(f"_{place}" for place in range(len(self.center)))

    @property
    def joint_features(self) -> int:
        return len(self.center)

    @property
    def reading_rules(self) -> Hashable:
        return self.kind, self.name

    def read(self, series: pl.Series) -> Cells:
        """The values are offsets from the center, in which a missing number is 0."""
        cells = series if is_vector(series.dtype) else keys_of(series)
        lists = _lists(cells) if is_vector(series.dtype) else parse_lists(cells)
        fits = lists.list.len().eq_missing(len(self.center)).to_numpy()
        offsets = np.full((len(series), len(self.center)), np.nan)
        offsets[fits] = np.nan_to_num(as_matrix(lists.filter(fits), len(self.center)).clip(-HUGE, HUGE) - self.center)
        far = np.linalg.norm(offsets, axis=1) > _FAR * self.radius
        return Cells(offsets, {"unreadable": ~fits & cells.is_not_null().to_numpy(), "far": far})

    def encode(self, cells: Cells, out: Floats | None = None) -> list[Matrix]:
        offsets = np.nan_to_num(cells.values)
        excess = np.linalg.norm(offsets, axis=1, keepdims=True) / (_CLIPPED * self.radius)
        offsets /= self.scale * np.maximum(excess, 1)
        return [offsets, cells.missing * INDICATOR] if self.missing else [offsets]

    def misreadings(self, new: ColumnDrift, table_causes: set[str]) -> Iterable[str]:
        if count := new.counts["unreadable"]:
            yield (
                f"has {count:,} value{'s' * (count > 1)} that cannot be read as a vector of {len(self.center):,} "
                f"numbers, such as {new.examples['unreadable']}. They count as missing."
            )

    def changes(self, new: ColumnDrift, fitted: int) -> Iterable[str]:
        if (far := new.counts["far"]) >= max(new.filled / 2, 10):
            yield (
                f"has {far:,} of its {new.filled:,} vectors far from those that the model was fitted on. "
                "Were they made in another way?"
            )

    def usual(self, rows: int) -> tuple[Cells, list[int]]:
        return Cells(np.zeros((1, len(self.center)))), [rows]

    def explain(self, series: pl.Series, rows: int, drop: ScoreDrop) -> list[str]:
        whole = f"{self.name} as a whole ({len(self.center):,} numbers)"
        return [f"{self.name} is missing" if missing else whole for missing in self.read(series).missing]


def _lists(series: pl.Series) -> pl.Series:
    return series.arr.to_list() if series.dtype == pl.Array else series


def _samples(lists: pl.Series, counts: Ints) -> dict[str, _Sample]:
    """By length. An empty list is no vector."""
    lengths, samples = lists.list.len().to_numpy(), dict[str, _Sample]()
    for length in np.unique(lengths[lengths > 0]).tolist():
        rows = np.flatnonzero(lengths == length)
        # A block's size counts a whole list as one cell, so its numbers are copied only a part at a time.
        for some in spans(len(rows), max(_NUMBERS_AT_ONCE // length, 1)):
            vectors = as_matrix(lists.gather(rows[some]), length)
            sample = _Sample.of(int(counts[rows[some]].sum()), vectors, scramble(row_hashes(np.nan_to_num(vectors))))
            samples = merge_by_name(samples, {str(length): sample})
    return samples


def _commonest(survey: ColumnSurvey) -> _Sample | None:
    """The vectors of the length that nine lists in ten have, if there is one."""
    samples: list[_Sample] = list(survey.of(Vector.kind).sketches.values())
    return next((sample for sample in samples if sample.rows >= 0.9 * sum(other.rows for other in samples)), None)
