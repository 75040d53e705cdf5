"""Lists of IDs as people paste them: several on a line, quoted, in brackets or after bullets."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import takewhile

from aucrank._core.errors import InputError
from aucrank._io.reading.names import listed

# Bullets, the numbers of a list's items, and the positions that R prints.
_MARKER = re.compile(r"^\s*(?:[-*•]|[0-9]+[.)]|\[[0-9]+\])\s+(?=\S)")
_NUMBERED = re.compile(r'\s*"?([0-9]{1,9})"?[,;|\s]+(\S.*)')
_NUMBERS = re.compile(r"[0-9]+(?:[,;|\s]+[0-9]+){1,3}")
_BRACKETS = re.compile(r"^\s*(?:c\(|[(\[{])|[)\]}];?\s*$")
_SEPARATORS = (r",;|\t，、；", r",;|\s，、；")
# Of the pieces of a split list, more than the first share must be in the table, and at least the second distinct.
_FOUND, _DISTINCT = 0.5, 0.8


def splittings(lines: Sequence[str]) -> tuple[tuple[str, ...], ...]:
    """The pieces of the lines: without their markers, then between separators, and then between spaces too."""
    bare = tuple(_MARKER.sub("", line) for line in _without_row_numbers(lines))
    readings = [bare]
    for marks in _SEPARATORS:
        quoted = (
            rf"{left}([^{left}{right}]*+){right}(?= *(?:[{marks}]|$))" for left, right in ('""', "''", "“”", "‘’")
        )
        piece = re.compile("|".join([*quoted, rf"([^{marks} ][^{marks}]*+)"]))
        pieces = ("".join(groups).strip() for line in bare for groups in piece.findall(_BRACKETS.sub("", line)))
        readings.append(tuple(filter(None, pieces)))
    return tuple(reading for reading in dict.fromkeys(readings) if reading != tuple(lines))


def _without_row_numbers(lines: Sequence[str]) -> Sequence[str]:
    """R and pandas save a list with a first column that counts from 0 or 1, under a heading."""
    for start in (0, 1):
        rows = list(takewhile(bool, map(_NUMBERED.fullmatch, lines[start:])))
        numbers = [int(row[1]) for row in rows if row]
        if len(rows) == len(lines) - start >= 3 and numbers in ([*range(len(rows))], [*range(1, len(rows) + 1)]):
            return [row[2] for row in rows if row]
    return lines


def _are_rows_of_numbers(lines: Sequence[str]) -> bool:
    """Whether nearly all lines hold the same few numbers each, as an ID beside an index or a count would."""
    bare = (line.replace('"', "").strip() for line in lines)
    widths = Counter(len(re.findall("[0-9]+", line)) for line in bare if _NUMBERS.fullmatch(line))
    return max(widths.values(), default=0) >= max(len(lines) - 1, 4)


def best_reading(
    flag: str,
    lines: tuple[str, ...],
    others: Sequence[tuple[str, ...]],
    are_present: Callable[[Sequence[str]], list[bool]],
) -> tuple[str, ...]:
    """The lines, unless more of the table's IDs are found among their pieces. A line that is an ID stays whole."""
    if not others or all(found := are_present(lines)):
        return lines
    whole = [line for line, present in zip(lines, found, strict=True) if present]
    rest = [line for line, present in zip(lines, found, strict=True) if not present]
    best, most = lines, 0
    for pieces in splittings(rest):
        hits = [piece for piece, present in zip(pieces, are_present(pieces), strict=True) if present]
        if len(hits) > max(most, _FOUND * len(pieces)):
            repeats = len(set(hits)) < _DISTINCT * len(hits) and len(rest) > 1
            if repeats or _are_rows_of_numbers(_without_row_numbers(rest)):
                raise InputError(
                    f"{flag} has lines such as {listed(rest[-1:])}, which could be several IDs or a table's row. "
                    "Give the table a header that names the ID column, or write one ID a line."
                )
            best, most = tuple(dict.fromkeys([*whole, *pieces])), len(hits)
    return best
