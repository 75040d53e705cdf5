"""Categories: any column that no other kind accepts."""

import re
from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from aucrank._columns.cells import Cells, keys_of
from aucrank._columns.codes import bare
from aucrank._columns.column import INDICATOR, Column, Entries, as_in_rows, one_hot, shared_with_a_positive
from aucrank._columns.column_drift import ColumnDrift, shares_differ
from aucrank._columns.evidence import ColumnSurvey, SurveyedColumn
from aucrank._columns.ngrams import whole_buckets
from aucrank._columns.sql.features import Indicators, SqlFeatures
from aucrank._columns.sql.keys import sql_bare, sql_key
from aucrank._columns.sql.query import Query
from aucrank._columns.traits import Facet
from aucrank._core.errors import InputError
from aucrank._core.records import record
from aucrank._core.types import Bools, Floats, Ints, Matrix

HASH_BITS = 16
# With more levels than this, those that occur once get no feature.
FEW_LEVELS = 50
# JSON, which each database spells in its own way. [0-9] and [new] are plain labels.
_NESTED = r'\[\]|\[(".*|-?[0-9.]+(,.*)?|[\[{].*|null.*)\]|\{(".*)?\}'


@record("column.category")
class Category(Column):
    """Features: an indicator for each level, or for each of 2**hash_bits buckets; then one of missing, if any was."""

    name: str
    # Commonest first. With hashing, only the commonest.
    levels: tuple[str, ...]
    hash_bits: int
    missing: int
    # The rows whose value occurred once, and the rows of each level.
    rare: int
    counts: tuple[int, ...] = ()
    # Whether accents are composed, and 501 is the level 00501. Models of the first release read cells as written.
    respells: bool = False

    kind = "category"
    precedence = 100

    @classmethod
    def accepts(cls, survey: ColumnSurvey) -> bool:
        return True

    @classmethod
    def is_identifier(cls, column: SurveyedColumn) -> bool:
        return column.survey.is_unique()

    @classmethod
    def fit(cls, column: SurveyedColumn) -> Self | str:
        tally = column.survey.tally
        if len(tally.compacted.keys) == 1 and not column.missing:
            return "it is constant"
        levels, counts = tally.commonest()
        if not tally.complete:
            column.guesses.append("has too many or too long categories to list, so they are hashed")
            counts = (column.survey.filled,) * len(levels[:1])
            return cls(column.name, levels[:1], HASH_BITS, column.missing, 0, counts, respells=True)
        rare = counts.count(1)
        kept = len(levels) - rare if len(levels) > FEW_LEVELS and not column.forced else len(levels)
        return cls(column.name, levels[:kept], 0, column.missing, rare, counts[:kept], respells=True)

    @property
    def width(self) -> int:
        return (1 << self.hash_bits if self.hash_bits else len(self.levels)) + (self.missing > 0)

    def suffixes(self) -> list[str]:
        if self.hash_bits:
            return self.with_missing(f"_hash_{bucket}" for bucket in range(1 << self.hash_bits))
        return self.with_missing(f"={level}" for level in self.levels)

    @property
    def reading_rules(self) -> Hashable:
        return self.kind, self.respells

    def read(self, series: pl.Series) -> Cells:
        return Cells(keys_of(series, compose=self.respells))

    @cached_property
    def _aliases(self) -> dict[str, int]:
        """The feature of each bare spelling that only one level has."""
        spellings = bare(pl.Series(self.levels, dtype=pl.String))
        return dict(zip(spellings.filter(own := spellings.is_unique()), own.arg_true(), strict=True))

    def codes(self, keys: pl.Series) -> Ints:
        """Each key's feature, or -1 where it is missing or unseen."""
        if self.hash_bits:
            return whole_buckets(bare(keys) if self.respells else keys, self.hash_bits)
        codes = keys.cast(pl.Enum(self.levels), strict=False).to_physical().cast(pl.Int64)
        if self.respells and codes.null_count() > keys.null_count() and self._aliases:
            unseen = codes.is_null().arg_true()
            codes.scatter(unseen, bare(keys.gather(unseen)).replace_strict(self._aliases, default=None))
        return codes.fill_null(-1).to_numpy()

    def encode(self, cells: Cells, out: Floats | None = None) -> list[Matrix]:
        codes = np.where(cells.missing, self.width - 1 if self.missing else -1, self.codes(cells.values))
        return [one_hot(codes, self.width, INDICATOR)]

    @cached_property
    def _code_of_level(self) -> dict[str, int]:
        return {} if self.hash_bits else {level: code for code, level in enumerate(self.levels)}

    def encode_one(self, cell: Any) -> Entries | None:
        if cell is None or (type(cell) is float and cell != cell):
            return [(self.width - 1, INDICATOR)] if self.missing else []
        text = str(cell) if type(cell) is int and abs(cell) < 2**63 else cell
        code = self._code_of_level.get(text.lower()) if type(text) is str and text.isascii() else None
        return None if code is None else [(code, INDICATOR)]

    def drift_flags(self, cells: Cells) -> Iterator[tuple[str, Bools]]:
        yield "unseen", (self.codes(cells.values) < 0) & ~cells.missing

    def changes(self, new: ColumnDrift, fitted: int) -> Iterable[str]:
        # The share of values that occurred once estimates the share of new values to expect (Good and Turing).
        unseen = new.counts["unseen"]
        if unseen * fitted > self.rare * new.filled and shares_differ(unseen, new.filled, self.rare, fitted, 0.02):
            yield (
                f"has categories that the model has not seen in {unseen:,} of {new.rows:,} rows, such as "
                f"{new.examples['unseen']}."
            )

    def leak_rules(self, cells: Cells, positive: Bools) -> Iterator[Bools]:
        yield shared_with_a_positive(cells.values.rank("dense").fill_null(0).to_numpy(), positive)

    @cached_property
    def _rows_of_level(self) -> dict[str, int]:
        return dict(zip(self.levels, self.counts or [1] * len(self.levels), strict=True))

    def usual(self, rows: int) -> tuple[Cells, list[int]]:
        keys = pl.Series([None, *self.levels], dtype=pl.String)
        return Cells(keys), [self.missing if self.levels else 1, *self._rows_of_level.values()]

    def facets(self, cells: Cells) -> list[Facet]:
        if self.hash_bits:
            return super().facets(cells)
        codes = self.codes(cells.values)
        return [Facet.of_numbers(np.where(codes < 0, np.nan, codes), ordered=False)]

    def contrast(self, key: str, rows: int) -> str:
        return "one of very many values" if self.hash_bits else as_in_rows(self._rows_of_level.get(key, 0), rows)

    def sql_features(self, q: Query) -> SqlFeatures:
        if self.hash_bits:
            raise self.sql_refusal("has so many categories that they are hashed")
        if any("\0" in level for level in self.levels):
            raise InputError(f"Column {self.name!r} holds a NUL character, which SQL cannot. Remove it and fit again.")
        if self.levels and all(re.fullmatch(_NESTED, level) for level in self.levels):
            raise self.sql_refusal("holds lists or records")
        key = sql_key(q, q.column(self.name), self.levels, compose=self.respells)
        code = q.lookup(key, {level: code for code, level in enumerate(self.levels)}, self._sql_unseen(q, key))
        code = q.let(f"CASE WHEN {key} IS NULL THEN {len(self.levels)} ELSE {code} END")
        return SqlFeatures([Indicators(code, self.width, INDICATOR)], None if self.respells else f"{code} IS NOT NULL")

    def _sql_unseen(self, q: Query, key: str) -> str:
        """The code of a key that is no level as written: a database turns 7.5 into 7.50, and 00501 into 501."""
        aliases = {alias: code for alias, code in self._aliases.items() if re.match(r"[-+=@]|[.0-9]+$", alias)}
        if not aliases or self.respells:
            return q.lookup(sql_bare(q, key), aliases, "-1")
        # The model would take it for unseen, and the same row of the user's file for the level.
        return f"CASE WHEN {sql_bare(q, key)} IN {q.texts(aliases)} THEN NULL ELSE -1 END"
