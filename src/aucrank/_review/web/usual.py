"""What is usual in a column, to set beside a row's own cell."""

import numpy as np
import polars as pl

from aucrank._columns.cells import as_written, shorten
from aucrank._columns.column import Column

# With fewer distinct numbers, the commonest says more than a range does.
_FEW_VALUES = 5
_LEAST_SHARE = 0.05


def usual_value(column: Column, sample: pl.Series) -> str:
    """The middle half of numbers and dates, or else the commonest value, as the table itself writes them."""
    cells, written = column.read(sample), as_written(sample)
    if (blank := cells.missing.mean()) > 0.5:
        return f"blank ({blank:.0%})"
    filled = np.flatnonzero(~cells.missing)
    if isinstance(cells.values, np.ndarray) and cells.values.ndim > 1:
        return ""
    values = pl.Series(cells.values[filled])
    if column.ordered and values.n_unique() > _FEW_VALUES:
        low, high = written.gather(filled[values.arg_sort().to_numpy()[[len(filled) // 4, 3 * len(filled) // 4]]])
        if low != high:
            return f"{shorten(low)} to {shorten(high)}"
    is_commonest = (values == values.mode().sort()[0]).to_numpy()
    share = is_commonest.sum() / len(sample)
    return (
        f"{shorten(written[int(filled[is_commonest.argmax()])])} ({share:.0%})" if share >= _LEAST_SHARE else "varied"
    )
