"""Labels from tables of labeled rows without IDs, where only its cells can show that a row is in the main table too."""

from collections import Counter
from dataclasses import dataclass
from functools import partial

import polars as pl

from aucrank._core.labels import N, P
from aucrank._io.table import Table
from aucrank._matching.counting import PartMap, count_keys
from aucrank._matching.labeling import LabelLookup, label_text, number_key
from aucrank._matching.lists import IdList

# Equal cells may be chance. They mean the same row only if this share of a list is found in the table.
_NEARLY_ALL = 0.9


def label_by_cells(table: Table, needed: tuple[str, ...], lists: dict[int, IdList], map_parts: PartMap) -> LabelLookup:
    frames = {group: given.frames() for group, given in lists.items()}
    texts = [
        pl.DataFrame({name: label_text(frame[name]) for name in needed}) for some in frames.values() for frame in some
    ]
    keys = RowKeys.of(pl.concat(texts) if texts else pl.DataFrame(schema=dict.fromkeys(needed, pl.String)))
    listed = {group: Counter(key for frame in some for key in keys(frame)) for group, some in frames.items()}
    # The frame of a LIBSVM file holds only its label, so its rows cannot be compared.
    wanted = frozenset().union(*listed.values()) if table.label_column is None else frozenset()
    sizes, found = count_keys(table, needed, partial(_count_wanted, keys, wanted), map_parts)
    warnings, guesses, extra, meanings = [], [], [], dict[str, int]()
    for group, own in listed.items():
        in_other_list = listed.get(N if group == P else P, ())
        same = {key for key in own if key not in in_other_list and 0 < found[key] <= own[key]}
        if sum(own[key] for key in same) < _NEARLY_ALL * own.total():
            same = set()
        meanings |= dict.fromkeys(same, group)
        extra += lists[group].extra_parts(group, keys, same)
        rows = f"of the {own.total():,} rows of {lists[group].flag} equal a row of {table.name} in every cell"
        if count := sum(own[key] for key in same):
            guesses.append(f"{count:,} {rows}, and are taken to be that row. Pass --id to match rows by ID.")
        if doubtful := sum(own[key] for key in own.keys() - same if found[key]):
            warnings.append(
                f"{doubtful:,} {rows}, which may be chance, so the table's rows stay unlabeled. "
                "If they are the same cases, pass --id to count each once."
            )
    return LabelLookup(None, meanings, found, sizes, tuple(extra), tuple(warnings), tuple(guesses), keys)


@dataclass(frozen=True)
class RowKeys:
    """Gives each row that may be a listed one a key of all its cells, and the others null."""

    names: tuple[str, ...]
    # The column with the most distinct values in the lists, and those values. It rules out most rows cheaply.
    filter_column: str
    filter_values: tuple[str, ...]

    @staticmethod
    def of(listed: pl.DataFrame) -> "RowKeys":
        varied = max(listed.columns, key=lambda name: label_text(listed[name]).n_unique())
        return RowKeys(tuple(listed.columns), varied, tuple(_spelled(listed[varied]).unique()))

    def __call__(self, frame: pl.DataFrame) -> pl.Series:
        rows = _spelled(frame[self.filter_column]).is_in(self.filter_values).arg_true()
        cells = pl.DataFrame(
            {str(i): _spelled(frame[name].alias("").gather(rows)) for i, name in enumerate(self.names)}
        )
        keys = cells.select(pl.concat_str(pl.all(), separator="\x1f")).to_series()
        return pl.repeat(None, frame.height, dtype=pl.String, eager=True).scatter(rows, keys)


def _count_wanted(keys: RowKeys, wanted: frozenset[str], frame: pl.DataFrame) -> Counter[str]:
    return Counter(key for key in keys(frame).drop_nulls() if key in wanted)


def _spelled(cells: pl.Series) -> pl.Series:
    """One spelling for a cell in any format: 1.50 is 1.5."""
    text = number_key(label_text(cells)).fill_null("")
    number = text.cast(pl.Float64, strict=False)
    return number.cast(pl.String).zip_with(number.is_not_null(), text)
