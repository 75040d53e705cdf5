"""A model's score as one query: a term for each source column, and for each hyperplane."""

from collections.abc import Sequence

import numpy as np

from aucrank._columns.schema import Schema
from aucrank._columns.sql.query import DIALECTS, Query, literal
from aucrank._columns.sql.terms import Hyperplanes, Ramp, ScoreTerms
from aucrank._core.errors import InputError
from aucrank._core.types import Floats

_NO_JIT = "-- Run SET jit = off first. On a large table PostgreSQL would otherwise compile this query for a minute.\n"
_NO_OPTIMIZER = "-- Run PRAGMA disable_optimizer first. DuckDB would otherwise plan a query this long for minutes.\n"
_MOST_WEIGHTS_TO_OPTIMIZE = 20_000


def export_sql(
    schema: Schema,
    intercept: float,
    coefficients: Floats,
    ramps: Sequence[Ramp] = (),
    planes: Hyperplanes | None = None,
    *,
    dialect: str,
    table: str,
    keep: Sequence[str] = (),
) -> str:
    """A query that gives the `keep` columns and `score` for every row of `table`, which may be schema.table."""
    if dialect not in DIALECTS:
        raise InputError(f"--sql takes one of {', '.join(DIALECTS)}, not {dialect!r}.")
    if schema.sparse:
        raise InputError("A model fitted on a LIBSVM file has no named columns, so it cannot be exported as SQL.")
    if "score" in keep:
        raise InputError("The query's result has a column named 'score', so it cannot keep another of that name.")
    if np.shape(coefficients) != (schema.width,):
        raise ValueError(f"Expected {schema.width} coefficients, not {np.shape(coefficients)}.")
    q = Query(DIALECTS[dialect])
    terms = ScoreTerms(q, coefficients, ramps, planes)
    outputs = {name: q.let(q.column(name)) for name in keep}
    cells = map(q.column, schema.names)
    # Only the database knows its types. A cell of a type that cannot be read makes the score NULL.
    checks = [f"CASE WHEN {cell} IS NULL OR NOT ({q.dialect.is_foreign.format(cell)}) THEN 0 END" for cell in cells]
    for column in schema.columns:
        terms.add(column.sql_features(q))
    score = q.total([literal(intercept), q.let(q.total(checks)), *terms.terms()])
    return _advice(dialect, planes) + q.select(outputs | {"score": f"CAST({score} AS {q.dialect.double})"}, table)


def _advice(dialect: str, planes: Hyperplanes | None) -> str:
    if planes is None:
        return ""
    if dialect == "duckdb" and planes.weights.size > _MOST_WEIGHTS_TO_OPTIMIZE:
        return _NO_OPTIMIZER
    return _NO_JIT if dialect == "postgres" else ""
