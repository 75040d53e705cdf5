"""Finding many IDs among those of a table, by the rules that `match_ids` applies to a list."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from aucrank._core.errors import InputError
from aucrank._core.types import Ints
from aucrank._io.reading.names import listed
from aucrank._matching.labeling import label_text, number_key, text_key


@dataclass(frozen=True)
class IdIndex:
    # Distinct, ascending and without blanks.
    ids: pl.Series

    @staticmethod
    def of(cells: list[pl.Series]) -> "IdIndex":
        ids = pl.concat([pl.Series(dtype=pl.String), *map(label_text, cells)]).unique()
        return IdIndex(ids.filter(text_key(ids) != "").sort())

    def __len__(self) -> int:
        return len(self.ids)

    def places(self, cells: pl.Series) -> Ints:
        """The place of each ID that is spelled as the table spells it, and -1 for any other."""
        return _places(self.ids, label_text(cells))

    def match(self, cells: pl.Series, source: str) -> tuple[Ints, Ints]:
        """Each ID's place by the strictest rule that finds one, or -1; and that rule: 1 as text, 2 as a number."""
        texts = label_text(cells).fill_null("")
        distinct = texts.unique().sort()
        places, rules = _places(self.ids, distinct), np.zeros(len(distinct), dtype=np.int64)
        for number, rule in enumerate((text_key, number_key), 1):
            if not len(rest := np.flatnonzero(places < 0)):
                break
            keys, owners = self._by_text if rule is text_key else self._by_number
            first = _places(keys, asked := rule(distinct.gather(rest)))
            last = keys.search_sorted(asked, "right").to_numpy().astype(np.int64) - 1
            if len(unclear := np.flatnonzero((first >= 0) & (last > first))):
                meanings = self.ids.gather(owners[first[unclear[0]] : last[unclear[0]] + 1]).sort()
                raise InputError(
                    f"The ID {distinct[int(rest[unclear[0]])]!r} of {source} could mean {listed(meanings)}. "
                    "Spell it as the table does, or leave out its events if it is neither."
                )
            found = rest[first >= 0]
            places[found], rules[found] = owners[first[first >= 0]], number
        own = texts.cast(pl.Enum(distinct)).to_physical().to_numpy()
        return places[own], rules[own]

    @cached_property
    def _by_text(self) -> tuple[pl.Series, Ints]:
        return _ascending(text_key(self.ids))

    @cached_property
    def _by_number(self) -> tuple[pl.Series, Ints]:
        return _ascending(number_key(self.ids))


def _ascending(keys: pl.Series) -> tuple[pl.Series, Ints]:
    order = keys.arg_sort()
    return keys.gather(order), order.to_numpy().astype(np.int64)


def _places(ascending: pl.Series, wanted: pl.Series) -> Ints:
    if not len(ascending):
        return np.full(len(wanted), -1)
    places = ascending.search_sorted(wanted, "left").clip(0, len(ascending) - 1)
    return np.where((ascending.gather(places) == wanted).fill_null(False), places.cast(pl.Int64), -1)
