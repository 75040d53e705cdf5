"""Dask arrays and dataframes as input. This module imports Dask, so it is imported only when they arrive."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from dask.array.core import concatenate, from_delayed
from dask.base import compute, get_scheduler
from dask.delayed import Delayed, delayed
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.validation import validate_data

from aucrank._core.dask_collections import is_dask, partitions
from aucrank._core.errors import InputError
from aucrank._core.labels import GROUPS, Labels, read_labels, read_weights
from aucrank._core.matrices import dense
from aucrank._core.protocols import Scorer
from aucrank._core.rows import Rows, joined_rows
from aucrank._core.types import Floats, Ints, Matrix
from aucrank._distributed.executors import Executor, LocalExecutor
from aucrank._distributed.source import PartitionedSource, RowsPart
from aucrank._estimators.inputs import (
    checked_result,
    checked_rows,
    distinct_labels,
    read_entities,
    read_labels_among,
    read_matrix,
    read_reviewed,
    read_vector,
    require_one_entity_a_row,
    require_one_label_a_row,
)


@dataclass(frozen=True)
class _Columns:
    """What every partition of X must look like."""

    width: int
    names: tuple[Any, ...] | None
    is_sparse: bool

    def read(self, block: Any) -> Matrix:
        names = tuple(block.columns) if hasattr(block, "columns") else None
        if self.names is not None and names != self.names:
            raise InputError(
                f"it has the columns {list(names or ())}, but the dataframe has {list(self.names)}. "
                "Give every partition the same columns, in the same order."
            )
        if block.shape[1:] != (self.width,):
            raise InputError(f"its shape is {block.shape}, but X has {self.width} columns. Give them all as many.")
        X = read_matrix(block) if block.shape[0] else np.zeros(block.shape)
        if sparse.issparse(X) == self.is_sparse:
            return X
        return sparse.csr_array(X, dtype=np.float64) if self.is_sparse else dense(X)


def read_collections(
    estimator: Any, X: Any, y: Any, sample_weight: Any, groups: Any = None, reviewed: Any = None, *, reset: bool
) -> tuple[PartitionedSource, NDArray[Any]]:
    """X's partitions as a source, and the classes. Labels and weights are matched to rows by position."""
    columns = _checked(estimator, X, reset=reset)
    pieces = [partitions(values) if is_dask(values) else [] for values in (X, y, sample_weight, groups)]
    bounds, label_bounds, weight_bounds, group_bounds = _bounds((X, y, sample_weight, groups), pieces)
    n_rows = int(bounds[-1])
    if n_rows == 0:
        raise InputError("X has no rows. Give at least one row each of two groups.")
    if is_dask(y):
        require_one_label_a_row(int(label_bounds[-1]), n_rows)
        labels = _aligned(pieces[1], label_bounds, bounds)
    else:
        labels = _cut(read_vector(y, n_rows), bounds)
    if not is_dask(sample_weight):
        weights = _cut(read_weights(sample_weight, n_rows), bounds)
    elif weight_bounds[-1] == n_rows:
        weights = _aligned(pieces[2], weight_bounds, bounds)
    else:
        raise InputError(f"sample_weight has {weight_bounds[-1]} rows. Give one weight for each of the {n_rows} rows.")
    if not is_dask(groups):
        entities = _cut(None if groups is None else require_one_entity_a_row(groups, n_rows), bounds)
    elif group_bounds[-1] == n_rows:
        entities = _aligned(pieces[3], group_bounds, bounds)
    else:
        raise InputError(f"groups has {group_bounds[-1]} rows. Give one value for each of the {n_rows} rows.")

    origins = _cut(read_reviewed(reviewed, n_rows), bounds)
    filled = np.flatnonzero(np.diff(bounds)).tolist()
    tallies = compute(*(delayed(_tally)(labels[part], weights[part], part) for part in filled))
    known = distinct_labels(*(values for values, _ in tallies))
    classes = read_labels(known).classes
    counts = np.sum([np.bincount(read_labels_among(v, known).groups, n, len(GROUPS)) for v, n in tallies], axis=0)
    parts = [
        delayed(partial(_read_part, columns, known, part, int(bounds[part])))(
            pieces[0][part], labels[part], weights[part], entities[part], origins[part]
        )
        for part in filled
    ]
    executor = _cluster_executor()
    if executor is None:
        executor, parts = LocalExecutor(), [partial(_computed, part) for part in parts]
    return PartitionedSource(parts, counts, columns.width, columns.is_sparse, executor), classes


def lazy_scores(estimator: Any, X: Any) -> Any:
    """A Dask array with one chunk of scores for each partition of X."""
    columns = _checked(estimator, X, reset=False)
    return lazy_vector(X, partial(_score_block, estimator.scorer_, estimator.intercept_, columns))


def lazy_vector(X: Any, numbers: Callable[[int, Any], Floats]) -> Any:
    """A Dask array of one number a row, from a function of each partition's place and block."""
    pieces = partitions(X)
    chunks = [
        from_delayed(delayed(partial(numbers, part))(piece), (size,), meta=np.zeros(0))
        for part, (piece, size) in enumerate(zip(pieces, _stated_sizes(X, pieces), strict=True))
    ]
    return concatenate(chunks, allow_unknown_chunksizes=True)


def scored_rows(estimator: Any, X: Any, y: Any, sample_weight: Any) -> tuple[Floats, Labels, Floats | None]:
    """Every row's score, group and weight, in memory. X stays where it is."""
    source, classes = read_collections(estimator, X, y, sample_weight, reset=False)
    scorer: Scorer = estimator.scorer_

    def score(rows: Rows) -> list[Rows]:
        return [Rows(checked_result(scorer.score, rows.X, rows.start), rows.groups, rows.weights)]

    scored = joined_rows(source.reduce(score, lambda first, second: first + second))
    return scored.X + estimator.intercept_, Labels(scored.groups, classes), scored.weights


def _checked(estimator: Any, X: Any, *, reset: bool) -> _Columns:
    """X's columns, once their names and number are set on the estimator or checked against it."""
    if X.ndim != 2:
        raise InputError(f"X has {X.ndim} dimension(s). Give a Dask dataframe, or an array of rows by columns.")
    if hasattr(X, "columns"):
        validate_data(estimator, X._meta, reset=reset, skip_check_array=True)
        return _Columns(len(X.columns), tuple(X.columns), is_sparse=False)
    if np.isnan(X.shape[1]):
        raise InputError("X has an unknown number of columns. Call X.compute_chunk_sizes() first.")
    validate_data(estimator, np.zeros((0, X.shape[1])), reset=reset, skip_check_array=True)
    return _Columns(X.shape[1], None, sparse.issparse(X._meta))


def _stated_sizes(values: Any, pieces: Sequence[Delayed]) -> Sequence[float]:
    """Each partition's rows, or NaN where Dask does not know."""
    return values.chunks[0] if hasattr(values, "numblocks") else [np.nan] * len(pieces)


def _bounds(collections: Sequence[Any], pieces: Sequence[list[Delayed]]) -> list[Ints]:
    """Where each collection's partitions begin and end. Unknown sizes cost one pass."""
    sizes = []
    for values, parts in zip(collections, pieces, strict=True):
        stated = _stated_sizes(values, parts)
        sizes.append([delayed(_length)(part) if np.isnan(n) else n for part, n in zip(parts, stated, strict=True)])
    return [np.cumsum([0, *found]) for found in compute(*sizes)]


def _aligned(pieces: Sequence[Delayed], bounds: Ints, wanted: Ints) -> list[Any]:
    """A vector's pieces, cut anew at the `wanted` bounds."""
    aligned = []
    for start, stop in zip(wanted[:-1].tolist(), wanted[1:].tolist(), strict=True):
        first, last = int(bounds.searchsorted(start, "right")) - 1, int(bounds.searchsorted(stop))
        span = slice(start - int(bounds[first]), stop - int(bounds[first]))
        aligned.append(delayed(partial(_span_of, span))(*pieces[first:last]))
    return aligned


def _cut(vector: NDArray[Any] | None, bounds: Ints) -> list[Any]:
    return [None] * (len(bounds) - 1) if vector is None else list(np.split(vector, bounds[1:-1]))


def _span_of(span: slice, *pieces: Any) -> NDArray[Any]:
    if any(map(np.ma.is_masked, pieces)):
        raise InputError("y or sample_weight is a masked array, and its mask would be ignored. Fill it first.")
    return np.concatenate([read_vector(np.asarray(piece)) for piece in pieces if len(piece)])[span]


def _length(block: Any) -> int:
    return int(block.shape[0])


def _tally(labels: NDArray[Any], weights: Floats | None, part: int) -> tuple[NDArray[Any], Floats]:
    """A partition's distinct labels, and how many rows of weight above zero have each."""
    counted = np.ones(len(labels), dtype=bool)
    if weights is not None:
        with _naming(part):  # The added 1 lets a whole partition have weight 0.
            read_weights(np.append(weights, 1), len(weights) + 1)
        counted = weights > 0
    values = distinct_labels(labels)
    # The label rules will refuse these, and pandas' NA cannot even be compared.
    if len(values) > len(GROUPS) or any(type(value).__name__ == "NAType" for value in values):
        return values, np.zeros(len(values))
    matches = (labels == value if value == value else labels != labels for value in values)
    return values, np.array([np.count_nonzero(match & counted) for match in matches], dtype=np.float64)


def _read_part(
    columns: _Columns,
    known: NDArray[Any],
    part: int,
    start: int,
    block: Any,
    labels: Any,
    weights: Any,
    groups: Any,
    reviewed: Any,
) -> RowsPart:
    with _naming(part):
        X = columns.read(block)
        if X.shape[0] != len(labels):
            raise InputError(f"it has {X.shape[0]} rows, not the {len(labels)} expected. Correct X's chunk sizes.")
    weights = None if weights is None else np.asarray(weights, dtype=np.float64)
    keys = read_entities(groups, len(labels), start)
    rows = Rows(X, read_labels_among(labels, known).groups, weights, start, reviewed, keys)
    return partial(iter, [checked_rows(rows)])


def _computed(part: Delayed) -> Any:
    return part.compute()()


def _score_block(scorer: Scorer, intercept: float, columns: _Columns, part: int, block: Any) -> Floats:
    with _naming(part):
        X = columns.read(block)
        return checked_result(scorer.score, X) + intercept if X.shape[0] else np.zeros(0)


def _cluster_executor() -> Executor | None:
    """The executor of the `Client` that Dask would compute on, if there is one."""
    client = getattr(get_scheduler(), "__self__", None)
    if not hasattr(client, "submit"):
        return None
    from aucrank._distributed.cluster import DaskExecutor

    return DaskExecutor(client)


@contextmanager
def _naming(part: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"Partition {part} (counted from 0): {error}") from None
