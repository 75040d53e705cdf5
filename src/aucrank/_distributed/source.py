"""A `Source` whose rows are read part by part, wherever an executor runs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import numpy as np

from aucrank._core.errors import InputError
from aucrank._core.labels import GROUPS
from aucrank._core.protocols import Operator
from aucrank._core.rows import Design, Rows
from aucrank._core.types import Floats, Ints, Matrix
from aucrank._distributed.executors import Executor, LocalExecutor, PartsDone
from aucrank._distributed.operator import joined_design

T = TypeVar("T")

# Yields the same blocks at every call, each with its `start` in the whole source. It may yield none.
RowsPart = Callable[[], Iterable[Rows]]


@dataclass(frozen=True)
class PartitionedSource:
    """Every pass reads the parts again, a block at a time. Either all blocks have weights or none has."""

    parts: Sequence[RowsPart]
    # How many rows of P, N and U have a weight above zero.
    counts: Floats
    n_features: int
    is_sparse: bool = False
    executor: Executor = field(default_factory=LocalExecutor)
    # Follows each pass of `reduce`.
    progress: PartsDone | None = None

    def reduce(self, work: Callable[[Rows], T], merge: Callable[[T, T], T]) -> T:
        """Each part merges its own blocks' results, and sends back that one value."""
        by_part = self.executor.map(partial(_reduce_part, work, merge), self.parts, self.progress)
        counts, results = _merged(by_part, merge)
        self._require_unchanged(int(np.abs(counts - self.counts).sum()))
        return results[0]

    def design(self, operator: Callable[[Matrix], Operator], cells: Callable[[Rows], Ints]) -> Design:
        """The blocks' operators stay with the executor until the design is dropped."""

        def designs(part: RowsPart) -> Iterator[Design]:
            return (rows.design(operator, cells) for rows in part() if len(rows))

        design = joined_design(self.executor.hold(designs, self.parts), len(self.parts))
        found = len(design.cells) if design.weights is None else np.count_nonzero(design.weights)
        self._require_unchanged(int(found - self.counts.sum()))
        return design

    def _require_unchanged(self, difference: int) -> None:
        if difference:
            raise InputError(
                "The rows or their labels changed between two passes over them. Fit on data that nothing else is "
                "writing to, and compute any random selection of rows before the fit."
            )


def _reduce_part(work: Callable[[Rows], T], merge: Callable[[T, T], T], part: RowsPart) -> tuple[Floats, list[T]]:
    return _merged(((rows.counts, [work(rows)]) for rows in part() if len(rows)), merge)


def _merged(found: Iterable[tuple[Floats, list[T]]], merge: Callable[[T, T], T]) -> tuple[Floats, list[T]]:
    """Add up counts and merge results, of which there is one, or none where there were no rows."""
    total: Any = np.zeros(len(GROUPS))
    kept: list[T] = []
    for counts, results in found:
        total += counts
        kept = [merge(kept[0], results[0])] if kept and results else kept or results
    return total, kept
