"""A column of free text with its sentence embedding beside its own features."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from aucrank._columns.cells import Cells, as_text, composed
from aucrank._columns.column import Column, ScoreDrop
from aucrank._columns.embedding.model import EmbeddingModel
from aucrank._columns.evidence import ColumnSurvey, SurveyedColumn
from aucrank._columns.inference import Inference
from aucrank._columns.kinds.free_text import TEXT_NORM
from aucrank._columns.schema import Schema
from aucrank._columns.sql.features import SqlFeatures
from aucrank._columns.sql.query import Query
from aucrank._columns.traits import Facet, Finding
from aucrank._core.errors import InputError
from aucrank._core.layout import TextFeatures
from aucrank._core.records import record
from aucrank._core.types import Floats, Ints, Matrix
from aucrank._io.reading.names import listed


@dataclass(frozen=True)
class _Trial(Cells):
    """Cells that the text column made up, to see how the score changes. They bring their vectors."""

    vectors: Floats = field(kw_only=True)

    def __getitem__(self, rows: slice | Ints) -> "_Trial":
        return _Trial(self.values[rows], vectors=self.vectors[rows])


@record("column.embedded_text")
class EmbeddedText(Column):
    """Features: the embedding, scaled to `norm` and zero for a missing cell; then those of `text`.

    Its cells keep their case, which a model may know. `text` reads them again for all that is left to it.
    """

    name: str
    kind: str
    missing: int
    text: Column
    model: EmbeddingModel
    norm: float

    @classmethod
    def accepts(cls, survey: ColumnSurvey) -> bool:
        return False

    @classmethod
    def fit(cls, column: SurveyedColumn) -> Self | str:
        raise TypeError("An embedded text is made from a fitted column, by with_embeddings.")

    @cached_property
    def _text(self) -> Column:
        """A table to be scored may spell the name otherwise."""
        return replace(self.text, name=self.name)

    @property
    def width(self) -> int:
        return self.model.width + self.text.width

    def suffixes(self) -> list[str]:
        return [f"_embedding_{place}" for place in range(self.model.width)] + self.text.suffixes()

    @property
    def joint_features(self) -> int:
        return self.model.width

    def text_features(self, start: int) -> TextFeatures | None:
        embedding = range(start, start + self.model.width)
        text = self.text.text_features(embedding.stop)
        return text and replace(text, embedding=embedding)

    @property
    def features_per_byte(self) -> int:  # type: ignore[override]
        return self.text.features_per_byte

    @property
    def reading_rules(self) -> Hashable:
        return "embedded", self.text.reading_rules

    def read(self, series: pl.Series) -> Cells:
        texts = composed(as_text(series)).str.replace_all(r"\s+", " ").str.strip_chars(" ")
        return Cells(texts.set(pl.Series(self.text.read(series).missing), None))

    def vectors(self, cells: Cells) -> Floats:
        vectors = np.zeros((len(cells.values), self.model.width))
        vectors[~cells.missing] = self.norm * self.model.vectors(cells.values.drop_nulls().to_list())
        return vectors

    def encode(self, cells: Cells, out: Floats | None = None) -> list[Matrix]:
        if isinstance(cells, _Trial):
            return [cells.vectors, *self.text.encode(cells)]
        return [self.vectors(cells), *self.text.encode(self.text.read(cells.values))]

    def usual(self, rows: int) -> tuple[Cells, list[int]]:
        cells, counts = self.text.usual(rows)
        return _Trial(cells.values, vectors=np.zeros((len(counts), self.model.width))), counts

    def facets(self, cells: Cells) -> list[Facet]:
        return self.text.facets(self.text.read(cells.values))

    def argue(self, series: pl.Series, findings: list[list[Finding]], drop: ScoreDrop) -> list[str]:
        return self._text.argue(series, findings, self._keeping_vectors(series, drop))

    def explain(self, series: pl.Series, rows: int, drop: ScoreDrop) -> list[str]:
        return self._text.explain(series, rows, self._keeping_vectors(series, drop))

    def _keeping_vectors(self, series: pl.Series, drop: ScoreDrop) -> ScoreDrop:
        """Words are tried with the vector of the whole text, since embedding each variant would take hours."""
        vectors = self.vectors(self.read(series))
        return lambda rows, cells: drop(rows, _Trial(cells.values, vectors=vectors[rows]))

    def sql_features(self, q: Query) -> SqlFeatures:
        raise self.sql_refusal("is free text with an embedding")


def embedded_columns(schema: Schema) -> list[EmbeddedText]:
    return [column for column in schema.columns if isinstance(column, EmbeddedText)]


def with_embeddings(inference: Inference, model_name: str) -> Inference:
    """Give each column of free text an embedding too."""
    schema = inference.schema
    if not (texts := [column for column in schema.columns if column.kind == "text"]):
        raise InputError(
            "--embed needs a column of free text, and the table has none to learn from. "
            "If a column holds text, say so with --type COLUMN=text. Otherwise leave out --embed."
        )
    model = EmbeddingModel.named(model_name)
    schema = _with_columns(schema, (EmbeddedText(c.name, c.kind, c.missing, c, model, TEXT_NORM) for c in texts))
    guess = f"The texts of {listed([column.name for column in texts], 20)} are also embedded, with {model.name}."
    return replace(inference, schema=schema, guesses=(*inference.guesses, guess))


def with_model_found(schema: Schema, model_name: str | None) -> Schema:
    """A saved schema, once its embedding model is known to be on this machine."""
    if columns := embedded_columns(schema):
        model = columns[0].model.found(model_name)
        return _with_columns(schema, (replace(column, model=model) for column in columns))
    if model_name is not None:
        raise InputError("The model was fitted without embeddings. Leave out --embed, or fit again with it.")
    return schema


def _with_columns(schema: Schema, columns: Iterable[Column]) -> Schema:
    by_name = {column.name: column for column in columns}
    return replace(schema, columns=tuple(by_name.get(column.name, column) for column in schema.columns))
