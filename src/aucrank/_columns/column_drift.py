"""Counts of one column's new cells, and the test of whether they differ from those that a model was fitted on."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

# The log likelihood ratio beyond which two shares differ by more than chance: about one in a million.
_SIGNIFICANT = 12.0


@dataclass(frozen=True)
class ColumnDrift:
    rows: int
    # By cause: "missing", and the column's `drift_flags`.
    counts: Counter[str]
    # The first cell of some causes, with its place in the file.
    examples: dict[str, str]

    def merge(self, other: "ColumnDrift") -> "ColumnDrift":
        return ColumnDrift(self.rows + other.rows, self.counts + other.counts, other.examples | self.examples)

    @property
    def filled(self) -> int:
        return self.rows - self.counts["missing"]


def shares_differ(hits: int, total: int, fitted_hits: int, fitted_total: int, least: float) -> bool:
    """Whether two shares are at least `least` apart, and further than chance would put them (a G-test)."""
    if not total or abs(hits / total - fitted_hits / fitted_total) < least:
        return False
    table = np.array([[hits, total - hits], [fitted_hits, fitted_total - fitted_hits]], float)
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    return bool(xlogy(table, table / expected).sum() > _SIGNIFICANT)
