"""Sparing work on a long column of text: doing it once for like texts, and only on those that need it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
import pyarrow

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


@dataclass(frozen=True)
class Shapes:
    """Texts with a 1 for each digit, and the rows that have each such shape."""

    shapes: pl.Series
    rows: Sequence[Ints]
    # The bytes of all texts, and where each text starts.
    codes: Ints
    starts: Ints

    def digits(self, place: int) -> Ints:
        """A row of digits for each text of one shape."""
        offsets = np.flatnonzero(np.frombuffer(self.shapes[place].encode(), np.uint8) == ord("1"))
        return np.asarray(self.codes[self.starts[self.rows[place], None] + offsets] - ord("0"))


def digit_shapes(texts: pl.Series, most: int) -> Shapes | None:
    """None if the texts, of which none is null, have over `most` shapes."""
    if texts.head(4 * most).str.replace_all("[0-9]", "1").n_unique() > most:
        return None
    array = texts.rechunk().to_arrow(compat_level=pl.CompatLevel.oldest())
    _, starts, data = array.buffers()
    ones = pyarrow.py_buffer(data.to_pybytes().translate(bytes.maketrans(b"0123456789", b"1" * 10)))
    shapes, places = without_repeats(
        pl.Series(pyarrow.LargeStringArray.from_buffers(len(array), starts, ones, offset=array.offset))
    )
    if len(shapes) > most:
        return None
    rows = np.split(places.astype(np.int16).argsort(kind="stable"), np.bincount(places).cumsum()[:-1])
    return Shapes(shapes, rows, np.frombuffer(data, np.uint8), np.frombuffer(starts, np.int64)[array.offset :])


def rewritten(texts: pl.Series, pattern: str, rewrite: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """`rewrite` of the texts, where it can change only those that hold the pattern. Looking is many times faster."""
    rows = texts.str.contains(pattern).arg_true()
    if len(rows) in (0, len(texts)):
        return rewrite(texts) if len(rows) else texts
    return texts.clone().scatter(rows, rewrite(texts.gather(rows)))
