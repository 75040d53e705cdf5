"""Drawing an audit sheet from a ranked list, and reading it back once it is checked."""

import re

import numpy as np
import polars as pl

from aucrank._columns.cells import as_floats, as_text, is_numeric, keys_of
from aucrank._columns.kinds.boolean import parse_booleans
from aucrank._columns.number_parsing import parse_numbers
from aucrank._core.arguments import read_count
from aucrank._core.errors import InputError
from aucrank._core.labels import N, P, U, group_totals
from aucrank._core.types import Bools, Floats, Ints
from aucrank._evaluation.audit import SHEET_COLUMNS, Audit, draw_audit, read_audit
from aucrank._evaluation.verdict import verdict_on_audit
from aucrank._io.reading import find_column, open_table
from aucrank._io.table import Block, Table
from aucrank._jobs.options import Input, require_seed
from aucrank._reporting.summary import Summary

ANSWER = "positive"
# The checker must not see what the model thinks of a row.
_HIDDEN = re.compile(r"score|rank|probability|reason_[0-9]+")


def draw_sheet(given: Input, top: int, within: int, below: int, seed: int) -> tuple[pl.DataFrame, Summary]:
    """A sheet for the list's `top` rows. It holds the list's scores in memory, and no other column."""
    for flag, count, least in (("--top", top, 1), ("--within", within, 1), ("--below", below, 0)):
        read_count(flag, count, least=least)
    require_seed(seed)
    table = open_table(given.data, given.reading)
    column = find_column(table, "score", "An audit needs a list that aucrank wrote")
    shown = [name for name in table.columns if name != column and not _HIDDEN.fullmatch(name)]
    if not shown:
        raise InputError(f"{table.name} has no column of IDs, so nobody could check its rows. Give the list whole.")
    if taken := [name for name in shown if name in (ANSWER, *SHEET_COLUMNS)]:
        raise InputError(f"{table.name} has a column {taken[0]!r}, a name that the sheet needs. Rename the column.")
    scores = np.concatenate([np.zeros(0), *(_numbers(block, column, ".") for block in table.blocks([column]))])
    if not len(scores):
        raise InputError(f"{table.name} has no rows. Give a list that aucrank wrote.")
    sheet = draw_audit(scores, top, within=within, below=below, seed=seed)

    ascending, start, pieces = np.sort(sheet.rows), 0, []
    for block in table.blocks(shown):
        stop = start + block.frame.height
        pieces.append(block.frame[ascending[(ascending >= start) & (ascending < stop)] - start])
        start = stop
    frame = pl.concat(pieces, how="vertical_relaxed")[ascending.searchsorted(sheet.rows)]
    blank = pl.Series(ANSWER, [None] * frame.height, dtype=pl.String)
    frame = frame.hstack([blank, *(pl.Series(name, values) for name, values in sheet.columns.items())])
    inside = int((sheet.columns["stratum"] == 1).sum())
    notes = (
        f"Drew {inside:,} rows from the top {min(top, len(scores)):,} and {frame.height - inside:,} from the rest.",
        f"Check them in order, write yes or no in the column {ANSWER!r}, and run: aucrank audit read SHEET",
    )
    uncut = "The list ends at the shortlist, so the audit cannot tell what was missed. For recall, rank without a cut."
    warnings = (uncut,) if top >= len(scores) else ()
    return frame, Summary(0, 0, len(scores), notes=notes, guesses=table.guesses, warnings=warnings)


def read_sheet(given: Input) -> Summary:
    table = open_table(given.data, given.reading)
    _, groups, audit = read_checks(table)
    positives, negatives, unchecked = map(int, group_totals(groups))
    return Summary(positives, negatives, unchecked, audit=audit, verdict=verdict_on_audit(audit), guesses=table.guesses)


def read_checks(table: Table) -> tuple[dict[str, Ints], Ints, Audit]:
    """A sheet's `SHEET_COLUMNS`, each row's group, and what they say of the list."""
    names = {
        name: find_column(table, name, "An audit sheet must keep its columns") for name in (ANSWER, *SHEET_COLUMNS)
    }
    blocks = list(table.blocks(list(names.values())))
    if not blocks:
        raise InputError(f"{table.name} has no rows. Draw a sheet with `aucrank audit draw`, and check it.")
    answers = np.concatenate([read_answers(block, names[ANSWER]) for block in blocks])
    groups = np.where(np.isnan(answers), U, np.where(answers == 1, P, N))
    design = {name: np.concatenate([_counts(block, names[name]) for block in blocks]) for name in SHEET_COLUMNS}
    try:
        return design, groups, read_audit(design, groups)
    except InputError as error:
        raise InputError(f"{table.name}: {error}") from None


def read_answers(block: Block, column: str, remedy: str = "Write yes or no, or leave it blank.") -> Floats:
    """1 for yes, 0 for no and NaN for a blank."""
    keys = keys_of(block.frame[column])
    answers = parse_booleans(keys)
    _refuse(block, column, np.isnan(answers) & keys.is_not_null().to_numpy(), remedy)
    return answers


def _numbers(block: Block, column: str, mark: str) -> Floats:
    cells = block.frame[column]
    values = as_floats(cells) if is_numeric(cells) else parse_numbers(keys_of(cells)).preferring(mark)
    _refuse(block, column, ~np.isfinite(values), "Keep the number that aucrank wrote.")
    return values


def _counts(block: Block, column: str) -> Ints:
    """Whole numbers, in which a spreadsheet may have put either mark for thousands."""
    point, comma = (_numbers(block, column, mark) for mark in ".,")
    values = np.maximum(point, comma)
    _refuse(block, column, (values % 1 != 0) | (np.abs(values) > 2**53), "Keep the number that aucrank wrote.")
    return values.astype(np.int64)


def _refuse(block: Block, column: str, bad: Bools, remedy: str) -> None:
    if bad.any():
        row = int(bad.argmax())
        cell = as_text(block.frame[column])[row]
        raise InputError(
            f"{block.locate(row)}: column {column!r} holds {repr(cell[:60]) if cell else 'nothing'}. {remedy}"
        )
