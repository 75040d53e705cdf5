"""Steps that commands share. Like the commands, they import nothing heavy until they run."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from aucrank._cli import terminal
from aucrank._core.errors import InputError, InstallationError
from aucrank._core.tree_library import lightgbm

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


@contextmanager
def threads_to_fit(jobs: int | None, method: str) -> Iterator[None]:
    """`threads`, for a command that fits a model. It spares a process of our own a second of imports."""
    is_ours = "numpy" not in sys.modules
    if is_ours:
        gc.set_threshold(50_000)  # By default, the imports alone set off hundreds of collections.
        bytes(33_000_000)  # Once it has freed a block this large, glibc reuses smaller ones instead of mapping anew.
    with threads(jobs):
        if is_ours and method == "auto":  # The other methods need scikit-learn in any case.
            _import_lightgbm_alone()
        yield


def _import_lightgbm_alone() -> None:
    """LightGBM imports these wherever it finds them, for parts of it that no command uses."""
    unused = [name for name in ("sklearn", "pandas", "dask") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(unused))  # type: ignore[arg-type]
    try:
        with suppress(InstallationError):  # It is raised again if trees are needed.
            lightgbm()
    finally:
        for name in unused:
            del sys.modules[name]


def for_screen(listing: "Listing") -> "Listing":
    """A list that goes to a terminal, with its control characters made harmless."""
    if listing.path is None and sys.stdout.isatty():
        return replace(listing, frames=map(terminal.inert_frame, listing.frames))
    return listing
