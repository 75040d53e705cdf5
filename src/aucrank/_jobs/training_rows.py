"""A table's rows as a method is to see them: with their entity, their weight in time, and the origin of their label."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from aucrank._columns import Schema
from aucrank._core.errors import InputError
from aucrank._core.labels import random_groups
from aucrank._core.matrices import take_rows
from aucrank._core.rows import Rows, Source, joined_rows
from aucrank._core.sampling import draw_sample, is_sampled
from aucrank._core.types import Floats
from aucrank._distributed.source import PartitionedSource
from aucrank._io.table import Block
from aucrank._jobs.entities import Entities
from aucrank._jobs.labeled import LabeledTable
from aucrank._jobs.running import Runner, in_parallel
from aucrank._jobs.sampled_rows import SampledRows
from aucrank._jobs.segments import Batch, Segment, sizes
from aucrank._jobs.timeline import Timeline


@dataclass(frozen=True)
class RowMaker:
    schema: Schema
    entities: Entities | None
    timeline: Timeline | None
    # Only the blend can learn from reviewed labels. Other methods see those rows as unlabeled.
    hides_review: bool

    def rows(self, segment: Segment) -> Iterator[Rows]:
        for batch in encoded_batches(segment, self.schema):
            yield self.described(Rows(batch.X, batch.groups, None, batch.start, batch.reviewed), batch.block)

    def described(self, rows: Rows, block: Block) -> Rows:
        rows = replace(rows, layout=self.schema.layout)
        if self.entities is not None:
            rows = replace(rows, keys=self.entities.keys(block.frame, rows.positions))
        if self.timeline is not None:
            times = self.timeline.times(block)
            weights = self.timeline.periods.weights_of(times, random_groups(rows.groups, rows.reviewed))
            rows = replace(rows, times=times, weights=weights)
        return rows.before_review() if self.hides_review else rows

    def counts(self, segment: Segment) -> Floats:
        """How many rows of each group have a weight above zero. It encodes no features."""
        blocks = ((Rows(None, b.groups, None, b.start, b.reviewed), b.block) for b in segment.batches())
        return np.asarray(sum(self.described(*block).counts for block in blocks))


def training_rows(
    runner: Runner, labeled: LabeledTable, maker: RowMaker, cells: SampledRows, rates: Floats, seed: int
) -> tuple[Source, Rows]:
    """All rows, and a sample of them. `cells` holds the sample at these `rates`, and every reviewed row."""
    segments, schema = labeled.segments, maker.schema
    counts = np.array(labeled.counts, dtype=np.float64)
    given = Rows(None, cells.groups, reviewed=cells.reviewed, picked_from=cells.positions)
    if maker.timeline is not None:
        follow = runner.follow("Matching the periods", sizes(segments))
        counts = np.sum(list(runner.executor.map(maker.counts, segments, follow)), axis=0)
    elif maker.hides_review:
        counts += given.before_review().counts - given.counts
    if np.count_nonzero(counts) < 2:
        raise InputError(
            "Every label came from a review, and this method learns from none of those. Use --method auto."
        )

    parts = [partial(maker.rows, segment) for segment in segments]
    source: Source
    kept = None
    if any(segment.kept for segment in segments):
        source = kept = joined_rows([rows for part in parts for rows in part()])
    else:
        follow = runner.follow("Learning", sizes(segments))
        source = PartitionedSource(parts, counts, schema.width, schema.is_sparse, runner.executor, follow)
    if maker.timeline is not None:  # A sample of all times may hold few rows of the labeled period.
        return source, draw_sample(source, seed)
    X = schema.transform(cells.block) if kept is None else take_rows(kept.X, cells.positions)
    drawn = maker.described(replace(given, X=X), cells.block)
    return source, drawn.take(np.flatnonzero(is_sampled(drawn.positions, drawn.groups, rates, seed)))


def encoded_batches(segment: Segment, schema: Schema) -> Iterator[Batch]:
    return in_parallel(lambda batch: replace(batch, X=batch.features(schema)), segment.batches(schema))
