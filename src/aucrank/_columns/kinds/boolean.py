"""Booleans: yes and no, true and false, or one of the pairs y/n, t/f and 1/0."""

from typing import Any, Self

import numpy as np
import polars as pl

from aucrank._columns.cells import Cells, DistinctKeys, as_floats, is_numeric
from aucrank._columns.column import INDICATOR, as_in_rows
from aucrank._columns.evidence import ColumnSurvey, ParsedKeys, SurveyedColumn
from aucrank._columns.quantity import Quantity
from aucrank._columns.sql.keys import sql_key
from aucrank._columns.sql.query import Query
from aucrank._core.types import Floats

_WORDS = dict.fromkeys(("1", "true", "yes", "t", "y"), 1.0) | dict.fromkeys(("0", "false", "no", "f", "n"), 0.0)


def parse_booleans(keys: pl.Series) -> Floats:
    values, short = np.full(len(keys), np.nan), (keys.str.len_bytes() <= max(map(len, _WORDS))).arg_true()
    values[short.to_numpy()] = (
        keys.gather(short).replace_strict(_WORDS, default=None, return_dtype=pl.Float64).to_numpy()
    )
    return values


class Boolean(Quantity):
    kind = "boolean"
    precedence = 10
    selectable = False

    @classmethod
    def parse(cls, cells: DistinctKeys, forced: bool) -> ParsedKeys:
        # It claims no key, since 0 and 1 may also be two of a column's numbers.
        values = parse_booleans(cells.keys)
        return ParsedKeys({"true": values == 1, "false": values == 0})

    @classmethod
    def accepts(cls, survey: ColumnSurvey) -> bool:
        if sum(cls._count(survey)) < survey.filled:
            return False
        # With more than one pair of letters, as in Y, N and F, they are codes.
        keys = set(survey.tally.compacted.keys)
        return len(keys & set("ty1")) <= 1 and len(keys & set("fn0")) <= 1

    @classmethod
    def _count(cls, survey: ColumnSurvey) -> tuple[int, int]:
        """The false and the true cells. A natively numeric column was surveyed as numbers."""
        counts, numbers = survey.of(cls.kind).counts, survey.of("number").values()
        if numbers.checksum is None or numbers.low < 0 or numbers.high > 1:
            return counts["false"], counts["true"]
        ones, _ = numbers.checksum
        return counts["false"] + numbers.total - ones, counts["true"] + ones

    @classmethod
    def fit(cls, column: SurveyedColumn) -> Self | str:
        false, true = cls._count(column.survey)
        if column.rows in (false, true):
            return "it is constant"
        typical, scale = float(true > false), 1 / INDICATOR
        cuts, below = np.array([0, 1, np.nextafter(1, 2)]), np.array([0, false, false + true])
        return cls(column.name, cls.kind, "", True, typical, 0.0, 1.0, 0.0, scale, (), column.missing, cuts, below)

    def read(self, series: pl.Series) -> Cells:
        if not is_numeric(series) and series.dtype != pl.Boolean:
            return super().read(series)
        values = as_floats(series)
        other = (values != 0) & (values != 1) & ~np.isnan(values)
        return Cells(np.where(other, np.nan, values), {"unreadable": other}) if other.any() else Cells(values)

    def read_keys(self, cells: DistinctKeys) -> Cells:
        return Cells(parse_booleans(cells.keys))

    def read_one(self, cell: Any) -> float | None:
        if type(cell) is str:
            return _WORDS.get(cell.lower())
        return float(cell) if type(cell) in (bool, int, float) and cell in (0, 1) else None

    def describe_shift(self, cut: float, now: float, before: float) -> str:
        return f"is true in {1 - now:.0%} of its values, against {1 - before:.0%} when the model was fitted."

    def usual(self, rows: int) -> tuple[Cells, list[int]]:
        false = int(self.below[np.searchsorted(self.cuts, 1.0)])
        return Cells(np.array([np.nan, 0, 1])), [self.missing, false, rows - self.missing - false]

    def contrast(self, key: str, rows: int) -> str:
        _, (_, false, true) = self.usual(rows)
        return as_in_rows((true if _WORDS[key] else false) if key in _WORDS else 0, rows)

    def sql_value(self, q: Query) -> str:
        cell = q.column(self.name)
        # A DECIMAL column writes 1 as 1.00.
        number = f"CAST({q.dialect.as_double.format(cell)} AS TEXT)"
        key = sql_key(q, f"CASE WHEN {q.dialect.is_number.format(cell)} THEN {number} ELSE CAST({cell} AS TEXT) END")
        return q.let(q.lookup(key, _WORDS))
