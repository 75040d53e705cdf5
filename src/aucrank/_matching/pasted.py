"""Lists of IDs as people paste them: several on a line, quoted, in brackets or after bullets."""

import re
from collections.abc import Callable, Sequence

from aucrank._core.errors import InputError
from aucrank._io.reading.names import listed

# Bullets, the numbers of a list's items, and the positions that R prints.
_MARKER = re.compile(r"^\s*(?:[-*•]|[0-9]+[.)]|\[[0-9]+\])\s+(?=\S)")
_BRACKETS = re.compile(r"^\s*(?:c\(|[(\[{])|[)\]}];?\s*$")
_SEPARATORS = (r",;|\t，、；", r",;|\s，、；")
# Of the pieces of a split list, more than the first share must be in the table, and at least the second distinct.
_FOUND, _DISTINCT = 0.5, 0.8


def splittings(lines: Sequence[str]) -> tuple[tuple[str, ...], ...]:
    """The pieces of the lines: without their markers, then between separators, and then between spaces too."""
    bare = tuple(_MARKER.sub("", line) for line in lines)
    readings = [bare]
    for marks in _SEPARATORS:
        quoted = (
            rf"{left}([^{left}{right}]*+){right}(?= *(?:[{marks}]|$))" for left, right in ('""', "''", "“”", "‘’")
        )
        piece = re.compile("|".join([*quoted, rf"([^{marks} ][^{marks}]*+)"]))
        pieces = ("".join(groups).strip() for line in bare for groups in piece.findall(_BRACKETS.sub("", line)))
        readings.append(tuple(filter(None, pieces)))
    return tuple(reading for reading in dict.fromkeys(readings) if reading != tuple(lines))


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
            if len(set(hits)) < _DISTINCT * len(hits) and len(rest) > 1:
                raise InputError(
                    f"{flag} has lines such as {listed(rest[:1])}, which could be several IDs or a table's row. "
                    "Give the table a header that names the ID column, or write one ID a line."
                )
            best, most = tuple(dict.fromkeys([*whole, *pieces])), len(hits)
    return best
