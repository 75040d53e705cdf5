"""The few things done to an input matrix directly, whether it is dense or CSR."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy import sparse

from aucrank._core.errors import InputError
from aucrank._core.threads import block_rows, for_blocks, spans
from aucrank._core.types import Floats, Ints, Matrix


def is_sparse(X: Matrix) -> bool:
    return not isinstance(X, np.ndarray)


def take_rows(X: Matrix, rows: Ints) -> Matrix:
    """A copy of some rows."""
    # `take` is the faster way, but it first copies the whole of an array that is not C-contiguous.
    if is_sparse(X) or not (X.flags.c_contiguous or X.flags.f_contiguous):
        return X[rows]
    return X.take(rows, axis=0) if X.flags.c_contiguous else X.T.take(rows, axis=1).T


def row_range(X: Matrix, rows: slice) -> Matrix:
    """Consecutive rows, sharing X's memory."""
    if not is_sparse(X):
        return X[rows]
    starts = X.indptr[rows.start : rows.stop + 1]
    if len(starts) == len(X.indptr):
        return X
    # Slicing CSR copies it, and so does its constructor.
    view, cells = sparse.csr_array((len(starts) - 1, X.shape[1]), dtype=X.dtype), slice(starts[0], starts[-1])
    view.data, view.indices, view.indptr = X.data[cells], X.indices[cells], starts - starts[0]
    return view


def stack_rows(parts: Sequence[Matrix]) -> Matrix:
    return sparse.vstack(parts, format="csr") if is_sparse(parts[0]) else np.concatenate(parts)


def dense(X: Matrix) -> Floats:
    """A block as a float64 array, which is the block itself where it already is one."""
    return np.asarray(X.toarray() if is_sparse(X) else X, dtype=np.float64)


def as_knots(X: Matrix) -> Floats:
    """Dense, with the tiniest values, such as p-values, rounded so that 1 over the gap between any two is finite."""
    return dense(X) + 1e-290 - 1e-290


def stored_width(X: Matrix) -> int:
    """The cells stored per row."""
    return int(X.nnz // max(X.shape[0], 1) + 1 if is_sparse(X) else X.shape[1])


def map_rows(
    function: Callable[[Matrix], Any], X: Matrix, *, width: int = 0, tail: tuple[int, ...] = (), dtype: Any = np.float64
) -> Any:
    """Apply a row-wise function block by block, on all cores.

    `width` is the number of temporary cells that it needs per row, and `tail` the shape of its result for one row.
    """
    result = np.empty((X.shape[0], *tail), dtype=dtype)

    def work(block: slice) -> None:
        result[block] = function(row_range(X, block))

    # Slicing CSR has a fixed cost, and so has anything that touches a vector as wide as a sparse row.
    least = 2048 if is_sparse(X) else 16 if width == 0 else 256
    for_blocks(work, X.shape[0], block_rows(max(width, stored_width(X)), least))
    return result


@contextmanager
def unbuffered() -> Iterator[None]:
    """For broadcasting over rows of a few hundred floats, which NumPy would first copy into its buffer."""
    with np.errstate():  # It restores the size, which is the thread's own.
        np.setbufsize(64)
        yield


def require_finite(X: Matrix, first_row: int = 0) -> None:
    """Refuse NaN and infinity, naming the first such cell."""
    if X.dtype.kind != "f" or (is_sparse(X) and np.isfinite(X.data).all()):
        return
    for block in spans(X.shape[0], 8 * block_rows(stored_width(X))):
        cells = row_range(X, block)
        if np.isfinite(cells.data if is_sparse(X) else cells).all():
            continue
        stored = sparse.coo_array(cells.astype(np.float64))
        bad = int(np.isfinite(stored.data).argmin())
        raise InputError(
            f"X contains {'NaN' if np.isnan(stored.data[bad]) else 'infinity'} at row index "
            f"{first_row + block.start + stored.row[bad]}, column index {stored.col[bad]}. "
            "Fill such cells first, as aucrank.TableEncoder does, or use aucrank.rank."
        )


def require_finite_sums(sums: Floats, X: Matrix, first_row: int = 0) -> None:
    """Check X through sums of its squares that were needed anyway, which saves a pass over it."""
    if not np.isfinite(sums).all():
        require_finite(X, first_row)
        raise InputError("X or the sample weights hold values so large that their squares overflow. Rescale them.")
