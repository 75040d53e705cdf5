"""Dates in a format that Java's SimpleDateFormat declares, as ARFF files do."""

import re
from contextlib import suppress
from datetime import datetime

import polars as pl

_PIECE = re.compile(r"'([^']*)'|([A-Za-z])\2*|.")
# By the letter, repeated up to four times where that changes its meaning.
_DIRECTIVES = {"yy": "%y", "MMM": "%b", "MMMM": "%B", "EEEE": "%A"}
_DIRECTIVES |= {letter: f"%{code}" for letter, code in zip("yMdDHhmsSaEZX", "YmdjHIMSfpazz", strict=True)}


def strptime_format(pattern: str) -> str | None:
    """None for a pattern with a field that Python lacks, or without a whole date."""
    pieces = []
    for piece in _PIECE.finditer(pattern):
        if piece[2] is None:
            pieces.append((piece[0] if piece[1] is None else piece[1] or "'").replace("%", "%%"))
        else:
            pieces.append(_DIRECTIVES.get(piece[0][:4]) or _DIRECTIVES.get(piece[2], ""))
    fields = [piece for piece in pieces if re.fullmatch("%[A-Za-z]", piece)]
    return "".join(pieces) if all(pieces) and len({*fields}) == len(fields) and {"%y", "%Y"} & {*fields} else None


def as_iso(cells: pl.Series, form: str) -> pl.Series:
    """A cell that does not fit stays as it is, and is then read, or reported, like any other text."""
    spelled = {}
    for cell in cells.drop_nulls().unique():
        with suppress(ValueError):
            spelled[cell] = datetime.strptime(cell, form).isoformat(" ")
    return cells.replace(spelled) if spelled else cells
