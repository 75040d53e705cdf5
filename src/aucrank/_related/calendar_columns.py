"""Columns of events that only restate the date, such as a week's number. Their summaries would mean nothing later."""

import numpy as np

from aucrank._columns import Schema
from aucrank._columns.cells import Cells
from aucrank._columns.quantity import Quantity
from aucrank._core.types import Ints
from aucrank._related.tallies import as_numbers

# Such a column has at most this share of its variance within the days.
_WITHIN_DAYS = 0.05
# With fewer entities on a usual day, any column that follows the entity would seem to follow the date.
_LEAST_ENTITIES = 3


class CalendarCheck:
    def __init__(self, schema: Schema, days: int) -> None:
        self._columns = schema.columns
        # For each column and day: the number of values, their sum and their sum of squares.
        self._sums = np.zeros((len(self._columns), 3, days))

    def add(self, ages: Ints, read: list[Cells]) -> None:
        days = self._sums.shape[2]
        for column, cells, sums in zip(self._columns, read, self._sums, strict=True):
            values = as_numbers(column, cells)
            if isinstance(column, Quantity):
                values = (values.clip(column.low, column.high) - column.center) / column.scale
            rows = ~np.isnan(values) & (ages < days)
            sums += [np.bincount(ages[rows], weights, days) for weights in (None, values[rows], values[rows] ** 2)]

    def names(self, active_days: int) -> list[str]:
        """`active_days` is the sum over the entities."""
        found = []
        for column, sums in zip(self._columns, self._sums, strict=True):
            counts, totals, squares = sums[:, sums[0] > 0]
            if 1 < len(counts) <= min(active_days, counts.sum()) / _LEAST_ENTITIES:
                within = (squares.sum() - (totals**2 / counts).sum()) / (counts.sum() - len(counts))
                overall = (squares.sum() - totals.sum() ** 2 / counts.sum()) / counts.sum()
                found += [column.name] * bool(within < _WITHIN_DAYS * overall)
        return found
