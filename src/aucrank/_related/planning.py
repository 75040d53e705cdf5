"""Choosing the summaries for a table of events. Labels play no part, and nor do events after the cut-off."""

import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import reduce

from aucrank._columns import ColumnOptions, Inference, Survey, infer_schema, survey
from aucrank._columns.column import Column
from aucrank._columns.evidence import ColumnSurvey, is_named_like_identifier
from aucrank._columns.kinds.category import Category
from aucrank._io.reading.names import listed
from aucrank._io.table import Block
from aucrank._related.clocks import UNIX_SECONDS
from aucrank._related.events import Events
from aucrank._related.periods import Cutoff
from aucrank._related.recipe import Measure, Recipe, Statistic, measure_name

# The two longest of these that are at most this share of the history.
_WINDOWS, _WINDOW_SHARE = (7, 30, 90, 365), 0.6
# Active days take a bit for each day and entity.
MOST_ACTIVE_DAYS = 730
# A category is common if this share of the events have it. Only so many of a column's are summarized.
_COMMON, _MOST_LEVELS = 0.02, 8
_OF_DATES: tuple[Statistic, ...] = ("days since last", "days since first", "span in days")
_OF_NUMBERS: tuple[Statistic, ...] = ("total", "mean", "lowest", "highest")
_NAMED_LIKE_A_CODE = re.compile(
    r"(?i:(^|[\W_])(sku|upc|ean|gtin|isbn|mcc|zip|type|status|category|product|store|merchant|account)$|code$)"
)
# Whole numbers that never have fewer digits than this are codes.
_CODE_DIGITS = 6


@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    guesses: tuple[str, ...]
    warnings: tuple[str, ...]


def plan(events: Events, blocks: Iterable[Block], cutoff: Cutoff | None, options: ColumnOptions) -> Plan:
    """`blocks` hold the events that count, of which there is at least one."""
    own = (events.key, *([events.clock.name] if events.clock else []))
    names = [name for name in events.table.columns if name not in own]
    stated = {name: kind for name, kind in options.types.items() if name in names}
    codes = [name for name in names if is_named_like_identifier(name) or _NAMED_LIKE_A_CODE.search(name)]
    options = replace(options, ignore=own, types=dict.fromkeys((*codes, *events.table.categories), "category") | stated)
    surveyed = reduce(Survey.merge, (survey(block, options) for block in blocks))
    everything = _inferred(surveyed, names, options)
    found = everything.schema.columns
    long_codes = [c.name for c in found if c.name not in stated and _holds_codes(c, surveyed.columns[c.name])]
    columns = tuple(c for c in found if c.name not in long_codes and (_is_added_up(c) or _levels(c, surveyed.rows)))
    schema = replace(everything.schema, columns=columns, left_out={})

    history, covered, windows = None, 0, []
    if events.period is not None and cutoff is not None:
        history, covered = cutoff.days_from(events.period.earliest), cutoff.days_from(events.period.first)
        windows = [days for days in _WINDOWS if days <= _WINDOW_SHARE * covered][-2:]
    measures = [
        measure
        for window in (None, *reversed(windows))
        for measure in _measures(events.noun, columns, surveyed.rows, history, window)
    ]
    guesses = [*_inferred(surveyed, schema.names, options).guesses]
    guesses += [
        f"Column {name!r} holds only long numbers, which are taken for codes or times "
        f"(--type {shlex.quote(f'{name}=number')} adds them up)."
        for name in long_codes
    ]
    recipe = Recipe(events.noun, events.key, events.clock, schema, tuple(measures), covered)
    return Plan(recipe, tuple(guesses), everything.warnings)


def description(recipe: Recipe, columns: Iterable[str]) -> str:
    """What the recipe makes of a table with these columns."""
    numbers, shares = (
        list(dict.fromkeys(m.column for m in recipe.measures if m.column and (m.level is None) == is_number))
        for is_number in (True, False)
    )
    made = ["counts and dates" if recipe.clock else "the count"]
    made += [f"totals, means and extremes of {listed(numbers, 20)}"] * bool(numbers)
    made += [f"shares of the common values of {listed(shares, 20)}"] * bool(shares)
    sentence = f"Made {len(recipe.measures):,} summar{'ies' if len(recipe.measures) > 1 else 'y'}: {'; '.join(made)}."
    if windows := [f"{m.days:,}" for m in recipe.measures if m.statistic == "count" and m.days]:
        sentence += f" They cover the last {' and '.join(filter(None, (', '.join(windows[:-1]), windows[-1])))} days."
    if recipe.clock is None:
        sentence += " Found no column of dates, and so no recency. If there is one, name it with --related-time."
    unused = [name for name in columns if name not in recipe.columns]
    return sentence + f" Not used: {listed(unused, 20)}." * bool(unused)


def _inferred(surveyed: Survey, names: Iterable[str], options: ColumnOptions) -> Inference:
    columns = {name: surveyed.columns[name] for name in names}
    types = {name: kind for name, kind in options.types.items() if name in columns}
    return infer_schema(replace(surveyed, columns=columns), replace(options, types=types), may_be_empty=True)


def _is_added_up(column: Column) -> bool:
    return column.kind in ("number", "duration")


def _holds_codes(column: Column, surveyed: ColumnSurvey) -> bool:
    """Or Unix times, which may have fractions, and may lie after the cut-off."""
    values = surveyed.of("number").values(".")
    least = UNIX_SECONDS[0] if values.checksum is None else 10 ** (_CODE_DIGITS - 1)
    return column.kind == "number" and values.low >= least


def _levels(column: Column, events: int) -> list[str]:
    """The values whose shares are summarized."""
    if not isinstance(column, Category) or column.hash_bits:
        return ["yes"] * (column.kind == "boolean")
    common = [level for level, count in zip(column.levels, column.counts, strict=True) if count >= _COMMON * events]
    is_either_or = len(common) == 2 and sum(column.counts[:2]) == events
    return common[is_either_or:_MOST_LEVELS]


def _measures(
    noun: str, columns: Iterable[Column], events: int, history: int | None, window: int | None
) -> Iterator[Measure]:
    def measure(statistic: Statistic, column: str | None = None, level: str | None = None) -> Measure:
        return Measure(
            measure_name(noun, statistic, window, column, level), statistic, window or history, column, level
        )

    yield measure("count")
    if history is not None:
        yield replace(measure("active days"), days=window or min(history, MOST_ACTIVE_DAYS))
        yield from map(measure, () if window else _OF_DATES)
    for column in columns:
        yield from (measure(statistic, column.name) for statistic in _OF_NUMBERS if _is_added_up(column))
        yield from (measure("share", column.name, level) for level in _levels(column, events))
