"""The frozen map from a table's columns to features."""

import shlex
from collections.abc import Iterable
from dataclasses import replace
from itertools import accumulate, chain

import numpy as np
from scipy import sparse

from aucrank._columns.cells import Cells
from aucrank._columns.kinds import Column, Quantity, SparseFeatures
from aucrank._columns.options import ColumnOptions
from aucrank._core.errors import InputError
from aucrank._core.matrices import dense
from aucrank._core.records import record
from aucrank._core.types import Matrix
from aucrank._io.table import Block

# Features beyond which the matrix is CSR, unless most of them are numbers.
WIDEST_DENSE = 256


@record("schema")
class Schema:
    columns: tuple[Column, ...]
    # The number of rows that the columns' profiles describe.
    rows: int
    # Why each other column is not used.
    left_out: dict[str, str]
    sparse: SparseFeatures | None = None

    @property
    def names(self) -> tuple[str, ...]:
        """The columns that a block must have."""
        return tuple(column.name for column in self.columns)

    @property
    def spans(self) -> dict[str, slice]:
        """The features of each column. Those of a LIBSVM file follow the last span."""
        ends = accumulate(column.width for column in self.columns)
        return {column.name: slice(end - column.width, end) for column, end in zip(self.columns, ends, strict=True)}

    @property
    def width(self) -> int:
        return sum(column.width for column in self.columns) + (len(self.sparse.indices) if self.sparse else 0)

    @property
    def is_sparse(self) -> bool:
        return self.width > max(WIDEST_DENSE, 3 * len(self.columns))

    def transform(self, block: Block) -> Matrix:
        """The block's features. An unreadable cell counts as missing: `transform_checked` also reports those."""
        return self.encode(block, self.read(block))

    def require(self, names: Iterable[str]) -> None:
        """Refuse a table that lacks a column of the model."""
        present = set(names)
        if absent := [name for name in self.names if name not in present]:
            raise InputError(
                f"The table lacks {'a column' if len(absent) == 1 else 'columns'} that the model needs: "
                f"{', '.join(map(repr, absent))}. Add or rename, or fit again with --ignore {shlex.quote(absent[0])}."
            )

    def read(self, block: Block) -> list[Cells]:
        self.require(block.frame.columns)
        if self.sparse and block.sparse is None:
            raise InputError("The model was fitted on a LIBSVM file, so it can score only LIBSVM files.")
        return [column.read(block.frame[column.name]) for column in self.columns]

    def encode(self, block: Block, read: list[Cells]) -> Matrix:
        extra = [self.sparse.encode(block.sparse)] if self.sparse else []
        if self.is_sparse:
            encoded = (column.encode(cells) for column, cells in zip(self.columns, read, strict=True))
            return side_by_side([*chain.from_iterable(encoded), *extra])
        # Column-major, so that each piece is one contiguous write.
        X, start = np.empty((extra[0].shape[0] if extra else block.frame.height, self.width), order="F"), 0
        for column, cells in zip(self.columns, read, strict=True):
            if isinstance(column, Quantity):
                start = _fill(X, start + 1, column.encode(cells, X[:, start])[1:])
            else:
                start = _fill(X, start, column.encode(cells))
        _fill(X, start, extra)
        return X

    def restyled(self, options: ColumnOptions) -> "Schema":
        """The schema for a file whose decimal mark or date order the user has stated."""
        styles = {"number": options.decimal, "date": options.date_order}
        columns = tuple(
            replace(column, style=style, settled=True)
            if isinstance(column, Quantity) and (style := styles.get(column.kind))
            else column
            for column in self.columns
        )
        return replace(self, columns=columns)


def side_by_side(pieces: Iterable[Matrix]) -> Matrix:
    """Vectors and CSR arrays as one CSR array."""
    return sparse.hstack([sparse.csr_array(p[:, None]) if p.ndim == 1 else p for p in pieces], format="csr")


def _fill(X: Matrix, start: int, pieces: Iterable[Matrix]) -> int:
    """Write pieces into the columns from `start`, and return where they end."""
    for piece in pieces:
        columns = piece[:, None] if piece.ndim == 1 else dense(piece)
        X[:, start : start + columns.shape[1]] = columns
        start += columns.shape[1]
    return start
