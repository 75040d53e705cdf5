"""Each row's group, P, N or U, from a column of labels."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from aucrank._core.errors import InputError
from aucrank._core.labels import GROUP_NAMES, GROUPS, N, P, U
from aucrank._core.types import Bools, Ints
from aucrank._io.mixed import merged_text
from aucrank._io.nested import json_text
from aucrank._io.reading.names import find_column, listed
from aucrank._io.spellings import MISSING, RESPELLED
from aucrank._io.table import Block, Part, Table, without_pattern
from aucrank._io.texts import rewritten
from aucrank._matching.counting import PartMap, count_keys

# As `negative`: every value that has no other meaning, and is no spelling of a missing one.
ALL_OTHERS = object()
_MOST_VALUES = 1000
_UUID = r"^\{?[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\}?$"
_DAY = "^([0-9]{4}-[0-9]{2}-[0-9]{2})"
_MOMENT = _DAY + r"(?:t?([0-9]{2}:[0-9]{2})(:[0-9]{2}(?:\.[0-9]+)?)?(z|utc|[-+][0-9]{2}(?::?[0-9]{2})?)?)?$"
_WHOLE = re.compile(r"\+?(-?[0-9]+)(?:\.0*|,00?)?")


@dataclass(frozen=True)
class LabelLookup:
    """The group of every row of one table. It pickles, and holds nothing that grows with the table."""

    # The column that `groups` reads, if any.
    column: str | None
    # The group of a cell, by its `label_text`. Every other cell is unlabeled.
    meanings: Mapping[str, int]
    # How many of the table's rows have each key of `meanings`, and how many rows each of its parts has.
    key_counts: Mapping[str, int]
    sizes: tuple[int, ...]
    # Labeled rows from outside the table: each part with its group and its number of rows.
    extra: tuple[tuple[Part, int, int], ...] = ()
    warnings: tuple[str, ...] = ()
    guesses: tuple[str, ...] = ()
    # Without a column: the text of each row to look up in `meanings`.
    row_keys: Callable[[pl.DataFrame], pl.Series] | None = None
    # The table's columns that some of the rows of `extra` lack. Learning from them would only tell those rows apart.
    lacking: tuple[str, ...] = ()
    # A column of IDs, and the IDs that make unlabeled rows positive, each with the number of such rows.
    id_column: str | None = None
    positive_ids: Mapping[str, int] = field(default_factory=dict)

    @property
    def counts(self) -> tuple[int, ...]:
        """The number of rows in P, N and U, with those of `extra`."""
        counts = [0, 0, 0]
        for key, group in self.meanings.items():
            counts[group] += self.key_counts[key]
        counts[P] += sum(self.positive_ids.values())
        counts[U] = sum(self.sizes) - counts[P] - counts[N]
        for _, group, size in self.extra:
            counts[group] += size
        return tuple(counts)

    def groups(self, block: Block) -> Ints:
        groups = self.own_groups(block.frame)
        if self.id_column is None or not self.positive_ids:
            return groups
        known = is_among(block.frame[self.id_column], pl.Series(list(self.positive_ids)))
        return np.where((groups == U) & known, np.int8(P), groups)

    def own_groups(self, frame: pl.DataFrame) -> Ints:
        """Each row's group by its own cells."""
        if not self.meanings:
            return np.full(frame.height, U, dtype=np.int8)
        cells = self.row_keys(frame) if self.row_keys else without_pattern(frame[self.column or ""])
        # Spelling out every number would take longer than reading it.
        cells = cells if cells.dtype.is_integer() or cells.dtype.is_float() else label_text(cells)
        groups = np.full(frame.height, U, dtype=np.int8)
        # Most of a label column is blank.
        filled = np.flatnonzero(cells.is_not_null().to_numpy()) if cells.has_nulls() else slice(None)
        cells = cells.drop_nulls()
        found = groups[: len(cells)].copy()
        for group, values in self._values_as(cells.dtype).items():
            found[cells.is_in(values).to_numpy()] = group
        groups[filled] = found
        return groups

    def _values_as(self, dtype: pl.DataType) -> dict[int, pl.Series]:
        """The cells of this type that mean P, and N. They are kept, since each call into polars waits for a reader."""
        if dtype not in self._values:
            texts = {group: [text for text, meant in self.meanings.items() if meant == group] for group in (P, N)}
            self._values[dtype] = {
                group: _spelled_as(pl.Series(some, dtype=pl.String), dtype) for group, some in texts.items() if some
            }
        return self._values[dtype]

    @cached_property
    def _values(self) -> dict[pl.DataType, dict[int, pl.Series]]:
        return {}


def label_text(cells: pl.Series) -> pl.Series:
    """Cells as text. A whole number has no ".0", and NaN is missing."""
    cells = without_pattern(cells)
    if cells.dtype == pl.Struct:
        return merged_text(cells, label_text)
    if cells.dtype == pl.Duration:
        return cells.dt.to_string("iso")
    if cells.dtype.is_float():
        whole = cells.cast(pl.Int64, strict=False)
        return whole.cast(pl.String).zip_with((whole == cells).fill_null(False), cells.fill_nan(None).cast(pl.String))
    if cells.dtype.is_nested():
        return json_text(cells)
    return cells.bin.encode("hex") if cells.dtype == pl.Binary else cells.cast(pl.String)


def text_key(ids: pl.Series) -> pl.Series:
    """IDs without spaces, letter case and a word processor's punctuation, and in one spelling of UUIDs and of times."""
    ids = rewritten(ids, "[^!-~]", _respelled).str.to_lowercase()
    if not ids.str.contains("-", literal=True).any():
        return ids
    ids = rewritten(ids, _UUID, lambda uuids: uuids.str.replace_many(["-", "{", "}"], [""]))
    return rewritten(ids, _DAY, lambda days: _instants(days).fill_null(days))


def number_key(ids: pl.Series) -> pl.Series:
    """The `text_key` without zeros before or after a number, which spreadsheets drop from numbers or add to them."""
    zeros = r"^0*([0-9]+?)(?:\.0+|(\.[0-9]*[1-9])0*)?$"
    return rewritten(text_key(ids), r"^0[0-9.]*$|^[0-9]+\.[0-9]*0$", lambda some: some.str.replace(zeros, "${1}${2}"))


def _respelled(ids: pl.Series) -> pl.Series:
    ids = ids.str.normalize("NFC").str.replace_many(list(RESPELLED), list(RESPELLED.values()))
    return ids.str.replace_all(r"[\s\u200b\ufeff]", "")


def _instants(keys: pl.Series) -> pl.Series:
    """ISO dates and times in one spelling, and null for other keys. A time with a zone never equals one without."""
    day, clock, seconds, zone = keys.str.extract_groups(_MOMENT).struct.unnest()
    offset = zone.str.replace("z|utc", "+00").fill_null("+00")
    written = day + " " + clock.fill_null("00:00") + seconds.fill_null(":00") + offset
    moments = written.str.to_datetime("%F %T%.f%#z", time_unit="us", strict=False)
    return moments.dt.to_string("%F %T%.f ") + zone.is_null().cast(pl.String)


def label_by_column(
    table: Table,
    column: str | None,
    positive: Any = None,
    negative: Any = None,
    unlabeled: Any = None,
    map_parts: PartMap = map,
) -> LabelLookup:
    """Labels from a column, in one pass over it. Each meaning is one value or a list of values."""
    name = table.label_column if column is None else find_column(table, column, "--label")
    if name is None:
        raise InputError("No labels were given. Pass --label COLUMN --positive VALUE, or --id COLUMN --positives FILE.")
    sizes, found = count_keys(table, [name], _count_values, map_parts)
    _require_few(name, found)
    keys = {_label_key(value) for value in found} - {""}
    holds = f"Column {name!r} of {table.name} holds {_shown(found)}."
    declared, guesses = _declared((positive, None if negative is ALL_OTHERS else negative, unlabeled)), []
    if P not in declared.values():
        if name != table.label_column or not (keys <= {"1", "-1"} or keys <= {"1", "0"}):
            raise InputError(f"{holds} Say which value is positive with --positive.")
        declared = {key: P if key == "1" else N for key in keys} | declared
    if absent := [key for key, group in declared.items() if group == P and key not in keys]:
        raise InputError(f"--positive {listed(absent)} matches no row. {holds}")
    if negative is ALL_OTHERS:
        others = {key: U if key in MISSING else N for key in sorted(keys - declared.keys())}
        guesses += [f"In column {name!r}, took {listed(key for key in others if others[key] == N)} for negative."]
        declared |= others
    if strays := [value for value in found if _label_key(value) and _label_key(value) not in declared]:
        raise InputError(
            f"{holds} No flag accounts for {listed(strays)}. Add each value to --positive, --negative or --unlabeled."
        )
    meanings = {value: declared.get(_label_key(value), U) for value in found}
    unused = [key for key, group in declared.items() if group == N and key not in keys]
    warnings = (f"--negative {listed(unused)} matches no row.",) if unused else ()
    return LabelLookup(name, meanings, found, sizes, warnings=warnings, guesses=tuple(guesses))


def is_among(ids: pl.Series, known: pl.Series) -> Bools:
    if ids.dtype.is_integer():  # Spelling out every number would take longer than reading it.
        return without_pattern(ids).is_in(_spelled_as(known, ids.dtype)).fill_null(False).to_numpy()
    return label_text(ids).is_in(known.implode()).fill_null(False).to_numpy()


def _spelled_as(texts: pl.Series, dtype: pl.DataType) -> pl.Series:
    """The values of this type whose `label_text` is one of the texts, as a list for `is_in`."""
    values = texts.cast(dtype, strict=False)
    return values.filter(label_text(values) == texts).implode()


def _count_values(frame: pl.DataFrame) -> Counter[str]:
    cells = frame.to_series().alias("value")
    found, counted = +Counter({"": cells.null_count()}), cells.drop_nulls().value_counts()
    for value, count in zip(label_text(counted["value"]), counted["count"], strict=True):
        found[value or ""] += count
    _require_few(frame.columns[0], found)
    return found


def _require_few(column: str, found: Counter[str]) -> None:
    if len(found) > _MOST_VALUES:
        raise InputError(
            f"Column {column!r} holds over {_MOST_VALUES:,} different values, such as {listed(found, 3)}. "
            "Give --label the column that says which rows are positive."
        )


def _declared(values_by_group: Sequence[Any]) -> dict[str, int]:
    declared: dict[str, int] = {}
    for group, values in zip(GROUPS, values_by_group, strict=True):
        for value in values if isinstance(values, list | tuple | set | np.ndarray) else [values]:
            if value is not None and declared.setdefault(key := _label_key(str(value)), group) != group:
                raise InputError(
                    f"{value!r} is given to both --{GROUP_NAMES[declared[key]]} and --{GROUP_NAMES[group]}. "
                    "Give each value one meaning."
                )
    return declared


def _label_key(value: str) -> str:
    text = " ".join(unicodedata.normalize("NFC", value).split()).casefold().replace("−", "-")
    return whole[1] if (whole := _WHOLE.fullmatch(text)) else text


def _shown(found: Counter[str], most: int = 12) -> str:
    shown = [f"{repr(value[:60]) if value else 'blank'} ({count:,})" for value, count in found.most_common(most)]
    return (", ".join(shown) or "no rows") + (f" and {len(found) - most} more" if len(found) > most else "")
