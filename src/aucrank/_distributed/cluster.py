"""The executor on a dask.distributed cluster.

Nothing is scattered: every value on a worker comes from a task, which the scheduler runs again if the worker dies.
"""

import asyncio
import logging
import pkgutil
import time
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice, takewhile
from typing import Any, Generic, TypeVar

from dask.delayed import Delayed, delayed
from distributed import Client, KilledWorker
from distributed.comm.core import CommClosedError

from aucrank._core.errors import InputError
from aucrank._core.version import VERSION
from aucrank._distributed.executors import Held, PartsDone, reported

A = TypeVar("A")
R = TypeVar("R")
T = TypeVar("T")

# Seconds to wait for a scheduler to answer, and then for its first worker.
CONNECT_SECONDS = 5.0
# Seconds to wait for a worker to come back after the last one died.
RESTART_SECONDS = 15.0

_TASKS_PER_THREAD = 8


class DaskExecutor:
    """A part may also be a Dask `Delayed`, whose value the function then gets."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._address = client.scheduler.address
        self._window = _TASKS_PER_THREAD * max(self._n_threads(), 2)

    def map(self, function: Callable[[A], R], parts: Sequence[A], progress: PartsDone | None = None) -> Iterator[R]:
        # Delayed parts go as one graph, so that the steps which they share run once.
        window = len(parts) if parts and isinstance(parts[0], Delayed) else self._window
        results = self._in_order(partial(self._start, function), parts, window)
        return reported(results, len(parts), progress)

    def hold(self, function: Callable[[A], Iterable[T]], parts: Sequence[A]) -> Held[T]:
        with self._faults():
            return _HeldOnWorkers(self, self._start(lambda part: list(function(part)), parts))

    def run_on(self, calls: Sequence[tuple[Callable[[Any], R], Any]]) -> Iterator[R]:
        """Each function on the value of its future, where that value lies."""

        def start(batch: Sequence[tuple[Callable[[Any], R], Any]]) -> list[Any]:
            return list(self._client.map(_call, *zip(*batch, strict=True), key=_new_key(), pure=False))

        return self._in_order(start, calls, self._window)

    def _start(self, function: Callable[[A], R], parts: Sequence[A]) -> list[Any]:
        if parts and isinstance(parts[0], Delayed):
            task = delayed(partial(_call, function), name=_new_key(), pure=False)
            return list(self._client.compute([task(part) for part in parts]))
        # Inside a partial, Dask does not take a part's tuples and strings for tasks and keys.
        return list(self._client.map(_call, [partial(function, part) for part in parts], key=_new_key(), pure=False))

    def _in_order(self, start: Callable[[Sequence[A]], list[Any]], items: Sequence[A], window: int) -> Iterator[Any]:
        """Keep up to `window` tasks under way. Dropping their futures, as an error does, cancels the rest."""
        pending: deque[Any] = deque()
        started = 0
        try:
            while pending or started < len(items):
                with self._faults():
                    if started < len(items) and len(pending) <= window // 2:
                        batch = items[started : started + window - len(pending)]
                        pending.extend(start(batch))
                        started += len(batch)
                    results = self._next_results(pending)
                yield from results
        finally:
            pending.clear()

    def _next_results(self, pending: deque[Any]) -> list[Any]:
        """Wait for the first task, and fetch with it the finished ones that follow."""
        self._wait_for(pending[0])
        following = takewhile(lambda future: future.status == "finished", islice(pending, 1, self._window))
        ready = [pending[0], *following]
        # A result that is lost with its worker is computed again, so fetching too can wait for a worker.
        fetch = self._client.gather(ready, asynchronous=True)
        fetching = asyncio.run_coroutine_threadsafe(fetch, self._client.loop.asyncio_loop)
        try:
            self._wait_for(fetching)
            results = list(fetching.result())
        finally:
            fetching.cancel()
        for _ in ready:
            pending.popleft()
        return results

    def _wait_for(self, future: Any) -> None:
        """Until it is done, or the cluster has been without workers for too long."""
        last_worker = time.monotonic()
        while True:
            try:
                future.exception(timeout=1)  # Waits without fetching.
                return
            except TimeoutError:
                if self._n_threads():
                    last_worker = time.monotonic()
                elif time.monotonic() - last_worker > RESTART_SECONDS:
                    raise _no_workers(self._address) from None

    def _n_threads(self) -> int:
        try:
            return sum(self._client.nthreads().values())
        except OSError as error:
            raise _stopped(self._address) from error

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            with warnings.catch_warnings():
                # Dask would have large arguments scattered, but those are lost with their worker.
                warnings.filterwarnings("ignore", "Sending large graph")
                yield
        except KilledWorker as error:
            raise InputError(
                f"Several workers of {self._address} died on the same part, the last at {error.last_worker.address}. "
                "They may have run out of memory: give them more, or cut the data into smaller parts."
            ) from error
        except Exception as error:
            if isinstance(error, CancelledError | CommClosedError) or self._client.status != "running":
                raise _stopped(self._address) from error
            raise


@dataclass(frozen=True)
class _HeldOnWorkers(Generic[T]):
    executor: DaskExecutor
    futures: list[Any]

    def map(self, function: Callable[[Sequence[T], A], R], arguments: Mapping[int, A]) -> Iterator[R]:
        calls = [(partial(_with, function, argument), self.futures[part]) for part, argument in arguments.items()]
        return self.executor.run_on(calls)


@contextmanager
def open_client(address: str) -> Iterator[Any]:
    """A client of a scheduler that has workers, all of which run this version of aucrank."""
    if not address.strip():  # Dask would start a cluster of its own.
        raise InputError("The scheduler's address is empty. Give one such as tcp://127.0.0.1:8786.")
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Check the address, or start one with `dask scheduler`."
        ) from error
    with _quiet_client(), client:
        _require_workers(client, address)
        yield client


@contextmanager
def _quiet_client() -> Iterator[None]:
    """A client logs its attempts to reach a dead scheduler. Our own message says all that they do."""
    logger = logging.getLogger("distributed.client")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)


def _require_workers(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        versions = client.run(pkgutil.resolve_name, "aucrank:__version__", on_error="return")
    except TimeoutError:
        raise _no_workers(address) from None
    except OSError as error:
        raise _stopped(address) from error
    for worker, version in versions.items():
        if isinstance(version, ImportError | str) and version != VERSION:
            found = f"aucrank {version}" if isinstance(version, str) else "no aucrank"
            raise InputError(f"The worker at {worker} has {found}. Install aucrank {VERSION} on every machine.")


def _no_workers(address: str) -> InputError:
    return InputError(f"The Dask scheduler at {address} has no workers. Start some with `dask worker {address}`.")


def _stopped(address: str) -> InputError:
    return InputError(f"The Dask scheduler at {address} stopped or dropped the work. Restart it and run again.")


def _new_key() -> str:
    return f"aucrank-{uuid.uuid4().hex}"


def _call(function: Callable[..., R], *arguments: Any) -> R:
    return function(*arguments)


def _with(function: Callable[[T, A], R], argument: A, items: T) -> R:
    return function(items, argument)
