"""Where a job's passes run: on this machine's cores or on a Dask cluster, with progress and a scratch folder."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

from aucrank._core.errors import InputError
from aucrank._core.scratch import scratch_folder
from aucrank._core.threads import in_order, one_blas_thread
from aucrank._distributed.connecting import connect
from aucrank._distributed.executors import Executor
from aucrank._io.databases.urls import is_url
from aucrank._jobs.progress import Progress

A = TypeVar("A")
R = TypeVar("R")

# Each thread holds a block and its features, so more of them would cost more memory than they save time.
_MOST_THREADS = 8


@dataclass(frozen=True)
class Runner:
    executor: Executor
    is_local: bool
    progress: Progress
    # For scores that wait to be written.
    scratch: Path

    @property
    def tick(self) -> Callable[[int], None] | None:
        """What a part calls after each block. Workers cannot, so they are followed part by part."""
        return self.progress.advance if self.is_local else None

    def follow(self, title: str, sizes: Sequence[int]) -> Callable[[int, int], None]:
        """The executor's callback for passes over parts of these sizes, which are 0 where unknown."""

        def report(done: int, _: int) -> None:
            if not done:
                self.progress.begin(title, sum(sizes) or None)
            elif not self.is_local:
                self.progress.advance(sizes[done - 1])

        return report


@contextmanager
def start(
    scheduler: str | None = None, progress: Progress | None = None, output: str | None = None
) -> Iterator[Runner]:
    """A cluster's scratch folder lies beside the output, where workers on other machines are likeliest to see it."""
    output = None if is_url(output) else output
    shared = scheduler is not None and output is not None and (Path(output).is_file() or not Path(output).exists())
    folder = Path(output).resolve().parent if shared and output else None
    with connect(scheduler) as executor, ExitStack() as cleanup:
        try:
            scratch = cleanup.enter_context(scratch_folder(folder))
        except OSError as error:
            raise InputError(f"Cannot make a temporary folder: {error}. Free some space, or set TMPDIR.") from error
        yield Runner(executor, scheduler is None, progress or Progress(), scratch)


def in_parallel(work: Callable[[A], R], items: Iterable[A]) -> Iterator[R]:
    """`work` on a stream of blocks, on all cores and in order, with only a few blocks alive at a time."""
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2:
        yield from map(work, first)
        return
    items = chain((first.pop(0) for _ in range(2)), items)
    with one_blas_thread() as allowed:
        yield from in_order(work, items, min(allowed, _MOST_THREADS))
