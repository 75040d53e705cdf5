"""Printing. Everything goes out as plain text, so that no cell, name or path can act as markup or move the cursor."""

import json
import re
import shutil
import sys
import textwrap
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    import polars as pl

    from aucrank._reporting.summary import Summary

# Control characters, those that break lines or reverse the direction of writing, and bytes that were no UTF-8.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_INDENT = 9
_WIDEST = 110
_STYLES = {"Warning": "bold yellow", "Error": "bold red"}


def inert(text: str) -> str:
    return _ACTIVE.sub(lambda found: ascii(found[0])[1:-1], text)


def inert_frame(frame: "pl.DataFrame") -> "pl.DataFrame":
    """A list for the terminal itself, where IDs cannot come back unchanged."""
    import polars as pl

    def cleaned(cells: pl.Series) -> pl.Series:
        if cells.dtype not in (pl.String, pl.Categorical, pl.Enum):
            return cells
        return pl.Series([cell and inert(cell) for cell in cells], dtype=pl.String)

    return pl.DataFrame({inert(cells.name): cleaned(cells) for cells in frame})


def show(sections: Iterable[tuple[str, Iterable[str]]], stream: TextIO | None = None) -> None:
    """Sentences under headings, on standard error unless told otherwise. Only a terminal gets them wrapped."""
    stream = stream or sys.stderr
    width = max(min(shutil.get_terminal_size().columns, _WIDEST) - _INDENT, 20)
    for heading, sentences in sections:
        lines = [inert(sentence) for sentence in sentences]
        if stream.isatty():
            lines = [
                part
                for line in lines
                for part in textwrap.wrap(line, width, subsequent_indent="  ", break_on_hyphens=False)
            ]
            _styled(f"{heading:{_INDENT}}", _STYLES.get(heading, "bold"), stream)
        else:
            stream.write(f"{heading:{_INDENT}}")
        text = f"\n{'':{_INDENT}}".join(lines) + "\n"
        stream.write(text.encode(stream.encoding or "utf-8", "backslashreplace").decode(stream.encoding or "utf-8"))
    stream.flush()


def show_summary(summary: "Summary", *, as_json: bool, verbose: bool = False, is_result: bool = False) -> None:
    show_result(
        replace(summary, verbose=verbose).sections(), summary.as_dict() if as_json else None, is_result=is_result
    )


def show_result(sections: Iterable[tuple[str, Iterable[str]]], as_json: object, *, is_result: bool = True) -> None:
    """The sentences go to standard error, unless they are all that the command produces."""
    show(sections, sys.stdout if is_result and as_json is None else sys.stderr)
    if as_json is not None:
        print(json.dumps(as_json, indent=2, allow_nan=False), flush=True)


def print_document(text: str) -> None:
    """UTF-8 whatever the locale. A file or a pipe gets it exactly."""
    if sys.stdout.isatty():
        text = "\n".join(map(inert, text.split("\n")))
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode())
    sys.stdout.flush()


def _styled(text: str, style: str, stream: TextIO) -> None:
    from rich.console import Console
    from rich.text import Text

    Console(file=stream).print(Text(text, style), end="")
