"""Finding rows by their words and their decisions. A query is plain text, never a pattern."""

import threading
from typing import Any

import numpy as np
import polars as pl

from aucrank._columns.cells import composed, lower_case
from aucrank._core.arguments import read_option
from aucrank._core.labels import N, P, U
from aucrank._core.types import Bools, Ints
from aucrank._review.loop import Loop
from aucrank._review.project import Entry
from aucrank._review.web.layout import Layout

_ANSWERS_SHOWN = {"decided": ("yes", "no", "skip"), "yes": ("yes",), "no": ("no",), "skip": ("skip",)}
_KNOWN = {P: "yes", N: "no", U: None}
_PAGE_ROWS, _MOST_WORDS = 25, 20


class Search:
    def __init__(self, loop: Loop, layout: Layout) -> None:
        self._loop, self._layout = loop, layout
        self._preparing = threading.Lock()
        self._texts: pl.Series | None = None

    def prepare(self) -> pl.Series:
        """One text for each row, with its ID first, so that a word costs one pass however many columns there are."""
        with self._preparing:
            if self._texts is None:
                table = self._loop.table
                ids = pl.Series(table.names_at(np.arange(len(table.rows))), dtype=pl.String)
                columns = (ids, *map(self._layout.written, self._layout.names))
                frame = pl.DataFrame({str(place): cells for place, cells in enumerate(columns)})
                joined = pl.concat_str(pl.all(), pl.lit(""), separator="\n", ignore_nulls=True)
                self._texts = _folded(frame.select(joined).to_series())
            return self._texts

    def find(self, query: str, show: str, offset: int) -> dict[str, Any]:
        """One page of the rows that hold every word. Decisions come latest first, and other rows in their order."""
        read_option("The filter", show, ("all", "known", "open", *_ANSWERS_SHOWN))
        table, current, words = self._loop.table, self._loop.current(), _query_words(query)
        entries = sorted(current.values(), key=lambda entry: -entry.number)
        decided = table.units.with_keys([entry.key for entry in entries])
        entries, decided = [entries[place] for place in np.flatnonzero(decided >= 0)], decided[decided >= 0]
        units = self._shown(show, entries, decided)
        notes = _folded(pl.Series([entry.note for entry in entries], dtype=pl.String))
        rows = table.units.first_rows.copy()
        for word in words:
            hits = np.flatnonzero(_having(self.prepare(), word))
            rows[table.units.of_row[hits]] = hits
            is_hit = np.zeros(len(table.units), dtype=bool)
            is_hit[table.units.of_row[hits]] = is_hit[decided[_having(notes, word)]] = True
            units = units[is_hit[units]]
        rows = rows[units]
        if words:
            is_named = self.prepare().str.starts_with(" ".join(words) + "\n").to_numpy()[rows]
            rows = np.append(rows[is_named], rows[~is_named])
        return {
            "total": len(rows),
            "words": words,
            "rows": self._listed(rows[offset : offset + _PAGE_ROWS], words, current),
        }

    def _shown(self, show: str, entries: list[Entry], decided: Ints) -> Ints:
        if show in _ANSWERS_SHOWN:
            return decided.compress([entry.answer in _ANSWERS_SHOWN[show] for entry in entries])
        table = self._loop.table
        is_shown = {"all": np.ones(len(table.units), dtype=bool), "known": ~table.snapshot.is_unlabeled}.get(show)
        if is_shown is None:
            is_shown = table.snapshot.is_unlabeled.copy()
            is_shown[decided.compress([entry.answer != "skip" for entry in entries])] = False
        return np.asarray(table.units.of_row[np.sort(table.units.first_rows[is_shown])])

    def _listed(self, rows: Ints, words: list[str], current: dict[str, Entry]) -> list[dict[str, Any]]:
        table, listed = self._loop.table, self._layout.labels(rows)
        for row, line, glimpse in zip(rows.tolist(), listed, self._layout.glimpses(rows, words), strict=True):
            entry, is_open = current.get(line["key"]), table.snapshot.is_unlabeled[table.units.of_row[row]]
            known = None if is_open else _KNOWN[int(table.rows.groups[row])]
            line |= {"glimpse": glimpse, "known": known, "answer": entry and entry.answer}
            line["note"] = (entry and entry.note) or ""
        return listed


def _folded(texts: pl.Series) -> pl.Series:
    return composed(lower_case(texts))


def _query_words(query: str) -> list[str]:
    """What stands between double quotes is one word. A quote without its partner is just a character."""
    pieces = _folded(pl.Series([query]))[0].split('"')
    if len(pieces) % 2 == 0:
        pieces[-2:] = ['"'.join(pieces[-2:])]
    words = (word for place, piece in enumerate(pieces) for word in ([piece.strip()] if place % 2 else piece.split()))
    return list(dict.fromkeys(filter(None, words)))[:_MOST_WORDS]


def _having(texts: pl.Series, word: str) -> Bools:
    return texts.str.contains(word, literal=True).fill_null(False).to_numpy()
