"""A batch as a sheet, for those who check in a spreadsheet, and the answers read back from it."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from aucrank._columns.cells import as_text, keys_of
from aucrank._core.errors import InputError
from aucrank._io import limits
from aucrank._io.reading import find_column, open_table
from aucrank._io.reading.names import folded, listed, match_columns
from aucrank._io.reading.ris import RECORD
from aucrank._io.table import Block
from aucrank._jobs.auditing import ANSWER, read_answers
from aucrank._jobs.options import Input
from aucrank._matching.labeling import label_text
from aucrank._review.decisions import Decision
from aucrank._review.identity import key_texts
from aucrank._review.loop import Loop
from aucrank._review.project import Answer

NOTE = "note"
# It finds the row again, whatever a spreadsheet does to the ID and wherever the row has moved in the table.
KEY = "row_key"
_REMEDY = "Write yes, no or skip, or leave it blank."
# A spreadsheet keeps 15 digits of a number.
_ROUNDED = "^[0-9]{15}0+$"


@dataclass(frozen=True)
class Checked:
    """What a sheet holds."""

    decisions: list[Decision]
    # The rows without an answer.
    blank: int
    guesses: tuple[str, ...]
    warnings: tuple[str, ...]


def next_sheet(loop: Loop, size: int) -> pl.DataFrame:
    """The kept columns, or else all that a person can read. Nothing shows the scores, or which rows are random."""
    table, rows = loop.table, loop.next(size).rows
    cells, blank = table.rows.take(rows).frame, pl.Series(dtype=pl.String).clear(len(rows))
    vectors = {column.name for column in loop.encoded.schema.columns if column.kind == "vector"}
    unreadable = {
        *vectors,
        *table.minor_summaries,
        table.labeled.label_column,
        *({RECORD} & {*table.source.not_features}),
    }
    wanted = (table.roles.id, *(table.roles.keep or (name for name in cells.columns if name not in unreadable)))
    columns = {_id_heading(loop): table.units.ids_at(rows), ANSWER: blank, NOTE: blank}
    taken = {*map(folded, columns), KEY}
    for name in dict.fromkeys(wanted):
        if name in cells.columns and name != table.units.column:
            shown = cells[name].alias("")
            if shown.dtype == pl.String:
                shown = shown.str.head(limits.XLSX_CELL_LENGTH.most)
            while folded(name) in taken:
                name += "_kept"
            taken.add(folded(name))
            columns[name] = shown
    return pl.DataFrame(columns | {KEY: pl.Series(table.units.keys_at(rows), dtype=pl.String)})


def read_sheet(loop: Loop, given: Input) -> Checked:
    """Rows go by their key, or without one by their ID. Any fault refuses the whole sheet."""
    table = open_table(given.data, given.reading)
    answer = find_column(table, ANSWER, "A sheet must keep its column of answers")
    names = match_columns(table.columns, (_id_heading(loop), NOTE, KEY))
    if KEY not in names:
        find_column(table, KEY if loop.table.units.column is None else _id_heading(loop), "A sheet must name its rows")
    decided: dict[str, Decision] = {}
    blank = lone_notes = 0
    for block in table.blocks([answer, *names.values()]):
        answers, notes = _answers(block, answer), _texts(block, names.get(NOTE))
        rows = [row for row, found in enumerate(answers) if found]
        for row, key in zip(rows, _keys(loop, block, names, rows), strict=True):
            decision = Decision(key, answers[row] or "skip", notes[row])
            if decided.setdefault(key, decision).answer != decision.answer:
                raise InputError(f"{block.locate(row)}: an earlier line gives this row another answer. Keep one.")
        blank += len(answers) - len(rows)
        lone_notes += sum(bool(note and not found) for note, found in zip(notes, answers, strict=True))
    warning = f"Rows with a note and no answer, whose notes are not kept: {lone_notes:,}. Write skip to keep them."
    # In an order that owes nothing to the answers: a sheet sorted by them would distort the recent hit rate.
    return Checked([decided[key] for key in sorted(decided)], blank, table.guesses, (warning,) * bool(lone_notes))


def record_sheet(loop: Loop, given: Input) -> tuple[str, Checked]:
    """Record what is new in a sheet. It gives a sentence on that, and the sheet with its warnings."""
    checked, before = read_sheet(loop, given), loop.current()
    entries = loop.record(checked.decisions, only_news=True)
    sentence = f"Recorded {len(entries):,} new answer{'s' * (len(entries) != 1)}."
    if known := len(checked.decisions) - len(entries):
        sentence += f" Already recorded: {known:,}."
    if checked.blank:
        sentence += f" Left blank: {checked.blank:,}."
    opposite = {("yes", "no"), ("no", "yes"), ("yes", "skip"), ("no", "skip")}
    if changed := [e.name for e in entries if e.key in before and (before[e.key].answer, e.answer) in opposite]:
        warning = f"The sheet changes the earlier decision on {listed(changed)}. `aucrank batch undo` takes it back."
        checked = replace(checked, warnings=(*checked.warnings, warning))
    return sentence, checked


def require_no_lost_answers(loop: Loop, path: str) -> None:
    """Refuse to write a new sheet over one that holds, or may hold, an answer that the project has never seen."""
    if not Path(path).is_file() or not Path(path).stat().st_size:
        return
    try:
        if not match_columns(open_table(path).columns, (ANSWER, KEY)):  # It is no sheet.
            return
        decisions = read_sheet(loop, Input(path)).decisions
    except InputError as error:
        raise InputError(
            f"{path} may hold answers that are not recorded, so write the new sheet under another name. {error}"
        ) from error
    seen = {
        Decision(entry.key, entry.answer, note)
        for entry in loop.history()
        if entry.answer != "undo"
        for note in (None, entry.note)
    }
    if not seen.issuperset(decisions):
        raise InputError(
            f"{path} holds answers that are not recorded. Run `aucrank batch record` on it first, or write the new "
            "sheet under another name."
        )


def _id_heading(loop: Loop) -> str:
    name = loop.table.units.column or "row"
    return name + "_id" * (folded(name) in (ANSWER, NOTE, KEY))


def _texts(block: Block, column: str | None) -> list[str | None]:
    if column is None:
        return [None] * block.frame.height
    return [text or None for text in label_text(block.frame[column]).str.strip_chars()]


def _answers(block: Block, column: str) -> list[Answer | None]:
    is_skip = (keys_of(block.frame[column]) == "skip").fill_null(False)
    others = pl.DataFrame({column: as_text(block.frame[column]).set(is_skip, None)})
    values = read_answers(replace(block, frame=others), column, _REMEDY)
    return [
        "skip" if skip else None if np.isnan(x) else "yes" if x else "no"
        for skip, x in zip(is_skip, values, strict=True)
    ]


def _keys(loop: Loop, block: Block, names: dict[str, str], rows: list[int]) -> list[str]:
    """The key of each of these rows of a sheet."""
    units, heading = loop.table.units, _id_heading(loop)
    all_keys, all_ids = _texts(block, names.get(KEY)), _texts(block, names.get(heading))
    keys, ids = [(all_keys[row] or "").lower() for row in rows], [all_ids[row] or "" for row in rows]
    by_key, by_exact_id, is_known = units.with_keys(keys), units.spelled_exactly(ids), loop.knows(keys)
    if units.column is None:
        # Numbers change with the table. But if the sheet has its keys' own numbers, each must be beside its key.
        numbered = units.with_ids(all_ids)
        if {*numbered} == {*units.with_keys([(key or "").lower() for key in all_keys])}:
            by_exact_id = numbered[rows]
    for place, row in enumerate(rows):
        if keys[place] and not is_known[place]:
            raise InputError(
                f"{block.locate(row)}: the project has no row with the key {keys[place][:60]!r}. Check that the sheet "
                f"is from this project, and that its column {KEY!r} is unchanged."
            )
        if keys[place] and by_exact_id[place] not in (-1, by_key[place]):
            raise InputError(
                f"{block.locate(row)}: {ids[place][:60]!r} is not the row that {KEY!r} names. If only some columns "
                f"were sorted, sort them back. If the IDs have changed, delete the column {heading!r}."
            )
    keyless = [place for place, key in enumerate(keys) if not key]
    for place, unit in zip(keyless, units.with_ids([ids[place] for place in keyless]), strict=True):
        # A row's number holds only while the table stays as it is.
        if unit < 0 or units.is_numbered[units.first_rows[unit]] or _may_be_rounded(loop, ids[place]):
            raise InputError(
                f"{block.locate(rows[place])}: cannot tell which row {ids[place][:60]!r} is. A spreadsheet may have "
                f"changed it. Write the ID as the table has it, or keep the column {KEY!r} of the sheet."
            )
        (keys[place],) = key_texts(units.keys[[unit]])
    return keys


def _may_be_rounded(loop: Loop, name: str) -> bool:
    cells = loop.table.units.cells
    if cells is None or not re.match(_ROUNDED, name):
        return False
    numbers = label_text(cells).cast(pl.Float64, strict=False)
    return ((numbers - float(name)).abs() <= 10.0 ** (len(name) - 15)).sum() > 1
