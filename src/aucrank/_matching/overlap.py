"""Which rows of a table of labeled rows stand in the main table too, where no ID says so."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import polars as pl

from aucrank._io.table import Part
from aucrank._matching.labeling import label_text, loosest

# Equal cells may be chance. They mean the same row only if nearly all listed rows are found, and found no more often.
_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class RowKeys:
    """Gives each row that may be a listed one a key of all its cells, and the others null."""

    names: tuple[str, ...]
    # The column that tells the listed rows apart best, and its cells in them. Few other rows need a second look.
    telling: str
    cells: tuple[str, ...]

    @staticmethod
    def of(listed: pl.DataFrame) -> "RowKeys":
        telling = max(listed, key=pl.Series.n_unique)
        return RowKeys(tuple(listed.columns), telling.name, tuple(_spelled(telling).unique()))

    def __call__(self, frame: pl.DataFrame) -> pl.Series:
        rows = _spelled(frame[self.telling]).is_in(self.cells).arg_true()
        cells = pl.DataFrame({str(i): _spelled(frame[name].gather(rows)) for i, name in enumerate(self.names)})
        keys = cells.select(pl.concat_str(pl.all(), separator="\x1f")).to_series()
        return pl.repeat(None, frame.height, dtype=pl.String, eager=True).scatter(rows, keys)


def count_rows(keys: RowKeys, wanted: frozenset[str], part: Part) -> tuple[int, Counter[str]]:
    """A part's row count, and how often it holds each wanted key."""
    rows, found = 0, Counter[str]()
    for block in part.blocks(keys.names):
        rows += block.frame.height
        found.update(key for key in keys(block.frame).drop_nulls() if key in wanted)
    return rows, found


def same_rows(listed: Counter[str], in_table: Mapping[str, int], others: Iterable[str]) -> set[str]:
    """The keys of a list's rows that are the table's own. `others` are the keys of the other list."""
    same = {key for key in listed.keys() - set(others) if 0 < in_table.get(key, 0) <= listed[key]}
    return same if sum(listed[key] for key in same) >= _NEARLY_ALL * listed.total() else set()


def _spelled(cells: pl.Series) -> pl.Series:
    """One spelling for a cell in any format: 1.50 is 1.5."""
    text = loosest(label_text(cells)).fill_null("")
    number = text.cast(pl.Float64, strict=False)
    return number.cast(pl.String).zip_with(number.is_not_null(), text)
