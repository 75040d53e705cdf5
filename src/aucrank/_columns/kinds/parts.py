"""Values made of parts, such as web addresses and product codes: the whole seldom repeats, but its parts do."""

import string
from collections.abc import Iterator
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from aucrank._columns.cells import Cells, keys_of
from aucrank._columns.column import INDICATOR, Column, ScoreDrop, has_labels
from aucrank._columns.evidence import ColumnSurvey, SurveyedColumn
from aucrank._columns.sql.features import SqlFeatures, flag
from aucrank._columns.sql.keys import sql_key
from aucrank._columns.sql.query import Query
from aucrank._columns.traits import Facet, Finding
from aucrank._core.records import record
from aucrank._core.types import Bools, Floats, Matrix

# A run of anything but spaces and ASCII punctuation. Saved models rely on it.
_PART = r"[^ [:punct:]]+"
_LEAST_ROWS, _MOST_PARTS = 5, 1000


@record("column.parts")
class Parts(Column):
    """Features: an indicator for each part, wherever in the value it stands; then one of missing, if any was."""

    name: str
    # Commonest first.
    parts: tuple[str, ...]
    missing: int

    kind = "parts"
    precedence = 95

    @classmethod
    def accepts(cls, survey: ColumnSurvey) -> bool:
        keys = survey.tally.compacted.keys.drop_nulls()
        if len(keys) < 30 or survey.tally.share_seen_at_most(_LEAST_ROWS - 1) <= 0.5:
            return False
        # Spaces show names and phrases, unless they follow the commas of a list.
        if keys.str.contains("[^,;] ").sum() > 0.1 * len(keys):
            return False
        pairs = _pairs(keys)
        # The groups of a random ID repeat too, but not this often. A part of every value tells nothing.
        times, least = pl.len().over("part"), max(_LEAST_ROWS, len(keys) // 200)
        return pairs.filter(times >= least, times <= 0.98 * len(keys))["row"].n_unique() >= len(keys) / 4

    @classmethod
    def fit(cls, column: SurveyedColumn) -> Self | str:
        tally = column.survey.tally.compacted
        pairs, total = _pairs(tally.keys), int(tally.counts.sum())
        rows = pairs.with_columns(rows=tally.counts[pairs["row"].to_numpy()]).group_by("part").agg(pl.sum("rows"))
        common = rows.filter(pl.col("rows").is_between(max(_LEAST_ROWS, total // 1000), total - 1))
        parts = tuple(common.sort("rows", "part", descending=[True, False])["part"].head(_MOST_PARTS))
        if not parts:
            return "none of its parts repeats"
        column.guesses.append(f"is read by the parts that repeat, such as {parts[0]!r}")
        return cls(column.name, parts, column.missing)

    @property
    def width(self) -> int:
        return len(self.parts) + (self.missing > 0)

    def suffixes(self) -> list[str]:
        return self.with_missing(f"_part={part}" for part in self.parts)

    def read(self, series: pl.Series) -> Cells:
        return Cells(keys_of(series, compose=True))

    def _found(self, keys: pl.Series) -> pl.DataFrame:
        return _pairs(keys).cast({"part": pl.Enum(self.parts)}, strict=False).drop_nulls()

    def encode(self, cells: Cells, out: Floats | None = None) -> list[Matrix]:
        found = self._found(cells.values)
        places = tuple(column.to_physical().to_numpy().astype(np.int32) for column in found)
        X = sparse.csr_array((np.full(len(found), INDICATOR), places), (len(cells.values), len(self.parts)))
        return [X, cells.missing * INDICATOR] if self.missing else [X]

    def leak_rules(self, cells: Cells, positive: Bools) -> Iterator[Bools]:
        X = self.encode(cells)[0]
        for part in np.flatnonzero(positive @ X >= 0.9 * INDICATOR * positive.sum()):
            yield X[:, [part]].toarray().ravel() > 0

    def usual(self, rows: int) -> tuple[Cells, list[int]]:
        return Cells(pl.Series([""])), [rows]

    def facets(self, cells: Cells) -> list[Facet]:
        parts = cells.values.str.extract_all(_PART).list.unique()
        return [Facet.of_labels(parts.list.eval(pl.element().filter(pl.element().is_in(self.parts))))]

    def argue(self, series: pl.Series, findings: list[list[Finding]], drop: ScoreDrop) -> list[str]:
        return has_labels(self.name, self.read(series).values, findings, drop)

    def contrast(self, key: str, rows: int) -> str:
        return "by its parts"

    def sql_features(self, q: Query) -> SqlFeatures:
        if any("\0" in part for part in self.parts):
            raise self.sql_refusal("holds a NUL character")
        key = sql_key(q, q.column(self.name), self.parts, compose=True)
        spaced = q.replace(f"' ' || {key} || ' '", dict.fromkeys(string.punctuation, " "))
        tests = [f"{q.dialect.find}({spaced}, {q.text(f' {part} ')}) > 0" for part in self.parts] + [f"{key} IS NULL"]
        return SqlFeatures([flag(test, INDICATOR) for test in tests[: self.width]])


def _pairs(keys: pl.Series) -> pl.DataFrame:
    """A row's number beside each of its distinct parts."""
    return keys.str.extract_all(_PART).list.unique().to_frame("part").with_row_index("row").explode("part").drop_nulls()
