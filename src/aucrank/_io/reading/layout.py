"""Where the table stands among a file's rows: titles above it, its header, and notes below it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from aucrank._core.errors import InputError
from aucrank._io import limits
from aucrank._io.read_options import EDGE_ROWS, ReadOptions
from aucrank._io.reading.names import listed, unique_names
from aucrank._io.spellings import MISSING

Row = tuple[int, list[str]]  # The line on which it starts, and its cells.

SAMPLE_ROWS = 1000
TAIL_ROWS = 200
_SAMPLE_CELLS = 50_000
_NUMBER = re.compile(r"[-+−($€£\s]*[.,]?\d[\d.,'’\s:/-]*([eE][-+]?\d+)?[%)$€£\s]*")
_MISSING = frozenset({*MISSING, "none", "inf", "-inf", "n.a.", "tbd"})
_TOTAL = re.compile(r"(grand |sub-?)?(totals?|sum|summe|gesamt(summe|ergebnis)?)( \(.*\))?:?", re.IGNORECASE)
_STATISTIC = re.compile(r"(average|avg|mean|median|count|min(imum)?|max(imum)?):?", re.IGNORECASE)
_UNIT = re.compile(
    r"[(\[].*[)\]]|in \S+|\S*[%°/$€£]\S*|\S{1,5}|(year|month|week|hour|minute|second|dollar|euro)s", re.I
)
_NOTE = re.compile(r"#|\(?\d+ (rows?|records?)\b|(total|source|notes?|generated|exported|end of)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    names: tuple[str, ...]
    # How many cells a row has. Those beyond the names are empty.
    width: int
    # The lines of the header, of the first row of data and of the first note below the table.
    top: int
    start: int
    stop: int | None
    # The header's cells as written, if there is one.
    header: tuple[str, ...]
    guesses: tuple[str, ...]


def find_layout(
    name: str, head: Sequence[Row], tail: Sequence[Row], options: ReadOptions, may_have_row_names: bool = False
) -> Layout:
    """Lay out a table from its first rows, after --skip-rows, and from its last rows if they are known."""
    rows = [row for row in head if "".join(row[1]).strip()]
    if not rows:
        raise InputError(f"{name} holds no rows. Check the file, and --skip-rows if you gave it.")
    guesses = []
    titles = 0 if options.skip_rows is not None else _count_titles(rows)
    if titles > EDGE_ROWS:
        raise InputError(
            f"{name} seems to have {titles:,} lines of titles above its table, over the limit of {EDGE_ROWS} that are "
            f"skipped unasked. Pass --skip-rows {rows[titles][0] - 1}, or --skip-rows 0 if they are data."
        )
    if titles:
        guesses.append(f"skipped the lines above line {rows[titles][0]} as a title (--skip-rows overrides this)")
    rows = rows[titles:]
    if may_have_row_names and options.header is not False and lacks_first_heading(rows):
        rows[0] = rows[0][0], ["", *rows[0][1]]
        guesses.append("took the first column, which the header leaves out, for row names")
    line, first = rows[0]
    limits.COLUMNS.check(len(first), name)
    stop = _footer(name, [row for row in tail if row[0] > line], len(first), options.skip_footer)
    if stop is not None:
        rows = [row for row in rows if row[0] < stop]
        if options.skip_footer is None:
            guesses.append(f"left out line {stop} and what follows as a footer (--skip-footer overrides this)")
    sample = rows[: max(EDGE_ROWS, _SAMPLE_CELLS // len(first))]
    has_header = bool(options.header_rows) or (_is_header(sample) if options.header is None else options.header)
    if options.header is None and not has_header:
        guesses.append("found no header, so the columns are named 1, 2, ... (--header overrides this)")
    ruled = len(rows) > 1 and _is_rule(rows[1][1])
    header_rows = options.header_rows or has_header + (has_header and (ruled or _is_units(sample[1:])))
    if header_rows > 1 and not options.header_rows:
        what = "a rule under the header" if ruled else "a row of units"
        guesses.append(f"left out line {rows[1][0]} as {what} (--header-rows overrides this)")
    start = rows[:header_rows][-1][0] + 1 if has_header else line
    used = len(first)
    while has_header and not any(cells[used - 1].strip() for _, cells in rows if len(cells) >= used):
        used -= 1
    names = unique_names(first[:used] if has_header else [""] * used)
    renamed = [new for old, new in zip(first, names, strict=False) if old.strip() != new]
    if has_header and renamed:
        guesses.append(f"named the columns with blank or repeated headings {listed(renamed)}")
    return Layout(names, len(first), line, start, stop, tuple(first) if has_header else (), tuple(guesses))


def lacks_first_heading(rows: Sequence[Row]) -> bool:
    """Whether the header is one cell short because each row starts with a name of its own, as R writes tables."""
    if len(rows) < 3 or len(rows[0][1]) < 2 or {len(cells) for _, cells in rows[1:]} != {len(rows[0][1]) + 1}:
        return False
    named = len({cells[0] for _, cells in rows[1:]}) == len(rows) - 1 and any(cells[-1] for _, cells in rows[1:])
    return named and _is_header([(0, ["", *rows[0][1]]), *rows[1:EDGE_ROWS]])


def empty_rows_note(count: int) -> tuple[str, ...]:
    return (f"skipped {count:,} row{'s' * (count > 1)} whose cells are all empty",) * (count > 0)


def is_number(cell: str) -> bool:
    return len(cell) < 40 and _NUMBER.fullmatch(cell) is not None


def _filled(cells: Sequence[str]) -> int:
    """The number of cells that are not blank."""
    return sum(map(bool, map(str.strip, cells)))


def _count_titles(rows: Sequence[Row]) -> int:
    width = Counter(len(cells) for _, cells in reversed(rows)).most_common(1)[0][0]
    if _filled(rows[0][1]) == width == max(len(cells) for _, cells in rows):
        return 0
    most = max(_filled(cells) for _, cells in rows)
    count = 0
    while count < len(rows) - 1 and most > 1:
        line, cells = rows[count]
        filled, apart = _filled(cells), rows[count + 1][0] > line + 1
        lone = filled == 1 and (bool(cells[0].strip()) or most > 2)
        sparse = filled <= min(3, most / 2)
        if not (lone or sparse or (len(cells) != width and (apart or cells[0].startswith("#")))):
            break
        count += 1
    if count > EDGE_ROWS and len(rows) - count < count / 2:  # So many thin rows above so few are the table itself.
        return 0
    # Without a header below them, thin rows may be data, so they are read as such.
    bare = all(len(cells) == 1 and " " in cells[0] for _, cells in rows[:count])
    return count if count and (bare or _is_header(rows[count:])) else 0


def _is_header(rows: Sequence[Row]) -> bool:
    """True if any top cell is unlike the cells below it, or if none looks like data."""
    first = [cell.strip() for cell in rows[0][1]]
    if len(first) > 2 and [cell for cell in first if cell] == list(map(str, range(_filled(first)))):
        return True  # pandas numbers unnamed columns.
    body = [cells for _, cells in rows[1:] if len(cells) == len(first) and cells != rows[0][1]]
    like_data = False
    for position, top in enumerate(first):
        if _is_missing(top):
            continue
        below = [cell for cells in body if not _is_missing(cell := cells[position].strip())]
        if is_number(top) or top in below:
            like_data = True
        elif _mostly_numbers(below):
            return True
        elif len(shapes := {*map(_shape, below[:20])}) == 1 and "0" in min(shapes):  # Codes such as C17.
            if len(below) >= 20 and "0" not in _shape(top):
                return True
            like_data |= _shape(top) in shapes
    return not like_data


def _is_rule(cells: Sequence[str]) -> bool:
    """Whether a row is the dashes that a database's shell draws. A lone -- is a missing value."""
    return "---" in "".join(cells) and all("--" in cell and not cell.strip("-+=|: ") for cell in cells)


def _is_units(rows: Sequence[Row]) -> bool:
    """Whether the first of the rows under a header has only words, which recur nowhere, and units above numbers."""
    if len(rows) < 3 or any(map(is_number, rows[0][1])):
        return False
    words, columns = [], zip(*(cells for _, cells in rows if len(cells) == len(rows[0][1])), strict=True)
    for top, *below in ([cell.strip() for cell in column] for column in columns):
        if _is_missing(top):
            continue
        if top in below or (re.search(r"\d", top) and _shape(top) in map(_shape, below[:20])):
            return False
        if _mostly_numbers([cell for cell in below if not _is_missing(cell)]):
            words.append(top)
    return len(set(words)) > 2 or (bool(words) and all(_UNIT.fullmatch(word[:100]) for word in words))


def _is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def _mostly_numbers(cells: Sequence[str]) -> bool:
    return bool(cells) and sum(map(is_number, cells)) >= 0.9 * len(cells)


def _shape(cell: str) -> str:
    """The cell with "a" for each run of letters and "0" for each run of digits."""
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d]+", "a", cell))


def _footer(name: str, tail: Sequence[Row], width: int, count: int | None) -> int | None:
    """The line on which the footer starts."""
    if count is None:
        return _first_note(tail, width)
    lines = [line for line, cells in tail if _filled(cells)]
    if count > len(lines):
        raise InputError(f"--skip-footer is {count}, but {name} ends with only {len(lines)} such rows. Lower it.")
    return lines[-count] if count else None


def _first_note(tail: Sequence[Row], width: int) -> int | None:
    """A short last row is a note only if its words or an empty line above it say so. Else it is cut-off data."""
    stop = None
    for line, cells in islice((row for row in reversed(tail) if _filled(row[1])), 5):
        lead = next(cell.strip() for cell in cells if cell.strip())
        figures = all(is_number(cell) or _is_missing(cell.strip()) for cell in cells if cell.strip() != lead)
        total = _TOTAL.fullmatch(lead) and figures
        thin = _filled(cells) == 1 or len(cells) < width
        if width == 1 or not (thin or total or (figures and _STATISTIC.fullmatch(lead))):
            break
        apart = any(number == line - 1 and not _filled(above) for number, above in tail)
        if total or _NOTE.match(lead) or (apart and " " in lead and _filled(cells) <= 2):
            stop = line
    return stop
