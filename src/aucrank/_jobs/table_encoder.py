"""`aucrank.TableEncoder`: the columns' handling of `aucrank.rank`, as a scikit-learn transformer."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from functools import reduce
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn import get_config
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from aucrank._columns import Drift, Schema, Survey, infer_schema, survey, transform_checked
from aucrank._columns.embedding import with_embeddings, with_model_found
from aucrank._core.arguments import read_flag
from aucrank._core.dask_collections import in_memory
from aucrank._core.errors import InputError, warn
from aucrank._core.labels import missing_labels
from aucrank._core.matrices import dense, stack_rows
from aucrank._core.types import Matrix
from aucrank._estimators.inputs import forget_fit
from aucrank._io.nested import cell_text
from aucrank._io.reading import find_column, open_table
from aucrank._io.reading.names import listed, unique_names
from aucrank._io.reading.opening import READING_VERSION, is_frame
from aucrank._io.table import Table
from aucrank._jobs.options import Input, Learning, column_names, embedding_name
from aucrank._jobs.roles import find_roles
from aucrank._jobs.segments import Segment


@dataclass(repr=False, eq=False)
class TableEncoder(TransformerMixin, BaseEstimator):
    """Turn a pandas or polars frame of numbers, categories, dates, texts and gaps into finite numbers.

    It reads columns as `aucrank.rank` does, and never looks at the labels. `transform` finds the columns by name, and
    gives a `RankingWarning` for cells that it cannot read and for values that have drifted.

    Args:
        ignore: Columns to leave out. Empty and constant ones, and identifiers, are left out in any case.
        types: "number", "category", "date" or "text" by column, where the guess is wrong.
        decimal, date_order: "." or ","; "dmy", "mdy" or "ymd". Needed only where the cells leave them open.
        embed: Add sentence embeddings of free text, from an ONNX model: a name on Hugging Face, or a folder.
        allow_drift: Columns whose values may change without a warning.
        sparse_output: Whether to give a CSR array. None does so for a wide result that is mostly zeros, as from text.

    Attributes:
        kinds_: The kind of each column that is used, by name.
        left_out_: Why each other column is not used, apart from those in `ignore`.
        guesses_: Sentences on how the columns were read.

    >>> frame = pl.DataFrame({"plan": ["Gold", "basic", "gold", None], "paid": ["$1,200.50", "$30", "N/A", "$75"]})
    >>> TableEncoder().fit(frame).get_feature_names_out().tolist()
    ['paid', 'paid_missing', 'plan=gold', 'plan=basic', 'plan_missing']
    """

    _: KW_ONLY
    ignore: str | Iterable[str] = ()
    types: Mapping[str, str] | None = None
    decimal: str | None = None
    date_order: str | None = None
    embed: str | os.PathLike[str] | None = None
    allow_drift: str | Iterable[str] = ()
    sparse_output: bool | None = None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Decide what each column is. `y` is ignored. The columns of an array are named x0, x1 and so on."""
        forget_fit(self)
        is_named = is_frame(X)
        X = _checked(X)
        validate_data(self, X, skip_check_array=True)
        if len(X) < 2:
            raise InputError(f"X has {len(X)} sample(s). Give at least 2 rows, to tell what the columns are.")
        table = _as_table(X, None if is_named else [f"x{place}" for place in range(X.shape[1])], READING_VERSION)
        given = Input.of(X, decimal=self.decimal, date_order=self.date_order)
        types = {str(name): kind for name, kind in (self.types or {}).items()}
        roles = find_roles(table, given, Learning(ignore=column_names(self.ignore), types=types))
        options, batches = roles.column_options(given.styles, ()), Segment(table.parts[0], table.columns).batches()
        surveyed = reduce(Survey.merge, (survey(batch.block, options, batch.start, len(X)) for batch in batches))
        inference = infer_schema(surveyed, options)
        if (model_name := embedding_name(self.embed)) is not None:
            inference = with_embeddings(inference, model_name)
        for message in inference.warnings:
            warn(message)
        self.columns_, self.is_named_, self.reading_version_ = table.columns, is_named, READING_VERSION
        self.kinds_ = {column.name: column.kind for column in inference.schema.columns}
        self.left_out_, self.guesses_ = dict(inference.schema.left_out), inference.guesses
        self.schema_: Schema = inference.schema
        return self

    def transform(self, X: Any) -> Matrix:
        """The features. Columns go by position, and not by name, if either `fit` or this call has an array."""
        check_is_fitted(self)
        X, by_name = _checked(X), self.is_named_ and is_frame(X)
        if not by_name:
            validate_data(self, X, skip_check_array=True, reset=False)
        table = _as_table(X, None if by_name else self.columns_, self.reading_version_)
        if absent := sorted(set(self.schema_.names) - set(table.columns)):
            raise InputError(f"X lacks {listed(absent)}, which the encoder was fitted on. Add or rename.")
        styles = Input.of(X, decimal=self.decimal, date_order=self.date_order).styles
        schema = with_model_found(self.schema_.restyled(styles), embedding_name(self.embed))
        as_sparse = schema.is_sparse if self.sparse_output is None else read_flag("sparse_output", self.sparse_output)
        output = getattr(self, "_sklearn_output_config", {}).get("transform", get_config()["transform_output"])
        if as_sparse and output != "default":
            raise InputError(
                f"The {schema.width:,} features are sparse, which a {output} frame cannot hold. Pass "
                'sparse_output=False, or call set_output(transform="default").'
            )
        pieces, drift = [], Drift()
        for batch in Segment(table.parts[0], schema.names).batches(schema):
            features, found = transform_checked(schema, batch.block)
            pieces.append(sparse.csr_array(features) if as_sparse else dense(features))
            drift = drift.merge(found)
        fitted = replace(table, columns=self.columns_)
        allowed = [find_column(fitted, name, "allow_drift") for name in column_names(self.allow_drift)]
        for message in drift.warnings(schema, allowed):
            warn(message)
        if not pieces:
            return (sparse.csr_array if as_sparse else np.zeros)((0, schema.width))
        return pieces[0] if len(pieces) == 1 else stack_rows(pieces)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[Any]:
        """A distinct name for each feature, which starts with that of its column."""
        check_is_fitted(self)
        given = self.columns_ if input_features is None else tuple(map(str, np.asarray(input_features, dtype=object)))
        if hasattr(self, "feature_names_in_") and given != self.columns_:
            raise InputError("input_features is not equal to feature_names_in_. Leave it out.")
        if len(given) != len(self.columns_):
            raise InputError(f"input_features should have length equal to the {len(self.columns_)} columns of fit.")
        name_of = dict(zip(self.columns_, given, strict=True))
        names = [name_of[column.name] + suffix for column in self.schema_.columns for suffix in column.suffixes()]
        return np.array(unique_names(names), dtype=object)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "schema_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _checked(X: Any) -> Any:
    """A frame, or an array."""
    if is_frame(X):
        (X,) = in_memory(X)
        if repeated := [name for name, count in Counter(map(str, X.columns)).items() if count > 1]:
            raise InputError(f"X has several columns named {listed(repeated)}. Drop or rename the copies.")
        return X
    # As an array, another library's table would lose the names of its columns.
    first = X[0] if isinstance(X, list | tuple) and X else X
    is_dicts = isinstance(first, Mapping) and not sparse.issparse(X)
    if isinstance(X, str | os.PathLike | pl.LazyFrame) or is_dicts or hasattr(X, "columns"):
        raise InputError(f"X is a {type(X).__name__}. Read its rows into a pandas or polars frame first.")
    if np.ma.is_masked(X):
        raise InputError("X is a masked array, and its mask would be ignored. Fill the masked cells with NaN.")
    # Among texts, NumPy would turn a list's None into the word.
    return np.asarray(check_array(X, dtype=object if isinstance(X, list | tuple) else None, ensure_all_finite=False))


def _as_table(X: Any, names: Iterable[str] | None, reading_version: int) -> Table:
    """X under its own column names, or under `names` by position."""
    if isinstance(X, np.ndarray):
        X = pl.DataFrame([_as_series(cells).alias(str(place)) for place, cells in enumerate(X.T)])
    if not isinstance(X, pl.DataFrame):
        X = X.reset_index(drop=True)  # To scikit-learn, an index is never a feature.
        X = X if names is None else X.set_axis(list(names), axis=1)
    elif names is not None:
        X = pl.DataFrame(dict(zip(names, X, strict=True)))
    return replace(open_table(X, reading=reading_version), name="X")


def _as_series(cells: NDArray[Any]) -> pl.Series:
    if cells.dtype != object:
        return pl.Series(cells)
    missing = missing_labels(cells)
    return pl.Series(
        [None if gap else cell_text(cell) for cell, gap in zip(cells, missing, strict=True)], dtype=pl.String
    )
