"""Threads over blocks of rows.

The thread count is BLAS's own, so `threadpoolctl`, `OMP_NUM_THREADS` and joblib's workers all govern it. BLAS itself
is held to one thread meanwhile: its threads spin while they wait, which slows NumPy, SciPy and anything else
that shares the cores. Work is cut into the same pieces whatever the count is.

threadpoolctl cannot see Apple's Accelerate. There the count is that of the cores, or what the variables allow.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

# A float64 block of this many cells, and one temporary of its size, stay in a core's own cache.
BLOCK_CELLS = 1 << 16

_owner = threading.Lock()
_held = threading.local()


@cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401  SciPy brings a second BLAS, which must be loaded to be found.

    return ThreadpoolController().select(user_api="blas")


def _threads_by_variables() -> int:
    # OpenMP takes a list, whose first entry is for the outermost level.
    asked = (
        os.environ.get(name, "").partition(",")[0].strip() for name in ("OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
    )
    return min([os.cpu_count() or 1, *(int(text) for text in asked if text.isdecimal() and int(text))])


@contextmanager
def one_blas_thread() -> Iterator[int]:
    """Hold BLAS to one thread, and yield how many the caller may start instead."""
    # BLAS's limit is process-wide: a second holder would restore the first one's 1 for good.
    if not _owner.acquire(blocking=False):
        yield getattr(_held, "allowed", 1)
        return
    try:
        _held.allowed = min([library.num_threads for library in _blas().lib_controllers] or [_threads_by_variables()])
        # Its threads start with the first task, and then serve every pass of a solver. The caller is one more.
        _held.pool = ThreadPoolExecutor(max(_held.allowed - 1, 1))
        with _blas().limit(limits=1), _held.pool:
            yield _held.allowed
    finally:
        _held.allowed = 1
        _owner.release()


def threads_for(n_cells: int) -> AbstractContextManager[object]:
    """Hold BLAS to one thread while the matrices are too small to repay waking the others."""
    return one_blas_thread() if n_cells < 1 << 19 else nullcontext()


def in_threads(work: Callable[[T], R], items: Sequence[T], consume: Callable[[T, R], object] | None = None) -> None:
    """Run `work` on every item on all cores, and hand the results to `consume` in order."""

    def drain(results: Iterator[R]) -> None:
        for item, result in zip(items, results, strict=True):
            if consume is not None:
                consume(item, result)

    if len(items) < 2:
        return drain(map(work, items))
    with one_blas_thread() as allowed:
        if allowed < 2:
            return drain(map(work, items))
        pending = deque(_held.pool.submit(work, item) for item in items)
        try:
            return drain(_results(pending, work, items))
        finally:
            wait([future for future in pending if not future.cancel()])


def _results(pending: deque[Future[R]], work: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """Rather than wait for the next result, the caller takes on a task that no thread has begun."""
    untried = iter(range(len(items)))
    for done in range(len(items)):
        while not pending[0].done() and (place := next(untried, None)) is not None:
            if place >= done and pending[place - done].cancel():
                pending[place - done] = _done_here(work, items[place])
        yield pending[0].result()
        pending.popleft()


def _done_here(work: Callable[[T], R], item: T) -> Future[R]:
    """As a thread of the pool would do it: with no threads of its own, and with a fault kept until its turn."""
    future, allowed, _held.allowed = Future[R](), _held.allowed, 1
    try:
        future.set_result(work(item))
    except Exception as error:
        future.set_exception(error)
    finally:
        _held.allowed = allowed
    return future


def in_order(work: Callable[[T], R], items: Iterable[T], n_threads: int) -> Iterator[R]:
    """`work` on a stream, in so many threads, with only a few items alive at a time."""
    if n_threads < 2:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(n_threads) as pool:
        pending: deque[Future[R]] = deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > n_threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def spans(stop: int, step: int, start: int = 0) -> list[slice]:
    """Consecutive slices of at most `step` that cover `start` to `stop`."""
    return [slice(first, min(first + step, stop)) for first in range(start, stop, step)]


def block_rows(width: int, least: int = 16) -> int:
    """How many rows of this width make one cache-sized block."""
    return max(least, BLOCK_CELLS // max(width, 1))


def for_blocks(work: Callable[[slice], object], n_rows: int, rows_per_block: int, blocks_per_task: int = 8) -> None:
    """Call `work` on each block of rows, on all cores. It writes its own part of the result."""

    def run(span: slice) -> None:
        for block in spans(span.stop, rows_per_block, span.start):
            work(block)

    in_threads(run, spans(n_rows, blocks_per_task * rows_per_block))


def sum_blocks(work: Callable[[slice], Any], n_rows: int, rows_per_block: int, blocks_per_task: int = 8) -> Any:
    """The sum of `work` over the blocks of rows, on all cores. `work` returns a new array; no rows give 0."""
    total: Any = 0

    def run(span: slice) -> Any:
        first, *others = spans(span.stop, rows_per_block, span.start)
        part = work(first)
        for block in others:
            part += work(block)
        return part

    def add(_: slice, part: Any) -> None:
        nonlocal total
        total = part if isinstance(total, int) else total + part

    in_threads(run, spans(n_rows, blocks_per_task * rows_per_block), add)
    return total
