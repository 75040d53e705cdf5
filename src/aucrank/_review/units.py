"""Units: the rows that one decision covers. They share an ID, or with --one-per-id a group. Most are a single row."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from aucrank._core.errors import InputError
from aucrank._core.types import Bools, Hashes, Ints
from aucrank._io.reading.names import listed
from aucrank._matching.entities import text_digests
from aucrank._matching.ids import match_ids
from aucrank._matching.labeling import label_text, number_key
from aucrank._matching.lists import id_text
from aucrank._review.identity import key_numbers, key_texts

_ROW_NAME = re.compile("(?i)(?:row *)?([0-9]{1,18})")


@dataclass(frozen=True)
class Units:
    """They are numbered in the order of their keys. No method does work for each row of the table, but once."""

    keys: Hashes
    # The unit of each row, and the first row of each unit.
    of_row: Ints
    first_rows: Ints
    # The column that names the units, and its cells. Without one, and where a cell is blank, rows go by their number.
    column: str | None
    cells: pl.Series | None
    is_numbered: Bools

    @staticmethod
    def of(keys: Hashes, column: str | None, cells: pl.Series | None, is_numbered: Bools) -> "Units":
        distinct, first_rows, of_row = np.unique(keys, return_index=True, return_inverse=True)
        return Units(distinct, of_row, first_rows, column, cells, is_numbered)

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def are_rows(self) -> bool:
        return len(self.keys) == len(self.of_row)

    def keys_at(self, rows: Ints) -> list[str]:
        return key_texts(self.keys[self.of_row[rows]])

    def with_keys(self, keys: Sequence[str]) -> Ints:
        """The unit of each key, or -1 where the table has none."""
        return places_among(self.keys, key_numbers(keys))

    def any_row(self, is_such: Bools) -> Bools:
        """For each unit, whether it has such a row."""
        return np.bincount(self.of_row[is_such], minlength=len(self)) > 0

    def ids_at(self, rows: Ints) -> pl.Series:
        """What `with_ids` takes back. If one of them is blank, all are text, and that one is such as "row 7"."""
        if self.cells is not None and not self.is_numbered[rows].any():
            return self.cells.gather(rows)
        numbers = pl.Series(rows + 1, dtype=pl.Int64)
        if self.cells is None:
            return numbers
        names = "row " + numbers.cast(pl.String)
        return names.zip_with(pl.Series(self.is_numbered[rows]), label_text(self.cells.gather(rows)))

    def with_ids(self, ids: Sequence[Any]) -> Ints:
        """The unit of each ID, matched as those of --positives are, or -1 where the table has none."""
        is_binary = self.cells is not None and self.cells.dtype == pl.Binary
        texts = [value.hex() if is_binary and isinstance(value, bytes) else id_text(value) or "" for value in ids]
        units = self.spelled_exactly(texts)
        if self.cells is not None and len(missing := np.flatnonzero(units < 0)):
            others = [texts[place] for place in missing]
            matched = match_ids(others, self._similar_to(others), "the decisions")
            units[missing] = self.spelled_exactly([matched.get(text, "") for text in others])
        for place in np.flatnonzero(units < 0):
            found = _ROW_NAME.fullmatch(texts[place].strip())
            row = int(found[1]) - 1 if found and (self.cells is None or found[0] != found[1]) else -1
            if 0 <= row < len(self.of_row) and self.is_numbered[row]:
                units[place] = self.of_row[row]
        return units

    def require_ids(self, ids: Sequence[Any]) -> Ints:
        units = self.with_ids(ids)
        if unknown := [str(ids[place]) for place in np.flatnonzero(units < 0).tolist()]:
            meant = f"value of {self.column!r}" if self.column else f"row number from 1 to {len(self.of_row):,}"
            raise InputError(f"No {meant} matches {listed(unknown)}, so nothing was recorded. Give the batch's IDs.")
        return units

    def spelled_exactly(self, texts: Sequence[str]) -> Ints:
        return places_among(self.keys, text_digests(text.strip() for text in texts))

    @cached_property
    def _loose_index(self) -> tuple[Hashes, Ints]:
        """Sorted hashes of each row's ID in its loosest spelling, and their rows."""
        assert self.cells is not None
        hashes = number_key(label_text(self.cells)).hash().to_numpy()
        order = hashes.argsort()
        return hashes[order], order

    def _similar_to(self, texts: Sequence[str]) -> Counter[str]:
        assert self.cells is not None
        (hashes, rows), wanted = self._loose_index, number_key(pl.Series(texts, dtype=pl.String)).hash().to_numpy()
        ranges = zip(hashes.searchsorted(wanted), hashes.searchsorted(wanted, "right"), strict=True)
        similar = np.concatenate([rows[start:stop] for start, stop in ranges])
        return Counter(label_text(self.cells.gather(similar)).str.strip_chars().drop_nulls())


def places_among(ascending: Hashes, wanted: Hashes) -> Ints:
    """The place of each wanted value, or -1."""
    if not len(ascending):
        return np.full(len(wanted), -1)
    places = ascending.searchsorted(wanted).clip(max=len(ascending) - 1)
    return np.where(ascending[places] == wanted, places, -1)
