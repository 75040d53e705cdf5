"""Checks of what a user hands to an estimator: the rows and the arguments."""

import os
import secrets
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.utils.validation import check_array, column_or_1d, validate_data

from aucrank._core.arguments import read_count, read_number, require_fraction
from aucrank._core.dask_collections import in_memory, is_dask
from aucrank._core.errors import InputError
from aucrank._core.labels import Labels, U, as_vector, missing_labels, read_labels
from aucrank._core.matrices import require_finite
from aucrank._core.rows import Rows
from aucrank._core.types import Bools, Floats, Hashes, Matrix

# Coding a row solves a system of this size.
MOST_HYPERPLANES = 1000
OR_CV = ', or "cv" to tune it'

_ENCODE = "Encode it as numbers with aucrank.TableEncoder, or use aucrank.rank, which takes any table."


def read_matrix(X: Any, estimator: Any = None, *, reset: bool = False) -> Matrix:
    """X as a numeric array, which is not copied, or as canonical float64 CSR. Its cells are not looked at yet."""
    (X,) = in_memory(X)
    if np.ma.is_masked(X):
        raise InputError("X is a masked array, and its mask would be ignored. Fill the masked cells first.")
    if isinstance(X, str | os.PathLike) or type(X).__name__ == "LazyFrame":
        raise InputError(f"X is a {type(X).__name__}. Read its rows into memory first, or use aucrank.rank.")
    _require_numeric_columns(X)
    options = {"accept_sparse": "csr", "dtype": "numeric", "ensure_all_finite": False}
    try:
        X = check_array(X, **options) if estimator is None else validate_data(estimator, X, reset=reset, **options)
    except ValueError as error:
        if not any(isinstance(cell, str | bytes) for cell in np.asarray(X, dtype=object).flat):
            raise
        raise InputError(f"X holds text ({error}). {_ENCODE}") from error
    if sparse.issparse(X):
        X = sparse.csr_array(X, dtype=np.float64)
        if not X.has_canonical_format:
            X = X.copy()
            X.sum_duplicates()
        return X
    if X.dtype.kind not in "biuf":
        raise InputError(f"X has the type {X.dtype}. {_ENCODE}")
    return X


def _require_numeric_columns(X: Any) -> None:
    """Name a frame's first column that is not numbers. polars would turn a time into a count of some unit, unasked."""
    if not (hasattr(X, "columns") and hasattr(X, "dtypes")):
        return
    for place, (name, dtype) in enumerate(zip(X.columns, X.dtypes, strict=True)):
        if hasattr(dtype, "is_numeric"):  # polars
            numeric = dtype.is_numeric() or str(dtype) in ("Boolean", "Null")
        else:
            kind = getattr(dtype, "kind", "f")
            numeric = kind in "biufc" or (kind == "O" and _holds_numbers(X.iloc[:, place]))
        if not numeric:
            raise InputError(f"The column {name!r} of X has the type {dtype}. {_ENCODE}")


def _holds_numbers(column: Any) -> bool:
    try:
        np.asarray(column, dtype=np.float64)
    except (TypeError, ValueError):
        return False
    return True


def checked_result(model: Callable[[Matrix], Floats], X: Matrix, first_row: int = 0) -> Floats:
    """A model's numbers for some rows. Refuses cells that are not finite, or so large that the result is NaN."""
    require_finite(X, first_row)
    result = model(X)
    if (lost := np.isnan(result)).any():
        raise InputError(
            f"X holds a value so large at row index {first_row + lost.nonzero()[0][0]} that the model overflows. "
            "If it stands for a missing value, fill it as in training."
        )
    return result


def read_vector(y: ArrayLike, n_rows: int | None = None) -> NDArray[Any]:
    """`as_vector`, with scikit-learn's warning about a column, and a check of the length."""
    if len(getattr(y, "shape", ())) == 2 and not np.ma.is_masked(y):
        y = column_or_1d(y, warn=True)
    values = as_vector(y)
    if n_rows is not None:
        require_one_label_a_row(len(values), n_rows)
    return values


def require_one_label_a_row(n_labels: int, n_rows: int) -> None:
    if n_labels != n_rows:
        raise InputError(
            f"X and y have inconsistent numbers of samples: {n_rows} and {n_labels}. "
            "Give one label a row, with NaN for an unlabeled one."
        )


def read_target(y: ArrayLike, n_rows: int) -> Labels:
    return read_labels(read_vector(y, n_rows))


def read_reviewed(reviewed: ArrayLike | None, n_rows: int) -> Bools | None:
    if is_dask(reviewed):
        raise InputError(
            "reviewed is a Dask collection, whose rows could come in another order than those of X. Persist the "
            "dataframe, and pass reviewed.compute()."
        )
    mask = None if reviewed is None else np.asarray(reviewed)
    if mask is not None and (mask.shape != (n_rows,) or mask.dtype != bool):
        raise InputError(
            f"reviewed has shape {mask.shape} and type {mask.dtype}. Give True or False for each of the {n_rows} rows."
        )
    return mask


def read_entities(groups: ArrayLike | None, n_rows: int, start: int = 0) -> Hashes | None:
    """Fold keys from scikit-learn's `groups`. A row whose group is missing is an entity by itself."""
    if groups is None:
        return None
    import polars as pl  # Slow to import, and the estimators need it for nothing else.

    from aucrank._matching.entities import entity_keys

    values = require_one_entity_a_row(groups, n_rows)
    names = pl.Series(np.where(missing_labels(values), "", values.astype(str)))
    return entity_keys([names], np.arange(start, start + n_rows))


def require_one_entity_a_row(groups: ArrayLike, n_rows: int) -> NDArray[Any]:
    values = np.asarray(groups, dtype=object if isinstance(groups, list | tuple) else None)
    if values.shape != (n_rows,):
        raise InputError(
            f"groups has shape {values.shape}. Give one value, such as an ID, for each of the {n_rows} rows."
        )
    return values


def checked_rows(rows: Rows) -> Rows:
    """Refuse the faults that no later pass would see."""
    if rows.weights is not None and not rows.weights.all():  # Passes skip the rows of weight 0.
        require_finite(rows.X, rows.start)
    if rows.reviewed is not None and (unlabeled := rows.positions[rows.reviewed & (rows.groups == U)]).size:
        raise InputError(
            f"reviewed is True at index {unlabeled[0]}, but that row is unlabeled. Label it, or set it to False."
        )
    return rows


def distinct_labels(*vectors: ArrayLike) -> NDArray[Any]:
    """Each value of some label vectors once, NaN included. They follow the label rules if the vectors together do."""
    values = _chained([as_vector(vector) for vector in vectors])
    if values.dtype != object:
        return np.unique(values)
    distinct = {"" if isinstance(value, float) and value != value else (value,): value for value in values}
    return np.array(list(distinct.values()), dtype=object)


def read_labels_among(values: NDArray[Any], known: NDArray[Any]) -> Labels:
    """The groups of some labels, read as part of a whole that also holds the `known` values."""
    labels = read_labels(_chained([known, values]))
    return Labels(labels.groups[len(known) :], labels.classes)


def _chained(vectors: list[NDArray[Any]]) -> NDArray[Any]:
    vectors = [vector for vector in vectors if len(vector)] or vectors[:1]
    # NumPy would turn numbers into text to match the text beside them.
    alike = len({vector.dtype.kind in "US" for vector in vectors}) == 1
    return np.concatenate(vectors, dtype=None if alike else object)


def forget_fit(estimator: Any) -> None:
    """A failed refit must not leave the old model under new column names."""
    for name in [name for name in vars(estimator) if name.endswith("_") and not name.startswith("_")]:
        delattr(estimator, name)


def read_seed(random_state: Any) -> int:
    if random_state is None:
        return secrets.randbits(31)
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    return read_count("random_state", random_state, least=0, most=2**32 - 1)


def read_tunable(name: str, value: Any, *, zero: bool = False) -> float | None:
    """A number, or None for "cv"."""
    return None if is_cv(value) else read_number(name, value, zero=zero, also=OR_CV)


def is_cv(value: Any) -> bool:
    return isinstance(value, str) and value == "cv"


def read_max_fpr(value: Any) -> float | None:
    """None where every pair counts."""
    if value is not None:
        require_fraction("max_fpr", read_number("max_fpr", value, also=", or None"), one=True)
    return None if value is None or value == 1 else float(value)
