"""A saved model as SQL."""

import numpy as np

from aucrank._columns.sql.terms import Hyperplanes, Ramp
from aucrank._columns.sql_export import export_sql
from aucrank._core.errors import InputError
from aucrank._core.types import Floats, Ints
from aucrank._features.compact_scorer import CompactScorer
from aucrank._features.ramps import Ramps
from aucrank._features.scorers import LinearScorer, MappedScorer
from aucrank._jobs.methods import METHODS
from aucrank._jobs.model import TableModel


def model_as_sql(model: TableModel, dialect: str, table: str) -> str:
    """A query that gives the ID and the score of every row of `table`."""
    if model.related:
        raise InputError(
            "The model summarizes events from --related, which the SQL query would not do. Use aucrank score with "
            "--related, which can read from a database and write to one."
        )
    scorer, intercept = model.scorer, model.intercept
    coefficients: Floats = np.zeros(model.schema.width)
    ramps: list[Ramp] = []
    planes = None
    if isinstance(scorer, LinearScorer):
        coefficients = scorer.coef
    elif isinstance(scorer, MappedScorer) and isinstance(found := scorer.features, Ramps):
        ramps = _ramps(found.columns, found.low, found.high, found.height * scorer.coef)
    elif isinstance(scorer, CompactScorer):
        # Its other linear scores are of texts, which are refused with the column's name.
        coefficients += sum(part.coef for part in scorer.linear if isinstance(part, LinearScorer))
        intercept += scorer.unit * float(scorer.offsets[0])
        ramps = _ramps(scorer.columns, scorer.low, scorer.high, scorer.unit * scorer.weights[0])
        planes = Hyperplanes(scorer.weights[1:], scorer.offsets[1:], scorer.unit * scorer.signs)
    elif model.method not in METHODS:
        raise InputError(
            "The model of a review cannot be written as SQL. Export the review's labels, learn from them with "
            "aucrank fit and --reviewed, and export that model."
        )
    elif model.method == "auto":
        raise InputError(
            "This model is the blend itself, which cannot be written as SQL. Fit again without --no-compact. If the "
            "summary then says that no compact model follows the blend closely enough, use --method additive."
        )
    else:
        raise InputError(
            f"A model of --method {model.method} cannot be written as SQL. "
            "Fit again with the default method, or with --method additive, samult, sampura or ranksvm."
        )
    keep = [] if model.id_column is None else [model.id_column]
    return export_sql(model.schema, intercept, coefficients, ramps, planes, dialect=dialect, table=table, keep=keep)


def _ramps(*parts: Floats | Ints) -> list[Ramp]:
    return [Ramp(*values) for values in zip(*(part.tolist() for part in parts), strict=True)]
