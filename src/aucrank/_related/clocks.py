"""Finding the column that says when each event took place."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import polars as pl

from aucrank._columns import ColumnOptions, Survey, infer_schema, survey
from aucrank._columns.date_numbers import SERIAL_1970, SERIAL_2100
from aucrank._columns.date_parsing import DAY, ORDERS
from aucrank._columns.evidence import ColumnSurvey
from aucrank._columns.kinds.date import Date
from aucrank._core.errors import InputError
from aucrank._io.reading.names import listed
from aucrank._io.table import Block, Table
from aucrank._related.recipe import Clock

# A column that holds something in so many first rows, but no date, is not searched further.
_GLANCE_ROWS = 10_000
_NAMED_LIKE_A_DATE = re.compile(r"(?i:date|timestamp|(^|[\W_])(ts|time|at|day|epoch)$)|[a-z](At|Time)$")
# Unix times from 1990 to 2100.
UNIX_SECONDS = 6.3e8, 4.1e9


@dataclass(frozen=True)
class Dating:
    clock: Clock | None
    # Every column of dates. The others may lie after the cut-off, so none is summarized.
    columns: tuple[str, ...] = ()
    guesses: tuple[str, ...] = ()


def find_clock(events: Table, names: Sequence[str], asked: str | None, options: ColumnOptions) -> Dating:
    """`names` are the columns to look in, and `asked` is the one that --related-time names."""
    glance = _surveyed(_first_rows(events, names), replace(options, types={}))
    types, units = {name: kind for name, kind in options.types.items() if name in names}, dict[str, int]()
    for name, column in glance.items():
        if name == asked or types.get(name) == "date" or (name not in types and _NAMED_LIKE_A_DATE.search(name)):
            middle = _median(column)
            if found := [unit for unit in (1, 10**3, 10**6, 10**9) if _is_unix_time(middle / unit)]:
                types[name], units[name] = "number", found[0]
            elif name == asked or _is_date_number(middle):
                types[name] = "date"
    candidates = [
        name
        for name, column in glance.items()
        if name in units or types.get(name) == "date" or (name not in types and _may_hold_dates(column))
    ]
    if not candidates:
        return Dating(None)
    options = replace(options, types={name: types[name] for name in candidates if name in types})
    whole = reduce(Survey.merge, (survey(_to_the_hour(block), options) for block in events.blocks(candidates)))
    dates = {name: column for name, column in whole.columns.items() if name in units or _holds_dates(column)}
    if asked is not None and asked not in dates:
        raise InputError(
            f"--related-time: column {asked!r} of {events.name} holds no dates. Write them as 2024-12-31 23:59, or "
            "name another column."
        )
    # A date that few events have, such as that of a refund, is not when they took place.
    most = max((column.filled for column in dates.values()), default=0)
    usual = [name for name, column in dates.items() if column.filled >= max(0.9 * most, whole.rows / 2)]
    if asked is None and len(usual) > 1:
        raise InputError(
            f"{events.name} has several columns of dates: {listed(usual)}. Say which one tells when an event took "
            "place, with --related-time."
        )
    if asked is None and not usual:
        return Dating(None, tuple(dates))
    name = asked or usual[0]
    options = replace(options, types={name: types[name]} if name in types else {})
    inferred = infer_schema(replace(whole, columns={name: dates[name]}), options, may_be_empty=True)
    clock = Clock(inferred.schema, units.get(name, 1)) if inferred.schema.columns else None
    return Dating(
        clock, tuple(dates), inferred.guesses + (f"Column {name!r} is read as Unix times.",) * (name in units)
    )


def _first_rows(events: Table, names: Sequence[str]) -> Iterator[Block]:
    left = _GLANCE_ROWS
    for block in events.blocks(names) if names else ():
        yield replace(block, frame=block.frame.head(left))
        if (left := left - block.frame.height) <= 0:
            return


def _to_the_hour(block: Block) -> Block:
    """Minutes say nothing of how dates are written, and without them there are few distinct cells to parse."""
    columns = {name: block.column(name) for name in block.frame.columns}
    hours = {n: c.str.replace("([0-9]):[0-9]{2}.*", "${1}:00") for n, c in columns.items() if c.dtype == pl.String}
    return replace(block, frame=pl.DataFrame(columns | hours))


def _surveyed(blocks: Iterator[Block], options: ColumnOptions) -> dict[str, ColumnSurvey]:
    surveys = [survey(block, options) for block in blocks]
    return reduce(Survey.merge, surveys).columns if surveys else {}


def _median(column: ColumnSurvey) -> float:
    """Of the positive numbers, since 0 and -1 often stand for no date."""
    values, counts = column.of("number").values(".").bins()
    values, counts = values[values > 0], counts[values > 0]
    return float(values[np.searchsorted(counts.cumsum(), counts.sum() / 2)]) if len(values) else np.nan


def _is_unix_time(seconds: float) -> bool:
    return UNIX_SECONDS[0] <= seconds <= UNIX_SECONDS[1]


def _is_date_number(value: float) -> bool:
    """Whether it is like 20240131, or an Excel serial from 1990 on."""
    return 19900101 <= value <= 20991231 or SERIAL_1970 + UNIX_SECONDS[0] / DAY <= value < SERIAL_2100


def _may_hold_dates(column: ColumnSurvey) -> bool:
    return not column.filled or any(column.of(Date.kind).values(order).total for order in ORDERS)


def _holds_dates(column: ColumnSurvey) -> bool:
    """A time of day by itself is read as one on 1 January 1970."""
    return Date.accepts(column) and any(column.of(Date.kind).values(order).high >= DAY for order in ORDERS)
