"""Comparing new rows with those that a schema was fitted on."""

import shlex
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import numpy as np

from aucrank._columns.cells import Cells, as_text, shorten
from aucrank._columns.column import Column
from aucrank._columns.column_drift import ColumnDrift, shares_differ
from aucrank._columns.evidence import merge_by_name
from aucrank._columns.schema import Schema
from aucrank._core.types import Matrix
from aucrank._io.table import Block

# The causes whose warnings quote a cell.
_QUOTED = ("unreadable", "unseen")


@dataclass(frozen=True)
class Drift:
    """Counts of each column's cells, which add up over blocks. `Drift()` has seen nothing."""

    columns: dict[str, ColumnDrift] = field(default_factory=dict)

    def merge(self, other: "Drift") -> "Drift":
        return Drift(merge_by_name(self.columns, other.columns))

    def warnings(self, schema: Schema, allowed: Collection[str] = ()) -> list[str]:
        """What was misread or has changed, for each column and cause. `allowed` columns may change."""
        causes, warnings = {cause for new in self.columns.values() for cause in +new.counts}, []
        for column in (column for column in schema.columns if column.name in self.columns):
            new, flag = self.columns[column.name], f"--allow-drift {shlex.quote(column.name)}"
            changes = () if column.name in allowed else _changes(column, new, schema.rows)
            findings = [*column.misreadings(new, causes), *(f"{text} To accept it, pass {flag}." for text in changes)]
            warnings += [f"Column {column.name!r} {finding}" for finding in findings]
        return warnings


def transform_checked(schema: Schema, block: Block) -> tuple[Matrix, Drift]:
    """The block's features and its drift, from one reading of its cells."""
    read, drift = read_checked(schema, block)
    return schema.encode(block, read), drift


def read_checked(schema: Schema, block: Block) -> tuple[list[Cells], Drift]:
    read = schema.read(block)
    counts = {column.name: _count(column, cells, block) for column, cells in zip(schema.columns, read, strict=True)}
    return read, Drift(counts)


def _count(column: Column, cells: Cells, block: Block) -> ColumnDrift:
    new = ColumnDrift(block.frame.height, Counter(missing=int(np.count_nonzero(cells.missing))), {})
    for cause, flagged in column.drift_flags(cells):
        new.counts[cause] = int(np.count_nonzero(flagged))
        if cause in _QUOTED and new.counts[cause]:
            first = int(flagged.argmax())
            cell = as_text(block.frame[column.name].slice(first, 1))[0]
            new.examples[cause] = f"{shorten(cell)!r} ({block.locate(first)})"
    return new


def _changes(column: Column, new: ColumnDrift, fitted_rows: int) -> Iterator[str]:
    empty, before = new.counts["missing"] - new.counts["unreadable"], column.missing / fitted_rows
    # A few rows are too few for the test of shares, yet may show that a column is no longer filled in.
    emptied = empty == new.rows > 0 and before**new.rows < 1e-3
    if emptied or shares_differ(empty, new.rows, column.missing, fitted_rows, 0.1):
        yield f"is empty in {empty / new.rows:.0%} of the rows, against {before:.0%} when the model was fitted."
    yield from column.changes(new, fitted_rows - column.missing)
