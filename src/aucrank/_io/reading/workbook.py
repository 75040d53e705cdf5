"""What fastexcel does not tell of a workbook, or cannot read: its size, its merged cells and its error cells."""

import io
import re
import zipfile
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO
from xml.etree import ElementTree

import polars as pl

from aucrank._core.errors import InputError
from aucrank._io import limits
from aucrank._io.reading.names import listed

_FILLED_CELL = r'[<:]c [^>]*r="[A-Z]{1,7}[0-9]{1,10}"[^>/]*>'
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})([0-9]{1,7}):([A-Z]{1,3})([0-9]{1,7})"')
# An error cell up to its value, which a formula may precede, and the value.
_ERROR = re.compile(rb'( t="e"[^<>]*>(?:[^<]*<[^<>]*>){0,3}?)(?<=v>)(#[^<]*)')


@dataclass(frozen=True)
class Merge:
    """Merged cells. Rows and columns count from 0, and the last ones belong to it."""

    left: int
    top: int
    right: int
    bottom: int


@dataclass(frozen=True)
class SheetMarks:
    merges: list[Merge] = field(default_factory=list)
    # Each error cell's value, such as #NAME?.
    errors: list[str] = field(default_factory=list)


def read_workbook(path: Path, name: str) -> tuple[bytes, dict[str, SheetMarks]]:
    """The file with #N/A, which fastexcel reads as blank, in each error cell; and the marks of each sheet by name."""
    with zipfile.ZipFile(path) as archive:
        _check_size(archive, name)
        marks, mended = {}, {}
        for sheet, member in _sheet_members(archive).items():
            xml = archive.read(member)
            errors = [value.decode() for _, value in _ERROR.findall(xml)]
            merges = [
                Merge(_column_number(left.decode()) - 1, int(top) - 1, _column_number(right.decode()) - 1, int(end) - 1)
                for left, top, right, end in _MERGED.findall(xml, xml.rfind(b"sheetData"))
            ]
            marks[sheet] = SheetMarks(merges, errors)
            if set(errors) - {"#N/A"}:
                mended[member] = _ERROR.sub(rb"\1#N/A", xml)
        if not mended:
            return path.read_bytes(), marks
        with zipfile.ZipFile(copied := io.BytesIO(), "w") as copy:
            for member in dict.fromkeys(archive.namelist()):
                copy.writestr(member, mended.get(member) or archive.read(member))
        return copied.getvalue(), marks


def _sheet_members(archive: zipfile.ZipFile) -> dict[str, str]:
    """Where each sheet is stored, by its name. Other kinds of workbook, such as ods, give none."""
    book, links = "xl/workbook.xml", "xl/_rels/workbook.xml.rels"
    if not {book, links} <= set(archive.namelist()):
        return {}
    targets = {link.get("Id"): link.get("Target", "") for link in ElementTree.fromstring(archive.read(links))}
    members = {
        sheet.get("name", ""): str(PurePosixPath("/xl", targets.get(value, "")))[1:]
        for sheet in ElementTree.fromstring(archive.read(book)).iterfind(".//{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id")
    }
    return {sheet: member for sheet, member in members.items() if member in archive.namelist()}


def _check_size(archive: zipfile.ZipFile, name: str) -> None:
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
        width = max([width, *map(_column_number, cells.str.extract('r="([A-Z]+)').unique())])
        height = max(height, int(cells.str.extract('r="[A-Z]+([0-9]+)').cast(pl.Int64).to_numpy().max(initial=0)))
    return width * height


def _column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(letters[::-1]))
