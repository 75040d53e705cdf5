"""A table's rows as the page shows them: long text as text, and the other cells beside their usual values."""

from typing import Any

import numpy as np
import polars as pl

from aucrank._columns import Schema
from aucrank._columns.cells import as_written, shorten
from aucrank._core.types import Ints
from aucrank._io.reading.ris import RECORD
from aucrank._io.table import without_pattern
from aucrank._review.table import HeldTable
from aucrank._review.web.usual import usual_value

_SAMPLE_ROWS = 10_000
_MOST_COLUMNS, _MOST_OTHER_ROWS, _MOST_CHARACTERS = 200, 20, 50_000
# A column that the model does not read as text is still shown as text if its cells are this long on average.
_LONG_TEXT = 120
_GLIMPSE_LENGTH, _GLIMPSE_FIELDS = 220, 6
# The characters before a word that a search has found.
_LEAD = 40


class Layout:
    """Columns under --ignore stay hidden unless they are kept, since they often hold the answer."""

    def __init__(self, table: HeldTable, schema: Schema) -> None:
        self._table, roles = table, table.roles
        learned = {column.name: column for column in schema.columns}
        hidden = {table.units.column, *roles.ignore, *{RECORD} & {*table.source.not_features}} - {*roles.keep}
        hidden |= table.minor_summaries - {*roles.keep}
        hidden |= {column.name for column in schema.columns if column.kind == "vector"}
        readable = [cells.name for cells in table.cells if cells.name not in hidden and _is_readable(cells)]
        # What was asked for, then what is learned from, then the rest.
        self.names = sorted(readable, key=lambda name: (name not in roles.keep, name not in learned))
        sample = table.rows.take(np.random.default_rng(0).permutation(len(table.rows))[:_SAMPLE_ROWS]).block
        self._texts: list[str] = []
        self._usual: dict[str, str] = {}
        for name in self.names[:_MOST_COLUMNS]:
            cells, column = sample.column(name), learned.get(name)
            if (column and column.kind == "text") or as_written(cells).str.len_chars().sum() > _LONG_TEXT * len(cells):
                self._texts.append(name)
            else:
                self._usual[name] = usual_value(column, cells) if column else ""

    def written(self, name: str, rows: Ints | None = None) -> pl.Series:
        cells = without_pattern(self._table.cells[name])
        return as_written(cells if rows is None else cells.gather(rows))

    def labels(self, rows: Ints) -> list[dict[str, Any]]:
        """What names each row: its key in the project, and its ID."""
        units = self._table.units
        named = zip(units.keys_at(rows), self._table.names_at(rows), strict=True)
        return [{"key": key, "id": name, "idColumn": units.column or "row"} for key, name in named]

    def cards(self, rows: Ints, reasons: list[list[str]], words: list[dict[str, list[str]]]) -> list[dict[str, Any]]:
        """`words` are those to mark in each row, by column. A card holds no score, which would betray a random row."""
        return [
            label
            | {
                "texts": [{"name": name, "value": cells[name], "words": marks.get(name, [])} for name in self._texts],
                "fields": [{"name": name, "value": cells[name], "usual": usual} for name, usual in self._usual.items()],
                "unshown": len(self.names[_MOST_COLUMNS:]),
                "reasons": own,
                **self._others(row),
            }
            for row, label, cells, own, marks in zip(
                rows, self.labels(rows), self._cells(rows), reasons, words, strict=True
            )
        ]

    def glimpses(self, rows: Ints, words: list[str]) -> list[str]:
        """A line or two of each row, with the place at which a search found it."""
        glimpses = []
        for cells in self._cells(rows):
            fields = [f"{name}: {shorten(cells[name], 60)}" for name in self._usual if cells[name]]
            texts = [" ".join(cells[name].split()) for name in self._texts if cells[name]]
            glimpse = shorten(texts[0], _GLIMPSE_LENGTH) if texts else " · ".join(fields[:_GLIMPSE_FIELDS])
            for word in words:
                found = (_around(word, text) for text in (*fields, *texts) if word in text.lower())
                glimpse += "" if word in glimpse.lower() else next(found, "")
            glimpses.append(glimpse.replace("… · …", "… "))
        return glimpses

    def _cells(self, rows: Ints) -> list[dict[str, str]]:
        columns = {name: self.written(name, rows).fill_null("").to_list() for name in (*self._texts, *self._usual)}
        return [
            {name: shorten(cells[place].strip(), _MOST_CHARACTERS) for name, cells in columns.items()}
            for place in range(len(rows))
        ]

    def _others(self, row: int) -> dict[str, Any]:
        """All the rows that a decision about this one covers."""
        units = self._table.units
        if units.are_rows or len(members := np.flatnonzero(units.of_row == units.of_row[row])) == 1:
            return {"size": 1}
        lines = [[shorten(cell, 80) for cell in cells.values()] for cells in self._cells(members[:_MOST_OTHER_ROWS])]
        return {"size": len(members), "others": {"columns": [*self._texts, *self._usual], "rows": lines}}


def _is_readable(cells: pl.Series) -> bool:
    return not cells.dtype.is_nested() and cells.dtype not in (pl.Binary, pl.Object) and cells.null_count() < len(cells)


def _around(word: str, text: str) -> str:
    """From the start of a word, where one is near."""
    place = text.lower().index(word)
    start = 0 if place <= _LEAD else max(text.find(" ", place - _LEAD, place) + 1, place - _LEAD)
    return f" · {'…' * bool(start)}{shorten(text[start:], 2 * _LEAD + len(word))}"
