"""What stands out in a row: its reasons, and the telling words of its texts.

A row that was drawn at random has few reasons for a high score, and their lack would give it away. So its places are
filled, in the same form, with whatever else sets it apart from the positives or from the table.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from aucrank._columns import Schema, reasons, with_traits
from aucrank._columns.cells import keys_of
from aucrank._columns.traits import Traits
from aucrank._columns.words import words_of
from aucrank._core.labels import N, P, U, group_totals
from aucrank._core.types import Ints
from aucrank._io.table import Block
from aucrank._jobs.model import TableModel
from aucrank._review.loop import Loop
from aucrank._review.models import sample_of
from aucrank._review.table import HeldTable

_REASONS, _WORDS = 3, 8
_SAMPLE_ROWS = 500


@dataclass(frozen=True)
class Explainer:
    table: HeldTable
    model: TableModel
    # The model's schema, also with the traits that positives seldom have. None while there is no positive.
    contrary: Schema | None
    # Of the description. They are marked until there is a positive.
    sought_words: list[str]

    @staticmethod
    def of(loop: Loop) -> "Explainer":
        model, groups = loop.model(), loop.groups()
        if not (groups == P).any():
            described = words_of(keys_of(pl.Series([loop.settings.describe or ""])))
            return Explainer(loop.table, model, None, described.explode().drop_nulls().to_list())
        # Given only negatives, traits are what those seldom have. So the positives pose as such.
        posing = np.where(groups == P, N, U).astype(np.int8)
        sample = sample_of(loop.table, posing, _SAMPLE_ROWS)
        schema = with_traits(model.schema, sample.block, sample.groups, group_totals(posing).astype(int).tolist())
        assert model.schema.traits is not None and schema.traits is not None
        return Explainer(loop.table, model, replace(schema, traits=_joined(model.schema.traits, schema.traits)), [])

    def reasons(self, rows: Ints) -> list[list[str]]:
        if self.contrary is None:
            return [[] for _ in rows]
        schema, score = self.model.schema, self.model.score_features
        found = [list(own) for own in reasons(schema, score, self._block(rows), _REASONS)]
        wanted = min(_REASONS, len(schema.columns) or _REASONS)
        if short := [place for place, own in enumerate(found) if len(own) < wanted]:
            block = self._block(rows[short])
            raising, lowering = (reasons(self.contrary, by, block, _REASONS) for by in (score, lambda X: -score(X)))
            for place, first, second in zip(short, raising, lowering, strict=True):
                found[place] = [*first, *second][:_REASONS]
        return found

    def words(self, rows: Ints) -> list[dict[str, list[str]]]:
        """For each row and text column, the words that most set the positives apart."""
        schema, block = self.model.schema, self._block(rows)
        texts = {place: column for place, column in enumerate(schema.columns) if column.kind == "text"}
        found = [{column.name: self.sought_words for column in texts.values()} for _ in rows]
        if self.contrary is None or schema.traits is None:
            return found
        for place, column in texts.items():
            matches = schema.traits.matches(place, column.all_facets(column.read(block.column(column.name))))
            for row, words in matches.filter(pl.col("label") != "").group_by("row").agg("label").iter_rows():
                found[row][column.name] = words[:_WORDS]
        return found

    def _block(self, rows: Ints) -> Block:
        return self.table.rows.take(rows).block


def _joined(first: Traits, second: Traits) -> Traits:
    names = [name for name, value in vars(first).items() if isinstance(value, np.ndarray)]
    arrays = {name: np.append(getattr(first, name), getattr(second, name)) for name in names}
    order = np.lexsort((arrays["low"], arrays["facets"], arrays["columns"]))
    ordered: dict[str, Any] = {name: array[order] for name, array in arrays.items()}
    return replace(first, **ordered)
