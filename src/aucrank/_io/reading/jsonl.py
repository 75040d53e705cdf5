"""JSON Lines, or one JSON array of objects.

The standard library parses it, so numbers stay as written and faults get their line. pyarrow refuses long integers
and mixed types, and polars respells numbers, passes over a repeated key and names no line.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import polars as pl

from aucrank._core.errors import InputError
from aucrank._io import limits
from aucrank._io.reading.text import TextFile
from aucrank._io.table import Block, Table

Record = dict[str, str | None]

_BLOCK_CELLS = 2**19
_BLOCK_CHARACTERS = 2**23
_SPACE = re.compile(r"\s*")
# A state machine for what lies between objects: the next state, by state and character. "{" stands for an object.
_GRAMMAR = {
    "start": {"{": "lines", "[": "opened"},
    "lines": {"{": "lines"},
    "opened": {"{": "item", "]": "closed"},
    "item": {",": "opened", "]": "closed"},
    "closed": {},
}


def open_jsonl(file: TextFile) -> Table:
    names: dict[str, None] = {}
    size = rows = 0
    for line, length, record in _records(file):  # A key may first appear on the last line.
        size, rows = size + length, rows + 1
        if not record.keys() <= names.keys():
            names.update(dict.fromkeys(record))
            limits.COLUMNS.check(len(names), file.at(line))
    if not names:
        raise InputError(f"{file.name} holds no rows. Check the file.")
    step = max(1, min(max(_BLOCK_CELLS // len(names), 100), _BLOCK_CHARACTERS * rows // size))
    return Table(file.name, tuple(names), (JsonPart(file, tuple(names), step),), omits_blank_columns=True)


@dataclass(frozen=True)
class JsonPart:
    file: TextFile
    names: tuple[str, ...]
    block_rows: int

    def blocks(self, columns: Sequence[str] | None = None) -> Iterator[Block]:
        names, records = self.names if columns is None else columns, _records(self.file)
        while batch := list(islice(records, self.block_rows)):
            lines, _, rows = zip(*batch, strict=True)
            cells = {name: pl.Series([row.get(name) for row in rows], dtype=pl.String) for name in names}
            yield Block(pl.DataFrame(cells), self.file.locator(lines), decimal_hint=".")


def _records(file: TextFile) -> Iterator[tuple[int, int, Record]]:
    """Each object's first line, its length and its cells."""
    state, text, line = "start", "", 1
    for _, chunk in file.chunks():
        text, end = text + chunk, 0
        while True:
            start = _SPACE.match(text, end).end()  # type: ignore[union-attr]  # It matches the empty string.
            line += text.count("\n", end, start)
            if start == len(text):
                break
            if text[start] not in _GRAMMAR[state]:
                raise _malformed(file.at(line), f"unexpected {text[start]!r}")
            end = start + 1
            if text[start] == "{":
                if (found := _object(text, start, file, line)) is None:
                    break
                end = found[1]
                yield line, end - start, found[0]
                line += text.count("\n", start, end)
            state = _GRAMMAR[state][text[start]]
        text = text[start:]
        limits.LINE_LENGTH.check(len(text), file.at(line))
    if text or state in ("opened", "item"):
        raise _malformed(file.at(line), "the file ends too early")


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        raise ValueError("a key is repeated")
    return record


_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, object_pairs_hook=_unique)


def _object(text: str, start: int, file: TextFile, line: int) -> tuple[Record, int] | None:
    """An object's cells and its end, or None if it goes on past the text."""
    try:
        value, end = _DECODER.raw_decode(text, start)
        if text.find("\\u", start, end) >= 0:
            json.dumps(value, ensure_ascii=False).encode()  # Refuses half a surrogate pair.
        flat = {*map(type, value.values())} <= {str, type(None)}
        return value if flat else _unique(list(_cells(value, ""))), end
    except json.JSONDecodeError as error:
        if error.pos == len(text):
            return None
        raise _malformed(file.at(line), error.msg) from None
    except (ValueError, RecursionError) as error:
        raise _malformed(file.at(line), error) from None


def _malformed(where: str, cause: object) -> InputError:
    return InputError(f"{where} is not a JSON object ({cause}). Write one object a line, or one array of objects.")


def _cells(record: dict[str, Any], prefix: str) -> Iterator[tuple[str, str | None]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _cells(value, f"{prefix}{key}.")
        elif value is None or isinstance(value, str):
            yield prefix + key, value
        else:
            yield prefix + key, json.dumps(value, ensure_ascii=False)
