"""A saved model as SQL."""

import numpy as np

from aucrank._columns.sql.terms import Ramp
from aucrank._columns.sql_export import export_sql
from aucrank._core.errors import InputError
from aucrank._features.ramps import Ramps
from aucrank._features.scorers import LinearScorer, MappedScorer
from aucrank._jobs.model import TableModel


def model_as_sql(model: TableModel, dialect: str, table: str) -> str:
    """A query that gives the ID and the score of every row of `table`."""
    if model.related:
        raise InputError(
            "The model summarizes events from --related, which the SQL query would not do. Use aucrank score with "
            "--related, which can read from a database and write to one."
        )
    scorer, ramps = model.scorer, []
    if isinstance(scorer, LinearScorer):
        coefficients = scorer.coef
    elif isinstance(scorer, MappedScorer) and isinstance(found := scorer.features, Ramps):
        coefficients = np.zeros(model.schema.width)
        parts = (found.columns, found.low, found.high, found.height * scorer.coef)
        ramps = [Ramp(*values) for values in zip(*(part.tolist() for part in parts), strict=True)]
    else:
        raise InputError(
            f"A model of --method {model.method} cannot be written as SQL. "
            "Fit again with --method additive, samult, sampura or ranksvm."
        )
    keep = [] if model.id_column is None else [model.id_column]
    return export_sql(model.schema, model.intercept, coefficients, ramps, dialect=dialect, table=table, keep=keep)
