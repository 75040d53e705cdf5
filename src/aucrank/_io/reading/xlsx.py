"""Excel workbooks. A sheet is read whole, which Excel's own limits keep affordable."""

import logging
import re
import zipfile
import zlib
from collections.abc import Callable
from datetime import date
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import ParseError

import fastexcel
import numpy as np
import polars as pl

from aucrank._core.errors import InputError
from aucrank._core.types import Ints
from aucrank._io.read_options import EDGE_ROWS, ReadOptions
from aucrank._io.reading.layout import SAMPLE_ROWS, TAIL_ROWS, empty_rows_note, find_layout
from aucrank._io.reading.names import listed, similar_columns
from aucrank._io.reading.typed import FramePart
from aucrank._io.reading.workbook import Merge, SheetMarks, read_workbook
from aucrank._io.table import Table

_NOTES = re.compile("read ?me|notes?|info|about|legend|instructions|metadata|cover", re.IGNORECASE)
# The date that fastexcel gives to a time without one.
_TIME_ONLY = date(1899, 12, 31)
# As text, fastexcel gives a duration as the moment so long after that date.
_MOMENT, _DURATION = r"^[0-9]{4}-[0-9]{2}-[0-9]{2} ", r"^(189[0-9]|19[0-4][0-9])-[0-9]{2}-[0-9]{2} "
_DAMAGE: tuple[type[Exception], ...] = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, UnicodeError)
_DAMAGE += (ParseError, fastexcel.FastExcelError)
# Without a handler, fastexcel's remark on every empty column would be printed.
logging.getLogger("fastexcel").addHandler(logging.NullHandler())


def open_xlsx(path: Path, name: str, options: ReadOptions) -> Table:
    try:
        content, marks = read_workbook(path, name)
        book = fastexcel.read_excel(content)
        sheet = _choose_sheet(book, name, options.sheet)
        return _open_sheet(book, sheet, marks.get(sheet, SheetMarks()), name, options)
    except _DAMAGE as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{name} cannot be read as a workbook ({cause}). Save it again as xlsx or CSV.") from None


def _choose_sheet(book: fastexcel.ExcelReader, name: str, wanted: str | None) -> str:
    sheets = book.sheet_names
    if wanted is not None:
        numbered = [sheet for number, sheet in enumerate(sheets, 1) if str(number) == wanted]
        found = [wanted] if wanted in sheets else similar_columns(sheets, wanted) or numbered
        if not found:
            raise InputError(f"--sheet: {name} has no sheet {wanted!r}. Its sheets are {listed(sheets)}.")
        return found[0]
    if len(sheets) > 1:
        loaded = (book.load_sheet(sheet, header_row=None, dtypes="string") for sheet in sheets)
        sheets = [sheet.name for sheet in loaded if _holds_data(sheet)] or sheets[:1]
    if len(sheets) != 1:
        raise InputError(f"{name} has the sheets {listed(sheets)}. Choose one with --sheet.")
    return sheets[0]


def _holds_data(sheet: fastexcel.ExcelSheet) -> bool:
    notes = sheet.height <= EDGE_ROWS and _NOTES.fullmatch(sheet.name.strip())
    return sheet.height > 1 and sheet.visible == "visible" and not notes


def _open_sheet(book: fastexcel.ExcelReader, sheet: str, marks: SheetMarks, name: str, options: ReadOptions) -> Table:
    loaded = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string")
    text = loaded.to_polars()
    head, tail = (
        [(line, [cell or "" for cell in row]) for line, row in enumerate(text.slice(top, count).rows(), top + 1)]
        for top, count in ((options.skip_rows or 0, SAMPLE_ROWS), (max(0, text.height - TAIL_ROWS), TAIL_ROWS))
    )
    layout = find_layout(name, head, tail, options)
    top, end = layout.start - 1, text.height if layout.stop is None else layout.stop - 1
    text = text[top:end]
    if text.is_empty():
        return Table(name, layout.names, ())
    filled = text.select(pl.all().str.strip_chars().fill_null("") != "")
    if any(column.any() for column in filled.get_columns()[len(layout.names) :]):
        raise InputError(f"{name} has values to the right of its last heading. Give that column a heading.")
    load = partial(book.load_sheet, sheet, header_row=None, skip_rows=top, n_rows=end - top, schema_sample_rows=None)
    columns, blanked = _columns(text, load)
    keep = filled.select(pl.any_horizontal(pl.all())).to_series()
    # fastexcel starts at the first column that has a value.
    left = loaded.available_columns()[0].absolute_index
    merges = [Merge(m.left - left, m.top - top, m.right - left, m.bottom - top) for m in marks.merges]
    cells, merged = _with_merges_filled(dict(zip(layout.names, columns, strict=False)), merges)
    frame = pl.DataFrame(cells).filter(keep)
    guesses = [f"read the sheet {sheet!r}"] if options.sheet is None and len(book.sheet_names) > 1 else []
    guesses += [*layout.guesses, *empty_rows_note(len(keep) - frame.height)]
    if merged:
        guesses.append(f"filled the merged cells of {listed(merged)} with their top value")
    if layout.header and any(m.top == layout.top - 1 and m.left < m.right for m in marks.merges):
        guesses.append(f"found headings merged over several columns (--skip-rows {layout.top} takes the next row's)")
    if unread := [*marks.errors, *blanked]:
        guesses.append(f"read {len(unread):,} cell{'s' * (len(unread) > 1)} as blank: {listed(dict.fromkeys(unread))}")
    part = FramePart(frame, name, keep.arg_true() + layout.start)
    whole = frozenset(cells.name for cells in frame if cells.dtype.is_integer())
    typed = frozenset(cells.name for cells in frame if cells.dtype != pl.String)
    return Table(
        name, layout.names, (part,), tuple(guesses), cells=frame.height * frame.width, whole=whole, typed=typed
    )


def _columns(text: pl.DataFrame, load: Callable[..., fastexcel.ExcelSheet]) -> tuple[list[pl.Series], list[str]]:
    """The columns, and the words that stood among durations and are now blank."""
    stated = {}
    try:
        typed = load().to_polars()
    except fastexcel.UnsupportedColumnTypeCombinationError:  # Only a duration or a date among other cells does this.
        for position, cells in enumerate(text):
            moments = cells.str.contains(_MOMENT)
            if moments.any() and not moments.all():
                stated[position] = "duration" if (cells.str.contains(_DURATION) == moments).all() else "string"
        typed = load(dtypes=stated).to_polars()
    # fastexcel gives a column one type and blanks the cells that do not fit it, so the readings are compared.
    columns, blanked = list(map(_column, text, typed, load(dtypes="float").to_polars())), []
    for position in (position for position, kind in stated.items() if kind == "duration"):
        columns[position] = typed.to_series(position)
        blanked += text.to_series(position).filter(columns[position].is_null()).drop_nulls().to_list()
    return columns, blanked


def _with_merges_filled(columns: dict[str, pl.Series], merges: list[Merge]) -> tuple[dict[str, pl.Series], list[str]]:
    """A value that is merged over several rows belongs to each. Also gives the names of the columns with such."""
    names, sources = list(columns), dict[str, Ints]()
    for merge in merges:
        if 0 <= merge.top < merge.bottom and 0 <= merge.left < len(names):
            if (name := names[merge.left]) not in sources:
                sources[name] = np.arange(len(columns[name]))
            sources[name][merge.top : merge.bottom + 1] = merge.top
    return columns | {name: columns[name].gather(rows) for name, rows in sources.items()}, list(sources)


def _column(text: pl.Series, typed: pl.Series, numbers: pl.Series) -> pl.Series:
    """Typed if all its cells are of one type, and otherwise text."""
    if typed.dtype == pl.String or typed.null_count() != text.null_count():
        rounded = (text.cast(pl.Float64, strict=False) != numbers) & text.str.contains(r"^-?[\d.]+$")
        return numbers.cast(pl.String).zip_with(rounded.fill_null(False), text)  # fastexcel's text has 9 decimals.
    if typed.dtype == pl.Datetime and (typed.dt.date() == _TIME_ONLY).all():
        return typed.dt.time()
    if typed.dtype.is_float() and ((typed == typed.round()) & (typed.abs() < 2.0**63)).all():
        return typed.cast(pl.Int64)
    return typed
