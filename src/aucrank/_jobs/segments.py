"""A table's parts with what every pass needs beside the cells: each row's position, group and features."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from aucrank._columns import Schema
from aucrank._columns.parsed import ParsedColumn
from aucrank._core.errors import InputError
from aucrank._core.labels import U, random_groups
from aucrank._core.sampling import is_sampled
from aucrank._core.threads import spans
from aucrank._core.types import Bools, Floats, Ints, Matrix
from aucrank._io.table import Block, Part
from aucrank._matching.labeling import LabelLookup

# The most numbers in one batch's features. A column of categories can grow a hundredfold.
_BATCH_NUMBERS = 1 << 22


@dataclass(frozen=True)
class Batch:
    block: Block
    # The position of the first row in the table, from 0.
    start: int
    groups: Ints
    # Which labels came from a review. None where none did.
    reviewed: Bools | None = None
    # The features, once a small table keeps them.
    X: Matrix | None = None
    parsed: Mapping[str, ParsedColumn] | None = None

    def __len__(self) -> int:
        return len(self.groups)

    @property
    def random_groups(self) -> Ints:
        return random_groups(self.groups, self.reviewed)

    def features(self, schema: Schema) -> Matrix:
        return schema.transform(self.block, self.parsed) if self.X is None else self.X

    def is_sampled(self, rates: Floats, seed: int) -> Bools:
        """Which rows belong to the table's uniform sample, in which reviewed rows count as unlabeled."""
        return is_sampled(np.arange(self.start, self.start + len(self)), self.random_groups, rates, seed)


@dataclass(frozen=True)
class Segment:
    """A part that knows its place and its labels. It pickles, unless it has `tick` or `kept`."""

    part: Part
    columns: tuple[str, ...]
    start: int = 0
    # None where no pass has counted the rows.
    size: int | None = None
    # How to read the groups, or the one group of all rows.
    labels: LabelLookup | int = U
    reviews: LabelLookup | None = None
    tick: Callable[[int], None] | None = None
    kept: tuple[Batch, ...] | None = None
    # Of a part in memory: what the survey made of each block, by the position of the block's first row.
    parsed: Mapping[int, Mapping[str, ParsedColumn]] | None = None

    def batches(self, schema: Schema | None = None) -> Iterator[Batch]:
        """The rows in order. With a schema, in batches whose features are of a bounded size."""
        for batch in self._read(schema) if self.kept is None else self._kept(self.kept, schema):
            yield batch
            if self.tick is not None:
                self.tick(len(batch))

    @staticmethod
    def _kept(batches: Sequence[Batch], schema: Schema | None) -> Iterator[Batch]:
        for whole in batches:
            done = 0
            for block in _cut(whole.block, schema if whole.X is None else None):
                rows = slice(done, done := done + block.frame.height)
                reviewed = None if whole.reviewed is None else whole.reviewed[rows]
                yield Batch(block, whole.start + rows.start, whole.groups[rows], reviewed, whole.X)

    def _read(self, schema: Schema | None) -> Iterator[Batch]:
        start, place = self.start, "The table"
        for whole in self.part.blocks(self.columns):
            first, known = start, (self.parsed or {}).get(start, {})
            for block in _cut(whole, schema):
                rows, place = block.frame.height, block.locate(0)
                groups = (
                    np.full(rows, self.labels, np.int8) if isinstance(self.labels, int) else self.labels.groups(block)
                )
                reviewed = None if self.reviews is None else (self.reviews.groups(block) != U) & (groups != U)
                span = slice(start - first, start - first + rows)
                yield Batch(block, start, groups, reviewed, parsed={name: known[name][span] for name in known})
                start += rows
        if self.size not in (None, start - self.start):
            raise InputError(f"{place}: the file changed while it was read. Run again once nothing is writing to it.")


def sizes(segments: Sequence[Segment]) -> list[int]:
    return [segment.size or 0 for segment in segments]


def encoded_size(block: Block, schema: Schema) -> int:
    """About how many numbers the block's features hold."""
    if not schema.is_sparse:
        return block.frame.height * schema.width
    text = sum(column.features_per_byte * block.frame[column.name].estimated_size() for column in schema.columns)
    stored = 0 if block.sparse is None else block.sparse.nnz
    return int(block.frame.height * schema.filled_width + text + stored)


def _cut(block: Block, schema: Schema | None) -> Iterator[Block]:
    size = 1 if schema is None else max(encoded_size(block, schema), 1)
    step = max(_BATCH_NUMBERS * block.frame.height // size, 1)
    if 0 < block.frame.height <= step:
        yield block
        return
    for rows in spans(block.frame.height, step):
        sparse = None if block.sparse is None else block.sparse[rows]
        yield replace(block, frame=block.frame[rows], sparse=sparse, locate=partial(_further, block.locate, rows.start))


def _further(locate: Callable[[int], str], offset: int, row: int) -> str:
    return locate(offset + row)
