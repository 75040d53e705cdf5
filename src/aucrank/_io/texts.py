"""Two ways to spare work on a long column of text: do it once for equal texts, and only on those that need it."""

from collections.abc import Callable

import numpy as np
import polars as pl

from aucrank._core.types import Hashes, Ints

# Fewer texts than this do not repay the search for repeats.
LEAST_TEXTS = 512
_SLOT_BITS = 16


def without_repeats(texts: pl.Series) -> tuple[pl.Series, Ints]:
    """Some of the texts, and the place among them of each text's equal. Texts that seldom repeat may all stay.

    It is several times faster than `unique` and a lookup, because a text that finds its slot taken just keeps its row.
    """
    rows = np.arange(len(texts))
    if len(texts) < LEAST_TEXTS:
        return texts, rows
    hashes = texts.hash().to_numpy()
    glance = np.sort(hashes[:: 1 + len(texts) // 4096])
    if 8 * np.count_nonzero(glance[1:] == glance[:-1]) < len(glance):
        return texts, rows
    owners = _owners(hashes, rows)
    if len(displaced := np.flatnonzero(hashes[owners] != hashes)):
        owners[displaced] = _owners(hashes[displaced] << np.uint64(_SLOT_BITS), displaced)
    differs = texts.ne_missing(texts.gather(owners)).arg_true().to_numpy()
    owners[differs] = differs
    kept = np.flatnonzero(owners == rows)
    rows[kept] = np.arange(len(kept))
    return texts.gather(kept), rows[owners]


def _owners(hashes: Hashes, rows: Ints) -> Ints:
    """For each row, one of the rows whose hashes start with the same bits."""
    slots, table = (hashes >> np.uint64(64 - _SLOT_BITS)).view(np.int64), np.empty(1 << _SLOT_BITS, np.int64)
    table[slots] = rows
    return table[slots]


def rewritten(texts: pl.Series, pattern: str, rewrite: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """`rewrite` of the texts, where it can change only those that hold the pattern. Looking is many times faster."""
    rows = texts.str.contains(pattern).arg_true()
    if len(rows) in (0, len(texts)):
        return rewrite(texts) if len(rows) else texts
    return texts.clone().scatter(rows, rewrite(texts.gather(rows)))
