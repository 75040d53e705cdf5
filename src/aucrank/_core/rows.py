"""Training data, in memory or in parts, behind the few passes that a fit makes over it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol, TypeVar

import numpy as np

from aucrank._core.hashing import row_hashes
from aucrank._core.labels import group_totals, random_groups
from aucrank._core.layout import Layout
from aucrank._core.matrices import is_sparse, require_finite_sums, stack_rows, take_rows
from aucrank._core.moments import Moments, column_moments, merged
from aucrank._core.protocols import Operator
from aucrank._core.types import Bools, Floats, Hashes, Ints, Matrix

T = TypeVar("T")

# The fields of `Rows` that have one entry for each row.
_VECTORS = ("groups", "weights", "reviewed", "keys", "times")


@dataclass(frozen=True)
class Design:
    """All rows as an iterative solver needs them: an operator, and a few numbers a row."""

    operator: Operator
    cells: Ints
    weights: Floats | None


class Source(Protocol):
    """Rows that can be passed over any number of times. No result depends on how they are cut into blocks."""

    @property
    def n_features(self) -> int: ...

    @property
    def is_sparse(self) -> bool: ...

    @property
    def counts(self) -> Floats:
        """How many rows of P, N and U have a weight above zero."""

    def reduce(self, work: Callable[["Rows"], T], merge: Callable[[T, T], T]) -> T:
        """Run `work` on each block where it lies, and merge the results in row order."""

    def design(self, operator: Callable[[Matrix], Operator], cells: Callable[["Rows"], Ints]) -> Design:
        """Build an operator and a cell number for every row."""


@dataclass(frozen=True)
class Rows:
    """Rows in memory: one block of a source, or a whole source. Each row knows where it came from."""

    X: Matrix
    groups: Ints
    weights: Floats | None = None
    # The number of rows in the blocks before this one.
    start: int = 0
    # Which labels came from reviewing the top of a list, and so are no random sample. None stands for none.
    reviewed: Bools | None = None
    # Rows with equal keys, such as those of one entity, share a fold. None stands for a hash of each row's values.
    keys: Hashes | None = None
    # Each row's time, on any rising scale, where the rows are compared period by period.
    times: Floats | None = None
    # The positions of rows that were picked out of a source. None for consecutive rows.
    picked_from: Ints | None = None
    layout: Layout = field(default_factory=Layout)

    def __len__(self) -> int:
        return len(self.groups)

    @property
    def n_features(self) -> int:
        return int(self.X.shape[1])

    @property
    def is_sparse(self) -> bool:
        return is_sparse(self.X)

    @cached_property
    def counts(self) -> Floats:
        return group_totals(self.groups if self.weights is None else self.groups[self.weights > 0])

    @cached_property
    def hashes(self) -> Hashes:
        return row_hashes(self.X)

    @property
    def fold_keys(self) -> Hashes:
        return self.hashes if self.keys is None else self.keys

    @property
    def positions(self) -> Ints:
        """Each row's position in the user's data."""
        return np.arange(self.start, self.start + len(self)) if self.picked_from is None else self.picked_from

    def take(self, rows: Ints) -> "Rows":
        vectors = {name: vector[rows] for name in _VECTORS if (vector := getattr(self, name)) is not None}
        positions = self.start + rows if self.picked_from is None else self.picked_from[rows]
        return Rows(take_rows(self.X, rows), picked_from=positions, layout=self.layout, **vectors)

    def before_review(self) -> "Rows":
        """The same rows with the reviewed ones unlabeled, as they were when the list was made."""
        return replace(self, groups=random_groups(self.groups, self.reviewed), reviewed=None)

    def reduce(self, work: Callable[["Rows"], T], merge: Callable[[T, T], T]) -> T:
        return work(self)

    def design(self, operator: Callable[[Matrix], Operator], cells: Callable[["Rows"], Ints]) -> Design:
        return Design(operator(self.X), cells(self), self.weights)


def joined_rows(parts: Sequence[Rows]) -> Rows:
    """The parts one below the other. What one part has for each row, such as weights, all must have."""
    if len(parts) == 1:
        return parts[0]

    def chained(name: str) -> Any:
        values = [getattr(part, name) for part in parts]
        return None if values[0] is None else np.concatenate(values)

    vectors = {name: chained(name) for name in _VECTORS}
    X = stack_rows([part.X for part in parts])
    return Rows(X, picked_from=chained("positions"), layout=parts[0].layout, **vectors)


def checked_columns(source: Source) -> Moments:
    """The mean and scatter of each column over all rows. Refuses cells that are not finite."""

    def work(rows: Rows) -> Moments:
        moments = column_moments(rows.X, rows.weights)
        require_finite_sums(moments.scatter, rows.X, rows.start)
        return moments

    return source.reduce(work, merged)
