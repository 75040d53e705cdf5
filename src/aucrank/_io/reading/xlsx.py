"""Excel workbooks. A sheet is read whole, which Excel's own limits keep affordable."""

import logging
import re
import zipfile
import zlib
from datetime import date
from pathlib import Path
from typing import IO

import fastexcel
import polars as pl

from aucrank._core.errors import InputError
from aucrank._io import limits
from aucrank._io.read_options import EDGE_ROWS, ReadOptions
from aucrank._io.reading.layout import SAMPLE_ROWS, TAIL_ROWS, empty_rows_note, find_layout
from aucrank._io.reading.names import listed, similar_columns
from aucrank._io.reading.typed import FramePart
from aucrank._io.table import Table

_FILLED_CELL = r'[<:]c [^>]*r="[A-Z]{1,7}[0-9]{1,10}"[^>/]*>'
_NOTES = re.compile("read ?me|notes?|info|about|legend|instructions|metadata|cover", re.IGNORECASE)
# The date that fastexcel gives to a time without one.
_TIME_ONLY = date(1899, 12, 31)
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, UnicodeError, fastexcel.FastExcelError)
# Without a handler, fastexcel's remark on every empty column would be printed.
logging.getLogger("fastexcel").addHandler(logging.NullHandler())


def open_xlsx(path: Path, name: str, options: ReadOptions) -> Table:
    try:
        _check_size(path, name)
        return _open_sheet(fastexcel.read_excel(path.read_bytes()), name, options)
    except _DAMAGE as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{name} cannot be read as a workbook ({cause}). Save it again as xlsx or CSV.") from None


def _check_size(path: Path, name: str) -> None:
    with zipfile.ZipFile(path) as archive:
        if not any(member.lower().startswith("xl/") or member == "content.xml" for member in archive.namelist()):
            raise InputError(f"{name} is a zip file of {listed(archive.namelist(), 3)}, not a table. Unpack it first.")
        limits.XLSX_BYTES.check(sum(member.file_size for member in archive.infolist()), name)
        for member in archive.namelist():
            if "sheet" in member.lower():
                with archive.open(member) as stream:
                    limits.XLSX_CELLS.check(_used_cells(stream), name)


def _used_cells(sheet: IO[bytes]) -> int:
    """How many cells lie between A1 and the last filled row and column. All are loaded, whatever the sheet declares."""
    width = height = 0
    rest = b""
    while data := sheet.read(2**22):
        text, rest = rest + data, data[-200:]
        cells = pl.Series([text.decode("ascii", "ignore")]).str.extract_all(_FILLED_CELL).explode().drop_nulls()
        for letters in cells.str.extract('r="([A-Z]+)').unique():
            width = max(width, sum((ord(letter) - 64) * 26**power for power, letter in enumerate(letters[::-1])))
        height = max(height, int(cells.str.extract('r="[A-Z]+([0-9]+)').cast(pl.Int64).to_numpy().max(initial=0)))
    return width * height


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


def _open_sheet(book: fastexcel.ExcelReader, name: str, options: ReadOptions) -> Table:
    sheet = _choose_sheet(book, name, options.sheet)
    text = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string").to_polars()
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
    # fastexcel gives a column one type and blanks the cells that do not fit it, so the readings are compared.
    typed, numbers = (
        book.load_sheet(sheet, header_row=None, skip_rows=top, n_rows=end - top, schema_sample_rows=None, dtypes=kind)
        for kind in (None, "float")
    )
    columns = map(_column, text, typed.to_polars(), numbers.to_polars())
    keep = filled.select(pl.any_horizontal(pl.all())).to_series()
    frame = pl.DataFrame(dict(zip(layout.names, columns, strict=False))).filter(keep)
    chosen = (f"read the sheet {sheet!r}",) if options.sheet is None and len(book.sheet_names) > 1 else ()
    part = FramePart(frame, name, keep.arg_true() + layout.start)
    guesses = chosen + layout.guesses + empty_rows_note(len(keep) - frame.height)
    return Table(name, layout.names, (part,), guesses, cells=frame.height * frame.width)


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
