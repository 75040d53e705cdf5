"""The main table with its summaries, and the table of entities that stands in where there is no main table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from aucrank._columns.cells import keys_of
from aucrank._core.threads import spans
from aucrank._core.types import Bools
from aucrank._io.reading.names import pick
from aucrank._io.reading.typed import BLOCK_CELLS
from aucrank._io.table import Block, Part
from aucrank._matching.id_index import IdIndex
from aucrank._matching.labeling import label_text
from aucrank._related.events import Events, rows_of
from aucrank._related.periods import Cutoff
from aucrank._related.recipe import Recipe, measure_name


@dataclass(frozen=True)
class Summaries:
    id_column: str
    index: IdIndex
    # With a row for each ID of the index, and a last one for a row without an ID.
    frame: pl.DataFrame

    def added_to(self, cells: pl.DataFrame, names: Sequence[str] | None = None) -> pl.DataFrame:
        return cells.hstack(pick(self.frame, names)[self.index.places(cells[self.id_column])])


@dataclass(frozen=True)
class JoinedPart:
    """A part of the main table with the summaries as further columns. It takes all of them to a worker."""

    part: Part
    summaries: Summaries

    def blocks(self, columns: Sequence[str] | None = None) -> Iterator[Block]:
        summaries, own = self.summaries.frame.columns, None
        if columns is not None:
            own = list(dict.fromkeys(name for name in (*columns, self.summaries.id_column) if name not in summaries))
            summaries = [name for name in summaries if name in columns]
        for whole in self.part.blocks(own):
            for rows in spans(whole.frame.height, max(BLOCK_CELLS // (whole.frame.width + len(summaries)), 1)):
                block = rows_of(whole, np.arange(rows.start, rows.stop))
                cells = self.summaries.added_to(block.frame, summaries) if summaries else block.frame
                yield replace(block, frame=pick(cells, columns))


def lack_events(recipes: Sequence[Recipe], joined: Block) -> Bools:
    """Which rows have no event in any table. Without recipes, none."""
    counts = [joined.column(measure_name(recipe.noun, "count")).to_numpy() for recipe in recipes]
    return np.asarray(np.sum(counts, axis=0) == 0) if counts else np.zeros(joined.frame.height, dtype=bool)


def entity_ids(tables: Sequence[Events], cutoff: Cutoff | None) -> pl.Series:
    """Each ID that has an event up to the cut-off, in the order of numbers. Having only later ones would be a leak."""
    ids, types = pl.Series(dtype=pl.String), set()
    for events in tables:
        pieces: list[pl.Series] = []
        for block in events.table.blocks():
            cells = block.frame[events.key].filter(events.ages(block, cutoff) >= 0)
            pieces.append(label_text(cells).str.strip_chars().unique() + "")  # A copy, which lets the block go.
            types.add(cells.dtype)
            if sum(map(len, pieces[1:])) > len(pieces[0]):
                pieces = [pl.concat(pieces).unique() + ""]
        own = pl.concat(pieces).unique()
        own = own.filter(keys_of(own).is_not_null())
        ids = pl.concat([ids, own.filter(IdIndex.of([ids]).match(own, events.name)[0] < 0)]) if len(ids) else own
    ids = ids.to_frame("id").sort(pl.col("id").str.len_bytes(), "id").to_series()
    return ids.cast(next(iter(types))) if len(types) == 1 and next(iter(types)).is_integer() else ids
