"""Keys by which a project knows a row again: its ID or else its cells, and never its position.

Project files hold these keys, so they must come out the same in every release, and on every machine.
"""

import re
from collections.abc import Sequence
from functools import reduce

import numpy as np
import polars as pl

from aucrank._core.hashing import row_hashes, scramble
from aucrank._core.types import Bools, Hashes
from aucrank._io.mixed import typed_fields
from aucrank._jobs.sampled_rows import SampledRows
from aucrank._matching.entities import id_digests
from aucrank._matching.labeling import label_text

_KEY = re.compile("k[0-9a-f]{16}")


def content_hashes(rows: SampledRows, columns: Sequence[str]) -> Hashes:
    """Of these cells, in any order of columns. A blank cell adds nothing, and 1.50 in a CSV file is the number 1.5."""
    total = np.zeros(len(rows), np.uint64) if rows.sparse is None else row_hashes(rows.sparse)
    for name, salt in zip(columns, id_digests(pl.Series(columns, dtype=pl.String)), strict=True):
        hashes = reduce(np.add, map(_cell_hashes, typed_fields(rows.cells[name].alias(""))))
        total += scramble(hashes ^ salt) * (hashes != 0)
    return total


def content_keys(contents: Hashes) -> Hashes:
    """Equal rows are told apart by how many came before them."""
    earlier = pl.DataFrame({"content": contents}).select(pl.int_range(pl.len(), dtype=pl.UInt64).over("content"))
    return np.asarray(scramble(contents) + earlier.to_series().to_numpy())


def named_keys(cells: pl.Series) -> tuple[Hashes, Bools]:
    """The key of each cell that names something, such as an ID, and which cells are blank and so need another."""
    keys = id_digests(cells).copy()
    return keys, keys == id_digests(pl.Series([""]))


def key_texts(keys: Hashes) -> list[str]:
    """The letter keeps a spreadsheet from taking a key for a number."""
    return [f"k{key:016x}" for key in keys.tolist()]


def key_numbers(texts: Sequence[str]) -> Hashes:
    """Text that is no key gives 0."""
    return np.array([int(text[1:], 16) if _KEY.fullmatch(text) else 0 for text in texts], dtype=np.uint64)


def _cell_hashes(cells: pl.Series) -> Hashes:
    """0 for a blank cell."""
    cells = cells if cells.dtype.is_numeric() else label_text(cells)
    hashes, is_text = _number_hashes(cells)
    if len(rows := np.flatnonzero(is_text)):
        texts = label_text(cells.gather(rows))
        stripped = (distinct := texts.unique()).str.strip_chars()
        as_numbers, is_text = _number_hashes(stripped)
        own = np.where(is_text, id_digests(stripped), as_numbers) * (stripped != "").to_numpy()
        hashes[rows] = own[texts.cast(pl.Enum(distinct)).to_physical().to_numpy()]
    return hashes


def _number_hashes(cells: pl.Series) -> tuple[Hashes, Bools]:
    """Also which cells hold something else: text, or a whole number so long that a float would lose digits."""
    numbers = cells.cast(pl.Float64, strict=False)
    values = numbers.to_numpy() + 0.0  # Adding 0 turns -0.0 into 0.0.
    is_long = (np.abs(values) >= 2.0**53) & (not cells.dtype.is_float())
    is_text = (numbers.is_null() & cells.is_not_null()).to_numpy() | is_long
    return scramble(values.view(np.uint64)) * ~np.isnan(values), is_text
