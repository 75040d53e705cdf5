"""Opening a job's table together with its tables of events, and giving its rows their summaries."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from aucrank._columns import Schema
from aucrank._core.errors import InputError
from aucrank._io.reading import find_column, open_table
from aucrank._io.reading.databases import Beside
from aucrank._io.reading.names import listed, match_columns
from aucrank._io.reading.opening import READING_VERSION
from aucrank._io.reading.typed import open_frame
from aucrank._io.table import Table
from aucrank._jobs.labeled import LabeledTable
from aucrank._jobs.options import Input, LabelOptions, Learning
from aucrank._jobs.roles import Roles, find_roles
from aucrank._jobs.running import Runner
from aucrank._jobs.segments import Segment
from aucrank._matching.id_index import IdIndex
from aucrank._matching.labeling import label_text
from aucrank._related.joining import JoinedPart, Summaries, entity_ids
from aucrank._related.opening import Related, open_again, open_anew
from aucrank._related.recipe import Recipe
from aucrank._related.sources import open_events
from aucrank._related.summary_column import free_to_drift

_OWN_TIMES = (
    "All rows are summarized up to the same date, whatever their own time. If later events follow from a row's "
    "outcome, pass an earlier --as-of."
)


@dataclass(frozen=True)
class Joined:
    """What the events add to a table."""

    summaries: Summaries
    recipes: tuple[Recipe, ...]
    # Summaries that are not to be learned from.
    spare: tuple[str, ...]
    guesses: tuple[str, ...]
    warnings: tuple[str, ...]

    def table(self, table: Table) -> Table:
        parts = tuple(JoinedPart(part, self.summaries) for part in table.parts)
        return replace(table, columns=(*table.columns, *self.summaries.frame.columns), parts=parts)

    def segment(self, segment: Segment) -> Segment:
        columns = (*segment.columns, *self.summaries.frame.columns)
        return replace(segment, part=JoinedPart(segment.part, self.summaries), columns=columns, kept=None)

    def labeled(self, labeled: LabeledTable) -> LabeledTable:
        return replace(
            labeled,
            segments=tuple(map(self.segment, labeled.segments)),
            guesses=(*labeled.guesses, *self.guesses),
            warnings=(*labeled.warnings, *self.warnings),
            related=self.recipes,
        )


def open_to_learn(
    runner: Runner, given: Input, labels: LabelOptions, learning: Learning
) -> tuple[Table, Roles, Related | None]:
    """The main table without its summaries, and the roles of its own columns."""
    runner.progress.begin("Opening the table")
    table, sources, siblings = _open_all(given, READING_VERSION, labels.lists)
    if not sources:
        assert table is not None
        return table, find_roles(table, given, learning), None
    if given.id is None:
        raise InputError("--related joins events to rows by their ID. Name the column of IDs with --id.")
    if table is None and labels.label is not None:
        raise InputError(
            "--label is a column of the main table, and there is none. List the known IDs with --positives, and "
            "--ignore any column of the events that holds the label."
        )
    id_column = given.id if table is None else find_column(table, given.id, "--id")
    # Events that were exported along with their owner's label would give it away.
    ignore = (*learning.ignore, *filter(None, [labels.label]))
    runner.progress.begin("Reading the events")
    options = replace(given.styles, ignore=ignore, types=learning.types)
    related = open_anew(sources, given.related, id_column, table.noun if table else None, options)
    table = table or _entities(related, id_column, siblings)
    return table, _roles(table, given, learning, related, is_joined=False), related


def open_to_score(
    runner: Runner, given: Input, recipes: Sequence[Recipe], id_column: str | None, reading: int, beside: Beside
) -> tuple[Table, Related | None]:
    """The recipes, the column of IDs and the version of reading are a model's."""
    if given.related.sources and not recipes:
        raise InputError("The model was fitted without events, so it has no use for --related. Leave that out.")
    if len(given.related.sources) != len(recipes):
        raise InputError(
            f"The model summarizes {listed(recipe.noun for recipe in recipes)} for each row. Pass the current "
            f"{'table' if len(recipes) == 1 else 'tables, each'} with --related."
        )
    table, sources, siblings = _open_all(given, reading, beside)
    if not sources:
        assert table is not None
        return table, None
    runner.progress.begin("Reading the events")
    related = open_again(sources, given.related, recipes, given.styles)
    return table or _entities(related, given.id or id_column or "", siblings), related


def join_events(
    runner: Runner,
    related: Related,
    table: Table,
    id_column: str | None,
    own: Sequence[Segment],
    outside: Sequence[pl.DataFrame] = (),
    allow_drift: Collection[str] = (),
) -> Joined:
    """`outside` holds labeled rows that the table lacks."""
    if id_column is None:
        raise InputError(f"--related joins events to rows by their ID. Name the IDs of {table.name} with --id.")
    runner.progress.begin("Summarizing the events")
    if any(id_column not in rows.columns or label_text(rows[id_column]).has_nulls() for rows in outside):
        raise InputError(f"Labeled rows that have no {id_column!r} cannot be given their events. Add it to the list.")
    ids = [label_text(b.frame[id_column]).unique() + "" for segment in own for b in segment.part.blocks([id_column])]
    index = IdIndex.of([*ids, *(rows[id_column] for rows in outside)])
    found = list(related.summarize(index, allow_drift))
    frame = pl.DataFrame({name: column for each in found for name, column in each.columns.items()})
    if taken := [name for name in table.columns if name in frame.columns]:
        raise InputError(f"{table.name} already has a column {taken[0]!r}, which --related makes. Rename or remove it.")
    return Joined(
        Summaries(id_column, index, frame),
        tuple(each.recipe for each in found),
        tuple(name for each in found for name in each.spare),
        tuple(guess for each in found for guess in each.guesses),
        (*related.warnings, *(warning for each in found for warning in each.warnings)),
    )


def rows_outside(labeled: LabeledTable) -> list[pl.DataFrame]:
    return [batch.block.frame for segment in labeled.segments[len(labeled.own) :] for batch in segment.batches()]


def with_summaries(
    joined: Joined, related: Related, table: Table, labeled: LabeledTable, given: Input, learning: Learning
) -> tuple[Table, LabeledTable, Roles]:
    """All three with the summaries, which --keep and --ignore may name too."""
    table, labeled = joined.table(table), joined.labeled(labeled)
    roles = _roles(table, given, learning, related, is_joined=True)
    ignore = (*roles.ignore, *joined.spare)
    numbers = {name: "number" for name in joined.summaries.frame.columns if name not in ignore}
    roles = replace(roles, ignore=ignore, types=roles.types | numbers)
    return table, replace(labeled, guesses=labeled.guesses + (_OWN_TIMES,) * bool(roles.time)), roles


def drifting_columns(table: Table, schema: Schema, related: Related | None, names: Collection[str]) -> list[str]:
    """Those of the table, with its summaries, that may change without a warning."""
    own = (name for name in names if related is None or _is_own(name, table, related))
    return [*(find_column(table, name, "--allow-drift") for name in own), *free_to_drift(schema)]


def _is_own(name: str, table: Table, related: Related) -> bool:
    """A name that means nothing counts as the table's, whose search for it will refuse it."""
    return bool(match_columns(table.columns, [name])) or not related.has(name)


def _open_all(given: Input, reading: int, lists: Beside) -> tuple[Table | None, dict[str, Table], Mapping[str, Table]]:
    """The main table, if there is one, the tables of events, and all other inputs that came from a database."""
    given.related.require_sources()
    sources = given.related.sources
    if given.data is None and not sources:
        raise InputError("No table was given. Name one, or a table of events with --related. See aucrank rank --help.")
    of_events = [("--related", source) for source in sources.values()]
    main = None if given.data is None else open_table(given.data, given.reading, reading, [*lists, *of_events])
    events = {noun: open_events(source, main, given.reading, reading) for noun, source in sources.items()}
    return main if main and (main.columns or not events) else None, events, main.siblings if main else {}


def _roles(table: Table, given: Input, learning: Learning, related: Related, *, is_joined: bool) -> Roles:
    """A flag may also name a column of the events, or a summary that is yet to be made."""

    def is_due(name: str) -> bool:
        return is_joined or not related.may_make(name)

    def is_own(name: str) -> bool:
        return is_due(name) and _is_own(name, table, related)

    types = {name: kind for name, kind in learning.types.items() if is_own(name)}
    learning = replace(learning, ignore=tuple(filter(is_own, learning.ignore)), types=types)
    return find_roles(table, replace(given, keep=tuple(filter(is_due, given.keep))), learning)


def _entities(related: Related, id_column: str, siblings: Mapping[str, Table]) -> Table:
    ids, first = entity_ids(related.events, related.cutoff), related.events[0]
    if not len(ids):
        raise InputError(f"Column {first.key!r} of {first.name} holds no ID. Check --id and --related-id.")
    guess = f"There is no main table, so the rows are the {len(ids):,} IDs that have events."
    return replace(open_frame(pl.DataFrame({id_column: ids})), name=first.name, guesses=(guess,), siblings=siblings)
