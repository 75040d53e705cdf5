"""Weka's ARFF, with dense or sparse rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress

import polars as pl

from aucrank._core.errors import InputError
from aucrank._io import limits
from aucrank._io.reading.java_dates import as_iso, strptime_format
from aucrank._io.reading.layout import is_number
from aucrank._io.reading.names import listed, pick, unique_names
from aucrank._io.reading.text import TextFile
from aucrank._io.table import Block, Table

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]++)\s*(.+)", re.IGNORECASE)
_CODE = re.compile(rf"""(?:{_QUOTED}|[^%'"]++)*+""")
_ITEM = re.compile(rf"""((?:{_QUOTED}|[^,'"]++|['"])*+),""")
_WORD = re.compile(rf"{_QUOTED}|[^\s,]++")
_WEIGHT = re.compile(r"(?<=[\s,}])\{\s*+[0-9.]++(?:[eE][-+]?[0-9]++)?\s*+\}$")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


@dataclass(frozen=True)
class Attribute:
    # A nominal attribute's values.
    values: tuple[str, ...] | None
    # What a sparse row means by leaving the attribute out.
    default: str | None
    # A date's declared format, for strptime.
    form: str | None = None


def open_arff(file: TextFile, obeys_dates: bool = True) -> Table:
    names, attributes = list[str](), list[Attribute]()
    for number, text in chain.from_iterable(file.batches(1)):
        line = _without_comment(text)
        if line.lower().startswith("@data") and names:
            kept = attributes if obeys_dates else [replace(attribute, form=None) for attribute in attributes]
            return _table(ArffPart(file, unique_names(names), tuple(kept), number))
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

    def lines(self) -> Iterator[dict[int, str]]:
        """The rows by their line, a block at a time."""
        for batch in self.file.batches(len(self.names)):
            if lines := {n: line for n, text in batch if n > self.data_line and (line := _without_comment(text))}:
                yield lines

    def blocks(self, columns: Sequence[str] | None = None) -> Iterator[Block]:
        for lines in self.lines():
            rows = [self._row(_without_weight(line), self.file.at(number)) for number, line in lines.items()]
            locate, frame = self.file.locator(list(lines)), {}
            for name, attribute, cells in zip(self.names, self.attributes, zip(*rows, strict=True), strict=True):
                column = pl.Series(cells, dtype=pl.String)
                frame[name] = column if attribute.form is None else as_iso(column, attribute.form)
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
        if len(items) < len(self.names) == len(words := _WORD.findall(line)):  # Tabs and spaces separate values too.
            items = words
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


def _table(part: ArffPart) -> Table:
    # A pair of numbers gives the same ranking as numbers or as categories, and half the features.
    coded = (len(own.values or ()) > 2 and any(map(is_number, own.values or ())) for own in part.attributes)
    weighted = any(_without_weight(line) != line for lines in part.lines() for line in lines.values())
    guesses = ("left out the instance weights, so every row counts once",) * weighted
    return Table(part.file.name, part.names, (part,), guesses, categories=tuple(compress(part.names, coded)))


def _attribute(kind: str, where: str) -> Attribute:
    if kind.startswith("{") and kind.endswith("}"):
        items = _items(kind[1:-1])
        spaced = _WORD.findall(items[0]) if len(items) == 1 else []
        values = tuple(dict.fromkeys(map(_unquoted, [*spaced, *items])))
        return Attribute(values, values[0])
    if re.match("numeric|real|integer", kind, re.IGNORECASE):
        return Attribute(None, "0")
    if date := re.fullmatch(r"date\s+(.+)", kind, re.IGNORECASE):
        return Attribute(None, None, strptime_format(_unquoted(date[1])))
    if re.match("string|date", kind, re.IGNORECASE):
        return Attribute(None, None)
    raise InputError(f"{where} declares the type {kind[:60]!r}. Use numeric, string, date or {{values}}.")


def _without_comment(line: str) -> str:
    code = _CODE.match(line) if "%" in line else None
    return (code[0] if code and line.startswith("%", code.end()) else line).strip()


def _without_weight(line: str) -> str:
    weight = _WEIGHT.search(line) if line.endswith("}") else None
    return line[: weight.start()].rstrip().removesuffix(",").rstrip() if weight else line


def _items(text: str) -> list[str]:
    return [item.strip() for item in _ITEM.findall(text + ",")]


def _value(item: str) -> str | None:
    return None if item in ("?", "") else _unquoted(item)


def _unquoted(item: str) -> str:
    if len(item) < 2 or item[0] not in "'\"" or item[-1] != item[0]:
        return item
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), item[1:-1])
