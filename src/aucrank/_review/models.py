"""A review's scorer as a model of its table. It claims no quality: labels from a review are no random sample."""

from dataclasses import replace

import numpy as np

from aucrank._columns import Schema, with_traits
from aucrank._core.errors import InputError
from aucrank._core.hashing import row_hashes
from aucrank._core.labels import U, group_totals
from aucrank._core.protocols import Scorer
from aucrank._core.rows import Rows
from aucrank._core.sampling import SAMPLE_ROWS, is_sampled, sampling_rates
from aucrank._core.types import Ints
from aucrank._io.reading.names import pick
from aucrank._io.reading.opening import READING_VERSION
from aucrank._jobs.entities import known_ids
from aucrank._jobs.model import TableModel
from aucrank._jobs.options import Learning
from aucrank._jobs.sampled_rows import SampledRows
from aucrank._review.table import HeldTable

METHOD = "review"
# Traits are found again after every refit, so from few rows of each group.
_TRAIT_ROWS = 1000


def explaining_model(table: HeldTable, schema: Schema, groups: Ints, scorer: Scorer) -> TableModel:
    sample = sample_of(table, groups, _TRAIT_ROWS)
    schema = with_traits(schema, sample.block, sample.groups, group_totals(groups).astype(int).tolist())
    model = TableModel(METHOD, schema, scorer, 0.0, table.roles.id, None, np.empty(0, np.uint64), READING_VERSION)
    return replace(model, related=table.labeled.related)


def model_to_keep(model: TableModel, table: HeldTable, rows: Rows, learning: Learning) -> TableModel:
    """By the method that was asked for, and knowing its labeled rows. `rows` have their current groups."""
    if learning.method != "auto":
        if (rows.groups == U).all():
            raise InputError(f"--method {learning.method} cannot learn from a description. Record a decision first.")
        from aucrank._jobs.single_method import new_ranker  # Imports scikit-learn.

        ranker = new_ranker(learning)._fit_source(replace(rows, reviewed=None))
        model = replace(model, method=learning.method, scorer=ranker.scorer_, intercept=ranker.intercept_)
    labeled = sample_of(table, rows.groups, (SAMPLE_ROWS, SAMPLE_ROWS, 0))
    if not len(labeled):
        return model
    hashes = row_hashes(model.schema.transform(labeled.block))
    return replace(model, labeled_hashes=hashes, known_ids=known_ids(labeled, (table.roles.group, table.roles.id)))


def sample_of(table: HeldTable, groups: Ints, most: int | tuple[int, int, int]) -> SampledRows:
    """About `most` rows of each group, in the columns that a fit reads."""
    rows = np.flatnonzero(is_sampled(np.arange(len(groups)), groups, sampling_rates(group_totals(groups), most), 0))
    own, *others = table.labeled.segments
    sample = table.rows.take(rows[rows < table.labeled.rows])
    columns = [name for name in own.columns if name in sample.cells.columns]
    parts = [replace(sample, cells=pick(sample.cells, columns))]
    for batch in (batch for segment in others for batch in segment.kept or ()):
        parts.append(SampledRows.of(batch, rows[rows >= batch.start] - batch.start, columns))
    return replace(SampledRows.joined(parts), groups=groups[rows])
