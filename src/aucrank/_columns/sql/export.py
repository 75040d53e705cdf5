"""A model's score as a sum of one term for each source column."""

import shlex
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from aucrank._columns.dates import CYCLES
from aucrank._columns.kinds import CYCLE_INDICATOR, INDICATOR, Category, Quantity, Text
from aucrank._columns.schema import Schema
from aucrank._columns.sql import cells, dates
from aucrank._columns.sql.query import DIALECTS, Query, number
from aucrank._core.errors import InputError
from aucrank._core.types import Floats


class Ramp(NamedTuple):
    """Adds weight · clip((x − low) / (high − low), 0, 1) to the score, where x is the feature."""

    feature: int
    low: float
    high: float
    weight: float


class _Model:
    def __init__(self, coefficients: Floats, ramps: Sequence[Ramp]) -> None:
        self.coefficients = coefficients
        self.ramps: defaultdict[int, list[Ramp]] = defaultdict(list)
        for ramp in map(Ramp._make, ramps):
            self.ramps[ramp.feature].append(ramp)

    def term(self, feature: int, x: float) -> float:
        ramps = (r.weight * min(max((x - r.low) / (r.high - r.low), 0), 1) for r in self.ramps[feature])
        return float(self.coefficients[feature] * x + sum(ramps))

    def indicators(self, first: int, count: int, value: float) -> tuple[float, list[float]]:
        """What a run of indicators adds to the score when none is set, and when each one is."""
        features = range(first, first + count)
        none = sum(self.term(feature, 0) for feature in features)
        return none, [none + self.term(feature, value) - self.term(feature, 0) for feature in features]


def export_sql(
    schema: Schema,
    intercept: float,
    coefficients: Floats,
    ramps: Sequence[Ramp] = (),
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
    q, model, terms = Query(DIALECTS[dialect]), _Model(coefficients, ramps), [number(intercept)]
    outputs = {name: q.let(q.column(name)) for name in keep}
    for column, span in zip(schema.columns, schema.spans.values(), strict=True):
        if isinstance(column, Text) or (isinstance(column, Category) and column.hash_bits):
            raise InputError(
                f"Column {column.name!r} is hashed, as free text or as very many categories, which SQL cannot "
                f"reproduce. Fit again with --ignore {shlex.quote(column.name)}."
            )
        if isinstance(column, Category):
            terms.append(q.let(_category_term(q, column, model, span.start)))
        else:
            terms.append(q.let(_quantity_term(q, column, model, span.start)))
    return q.select(outputs | {"score": f"CAST({q.total(terms)} AS {q.dialect.double})"}, table)


def _category_term(q: Query, column: Category, model: _Model, first: int) -> str:
    if any("\0" in level for level in column.levels):
        raise InputError(f"Column {column.name!r} holds a NUL character, which SQL cannot. Remove it and fit again.")
    key = cells.key(q, q.column(column.name), column.levels)
    none, each = model.indicators(first, column.width, INDICATOR)
    known = q.lookup(key, dict(zip(column.levels, each, strict=False)), number(none))
    return f"CASE WHEN {key} IS NULL THEN {number(each[-1])} ELSE {known} END" if column.missing else known


def _quantity_term(q: Query, column: Quantity, model: _Model, first: int) -> str:
    if column.kind == "boolean":
        value = cells.boolean(q, column.name)
    else:
        value = (dates.seconds if column.kind == "date" else cells.number)(q, column.name, column.style)
    filled = f"coalesce(CAST({value} AS {q.dialect.double}), {number(column.typical)})"
    x = q.let(f"({q.clip(filled, column.low, column.high)} - {number(column.center)}) / {number(column.scale)}")
    terms = [f"{number(model.coefficients[first])} * {x}"]
    for _, low, high, weight in model.ramps[first]:
        terms.append(f"{number(weight)} * {q.clip(f'({x} - {number(low)}) / {number(high - low)}', 0, 1)}")
    feature = first + 1
    if column.missing:
        none, (missing,) = model.indicators(feature, 1, INDICATOR)
        terms.append(f"CASE WHEN {value} IS NULL THEN {number(missing)} ELSE {number(none)} END")
        feature += 1
    for cycle in column.cycles:
        none, each = model.indicators(feature, CYCLES[cycle][2], CYCLE_INDICATOR)
        cases = " ".join(f"WHEN {place} THEN {number(term)}" for place, term in enumerate(each))
        terms.append(f"CASE {dates.place_in_cycle(q, value, cycle)} {cases} ELSE {number(none)} END")
        feature += len(each)
    return q.total(terms)
