"""The pass that follows a recipe: from a table of events to columns with a row for each entity."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from hashlib import blake2b

import numpy as np
import polars as pl

from aucrank._columns import ColumnOptions, Drift
from aucrank._columns.drift import read_checked
from aucrank._core.errors import InputError
from aucrank._core.types import Ints
from aucrank._io.reading.names import listed
from aucrank._io.table import Block
from aucrank._matching.id_index import IdIndex
from aucrank._matching.labeling import label_text
from aucrank._related.calendar_columns import CalendarCheck
from aucrank._related.events import Events, rows_of
from aucrank._related.periods import Cutoff, show_day
from aucrank._related.planning import MOST_ACTIVE_DAYS, description, plan
from aucrank._related.recipe import Measure, Recipe, measure_name
from aucrank._related.tallies import Tallies

# The events' period and that of the model's fit differ if one is under this share of the other.
_SHORT = 0.8
# Fewer events than this say little of the period that they were drawn from.
FEW_EVENTS = 100


@dataclass(frozen=True)
class Summarized:
    recipe: Recipe
    # With a row for each ID of the index, and a last one for a row without an ID.
    columns: dict[str, pl.Series]
    # Those that are constant, or equal to another. They serve the search for leaks, and are not learned from.
    spare: tuple[str, ...]
    guesses: tuple[str, ...]
    warnings: tuple[str, ...]


def summarize_anew(
    events: Events, index: IdIndex, cutoff: Cutoff | None, options: ColumnOptions, headings: Sequence[str]
) -> Summarized:
    """Plan a recipe, follow it, and keep the measures that tell the entities apart."""
    join = _Join(events, index, cutoff)
    planned = plan(events, (block for block, _, _ in join.blocks()), cutoff, options)
    recipe = planned.recipe
    calendar = CalendarCheck(recipe.schema, min(max(recipe.windows, default=0), MOST_ACTIVE_DAYS))
    tallies = Tallies(recipe, len(index) + 1)
    for block, entities, ages in join.blocks():
        tallies.add(entities, ages, read := recipe.schema.read(block))
        calendar.add(ages, read)
    columns = _columns(tallies, recipe)
    active = columns.get(measure_name(recipe.noun, "active days"))
    dated = [name for name in calendar.names(0 if active is None else int(active.sum())) if name not in options.types]
    measures = [measure for measure in recipe.measures if measure.column not in dated]
    spare = _uninformative({measure.name: columns[measure.name] for measure in measures})
    recipe = recipe.keeping([m for m in measures if m.name not in spare or _is_basic(recipe, m)])
    columns = {measure.name: columns[measure.name] for measure in recipe.measures}
    guesses = [*join.account(recipe, columns), description(recipe, headings), *planned.guesses]
    guesses += [f"Column {name!r} only restates the date, and is left out." for name in dated]
    warnings = [*join.warnings(), *planned.warnings]
    return _named(events, Summarized(recipe, columns, tuple(spare & columns.keys()), tuple(guesses), tuple(warnings)))


def summarize_again(
    events: Events, index: IdIndex, cutoff: Cutoff | None, recipe: Recipe, allow_drift: Collection[str]
) -> Summarized:
    """Follow a model's recipe, over as many days as it was fitted on, and say how the events differ from those."""
    join, tallies = _Join(events, index, cutoff, max(recipe.windows, default=1)), Tallies(recipe, len(index) + 1)
    drift = Drift()
    for block, entities, ages in join.blocks():
        read, found = read_checked(recipe.schema, block)
        tallies.add(entities, ages, read)
        drift = drift.merge(found)
    columns = _columns(tallies, recipe)
    warnings = [*join.warnings(), *drift.warnings(recipe.schema, allow_drift)]
    if events.period is not None and cutoff is not None and events.period.events >= FEW_EVENTS:
        # More days than at the fit are summarized only if a stray date stretched its history.
        covered, fitted = min(cutoff.days_from(events.period.first), join.days), recipe.covered_days
        if min(covered, fitted) < _SHORT * max(covered, fitted):
            remedy = "low, so pass the earlier events too" if covered < fitted else "high, so leave out the earliest"
            warnings.append(
                f"The events cover {covered:,} days, from {show_day(events.period.first)}, but the model's summaries "
                f"cover {fitted:,}. Counts and totals come out too {remedy}."
            )
    return _named(events, Summarized(recipe, columns, (), tuple(join.account(recipe, columns)), tuple(warnings)))


@dataclass
class _Join:
    """The events that count, each with its entity and age. A pass also counts the others, by cause."""

    events: Events
    index: IdIndex
    cutoff: Cutoff | None
    days: float = np.inf
    counts: Counter[str] = field(default_factory=Counter)
    # The alphabetically first ID of some causes.
    examples: dict[str, str] = field(default_factory=dict)

    def blocks(self) -> Iterator[tuple[Block, Ints, Ints]]:
        events, self.counts = self.events, Counter()
        for block in events.table.blocks():
            ages = events.ages(block, self.cutoff)
            self.counts.update(later=int((ages < 0).sum()), older=int((ages >= self.days).sum()))
            timely = np.flatnonzero((ages >= 0) & (ages < self.days))
            ids = label_text(block.frame[events.key].gather(timely))
            entities, rules = self.index.match(ids, events.name)
            for cause, flagged in (("unmatched", entities < 0), ("as text", rules == 1), ("as numbers", rules == 2)):
                self.counts[cause] += int(flagged.sum())
                if first := ids.filter(flagged).replace("", None).min():
                    self.examples[cause] = min(str(first), self.examples.get(cause, str(first)))
            self.counts["used"] += len(rows := timely[entities >= 0])
            if len(rows):
                yield rows_of(block, rows), entities[entities >= 0], ages[rows].astype(np.int64)
        # A few rows may well have no events when they are scored.
        if not self.counts["used"] and (self.days == np.inf or len(self.index) >= FEW_EVENTS):
            raise InputError(f"{events.name}: {self._no_match()}")

    def account(self, recipe: Recipe, columns: dict[str, pl.Series]) -> Iterator[str]:
        events, counts, total = self.events, self.counts, len(self.index)
        active = int((columns[measure_name(recipe.noun, "count")] > 0).sum())
        dates = f", by {events.clock.name!r} up to {self.cutoff}," if events.clock else ""
        causes = {
            "later": "later ones",
            "older": f"older than the model's {self.days:,} days",
            "unmatched": "whose ID is blank or not in the table",
        }
        left_out = ", ".join(f"{counts[cause]:,} {words}" for cause, words in causes.items() if counts[cause])
        yield (
            f"Joined {counts['used']:,} events{dates} on {events.key!r} to {active:,} of the {total:,} IDs."
            + f" Left out {left_out}." * bool(left_out)
        )
        if counts["as text"]:
            yield f"The IDs of {counts['as text']:,} events are spelled otherwise, such as {self._example('as text')}."

    def warnings(self) -> Iterator[str]:
        if not self.counts["used"]:
            yield self._no_match()
        if count := self.counts["as numbers"]:
            yield (
                f"The IDs of {count:,} events match only as numbers, such as {self._example('as numbers')}. A "
                "spreadsheet may have changed them."
            )

    def _example(self, cause: str) -> str:
        (place,), _ = self.index.match(pl.Series([self.examples[cause]]), self.events.name)
        return f"{self.examples[cause]!r} for {self.index.ids[int(place)]!r}"

    def _no_match(self) -> str:
        if self.counts["older"] and not self.counts["unmatched"]:
            return (
                f"All events are older than the model's {self.days:,} days up to {self.cutoff}. Export them again, or "
                "pass an earlier --as-of."
            )
        example = self.examples.get("unmatched")
        return (
            f"No event belongs to a row of the table. Column {self.events.key!r} holds "
            f"{f'IDs such as {example[:60]!r}' if example else 'no ID'}, and the table "
            f"{listed(self.index.ids.head(2)) or 'none'}. Check --id, --related-id and --as-of."
        )


def _columns(tallies: Tallies, recipe: Recipe) -> dict[str, pl.Series]:
    return {measure.name: pl.Series(tallies.result(measure), nan_to_null=True) for measure in recipe.measures}


def _uninformative(columns: dict[str, pl.Series]) -> set[str]:
    """The columns that hold one value, blanks apart, or that equal an earlier one."""
    names, seen = set(), set()
    for name, column in columns.items():
        digest = blake2b(column.cast(pl.Float64).fill_null(np.nan).to_numpy().tobytes()).digest()
        if column[:-1].min() == column[:-1].max() or digest in seen:
            names.add(name)
        seen.add(digest)
    return names


def _is_basic(recipe: Recipe, measure: Measure) -> bool:
    """Whether it is a count or a date over the whole history."""
    return measure.name == measure_name(recipe.noun, measure.statistic)


def _named(events: Events, result: Summarized) -> Summarized:
    guesses, warnings = ([f"{events.noun}: {text}" for text in some] for some in (result.guesses, result.warnings))
    return replace(result, guesses=(*events.table.guesses, *guesses), warnings=(*events.warnings, *warnings))
