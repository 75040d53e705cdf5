"""Weka's ARFF, with dense or sparse rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import polars as pl

from aucrank._core.errors import InputError
from aucrank._io import limits
from aucrank._io.reading.names import listed, pick, unique_names
from aucrank._io.reading.text import TextFile
from aucrank._io.table import Block, Table

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]++)\s*(.+)", re.IGNORECASE)
_CODE = re.compile(rf"""(?:{_QUOTED}|[^%'"]++)*+""")
_ITEM = re.compile(rf"""((?:{_QUOTED}|[^,'"]++|['"])*+),""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


@dataclass(frozen=True)
class Attribute:
    # A nominal attribute's values.
    values: tuple[str, ...] | None
    # What a sparse row means by leaving the attribute out.
    default: str | None


def open_arff(file: TextFile) -> Table:
    names, attributes = list[str](), list[Attribute]()
    for number, text in chain.from_iterable(file.batches(1)):
        line = _without_comment(text)
        if line.lower().startswith("@data") and names:
            columns = unique_names(names)
            return Table(file.name, columns, (ArffPart(file, columns, tuple(attributes), number),))
        if declared := _ATTRIBUTE.fullmatch(line):
            names.append(_unquoted(declared[1]))
            attributes.append(_attribute(declared[2], file.at(number)))
            limits.COLUMNS.check(len(names), file.name)
        elif line and not line.lower().startswith("@relation"):
            raise InputError(f"{file.at(number)} is not an ARFF declaration. Write '@attribute NAME TYPE'.")
    raise InputError(f"{file.name} has no @data line. Check that the file is whole, or pass --format.")


@dataclass(frozen=True)
class ArffPart:
    file: TextFile
    names: tuple[str, ...]
    attributes: tuple[Attribute, ...]
    data_line: int

    def blocks(self, columns: Sequence[str] | None = None) -> Iterator[Block]:
        for batch in self.file.batches(len(self.names)):
            lines = {n: line for n, text in batch if n > self.data_line and (line := _without_comment(text))}
            if not lines:
                continue
            rows = [self._row(line, self.file.at(number)) for number, line in lines.items()]
            locate, frame = self.file.locator(list(lines)), {}
            for name, attribute, cells in zip(self.names, self.attributes, zip(*rows, strict=True), strict=True):
                frame[name] = column = pl.Series(cells, dtype=pl.String)
                if attribute.values is not None:
                    if len(strays := (~column.is_in(attribute.values)).arg_true()):
                        raise InputError(
                            f"{locate(strays[0])}: column {name!r} holds {column[strays[0]]!r}, but declares only "
                            f"{listed(attribute.values)}. Mend the value or the declaration."
                        )
                    frame[name] = column.cast(pl.Categorical)
            yield Block(pick(pl.DataFrame(frame), columns), locate, decimal_hint=".")

    def _row(self, line: str, where: str) -> list[str | None]:
        if line.startswith("{"):
            return self._sparse_row(line, where)
        items = _items(line)
        if len(items) != len(self.names):
            raise InputError(f"{where} has {len(items)} values for {len(self.names)} attributes. Mend that line.")
        return [_value(item) for item in items]

    def _sparse_row(self, line: str, where: str) -> list[str | None]:
        row, seen = [attribute.default for attribute in self.attributes], set()
        for item in _items(line[1:-1]) if line[1:-1].strip() or not line.endswith("}") else ():
            pair = re.fullmatch(r"([0-9]{1,9})\s+([^{}]+|['\"].*)", item)
            if not line.endswith("}") or pair is None or int(pair[1]) >= len(row) or int(pair[1]) in seen:
                raise InputError(
                    f"{where} is not a sparse row. Write {{INDEX VALUE, ...}} with distinct indices below {len(row)}."
                )
            seen.add(int(pair[1]))
            row[int(pair[1])] = _value(pair[2])
        return row


def _attribute(kind: str, where: str) -> Attribute:
    if kind.startswith("{") and kind.endswith("}"):
        values = tuple(map(_unquoted, _items(kind[1:-1])))
        return Attribute(values, values[0])
    if re.match("numeric|real|integer", kind, re.IGNORECASE):
        return Attribute(None, "0")
    if re.match("string|date", kind, re.IGNORECASE):
        return Attribute(None, None)
    raise InputError(f"{where} declares the type {kind[:60]!r}. Use numeric, string, date or {{values}}.")


def _without_comment(line: str) -> str:
    code = _CODE.match(line) if "%" in line else None
    return (code[0] if code and line.startswith("%", code.end()) else line).strip()


def _items(text: str) -> list[str]:
    return [item.strip() for item in _ITEM.findall(text + ",")]


def _value(item: str) -> str | None:
    return None if item in ("?", "") else _unquoted(item)


def _unquoted(item: str) -> str:
    if len(item) < 2 or item[0] not in "'\"" or item[-1] != item[0]:
        return item
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), item[1:-1])
