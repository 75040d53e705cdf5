"""A summary as a column of a schema: a number whose reasons are in plain words."""

from collections.abc import Sequence
from dataclasses import field, fields, replace

import numpy as np
import polars as pl

from aucrank._columns import Schema
from aucrank._columns.cells import as_floats, shorten, show_duration
from aucrank._columns.column import MISSING_FACET, ScoreDrop
from aucrank._columns.kinds.number import Number
from aucrank._columns.traits import Finding
from aucrank._core.records import record
from aucrank._io.reading.nouns import singular
from aucrank._related.recipe import Measure, Recipe, measure_name


@record("column.summary")
class SummaryColumn(Number):
    noun: str = field(kw_only=True)
    measure: Measure = field(kw_only=True)
    # Whether the values are seconds.
    is_duration: bool = field(kw_only=True)

    is_summary = True

    def argue(self, series: pl.Series, findings: list[list[Finding]], drop: ScoreDrop) -> list[str]:
        ranges = ("" if found.facet == MISSING_FACET else found.range(self._show) for found, *_ in findings)
        texts = self.explain(series, 0, drop)
        return [f"{text} ({own[0].remark(span)})" for text, own, span in zip(texts, findings, ranges, strict=True)]

    def explain(self, series: pl.Series, rows: int, drop: ScoreDrop) -> list[str]:
        typical = self._show(self.typical)
        return [
            f"no {self._events}{self._when}" if np.isnan(value) else f"{self.phrase(value)}, typical {typical}"
            for value in as_floats(series).tolist()
        ]

    def phrase(self, value: float) -> str:
        """Such as "14 purchases in the last 90 days"."""
        measure, shown, event = self.measure, self._show(value), singular(self._events)
        days = f"{shown} day{'s' * (value != 1)}"
        match measure.statistic:
            case "count":
                return f"{shown} {event if value == 1 else self._events}{self._when}"
            case "active days":
                return f"{self._events} on {shown} of the last {measure.days:,} days"
            case "days since last":
                return f"{days} since the last {event}"
            case "days since first":
                return f"{days} since the first {event}{self._when}"
            case "span in days":
                return f"{days} from the first to the last {event}{self._when}"
            case "share":
                return f"{measure.column} = {shorten(measure.level or '')} in {shown} of {self._events}{self._when}"
            case statistic:
                return f"{statistic} {measure.column} of {shown} in {self._events}{self._when.replace(' in', ' of')}"

    @property
    def _events(self) -> str:
        return self.noun if singular(self.noun) != self.noun else f"{self.noun} records"

    @property
    def _when(self) -> str:
        return "" if self.measure.days is None else f" in the last {self.measure.days:,} days"

    def _show(self, value: float) -> str:
        if self.measure.statistic == "share":
            return f"{value:.1%}" if 0 < min(value, 1 - value) < 0.0095 else f"{value:.0%}"
        if self.is_duration:
            return show_duration(round(value) if abs(value) >= 10 else value)
        return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def with_summary_columns(schema: Schema, recipes: Sequence[Recipe]) -> Schema:
    """The schema with its summaries, which were fitted as plain numbers, as what they are."""
    columns = {column.name: column for column in schema.columns}
    for recipe in recipes:
        durations = {column.name for column in recipe.schema.columns if column.kind == "duration"}
        for measure in (measure for measure in recipe.measures if measure.name in columns):
            number = {each.name: getattr(columns[measure.name], each.name) for each in fields(Number)}
            column = SummaryColumn(**number, noun=recipe.noun, measure=measure, is_duration=measure.column in durations)
            # Most summaries are missing together, for want of events. An indicator for each would drown the rest.
            columns[measure.name] = column if measure.statistic == "days since last" else replace(column, missing=0)
    return replace(schema, columns=tuple(columns.values()))


def summary_columns(schema: Schema) -> list[SummaryColumn]:
    return [column for column in schema.columns if isinstance(column, SummaryColumn)]


def without_summaries(schema: Schema) -> Schema:
    return replace(schema, columns=tuple(c for c in schema.columns if not c.is_summary))


def free_to_drift(schema: Schema) -> list[str]:
    """All summaries but the count. They move together, and the events' own columns are checked for drift."""
    return [column.name for column in summary_columns(schema) if column.name != measure_name(column.noun, "count")]
