"""The column of --time: each row's time, and the periods that the labels come from."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy import sparse

from aucrank._columns import ColumnOptions, Schema, infer_schema, survey
from aucrank._core.errors import InputError
from aucrank._core.hashing import scramble
from aucrank._core.labels import GROUP_NAMES, U, known_group
from aucrank._core.moments import column_moments
from aucrank._core.types import Floats
from aucrank._io.reading.names import listed
from aucrank._io.table import Block
from aucrank._jobs.sampled_rows import SampledRows
from aucrank._matching.labeling import label_text
from aucrank._validation.periods import Periods, labeled_periods

# A column is taken as times if this share of its filled cells can be read as such.
_READABLE = 0.5
# From one row to the next in time, a calendar column shows at most this share of its variance, and changes this seldom.
_CALENDAR_VARIANCE, _CALENDAR_CHANGES = 0.05, 0.3


@dataclass(frozen=True)
class Timeline:
    # Of the one column.
    schema: Schema
    periods: Periods
    # The first and the last labeled time, as they are written.
    span: tuple[str, str]
    guesses: tuple[str, ...]
    warnings: tuple[str, ...]

    def times(self, block: Block) -> Floats:
        return _times(self.schema, block)


def find_timeline(sample: SampledRows, name: str, options: ColumnOptions) -> Timeline:
    """`sample` is a uniform sample of each group, with reviewed rows in U."""
    block = sample.block
    if (sample.groups == U).all():
        raise InputError(
            "Every label came from a review, so the labels are from the whole table's times. Leave out --time."
        )
    schema, guesses = _read_as_times(
        replace(block, frame=pl.DataFrame([sample.frame[name]]), sparse=None), name, options
    )
    times = _times(schema, block)
    periods, group = labeled_periods(times, sample.groups), known_group(sample.groups)
    known = np.flatnonzero(sample.groups == group)
    matched = known[periods.weights_of(times[known], sample.groups[known]) > 0]
    unmatched = (
        f"{len(known) - len(matched):,} of the {len(known):,} {GROUP_NAMES[group]} rows have no value in {name!r}, or "
        "no other rows from their period"
    )
    if 2 * len(matched) < len(known):
        raise InputError(
            f"{unmatched}, so they cannot be compared like with like. Add unlabeled rows from that period to the table."
        )
    first, last = label_text(block.column(name).gather(matched[[times[matched].argmin(), times[matched].argmax()]]))
    warnings = (f"{unmatched}, so the model does not learn from them.",) * (len(matched) < len(known))
    return Timeline(schema, periods, (first, last), guesses, warnings)


def without_calendar_columns(schema: Schema, timeline: Timeline, sample: SampledRows) -> tuple[Schema, tuple[str, ...]]:
    """The schema without columns that only restate the time, such as a month, and a sentence that names them.

    They cannot tell rows of one time apart, and what they seem to say of the labeled period does not hold in others.
    """
    times, X = timeline.times(sample.block), sparse.csr_array(schema.transform(sample.block))
    # Ties are broken at random, since a file may be sorted by other columns within each day.
    steps = X[np.lexsort((scramble(sample.positions.astype(np.uint64)), times))]
    steps, scatter = sparse.csc_array(steps[1:] - steps[:-1]), column_moments(X).scatter
    names = [
        name
        for name, span in schema.spans.items()
        if steps[:, span].power(2).sum() < 2 * _CALENDAR_VARIANCE * scatter[span].sum()
        and len(np.unique(steps[:, span].nonzero()[0])) < _CALENDAR_CHANGES * len(times)
    ]
    if not names or len(names) == len(schema.columns):
        return schema, ()
    columns = tuple(column for column in schema.columns if column.name not in names)
    schema = replace(schema, columns=columns, left_out=schema.left_out | dict.fromkeys(names, "it restates the time"))
    return schema, (f"These columns only restate the time, and are left out too: {listed(names, 20)}.",)


def _read_as_times(block: Block, name: str, options: ColumnOptions) -> tuple[Schema, tuple[str, ...]]:
    """The column as it would be guessed, or else as dates or numbers: whole numbers may pass for IDs or codes."""
    cells = label_text(block.frame[name]).drop_nulls()
    for kind in [options.types[name]] if name in options.types else [None, "date", "number"]:
        tried = replace(options, ignore=(), types={} if kind is None else {name: kind})
        try:
            found = infer_schema(survey(block, tried), tried)
        except InputError:
            continue
        is_ordered = found.schema.columns[0].ordered
        if is_ordered and np.isfinite(_times(found.schema, block)).sum() >= _READABLE * len(cells):
            return found.schema, found.guesses
    raise InputError(
        f"--time: column {name!r} holds {listed(cells.unique(maintain_order=True), 3) or 'nothing'}. "
        "Give a column of dates or numbers that vary, and pass --date-order if its dates can be read in two ways."
    )


def _times(schema: Schema, block: Block) -> Floats:
    (cells,) = schema.read(block)
    return np.asarray(cells.values, dtype=np.float64)
