"""From the flags to tables of events that are ready to be summarized: for a new recipe, or for a model's."""

import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from aucrank._columns import ColumnOptions
from aucrank._core.errors import InputError
from aucrank._io.reading.names import listed, match_columns
from aucrank._io.table import Table
from aucrank._matching.id_index import IdIndex
from aucrank._related.clocks import find_clock
from aucrank._related.events import Events, read_events
from aucrank._related.periods import Cutoff, show_day
from aucrank._related.recipe import Recipe
from aucrank._related.sources import RelatedOptions, asked_column, find_key
from aucrank._related.summarizing import FEW_EVENTS, Summarized, summarize_again, summarize_anew

# Events have ended early if the days that are left would, at their pace, hold this many, and are more than a holiday.
_MISSED_EVENTS, _HOLIDAY_DAYS = 20, 7


@dataclass(frozen=True)
class Related:
    events: tuple[Events, ...]
    # For each table: the options from which to plan a recipe, or a model's recipe.
    plans: tuple[ColumnOptions | Recipe, ...]
    # None if no table has dates.
    cutoff: Cutoff | None
    warnings: tuple[str, ...]
    # Each table's own columns.
    headings: Mapping[str, tuple[str, ...]]

    def has(self, name: str) -> bool:
        """Whether a flag that gives this name means a column of events."""
        return any(meant_columns(noun, columns, [name]) for noun, columns in self.headings.items())

    def may_make(self, name: str) -> bool:
        return name.startswith(tuple(f"{noun}: " for noun in self.headings))

    def summarize(self, index: IdIndex, allow_drift: Collection[str] = ()) -> Iterator[Summarized]:
        for events, plan in zip(self.events, self.plans, strict=True):
            if isinstance(plan, Recipe):
                allowed = meant_columns(plan.noun, plan.columns, allow_drift).values()
                yield summarize_again(events, index, self.cutoff, plan, allowed)
            else:
                yield summarize_anew(events, index, self.cutoff, plan, self.headings[events.noun])


def meant_columns(noun: str, columns: Sequence[str], names: Collection[str]) -> dict[str, str]:
    """The column that each name means, if any. "orders.amount" means the column amount of the orders alone."""
    bare = match_columns(columns, (name.removeprefix(f"{noun}.") for name in names))
    found = {name: bare[short] for name in names if (short := name.removeprefix(f"{noun}.")) in bare}
    return found | match_columns(columns, names)


def open_anew(
    tables: Mapping[str, Table], asked: RelatedOptions, id_column: str, owner: str | None, options: ColumnOptions
) -> Related:
    """`owner` is what the main table's rows are called. The names in `options` are as the user gave them."""
    _require_used(tables, asked)
    as_of = None if asked.as_of is None else Cutoff.parse(asked.as_of, options.date_order)
    found, plans = [], []
    for noun, table in tables.items():
        key = asked_column(table, asked.ids) or find_key(table, id_column, owner)
        time = asked_column(table, asked.times)
        ignored = {*meant_columns(noun, table.columns, options.ignore).values(), *table.not_features, key} - {time}
        meant = meant_columns(noun, table.columns, options.types)
        own = replace(options, ignore=(), types={column: options.types[name] for name, column in meant.items()})
        names = [name for name in table.columns if name not in ignored]
        dating = find_clock(table, names, time, own)
        kept = [key, *(name for name in names if name not in dating.columns), dating.clock and dating.clock.name]
        table = replace(table, guesses=(*table.guesses, *(f"{noun}: {guess}" for guess in dating.guesses)))
        found.append(read_events(noun, table, {name: name for name in kept if name}, key, dating.clock, as_of))
        plans.append(own)
    return _related(found, plans, as_of, {noun: table.columns for noun, table in tables.items()})


def open_again(
    tables: Mapping[str, Table], asked: RelatedOptions, recipes: Sequence[Recipe], styles: ColumnOptions
) -> Related:
    """A table serves the recipe of its own name. Those with other names serve the remaining ones, in order."""
    _require_used(tables, asked)
    as_of = None if asked.as_of is None else Cutoff.parse(asked.as_of, styles.date_order)
    renamed = (table for noun, table in tables.items() if noun not in {recipe.noun for recipe in recipes})
    found, plans, headings = [], [], {}
    for recipe in recipes:
        table, clock = tables.get(recipe.noun) or next(renamed), recipe.clock
        if recipe.noun not in tables and len(recipes) > 1:
            table = replace(table, guesses=(*table.guesses, f"{recipe.noun}: Read from {table.name}, by its place."))
        columns = match_columns(table.columns, recipe.columns)
        stated = {recipe.key: asked.ids} | ({clock.name: asked.times} if clock else {})
        columns |= {name: own for name, names in stated.items() if (own := asked_column(table, names))}
        if absent := [name for name in recipe.columns if name not in columns]:
            remedy = f"Add or rename, or fit again with --ignore {shlex.quote(absent[0])}"
            if absent[0] in stated:
                remedy = f"Give its new name with {'--related-id' if absent[0] == recipe.key else '--related-time'}"
            raise InputError(
                f"{table.name} lacks {'a column' if len(absent) == 1 else 'columns'} that the model's summaries of "
                f"{recipe.noun!r} need: {listed(absent, 20)}. {remedy}."
            )
        clock = clock and replace(clock, schema=clock.schema.restyled(styles))
        found.append(read_events(recipe.noun, table, columns, recipe.key, clock, as_of))
        plans.append(replace(recipe, schema=recipe.schema.restyled(styles)))
        headings[recipe.noun] = table.columns
    related = _related(found, plans, as_of, headings)
    if as_of is None and 0 < sum(events.period.events for events in found if events.period) < FEW_EVENTS:
        warning = f"Recency is measured from {related.cutoff}, the latest of only a few events. Pass --as-of."
        return replace(related, warnings=(*related.warnings, warning))
    return related


def _require_used(tables: Mapping[str, Table], asked: RelatedOptions) -> None:
    for flag, names in (("--related-id", asked.ids), ("--related-time", asked.times)):
        for name in (name for name in names if not any(asked_column(table, [name]) for table in tables.values())):
            columns = dict.fromkeys(column for table in tables.values() for column in table.columns)
            raise InputError(f"{flag}: no table of events has a column {name!r}. They have {listed(columns, 40)}.")


def _related(
    found: Sequence[Events],
    plans: Sequence[ColumnOptions | Recipe],
    as_of: Cutoff | None,
    headings: Mapping[str, tuple[str, ...]],
) -> Related:
    """Without --as-of, all tables count up to the last day of any."""
    last_days = [events.period.last for events in found if events.period]
    if as_of is not None and not last_days:
        raise InputError(
            f"--as-of needs the events' dates, and none were found in {found[0].name}. Name their column with "
            "--related-time, or leave out --as-of."
        )
    cutoff = as_of or (Cutoff.after_day(max(last_days)) if last_days else None)
    warnings = (f"{e.noun}: {text}" for e in found if cutoff for text in _on_period(e, cutoff, as_of is not None))
    return Related(tuple(found), tuple(plans), cutoff, tuple(warnings), headings)


def _on_period(events: Events, cutoff: Cutoff, is_stated: bool) -> Iterator[str]:
    if (period := events.period) is None:
        if is_stated:
            yield "It has no column of dates, so --as-of cannot leave out its later rows. Make sure that it has none."
        return
    if cutoff.days_from(period.latest) <= 0:
        yield (
            f"A few events, up to {show_day(period.latest)}, lie long after all others, and are left out. If their "
            "dates are right, pass --as-of."
        )
    silent = cutoff.days_from(period.last) - 1
    if silent > _HOLIDAY_DAYS and silent * period.events / (period.last - period.first + 1) >= _MISSED_EVENTS:
        yield (
            f"The events end on {show_day(period.last)}, {silent:,} days before {cutoff}, so every row looks inactive. "
            f"Export them again, or pass --as-of {show_day(period.last)}."
        )
