"""The frozen map from a table's columns to features."""

import shlex
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, chain

import numpy as np
import polars as pl
from scipy import sparse

from aucrank._columns.cells import Cells, end_to_end, read_by_type
from aucrank._columns.column import Column
from aucrank._columns.column_options import ColumnOptions
from aucrank._columns.parsed import ParsedColumn
from aucrank._columns.sparse_features import SparseFeatures
from aucrank._columns.traits import Traits
from aucrank._core.errors import InputError
from aucrank._core.layout import Layout
from aucrank._core.matrices import dense
from aucrank._core.records import record
from aucrank._core.types import Matrix
from aucrank._io.table import Block

# Features beyond which the matrix is CSR, unless most of them are numbers.
WIDEST_DENSE = 256


@record("schema")
class Schema:
    columns: tuple[Column, ...]
    # The number of rows that the columns were fitted on.
    rows: int
    # Why each other column is not used.
    left_out: dict[str, str]
    sparse: SparseFeatures | None = None
    # What sets the known rows apart, for reasons. Models of the first release have none.
    traits: Traits | None = None

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The columns that a block must have."""
        return tuple(column.name for column in self.columns)

    @cached_property
    def spans(self) -> dict[str, slice]:
        """The features of each column. Those of a LIBSVM file follow the last span."""
        ends = accumulate(column.width for column in self.columns)
        return {column.name: slice(end - column.width, end) for column, end in zip(self.columns, ends, strict=True)}

    @cached_property
    def width(self) -> int:
        return sum(column.width for column in self.columns) + (len(self.sparse.indices) if self.sparse else 0)

    @cached_property
    def vectors(self) -> tuple[range, ...]:
        """The features of each vector."""
        starts = (span.start for span in self.spans.values())
        return tuple(
            range(at, at + c.joint_features) for c, at in zip(self.columns, starts, strict=True) if c.joint_features
        )

    @cached_property
    def layout(self) -> Layout:
        texts = (column.text_features(self.spans[column.name].start) for column in self.columns)
        summaries = (range(self.width)[self.spans[column.name]] for column in self.columns if column.is_summary)
        return Layout(self.vectors, tuple(filter(None, texts)), tuple(chain.from_iterable(summaries)))

    @cached_property
    def filled_width(self) -> int:
        """About how many of a row's features are not zero, apart from those of text."""
        return len(self.columns) + sum(map(len, self.vectors))

    @cached_property
    def is_sparse(self) -> bool:
        return self.width > max(WIDEST_DENSE, 3 * self.filled_width)

    def transform(self, block: Block, parsed: Mapping[str, ParsedColumn] | None = None) -> Matrix:
        """The block's features. An unreadable cell counts as missing: `transform_checked` also reports those."""
        return self.encode(block, self.read(block, parsed))

    def require(self, names: Iterable[str]) -> None:
        """Refuse a table that lacks a column of the model."""
        present = set(names)
        if absent := [name for name in self.names if name not in present]:
            raise InputError(
                f"The table lacks {'a column' if len(absent) == 1 else 'columns'} that the model needs: "
                f"{', '.join(map(repr, absent))}. Add or rename, or fit again with --ignore {shlex.quote(absent[0])}."
            )

    def read(self, block: Block, parsed: Mapping[str, ParsedColumn] | None = None) -> list[Cells]:
        """Each column's cells. Those that the survey has `parsed` may come without their flags."""
        self.require(block.frame.columns)
        if self.sparse and block.sparse is None:
            raise InputError("The model was fitted on a LIBSVM file, so it can score only LIBSVM files.")
        parsed, read = parsed or {}, dict[str, Cells]()
        alike: defaultdict[Hashable, list[tuple[Column, pl.Series]]] = defaultdict(list)
        for column in self.columns:
            known = parsed.get(column.name)
            series = block.column(column.name) if known is None else known.texts
            if known is not None and (cells := column.recall(known)) is not None:
                read[column.name] = cells
            elif series.dtype in (pl.String, pl.Categorical, pl.Enum):
                alike[column.reading_rules].append((column, series))
            elif series.dtype == pl.Struct:
                read[column.name] = read_by_type(series, column.read)
            else:
                read[column.name] = column.read(series)
        for series, parts in chain.from_iterable(map(end_to_end, alike.values())):
            cells = parts[0][0].read(series)
            for column, span, places in parts:
                read[column.name] = cells[span] if places is None else cells[span].repeated(places)
        places_of = {name: known.places for name, known in parsed.items() if known.places is not None}
        return [read[name].repeated(places_of[name]) if name in places_of else read[name] for name in self.names]

    def encode(self, block: Block, read: list[Cells]) -> Matrix:
        extra = [self.sparse.encode(block.sparse)] if self.sparse else []
        if self.is_sparse:
            encoded = (_encoded(column, cells) for column, cells in zip(self.columns, read, strict=True))
            return side_by_side([*chain.from_iterable(encoded), *extra])
        # Column-major, so that each piece is one contiguous write.
        X = np.empty((extra[0].shape[0] if extra else block.frame.height, self.width), order="F")
        for column, cells, span in zip(self.columns, read, self.spans.values(), strict=True):
            if cells.repeats is None:
                first = X[:, span.start] if column.width else None
                _fill(X[:, span], column.encode(cells, first), first)
            else:
                fewer, places = cells.repeats
                _fill(features := np.empty((len(fewer.values), column.width), order="F"), column.encode(fewer), None)
                features.T.take(places, axis=1, out=X[:, span].T, mode="clip")  # Any other mode goes through a copy.
        if extra:
            _fill(X[:, -extra[0].shape[1] :], extra, None)
        return X

    def restyled(self, options: ColumnOptions) -> "Schema":
        """The schema for a file whose decimal mark or date order the user has stated."""
        styles = ((column, options.style_of(type(column))) for column in self.columns)
        return replace(self, columns=tuple(column.restyled(style) if style else column for column, style in styles))


def side_by_side(pieces: Iterable[Matrix]) -> Matrix:
    """Vectors and CSR arrays as one CSR array."""
    return sparse.hstack([sparse.csr_array(p[:, None] if p.ndim == 1 else p) for p in pieces], format="csr")


def _encoded(column: Column, cells: Cells) -> list[Matrix]:
    if cells.repeats is None:
        return column.encode(cells)
    fewer, places = cells.repeats
    return [piece[places] for piece in column.encode(fewer)]


def _fill(X: Matrix, pieces: Iterable[Matrix], in_place: Matrix | None) -> None:
    """Write pieces side by side into X, but for the one that was built there."""
    start = 0
    for piece in pieces:
        columns = piece[:, None] if piece.ndim == 1 else dense(piece)
        if piece is not in_place:
            X[:, start : start + columns.shape[1]] = columns
        start += columns.shape[1]
