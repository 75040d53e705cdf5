"""A review's table as features, made once."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy import sparse

from aucrank._columns import Schema
from aucrank._columns.cells import Cells
from aucrank._columns.embedding import embedded_columns
from aucrank._columns.kinds.free_text import FreeText
from aucrank._columns.schema import side_by_side
from aucrank._core.errors import InputError
from aucrank._core.labels import N, P
from aucrank._core.matrices import dense, stack_rows
from aucrank._core.rows import Rows, joined_rows
from aucrank._core.types import Matrix
from aucrank._io import limits
from aucrank._jobs.entities import Entities, find_entities
from aucrank._jobs.findings import leaks_in
from aucrank._jobs.preparing import survey_table
from aucrank._jobs.running import Runner
from aucrank._jobs.segments import encoded_size
from aucrank._jobs.training_rows import RowMaker
from aucrank._review.settings import Settings
from aucrank._review.table import HeldTable

# Fewer starting labels do not show a period: that of a single one would be its own instant.
_LEAST_FOR_PERIOD = 5


@dataclass(frozen=True)
class Encoded:
    schema: Schema
    # The table's own rows and then those from outside, with their starting labels.
    rows: Rows
    # The features of a made-up row that holds the description.
    sought: Matrix | None
    guesses: tuple[str, ...]
    warnings: tuple[str, ...]

    @property
    def embedding(self) -> str | None:
        """The fingerprint of the embedding model's files."""
        return next((column.model.fingerprint for column in embedded_columns(self.schema)), None)


def encode_table(runner: Runner, table: HeldTable, settings: Settings) -> Encoded:
    labeled, roles = table.labeled, table.roles
    has_period = (labeled.counts[P] or labeled.counts[N]) >= _LEAST_FOR_PERIOD
    surveyed = survey_table(
        runner, table.source, roles, labeled, settings.given, settings.learning, has_period=has_period
    )
    schema, timeline = surveyed.schema, surveyed.timeline
    sought = None if settings.describe is None else _described(schema, settings.describe, table.name)
    size = sum(encoded_size(batch.block, schema) for segment in labeled.segments for batch in segment.kept or ())
    limits.REVIEW_FEATURES.check(size, table.name)

    entities = find_entities(surveyed.cells, roles.id, roles.group)
    if entities is None and not table.units.are_rows:  # A sample of a large table may show no ID twice.
        entities = Entities((roles.id or "",), roles.id or "")
    maker = RowMaker(schema, entities, timeline, hides_review=False)
    runner.progress.begin("Encoding the rows", sum(labeled.counts))
    rows = _joined((rows for segment in labeled.segments for rows in maker.rows(segment)), schema, sum(labeled.counts))
    leaks = leaks_in(surveyed.sample, labeled, maker)
    warnings = (*surveyed.warnings, *(timeline.warnings if timeline else ()), *leaks)
    return Encoded(schema, rows, sought, surveyed.guesses, warnings)


def _joined(parts: Iterator[Rows], schema: Schema, size: int) -> Rows:
    """In single precision and row by row, since a round takes a few rows here and there."""
    X, pieces, described = None if schema.is_sparse else np.empty((size, schema.width), np.float32), [], []
    for part in parts:
        if X is None:
            pieces.append(part.X.astype(np.float32))
        else:
            X[part.start : part.start + len(part)] = part.X
        described.append(replace(part, X=np.empty((len(part), 0))))
    rows = joined_rows(described)
    reviewed = rows.reviewed if rows.reviewed is not None and rows.reviewed.any() else None
    return replace(rows, X=stack_rows(pieces) if X is None else X, reviewed=reviewed, picked_from=None)


def _described(schema: Schema, sentence: str, table_name: str) -> Matrix:
    """The sentence in each column of free text, and the commonest value in the others."""
    if not any(column.kind == FreeText.kind for column in schema.columns):
        raise InputError(
            f"--describe needs a column of free text, and {table_name} has none. Start from a known positive, or pass "
            "--type COLUMN=text."
        )
    pieces, blank = [], []
    for column in schema.columns:
        usual, counts = column.usual(schema.rows)
        cells: Cells = usual[np.array([np.argmax(counts)])]
        blank += column.encode(cells)
        pieces += column.encode(column.read(pl.Series([sentence])) if column.kind == FreeText.kind else cells)
    X: sparse.csr_array = side_by_side(pieces)
    if not (side_by_side(blank) != X).sum():
        raise InputError(f"--describe shares no word with the texts of {table_name}. Use the words that they would.")
    return (X if schema.is_sparse else dense(X)).astype(np.float32)
