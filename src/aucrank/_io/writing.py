"""Results as files, written a frame at a time, and whole or not at all."""

import gzip
import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from aucrank._core.errors import InputError
from aucrank._core.files import replacing
from aucrank._core.scratch import scratch_folder
from aucrank._io import formulas, limits
from aucrank._io.nested import json_text
from aucrank._io.reading.ris import RECORD

_TEXT_FORMATS = ("csv", "tsv", "jsonl", "ris")
_EXCEL_DIGITS = 15


def write_table(
    frames: Iterable[pl.DataFrame], path: str | os.PathLike[str] | None, escape_formulas: bool = True
) -> list[str]:
    """Write one or more like frames by the path's extension, or as CSV on standard output. Returns warnings."""
    kind = "csv" if path is None else output_format(path)
    if kind != "parquet":
        frames = (pl.DataFrame({cells.name: _writable(cells.alias(""), kind) for cells in frame}) for frame in frames)
    if path is None:
        return _write_text(frames, kind, _print, escape_formulas)
    with replacing(path) as temporary:
        if kind in _TEXT_FORMATS:
            with temporary.open("wb") as stream:
                if not os.fspath(path).lower().endswith(".gz"):
                    return _write_text(frames, kind, stream.write, escape_formulas)
                with gzip.GzipFile("", "wb", compresslevel=4, fileobj=stream, mtime=0) as packed:
                    return _write_text(frames, kind, packed.write, escape_formulas)
        if kind == "parquet":
            _write_parquet(frames, temporary)
        else:
            with scratch_folder() as scratch:
                _write_xlsx(frames, temporary, scratch)
    return []


def output_format(path: str | os.PathLike[str]) -> str:
    name = Path(path).name.lower()
    kind = Path(name.removesuffix(".gz")).suffix[1:]
    if kind in _TEXT_FORMATS or (kind in ("parquet", "xlsx") and not name.endswith(".gz")):
        return kind
    if kind in ("", "txt"):
        return "csv"
    raise InputError(
        f"Cannot tell which format {path} should have. End it in .csv, .tsv, .gz, .parquet, .jsonl, .xlsx or .ris."
    )


def _writable(cells: pl.Series, kind: str) -> pl.Series:
    """Types that the format lacks, spelled as lists of IDs spell them."""
    if cells.dtype == pl.Duration:
        return cells.dt.to_string("iso")
    if cells.dtype.is_nested() and kind != "jsonl":
        return json_text(cells)
    return cells.bin.encode("hex") if cells.dtype == pl.Binary else cells


def _print(data: bytes) -> None:
    sys.stdout.flush()
    if hasattr(sys.stdout, "buffer"):  # UTF-8 whatever the locale, so that IDs come back unchanged.
        sys.stdout.buffer.write(data)
    else:
        sys.stdout.write(data.decode())
    sys.stdout.flush()


def _write_text(frames: Iterable[pl.DataFrame], kind: str, write: Callable[[bytes], object], escape: bool) -> list[str]:
    formula = None
    for index, frame in enumerate(frames):
        if kind == "jsonl":
            write(frame.write_ndjson().encode())
            continue
        if kind == "ris":
            if RECORD not in frame.columns or frame[RECORD].has_nulls():
                raise InputError("Only rows that were read from RIS files can be written as RIS. Write .csv or .xlsx.")
            write("".join(f"{record}\n\n" for record in frame[RECORD]).replace("\n", "\r\n").encode())
            continue
        if escape:
            frame = _escaped(frame)
        else:
            formula = formula or next(_formulas(frame), None)
        frame.write_csv(data := io.BytesIO(), include_header=index == 0, separator="\t" if kind == "tsv" else ",")
        write(data.getvalue())
    if formula is None:
        return []
    return [f"A spreadsheet would run the cell {formula[:60]!r} as a formula. To open the result in one, write .xlsx."]


def _is_text(column: pl.Series) -> bool:
    return column.dtype in (pl.String, pl.Categorical, pl.Enum)


def _escaped(frame: pl.DataFrame) -> pl.DataFrame:
    names = formulas.escaped(pl.Series(frame.columns, dtype=pl.String))
    columns = (formulas.escaped(column.alias("").cast(pl.String)) if _is_text(column) else column for column in frame)
    return pl.DataFrame(dict(zip(names, columns, strict=True)))


def _formulas(frame: pl.DataFrame) -> Iterator[str]:
    for column in filter(_is_text, (pl.Series(frame.columns, dtype=pl.String), *frame)):
        text = column.alias("").cast(pl.String)
        yield from text.filter(formulas.is_formula(text)).head(1)


def _write_parquet(frames: Iterable[pl.DataFrame], path: Path) -> None:
    from pyarrow import parquet  # Slow to import, and no other format needs it.

    widest = pl.col(pl.Int128, pl.UInt128).cast(pl.String)  # Arrow has no such integers.
    tables = (frame.with_columns(widest).to_arrow() for frame in frames)
    first = next(tables)
    with path.open("wb") as stream, parquet.ParquetWriter(stream, first.schema, compression="zstd") as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _write_xlsx(frames: Iterable[pl.DataFrame], path: Path, scratch: Path) -> None:
    import xlsxwriter  # Slow to import, and no other format needs it.

    book = xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": scratch, "nan_inf_to_errors": True})
    sheet, written = book.add_worksheet(), 0
    sheet.freeze_panes(1, 0)
    try:
        for index, frame in enumerate(frames):
            limits.XLSX_ROWS.check(written + frame.height - bool(index), "The xlsx output")
            for row in ([] if index else [tuple(frame.columns)]) + frame.rows():
                for position, cell in enumerate(row):
                    if cell is not None:
                        _write_cell(sheet, written, position, cell)
                written += 1
    finally:
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise OSError(str(error)) from error


def _write_cell(sheet: Any, row: int, column: int, cell: object) -> None:
    if isinstance(cell, bool):
        sheet.write_boolean(row, column, cell)
    elif isinstance(cell, float) or (isinstance(cell, int) and abs(cell) < 10**_EXCEL_DIGITS):
        sheet.write_number(row, column, cell)
    else:
        text = str(cell)
        limits.XLSX_CELL_LENGTH.check(len(text), f"The xlsx output, row {row + 1}")
        if text.startswith("<r>") and text.endswith("</r>"):  # xlsxwriter would take this for ready-made XML.
            sheet.write_rich_string(row, column, text[0], text[1], text[2:])
        else:
            sheet.write_string(row, column, text)
