"""Text as hashed n-grams. The hash is 32-bit FNV-1a over UTF-8 bytes, xor-folded, and is part of the model format."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from aucrank._core.types import Ints, Matrix

# What a model file calls `term_counts`. Models of the first release use `ngram_buckets`.
TERMS = "fnv1a-32 terms"
BITS = 18
# The kinds of term, each with its own 2^BITS buckets.
WORDS, WORD_PAIRS, BYTE_RUNS = TERM_KINDS = range(3)
# Characters of a cell, and of a word, that are read.
LONGEST, _LONGEST_WORD = 10_000, 30
_RUN_BYTES = 4
# In a script that is written without spaces, each character is taken as a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = rf"[{_UNSPACED}]|[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+"
_OFFSET, _PRIME = np.uint32(2166136261), np.uint32(16777619)
_BYTES_AT_ONCE = 1 << 18

_Hashes = NDArray[np.uint32]


def term_counts(keys: pl.Series) -> Matrix:
    """How often each cell has each word, pair of words and run of four bytes, as CSR.

    A run may start or end with a space, but holds none inside. Its digits count as 0.
    """

    def count(text: pl.Series) -> Matrix:
        words = text.str.extract_all(_WORD)
        rows = np.repeat(np.arange(len(text)), words.list.len().to_numpy())
        hashes = _whole_hashes(words.explode().drop_nulls().str.slice(0, _LONGEST_WORD))
        follows = rows[1:] == rows[:-1]
        pairs = rows[1:][follows], ((hashes[:-1] * _PRIME ^ hashes[1:]) * _PRIME)[follows]
        terms = enumerate([(rows, hashes), pairs, _runs(text, across_words=False)[-1]])
        found = [(rows * len(TERM_KINDS) + kind) << BITS | _folded(hashes, BITS) for kind, (rows, hashes) in terms]
        return _counted(found, (len(text), len(TERM_KINDS) << BITS))

    return _in_batches(count, keys)


def ngram_buckets(keys: pl.Series) -> Matrix:
    """How often each cell's runs of one to four bytes fall into each bucket, as CSR. All digits count as 0."""

    def count(text: pl.Series) -> Matrix:
        return _counted(
            [rows << BITS | _folded(hashes, BITS) for rows, hashes in _runs(text, across_words=True)],
            (len(text), 1 << BITS),
        )

    return _in_batches(count, keys)


def whole_buckets(keys: pl.Series, bits: int) -> Ints:
    """The bucket of each whole cell, or -1 where it is missing."""
    text = keys.str.slice(0, LONGEST).fill_null("")
    return np.where(text.str.len_bytes().to_numpy() > 0, _folded(_whole_hashes(text), bits), -1)


def _in_batches(count: Callable[[pl.Series], Matrix], keys: pl.Series) -> Matrix:
    padded = (" " + keys.str.slice(0, LONGEST) + " ").fill_null("")
    batch = np.cumsum(padded.str.len_bytes().to_numpy(), dtype=np.int64) // _BYTES_AT_ONCE
    edges = [0, *(np.flatnonzero(np.diff(batch)) + 1), len(keys)]
    return sparse.vstack([count(padded[start:stop]) for start, stop in pairwise(edges)], format="csr")


def _whole_hashes(text: pl.Series) -> _Hashes:
    data, sizes = _bytes(text)
    starts, hashes, rows = np.cumsum(sizes) - sizes, np.full(len(text), _OFFSET), np.arange(len(text))
    for position in range(sizes.max(initial=0)):
        rows = rows[sizes[rows] > position]
        hashes[rows] = (hashes[rows] ^ data[starts[rows] + position]) * _PRIME
    return hashes


def _runs(text: pl.Series, *, across_words: bool) -> list[tuple[Ints, _Hashes]]:
    """For each length from one byte up: the row and the hash of every run."""
    data, sizes = _bytes(text.str.replace_all("[1-9]", "0"))
    rows, hashes, found = np.repeat(np.arange(len(text)), sizes), np.full(len(data), _OFFSET), []
    for size in range(1, _RUN_BYTES + 1):
        count = max(len(data) - size + 1, 0)
        hashes = (hashes[:count] ^ data[size - 1 :]) * _PRIME
        whole = rows[:count] == rows[size - 1 :]
        for inner in () if across_words else range(1, size - 1):
            whole &= data[inner : inner + count] != ord(" ")
        found.append((rows[:count][whole], hashes[whole]))
    return found


def _counted(cells: list[Ints], shape: tuple[int, int]) -> Matrix:
    """From the number of each cell, counted along the rows, as often as it occurs."""
    distinct, counts = np.unique(np.concatenate(cells), return_counts=True)
    starts = np.searchsorted(distinct, np.arange(shape[0] + 1) * shape[1]).astype(np.int32)
    return sparse.csr_array((counts.astype(np.int32), (distinct % shape[1]).astype(np.int32), starts), shape=shape)


def _bytes(text: pl.Series) -> tuple[NDArray[np.uint8], Ints]:
    data = np.frombuffer(text.str.join().item().encode(), np.uint8)
    return data, text.str.len_bytes().to_numpy().astype(np.int64)


def _folded(hashes: _Hashes, bits: int) -> Ints:
    return ((hashes >> bits ^ hashes) & (1 << bits) - 1).astype(np.int64)
