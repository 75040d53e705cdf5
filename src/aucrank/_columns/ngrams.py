"""Text as hashed n-grams. The hash is 32-bit FNV-1a over UTF-8 bytes, xor-folded, and is part of the model format."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from aucrank._core.types import Ints, Matrix

HASH = "fnv1a-32"
BITS = 18
SIZES = (1, 2, 3, 4)
# Characters of a cell that are read.
LONGEST = 10_000
_OFFSET, _PRIME = np.uint32(2166136261), np.uint32(16777619)
_BYTES_AT_ONCE = 1 << 18


def ngram_buckets(keys: pl.Series) -> Matrix:
    """Which buckets each cell's byte n-grams fall into, as CSR of ones. All digits count as 0."""
    padded = (" " + keys.str.slice(0, LONGEST).str.replace_all("[1-9]", "0") + " ").fill_null("")
    batch = np.cumsum(padded.str.len_bytes().to_numpy(), dtype=np.int64) // _BYTES_AT_ONCE
    edges = [0, *(np.flatnonzero(np.diff(batch)) + 1), len(keys)]
    return sparse.vstack([_buckets(padded[edges[i] : edges[i + 1]]) for i in range(len(edges) - 1)], format="csr")


def whole_buckets(keys: pl.Series, bits: int) -> Ints:
    """The bucket of each whole cell, or -1 where it is missing."""
    data, sizes = _bytes(keys.str.slice(0, LONGEST).fill_null(""))
    starts, hashes = np.cumsum(sizes) - sizes, np.full(len(keys), _OFFSET)
    rows = np.arange(len(keys))
    for position in range(sizes.max(initial=0)):
        rows = rows[sizes[rows] > position]
        hashes[rows] = (hashes[rows] ^ data[starts[rows] + position]) * _PRIME
    return np.where(sizes > 0, _folded(hashes, bits), -1)


def _buckets(text: pl.Series) -> Matrix:
    data, sizes = _bytes(text)
    rows, hashes, found = np.repeat(np.arange(len(text)), sizes), np.full(len(data), _OFFSET), []
    for size in range(1, max(SIZES) + 1):
        count = max(len(data) - size + 1, 0)
        hashes = (hashes[:count] ^ data[size - 1 :]) * _PRIME
        if size in SIZES:
            found.append((rows[:count] << BITS | _folded(hashes, BITS))[rows[:count] == rows[size - 1 :]])
    pairs = np.sort(np.concatenate(found))
    pairs = pairs[np.diff(pairs, prepend=-1) > 0]
    starts = np.searchsorted(pairs, np.arange(len(text) + 1) << BITS).astype(np.int32)
    buckets = (pairs & (1 << BITS) - 1).astype(np.int32)
    return sparse.csr_array((np.ones(len(pairs), np.int8), buckets, starts), shape=(len(text), 1 << BITS))


def _bytes(text: pl.Series) -> tuple[NDArray[np.uint8], Ints]:
    data = np.frombuffer("".join(text.to_list()).encode(), np.uint8)
    return data, text.str.len_bytes().to_numpy().astype(np.int64)


def _folded(hashes: NDArray[np.uint32], bits: int) -> Ints:
    return ((hashes >> bits ^ hashes) & (1 << bits) - 1).astype(np.int64)
