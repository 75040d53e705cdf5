"""Each column's importance to a model, on a sample of a table's rows."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from aucrank._columns import importances
from aucrank._core.errors import InputError
from aucrank._io.table import Table
from aucrank._jobs.sampled_rows import SampledRows
from aucrank._jobs.scoring import Best, ScoringModel
from aucrank._jobs.segments import Segment

_ROWS, _SCORINGS = 2000, 20_000


def column_importances(model: ScoringModel, table: Table, columns: Sequence[str]) -> pl.DataFrame:
    """The columns `column` and `importance`, largest first. A column that the fit left out has 0."""
    random, sample = np.random.default_rng(0), None
    for batch in (batch for part in table.parts for batch in Segment(part, tuple(columns)).batches() if len(batch)):
        # The rows with the highest random keys are a uniform sample, in random order.
        keys = random.random(len(batch))
        kept = np.argsort(-keys)[:_ROWS]
        best = Best(SampledRows.of(batch, kept).detached(), keys[kept])
        sample = sample.merge(best, _ROWS) if sample else best
    if sample is None:
        raise InputError(f"{table.name} has no rows. Importances are measured on rows, such as those of the fit.")
    shares = importances(model.schema, model.score_features, sample.rows.block, _SCORINGS)
    shares |= dict.fromkeys(model.schema.left_out, 0.0)
    return pl.DataFrame({"column": list(shares), "importance": list(shares.values())})
