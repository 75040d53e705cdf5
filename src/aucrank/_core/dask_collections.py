"""Dask collections whose rows belong together. Dask is imported only once one of them arrives.

A shuffle, which a merge or `set_index` also does, orders the rows anew each time it runs. So columns of one dataframe
stay in step only if they come from one run of one graph.
"""

from typing import Any

import numpy as np
from scipy import sparse


def is_dask(values: Any) -> bool:
    """Whether this is a Dask array, dataframe or series."""
    return hasattr(type(values), "__dask_graph__") and hasattr(type(values), "to_delayed")


def partitions(values: Any) -> list[Any]:
    """A delayed block of whole rows for each partition."""
    if values.ndim > 1 and getattr(values, "numblocks", (1, 1))[1] > 1:
        values = values.rechunk({1: -1})
    # Optimized apart, each column would get a shuffle of its own.
    pieces = values.to_delayed(optimize_graph=False)
    return list(pieces.ravel() if isinstance(pieces, np.ndarray) else pieces)


def in_memory(*inputs: Any) -> list[Any]:
    """The inputs, with those that are Dask collections computed in one run."""
    if not any(map(is_dask, inputs)):
        return list(inputs)
    from dask.delayed import delayed

    blocks = delayed([partitions(values) if is_dask(values) else [] for values in inputs]).compute()
    return [_stacked(parts) if parts else values for values, parts in zip(inputs, blocks, strict=True)]


def _stacked(blocks: list[Any]) -> Any:
    if len(blocks) == 1:
        return blocks[0]
    if hasattr(blocks[0], "iloc"):
        import pandas as pd

        return pd.concat(blocks)
    if any(map(sparse.issparse, blocks)):
        return sparse.vstack([sparse.csr_array(block) for block in blocks], format="csr")
    concatenate: Any = np.ma.concatenate if any(map(np.ma.is_masked, blocks)) else np.concatenate
    return concatenate(blocks)
