"""The terms of free text, against counts and weights that are worked out plainly."""

import re
from collections import Counter
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from aucrank._columns import ColumnOptions, infer_schema, ngrams, survey
from aucrank._io.reading import open_table


def bucket(kind, hashed):
    return kind << 18 | (hashed >> 18 ^ hashed) & 2**18 - 1


def fnv(data):
    hashed = 2166136261
    for byte in data:
        hashed = (hashed ^ byte) * 16777619 % 2**32
    return hashed


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("the dose, the dose of 25mg", ["the", "dose", "the", "dose", "of", "25mg"]),
        ("naïve café-bar", ["naïve", "café", "bar"]),
        ("返金して ok", ["返", "金", "し", "て", "ok"]),
        ("?", []),
    ],
)
def test_terms_are_words_their_pairs_and_runs_of_bytes(text, words):
    hashes, data = [fnv(word.encode()) for word in words], f" {re.sub('[1-9]', '0', text)} ".encode()
    runs = (data[start : start + 4] for start in range(len(data) - 3))
    expected = Counter(bucket(0, hashed) for hashed in hashes)
    expected += Counter(bucket(1, (a * 16777619 % 2**32 ^ b) * 16777619 % 2**32) for a, b in pairwise(hashes))
    expected += Counter(bucket(2, fnv(run)) for run in runs if b" " not in run[1:3])
    row = ngrams.term_counts(pl.Series(["before it", None, text, "after it"]))[[2]]
    assert dict(zip(row.indices.tolist(), row.data.tolist(), strict=True)) == expected


def test_words_are_weighed_by_sublinear_tf_idf():
    random = np.random.default_rng(0)
    texts = [
        " ".join(random.choice(["alpha", "beta", "gamma", "delta"], 12, p=[0.6, 0.2, 0.1, 0.1])) for _ in range(80)
    ]
    (block,) = open_table(pl.DataFrame({"text": texts})).blocks()
    schema = infer_schema(survey(block, ColumnOptions()), ColumnOptions()).schema
    is_word = schema.columns[0].buckets >> ngrams.BITS != ngrams.BYTE_RUNS
    ours = schema.transform(block)[:, is_word]
    theirs = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True).fit_transform(texts).toarray()
    np.testing.assert_allclose(ours @ ours.T / (9 * 0.7), theirs @ theirs.T, atol=1e-6)
