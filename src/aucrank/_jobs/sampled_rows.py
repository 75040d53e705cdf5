"""A few rows out of a pass, with their cells: a sample, or the top of the list."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy import sparse

from aucrank._core.types import Bools, Ints, Matrix
from aucrank._io.mixed import joined_keeping_types
from aucrank._io.reading.names import pick
from aucrank._io.table import Block
from aucrank._jobs.segments import Batch
from aucrank._matching.labeling import label_text


@dataclass(frozen=True)
class SampledRows:
    # The cells. A column whose type differs between the parts is a struct here: see `joined_keeping_types`.
    cells: pl.DataFrame
    sparse: Matrix | None
    positions: Ints
    groups: Ints
    reviewed: Bools

    def __len__(self) -> int:
        return len(self.positions)

    @staticmethod
    def of(batch: Batch, rows: Ints, columns: Sequence[str] | None = None) -> "SampledRows":
        block = batch.block
        features = None if block.sparse is None else block.sparse[rows]
        frame = pl.DataFrame() if columns == [] else pick(block.frame, columns)[rows]
        reviewed = np.zeros(len(rows), dtype=bool) if batch.reviewed is None else batch.reviewed[rows]
        return SampledRows(frame, features, batch.start + rows, batch.groups[rows], reviewed)

    @staticmethod
    def whole(batch: Batch) -> "SampledRows":
        """Every row, without a copy of its cells."""
        rows = SampledRows.of(replace(batch, block=replace(batch.block, sparse=None)), np.arange(len(batch)), [])
        return replace(rows, cells=batch.block.frame, sparse=batch.block.sparse)

    @staticmethod
    def joined(parts: Sequence["SampledRows"]) -> "SampledRows":
        features = [part.sparse for part in parts if part.sparse is not None]
        width = max((X.shape[1] for X in features), default=0)
        widened = [sparse.csr_array((X.data, X.indices, X.indptr), (X.shape[0], width)) for X in features]
        return SampledRows(
            joined_keeping_types([part.cells for part in parts]),
            sparse.vstack(widened, format="csr") if widened else None,
            np.concatenate([part.positions for part in parts]),
            np.concatenate([part.groups for part in parts]),
            np.concatenate([part.reviewed for part in parts]),
        )

    def take(self, rows: Ints) -> "SampledRows":
        features = None if self.sparse is None else self.sparse[rows]
        return SampledRows(self.cells[rows], features, self.positions[rows], self.groups[rows], self.reviewed[rows])

    @property
    def frame(self) -> pl.DataFrame:
        """The cells to show, with a column of several types as text."""
        mixed = {column.name: label_text(column) for column in self.cells if column.dtype == pl.Struct}
        return pl.DataFrame(self.cells.to_dict() | mixed) if mixed else self.cells

    @property
    def block(self) -> Block:
        return Block(self.cells, lambda row: f"row {self.positions[row] + 1}", self.sparse)

    def detached(self) -> "SampledRows":
        """Gathered strings still point into their block's buffers, and would keep all of them alive."""
        copies = (pl.Series(c.name, c.to_list(), pl.String) if c.dtype == pl.String else c for c in self.cells)
        return replace(self, cells=pl.DataFrame(list(copies)))
