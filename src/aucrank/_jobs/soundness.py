"""Finding the damage in a model whose file has no checksum, by trying the model on made-up rows."""

import os
import warnings
from collections.abc import Iterator
from operator import attrgetter
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from aucrank._columns import transform_checked
from aucrank._columns.embedding import embedded_columns
from aucrank._core.errors import InstallationError
from aucrank._core.records import KIND_OF_CLASS
from aucrank._io.table import Block
from aucrank._jobs.model import TableModel
from aucrank._storage.archive import damaged

_CELLS = (None, "1", "2024-01-31", "yes", "a few plain words")
# Fields of one length that a trial may pass over: NumPy stretches a single value, and few rows reach an array's end.
# Newer kinds need no entry, since their files have a checksum.
_ALIGNED = {
    "column.quantity": ("cuts", "below"),
    "column.sparse": ("indices", "largest"),
    "column.text": ("buckets", "weights"),
    "kernel_scorer": ("coef", "kernel.landmarks"),
    "ramps": ("columns", "low", "high", "height"),
    "scaling": ("centre", "factor"),
    "stump_scorer": ("columns", "thresholds", "steps"),
}


def require_sound(model: Any, path: str | os.PathLike[str]) -> None:
    """Parts that do not fit each other fail on any row. A number that was changed to another cannot be told."""
    try:
        for part in _parts(model):
            kind = KIND_OF_CLASS.get(type(part), "")
            if len({len(attrgetter(name)(part)) for name in _ALIGNED.get(kind, ())}) > 1:
                raise ValueError(f"the arrays of a {kind!r} differ in length")
        with warnings.catch_warnings(action="ignore"):
            if not np.isfinite(_trial_scores(model)).all():
                raise ValueError("its scores are not numbers")
    except InstallationError:
        raise
    except Exception as error:
        raise damaged(path, f"its parts do not fit together: {error}") from error


def _parts(value: Any) -> Iterator[Any]:
    """A model and every record or estimator inside it."""
    if type(value) in KIND_OF_CLASS or hasattr(value, "get_params"):
        yield value
        value = tuple(vars(value).values())
    for item in value if isinstance(value, tuple) else ():
        yield from _parts(item)


def _trial_scores(model: Any) -> Any:
    if isinstance(model, TableModel):
        for cells, counts in (column.usual(model.schema.rows) for column in model.schema.columns):
            if len(cells.values) != len(counts):
                raise ValueError("a column's values and their counts differ in length")
        # Missing texts, since loading a model must not run its embedding model.
        blank = {column.name: [None] * len(_CELLS) for column in embedded_columns(model.schema)}
        frame = pl.DataFrame({name: blank.get(name, _CELLS) for name in model.schema.names})
        features = sparse.csr_array(np.ones((len(_CELLS), 1))) if model.schema.sparse else None
        X, drift = transform_checked(model.schema, Block(frame, str, features))
        drift.warnings(model.schema)
        return model.score_features(X)
    # Another record scores nothing, and nor does an estimator whose batches so far held only one group.
    if not hasattr(model, "get_params") or (hasattr(model, "stream_") and not hasattr(model, "scorer_")):
        return 0.0
    X = np.zeros((2, model.n_features_in_))
    if not hasattr(model, "predict"):
        return model.transform(X)
    model.predict(X)
    return model.decision_function(X)
