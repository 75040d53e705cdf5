"""Steps that commands share. Like the commands, they import nothing heavy until they run."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from aucrank._cli import terminal
from aucrank._core.errors import InputError

if TYPE_CHECKING:
    from aucrank._jobs.outputs import Listing


def list_path(output: str | None, json: bool) -> str | None:
    if json and output in (None, "-"):
        raise InputError("--json prints the summary on standard output, so the rows need a file. Add -o FILE.")
    return None if output == "-" else output


@contextmanager
def threads(jobs: int | None) -> Iterator[None]:
    if jobs is None:
        yield
        return
    if jobs < 1:
        raise InputError(f"--jobs is {jobs}. Give a number of threads, at least 1.")
    jobs = min(jobs, os.cpu_count() or jobs)
    if "polars" not in sys.modules:  # Each library reads its variable once, as it loads.
        variables = (
            "POLARS_MAX_THREADS",
            "OMP_NUM_THREADS",
            "OPENBLAS_NUM_THREADS",
            "MKL_NUM_THREADS",
            "VECLIB_MAXIMUM_THREADS",
        )
        os.environ.update(dict.fromkeys(variables, str(jobs)))
    from threadpoolctl import threadpool_limits

    with threadpool_limits(jobs):
        yield


def for_screen(listing: "Listing") -> "Listing":
    """A list that goes to a terminal, with its control characters made harmless."""
    if listing.path is None and sys.stdout.isatty():
        return replace(listing, frames=map(terminal.inert_frame, listing.frames))
    return listing
