"""The executor that a --scheduler stands for."""

from collections.abc import Iterator
from contextlib import contextmanager

from aucrank._core.errors import InputError
from aucrank._distributed.executors import Executor, LocalExecutor


@contextmanager
def connect(address: str | None) -> Iterator[Executor]:
    """The executor of the Dask scheduler at `address`, or the local one for None."""
    if address is None:
        yield LocalExecutor()
        return
    try:
        from aucrank._distributed.cluster import DaskExecutor, open_client
    except ImportError as error:
        raise InputError(
            f"The scheduler {address} needs Dask, which is not installed ({error}). Run: pip install 'aucrank[dask]'"
        ) from error
    with open_client(address) as client:
        yield DaskExecutor(client)
