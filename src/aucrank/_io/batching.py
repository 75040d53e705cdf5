"""Gathering small things into large ones, since each block of a pass has a fixed cost for each of its columns."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def batched_by_size(items: Iterable[T], size: Callable[[T], float], target: float) -> Iterator[list[T]]:
    """Consecutive items, in lists that end as soon as their sizes add up to `target`."""
    batch, total = [], 0.0
    for item in items:
        batch.append(item)
        total += size(item)
        if total >= target:
            yield batch
            batch, total = [], 0.0
    if batch:
        yield batch
