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
from aucrank._core.layout import TextFeatures
from aucrank._core.records import record
from aucrank._core.threads import spans
from aucrank._core.types import Floats, Ints, Matrix

# The most buckets kept for each kind of term.
_MOST_TERMS = (1 << 15, 1 << 15, 1 << 14)
# The length of a text's vector, and the runs of bytes' share of its square. Saved models rely on both.
TEXT_NORM, _RUNS_SHARE = 3.0, 0.3
# Three words, or a run of a script that is written without spaces.
_PROSE = r" .* |[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{8}"
_WORDS_TRIED, _WORDS_SHOWN, _TRIALS_AT_ONCE = 60, 3, 4096


@record("column.text")
class FreeText(Column):
    """Features: the sublinear TF-IDF of the cell's terms, scaled to TEXT_NORM; then an indicator of missing."""

    name: str
    hash: str
    buckets: Ints
    weights: Floats
    missing: int
    # Whether a letter and its accent are read as one character. Models of the first release read them as written.
    composes: bool = False
    # The weight of a term that is in no bucket kept. It has no feature, but takes its part of the vector's length.
    rare_weight: float = 0.0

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
        terms = ngrams.term_counts(keys)
        texts = np.bincount(terms.indices, np.repeat(counts, np.diff(terms.indptr)), terms.shape[1])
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
        shared = np.flatnonzero(texts >= 2)
        shared = shared[np.argsort(-texts[shared], kind="stable")]
        kept = [shared[shared >> ngrams.BITS == kind][:most] for kind, most in enumerate(_MOST_TERMS)]
        buckets = np.sort(np.concatenate(kept))
        weights = 1 + np.log((1 + evidence.counts["claimed"]) / (1 + np.append(texts[buckets], 1)))
        column.guesses.append(f"is read as free text ({column.type_flag('category')} changes that)")
        return cls(column.name, ngrams.TERMS, buckets, weights[:-1], column.missing, True, float(weights[-1]))

    @property
    def width(self) -> int:
        return len(self.buckets) + (self.missing > 0)

    def suffixes(self) -> list[str]:
        return self.with_missing(f"_hash_{bucket}" for bucket in self.buckets.tolist())

    def text_features(self, start: int) -> TextFeatures:
        terms = range(start, start + len(self.buckets))
        return TextFeatures(terms, self.buckets, missing=terms.stop if self.missing else None)

    @property
    def reading_rules(self) -> Hashable:
        return self.kind, self.composes

    def read(self, series: pl.Series) -> Cells:
        return Cells(keys_of(series, compose=self.composes))

    @cached_property
    def _feature_of_bucket(self) -> Ints:
        features = np.full(len(ngrams.TERM_KINDS) << ngrams.BITS, -1, np.int32)
        features[self.buckets] = np.arange(len(self.buckets))
        return features

    def encode(self, cells: Cells, out: Floats | None = None) -> list[Matrix]:
        has_terms = self.hash == ngrams.TERMS
        counts = (ngrams.term_counts if has_terms else ngrams.ngram_buckets)(cells.values)
        features = self._feature_of_bucket[counts.indices]
        known = features >= 0
        values = np.where(known, self.weights[features], self.rare_weight)
        # Words and runs of bytes are scaled apart, since the runs are several times as many.
        parts, lengths = 2 * np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr)), np.array(TEXT_NORM)
        if has_terms:
            is_run = counts.indices >> ngrams.BITS == ngrams.BYTE_RUNS
            parts, lengths = parts + is_run, TEXT_NORM * np.sqrt(np.where(is_run[known], _RUNS_SHARE, 1 - _RUNS_SHARE))
            values *= 1 + np.log(counts.data)
        values = values[known] * (lengths / np.sqrt(np.bincount(parts, values**2))[parts[known]])
        starts = np.concatenate([[0], np.cumsum(known)])[counts.indptr].astype(counts.indptr.dtype)
        X = sparse.csr_array((values, features[known], starts), (counts.shape[0], len(self.buckets)))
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
