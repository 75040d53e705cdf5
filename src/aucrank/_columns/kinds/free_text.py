"""Free text: varied cells of three or more words."""

from collections.abc import Hashable
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from aucrank._columns import ngrams
from aucrank._columns.cells import Cells, DistinctKeys, keys_of, shorten
from aucrank._columns.column import INDICATOR, Column, ScoreDrop, has_labels
from aucrank._columns.evidence import ColumnSurvey, ParsedKeys, SurveyedColumn
from aucrank._columns.traits import Facet, Finding
from aucrank._columns.words import words_of
from aucrank._core.records import record
from aucrank._core.threads import spans
from aucrank._core.types import Floats, Ints, Matrix

MOST_NGRAMS = 1 << 15
# The length of a text's vector. Saved models rely on it.
TEXT_NORM = 3.0
# Three words, or a run of a script that is written without spaces.
_PROSE = r" .* |[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{8}"
_WORDS_TRIED, _WORDS_SHOWN, _TRIALS_AT_ONCE = 60, 3, 4096


@record("column.text")
class FreeText(Column):
    """Features: the weights of the cell's n-gram buckets, scaled to TEXT_NORM; then an indicator of missing."""

    name: str
    hash: str
    buckets: Ints
    weights: Floats
    missing: int
    # Whether a letter and its accent are read as one character. Models of the first release read them as written.
    composes: bool = False

    kind = "text"
    precedence = 90
    features_per_byte = 3

    @classmethod
    def parse(cls, cells: DistinctKeys, forced: bool) -> ParsedKeys:
        prose = cells.keys.is_not_null() if forced else cells.keys.str.contains(_PROSE).fill_null(False)
        return ParsedKeys({"claimed": prose.to_numpy()})

    @classmethod
    def sums(cls, keys: pl.Series, counts: Ints) -> dict[str, NDArray[Any]]:
        """For each bucket, the number of texts that have it."""
        ones = ngrams.ngram_buckets(keys)
        texts = np.bincount(ones.indices, np.repeat(counts, np.diff(ones.indptr)), 1 << ngrams.BITS)
        return {"texts": texts.astype(np.int64)}

    @classmethod
    def accepts(cls, survey: ColumnSurvey) -> bool:
        if survey.of(cls.kind).counts["claimed"] < survey.filled / 2:
            return False
        return len(survey.tally.compacted.keys) > 200 or survey.tally.share_seen_at_most(2) > 0.5

    @classmethod
    def fit(cls, column: SurveyedColumn) -> Self | str:
        evidence = column.survey.of(cls.kind)
        texts = evidence.sums["texts"]
        if texts.max() < 2:
            return "its texts have nothing in common"
        buckets = np.sort(np.argsort(-texts, kind="stable")[: min(MOST_NGRAMS, int((texts >= 2).sum()))])
        weights = 1 + np.log(evidence.counts["claimed"] / texts[buckets])
        column.guesses.append(f"is read as free text ({column.type_flag('category')} changes that)")
        return cls(column.name, ngrams.HASH, buckets, weights, column.missing, composes=True)

    @property
    def width(self) -> int:
        return len(self.buckets) + (self.missing > 0)

    @property
    def reading_rules(self) -> Hashable:
        return self.kind, self.composes

    def read(self, series: pl.Series) -> Cells:
        return Cells(keys_of(series, compose=self.composes))

    @cached_property
    def _feature_of_bucket(self) -> Ints:
        features = np.full(1 << ngrams.BITS, -1, np.int32)
        features[self.buckets] = np.arange(len(self.buckets))
        return features

    def encode(self, cells: Cells, out: Floats | None = None) -> list[Matrix]:
        ones = ngrams.ngram_buckets(cells.values)
        features = self._feature_of_bucket[ones.indices]
        known = features >= 0
        starts = np.concatenate([[0], np.cumsum(known)])[ones.indptr].astype(ones.indptr.dtype)
        shape = len(cells.values), len(self.buckets)
        X = sparse.csr_array((self.weights[features[known]], features[known], starts), shape)
        X.data *= TEXT_NORM / np.repeat(np.sqrt(X.power(2).sum(axis=1)), np.diff(X.indptr))
        return [X, cells.missing * INDICATOR] if self.missing else [X]

    def usual(self, rows: int) -> tuple[Cells, list[int]]:
        return Cells(pl.Series([""])), [rows]

    def facets(self, cells: Cells) -> list[Facet]:
        return [Facet.of_labels(words_of(cells.values))]

    def argue(self, series: pl.Series, findings: list[list[Finding]], drop: ScoreDrop) -> list[str]:
        return has_labels(self.name, self.read(series).values, findings, drop)

    def explain(self, series: pl.Series, rows: int, drop: ScoreDrop) -> list[str]:
        """For each text, the words whose removal lowers the score most."""
        texts: list[list[str]] = [key.split(" ") if key else [] for key in keys_of(series)]
        trials = [(i, word) for i, words in enumerate(texts) for word in list(dict.fromkeys(words))[:_WORDS_TRIED]]
        changes: list[list[tuple[float, str]]] = [[] for _ in texts]
        for batch in spans(len(trials), _TRIALS_AT_ONCE):
            without = pl.Series([" ".join(w for w in texts[i] if w != word) for i, word in trials[batch]])
            drops = drop(np.array([i for i, _ in trials[batch]]), Cells(without))
            for (i, word), size in zip(trials[batch], drops, strict=True):
                changes[i].append((-size, shorten(word)))
        # The strongest word is always named, since words may matter only together.
        best = ([word for i, (change, word) in enumerate(sorted(words)) if change < 0 or not i] for words in changes)
        quoted = [", ".join(f'"{word}"' for word in words[:_WORDS_SHOWN]) for words in best]
        return [f"{self.name} has {words}" if words else f"{self.name} is missing" for words in quoted]
