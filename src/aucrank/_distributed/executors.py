"""Running one function on every part of some data, here or on a cluster."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from aucrank._distributed.spill import SpillFile

A = TypeVar("A")
R = TypeVar("R")
T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

# Told (parts done, parts in all), on the caller's thread: first with 0, then after each part.
PartsDone = Callable[[int, int], object]


class Held(Protocol[T_co]):
    """A list of items for each part, kept outside the caller's memory for as long as this object lives."""

    def map(self, function: Callable[[Sequence[T_co], A], R], arguments: Mapping[int, A]) -> Iterator[R]:
        """`function(items, argument)` for each part whose number is a key, in the order of the keys."""


class Executor(Protocol):
    """Functions and parts must pickle, as closures do, and may run twice for one part if a worker dies."""

    def map(self, function: Callable[[A], R], parts: Sequence[A], progress: PartsDone | None = None) -> Iterator[R]:
        """`function(part)` for each part, in order. Only a few results exist at a time: merge them as they come.

        The first part to fail, in that order, raises its own exception here.
        """

    def hold(self, function: Callable[[A], Iterable[T]], parts: Sequence[A]) -> Held[T]:
        """Keep the items that `function` yields for each part, where they were made."""


class LocalExecutor:
    """One part after another, in this process. Held items go to a temporary file."""

    def map(self, function: Callable[[A], R], parts: Sequence[A], progress: PartsDone | None = None) -> Iterator[R]:
        return reported((function(part) for part in parts), len(parts), progress)

    def hold(self, function: Callable[[A], Iterable[T]], parts: Sequence[A]) -> Held[T]:
        spill = SpillFile()
        return _HeldHere([spill.keep(function(part)) for part in parts])


@dataclass(frozen=True)
class _HeldHere(Generic[T]):
    items: Sequence[Sequence[T]]

    def map(self, function: Callable[[Sequence[T], A], R], arguments: Mapping[int, A]) -> Iterator[R]:
        return (function(self.items[part], argument) for part, argument in arguments.items())


def reported(results: Iterable[R], total: int, progress: PartsDone | None) -> Iterator[R]:
    """Pass results on, telling `progress` of each."""
    if progress is not None:
        progress(0, total)
    for done, result in enumerate(results, start=1):
        if progress is not None:
            progress(done, total)
        yield result
