"""Why rows score as they do: each row's reasons, and each column's importance."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

from aucrank._columns.cells import Cells, show_number
from aucrank._columns.column import Column
from aucrank._columns.effects import ScoredRows, ScoreFunction
from aucrank._columns.schema import Schema
from aucrank._columns.traits import Finding, Traits
from aucrank._core.types import Floats, Ints
from aucrank._io.table import Block

# Trying a column costs a scoring of the row. So only this many are tried, those with the row's strongest traits.
_COLUMNS_TRIED = 12
# Of a row's traits in one column.
_MOST_FINDINGS = 4
# For importances, all columns share about so many scorings of a row, and then the leading ones do.
_SCORINGS, _LEADING_COLUMNS = 4000, 20


def reasons(schema: Schema, score: ScoreFunction, block: Block, n: int) -> list[tuple[str, ...]]:
    """For each row, up to n columns that raise its score, strongest first. With traits, only those that show one."""
    read, traits = schema.read(block), schema.traits
    scored = ScoredRows.of(schema, score, schema.encode(block, read))
    found: list[list[tuple[float, str]]] = [[] for _ in scored.scores]
    matches = {} if traits is None else dict(_matches(schema, traits, read))
    effects = scored.effects(_worth_trying(schema, matches, len(found), max(_COLUMNS_TRIED, 2 * n)))
    strongest = np.argsort(-effects, axis=1, kind="stable")[:, :n]
    for place in np.unique(strongest).tolist():
        column, rows = schema.columns[place], np.flatnonzero((strongest == place).any(axis=1) & (effects[:, place] > 0))
        series, drop = block.column(column.name).gather(rows), partial(_drop, scored, column, rows)
        if traits is not None and place in matches:
            texts = column.argue(series, _findings(traits, matches[place], rows), drop)
        else:
            texts = column.explain(series, schema.rows, drop) if len(rows) else []
        for row, text in zip(rows.tolist(), texts, strict=True):
            found[row].append((effects[row, place], text))
    for row, effect, text in _sparse_reasons(scored):
        found[row].append((effect, text))
    return [tuple(text for _, text in sorted(pairs, key=lambda pair: -pair[0])[:n]) for pairs in found]


def importances(schema: Schema, score: ScoreFunction, sample: Block, scorings: int = _SCORINGS) -> dict[str, float]:
    """Each column's share of the mean absolute change in score that its usual values make, largest first.

    The sample's rows are in random order.
    """
    scored = ScoredRows.of(schema, score, schema.transform(sample))
    means = _mean_effects(scored, np.arange(len(schema.columns)), scorings)
    if len(means) > _LEADING_COLUMNS:
        leading = np.argsort(-means, kind="stable")[:_LEADING_COLUMNS]
        means[leading] = _mean_effects(scored, leading, scorings)[leading]
    sizes = dict(zip(schema.names, means.tolist(), strict=True))
    for _, feature, _, effect in scored.sparse_effects():
        name = _feature_name(schema, feature)
        sizes[name] = sizes.get(name, 0.0) + abs(effect) / len(scored.scores)
    total = sum(sizes.values()) or 1.0
    return {name: size / total for name, size in sorted(sizes.items(), key=lambda item: -item[1])}


def _mean_effects(scored: ScoredRows, places: Ints, scorings: int) -> Floats:
    rows = np.arange(len(scored.scores))[: max(scorings // max(len(places), 1), 8)]
    return np.asarray(np.abs(scored.effects(dict.fromkeys(places.tolist(), rows))).sum(axis=0) / max(len(rows), 1))


def _matches(schema: Schema, traits: Traits, read: list[Cells]) -> Iterator[tuple[int, pl.DataFrame]]:
    for place, (column, cells) in enumerate(zip(schema.columns, read, strict=True)):
        if column.has_traits and len(traits.of_column(place)):
            yield place, traits.matches(place, column.all_facets(cells))


def _worth_trying(schema: Schema, matches: dict[int, pl.DataFrame], n_rows: int, most: int) -> dict[int, Ints]:
    """For each column, the rows of which it could be a reason."""
    if schema.traits is None:
        return dict.fromkeys(range(len(schema.columns)), np.arange(n_rows))
    strengths = np.tile([0 if column.has_traits else np.inf for column in schema.columns], (n_rows, 1)).astype(float)
    for place, found in matches.items():
        np.maximum.at(strengths[:, place], found["row"].to_numpy(), found["strength"].to_numpy())
    np.put_along_axis(strengths, np.argsort(-strengths, axis=1, kind="stable")[:, most:], 0, axis=1)
    return {place: np.flatnonzero(strengths[:, place]) for place in np.flatnonzero(strengths.any(axis=0)).tolist()}


def _findings(traits: Traits, matches: pl.DataFrame, rows: Ints) -> list[list[Finding]]:
    findings: dict[int, list[Finding]] = {row: [] for row in rows.tolist()}
    own = matches.filter(np.isin(matches["row"].to_numpy(), rows))
    for row, trait, _, label in own.group_by("row").head(_MOST_FINDINGS).iter_rows():
        findings[row].append(traits.finding(trait, label))
    return list(findings.values())


def _drop(scored: ScoredRows, column: Column, rows: Ints, some: Ints, cells: Cells) -> Floats:
    return scored.drop(column, rows[some], cells)


def _sparse_reasons(scored: ScoredRows) -> Iterator[tuple[int, float, str]]:
    schema, traits = scored.schema, scored.schema.traits
    ranges: dict[int, list[Finding]] = {}
    if traits is not None:
        for trait in traits.of_column(len(schema.columns)).tolist():
            ranges.setdefault(int(traits.facets[trait]), []).append(traits.finding(trait, ""))
    for row, feature, value, effect in scored.sparse_effects():
        held = (found for found in ranges.get(feature, ()) if found.low <= value <= found.high)
        remarks = [found.remark(found.range(show_number)) for found in held] if traits else ["instead of 0"]
        if effect > 0 and remarks:
            yield row, effect, f"{_feature_name(schema, feature)} = {value:.6g} ({remarks[0]})"


def _feature_name(schema: Schema, feature: int) -> str:
    assert schema.sparse is not None
    return f"feature {schema.sparse.indices[feature]}"
