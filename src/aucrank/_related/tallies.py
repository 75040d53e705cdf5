"""Running totals of each entity's events, whose results do not depend on the events' order or their blocks."""

import numpy as np

from aucrank._columns.cells import Cells
from aucrank._columns.column import Column
from aucrank._columns.kinds.category import Category
from aucrank._columns.number_parsing import HUGE
from aucrank._columns.quantity import Quantity
from aucrank._core.types import Floats, Ints
from aucrank._related.recipe import Measure, Recipe

# A number is rounded to so many decimal digits below its column's spread. Saved models rely on it.
_DIGITS = 11
_SPLIT = 2.0**26


class Tallies:
    """An event counts in one band of ages, between two windows. A window is the sum of the bands within it."""

    def __init__(self, recipe: Recipe, entities: int) -> None:
        self._columns, self._windows, self._entities = recipe.schema.columns, recipe.windows, entities
        self._shape = (max(len(self._windows), 1), entities)
        self._counts = np.zeros(self._shape, np.int64)
        self._youngest, self._oldest = np.full(entities, np.inf), np.full(entities, -np.inf)
        # One bit for each day on which the entity has an event.
        self._days = max((m.days or 0 for m in recipe.measures if m.statistic == "active days"), default=0)
        self._active = np.zeros((entities, -(-self._days // 8)), np.uint8)
        self._shares = {(m.column, m.level): np.zeros(self._shape, np.int64) for m in recipe.measures if m.level}
        added = {measure.column for measure in recipe.measures if measure.level is None}
        self._numbers = {
            c.name: _Numbers(self._shape, c.scale) for c in self._columns if isinstance(c, Quantity) and c.name in added
        }

    def add(self, entities: Ints, ages: Ints, read: list[Cells]) -> None:
        """`read` holds the cells of the recipe's columns. Every age lies within the longest window."""
        places = np.searchsorted(self._windows, ages, side="right") * self._entities + entities
        np.add.at(self._counts.ravel(), places, 1)
        np.minimum.at(self._youngest, entities, ages.astype(np.float64))
        np.maximum.at(self._oldest, entities, ages.astype(np.float64))
        byte, bit = np.divmod(ages[recent := ages < self._days], 8)
        np.bitwise_or.at(self._active.ravel(), entities[recent] * self._active.shape[1] + byte, (1 << bit).astype("u1"))
        for column, cells in zip(self._columns, read, strict=True):
            values = as_numbers(column, cells)
            if column.name in self._numbers:
                self._numbers[column.name].add(places, values)
            for (name, level), counts in self._shares.items():
                if name == column.name:
                    code = column.levels.index(level) if isinstance(column, Category) else 1
                    np.add.at(counts.ravel(), places[values == code], 1)

    def result(self, measure: Measure) -> Floats | Ints:
        """The measure of each entity, with NaN where it has no event to take it from."""
        bands = slice(None if measure.days is None else self._windows.index(measure.days) + 1)
        counts = self._counts[bands].sum(axis=0)
        match measure.statistic:
            case "count":
                return np.asarray(counts)
            case "active days":
                within = np.packbits(np.arange(self._days) < (measure.days or 0), bitorder="little")
                return np.asarray(np.bitwise_count(self._active & within).sum(axis=1, dtype=np.int64))
            case "days since last":
                return _finite(self._youngest)
            case "days since first":
                return _finite(self._oldest)
            case "span in days":
                return _finite(self._oldest - self._youngest)
            case "share":
                return _ratio(self._shares[measure.column, measure.level or ""][bands].sum(axis=0), counts)
            case statistic:
                return self._numbers[measure.column or ""].result(statistic, bands)


def as_numbers(column: Column, cells: Cells) -> Floats:
    """Each cell's value or the number of its category. NaN stands for missing, infinite and unseen."""
    if isinstance(column, Category):
        codes = column.codes(cells.values)
        return np.where(codes < 0, np.nan, codes)
    return np.where(np.abs(cells.values) < HUGE, cells.values, np.nan)


class _Numbers:
    """A sum of floats depends on their order. So they are added as whole numbers, in two parts that are both exact."""

    def __init__(self, shape: tuple[int, int], spread: float) -> None:
        self._factor = 10.0 ** np.clip(_DIGITS - np.floor(np.log10(spread)), -100, 100)
        self._counts, self._high, self._low = np.zeros(shape, np.int64), np.zeros(shape), np.zeros(shape)
        self._least, self._greatest = np.full(shape, np.inf), np.full(shape, -np.inf)

    def add(self, places: Ints, values: Floats) -> None:
        filled = ~np.isnan(values)
        places, values = places[filled], values[filled] + 0.0  # Adding 0 turns -0.0 into 0.0.
        whole = np.rint(values * self._factor)
        high = np.floor(whole / _SPLIT)
        np.add.at(self._counts.ravel(), places, 1)
        np.add.at(self._high.ravel(), places, high)
        np.add.at(self._low.ravel(), places, whole - high * _SPLIT)
        np.minimum.at(self._least.ravel(), places, values)
        np.maximum.at(self._greatest.ravel(), places, values)

    def result(self, statistic: str, bands: slice) -> Floats:
        if statistic in ("lowest", "highest"):
            return _finite(
                self._least[bands].min(axis=0) if statistic == "lowest" else self._greatest[bands].max(axis=0)
            )
        total = self._high[bands].sum(axis=0) * _SPLIT + self._low[bands].sum(axis=0)
        return np.asarray(
            (total if statistic == "total" else _ratio(total, self._counts[bands].sum(axis=0))) / self._factor
        )


def _finite(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, np.nan)


def _ratio(totals: Floats, counts: Ints) -> Floats:
    return np.asarray(totals / np.where(counts > 0, counts, np.nan))
