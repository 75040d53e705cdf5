"""The separator and quoting of a delimited file, and its rows by the standard library's strict parser."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from aucrank._core.errors import InputError
from aucrank._io import limits
from aucrank._io.read_options import ReadOptions
from aucrank._io.reading.layout import SAMPLE_ROWS, Row, is_number
from aucrank._io.reading.names import listed

_SEPARATORS = "\t;|,"


class QuoteError(Exception):
    """The row that starts on `line` has a misplaced quote, or one that is still open where the lines end."""

    def __init__(self, line: int, still_open: bool) -> None:
        self.line, self.still_open = line, still_open


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str | None
    # Whether spaces stand between a separator and an opening quote, or make up the separator.
    padded: bool = False

    def rows(self, lines: Sequence[str], first: int) -> Iterator[Row]:
        csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.LINE_LENGTH.most))
        reader = csv.reader(
            ((line.strip(" ") if self.padded else line) + "\n" for line in lines),
            delimiter=self.separator,
            quotechar=self.quote,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            skipinitialspace=self.padded,
            strict=True,
        )
        line = first
        try:
            for cells in reader:
                yield line, cells
                line = first + reader.line_num
        except csv.Error as error:
            raise QuoteError(line, "end of data" in str(error)) from None

    def sample(self, lines: Sequence[str], first: int) -> tuple[list[Row], bool]:
        """The first rows, and whether their quotes are all in place."""
        rows: list[Row] = []
        try:
            rows.extend(islice(self.rows(lines, first), SAMPLE_ROWS))
        except QuoteError as error:
            return rows, error.still_open
        return rows, True


def guess_dialect(name: str, lines: Sequence[str], options: ReadOptions) -> Dialect:
    """The dialect under which most rows have one width."""
    text = "\n".join(lines[:SAMPLE_ROWS])
    separators = options.separator or [mark for mark in _SEPARATORS if mark in text and mark != options.quote]
    dialects = [_with_quoting(separator, lines, text, options.quote) for separator in separators]
    if options.separator:
        return dialects[0]
    fits = {dialect: _fit(dialect, lines) for dialect in dialects}
    best = max(fits.values(), default=(0.0, 1))
    if best[0] < 0.3:
        spaced = Dialect(" ", '"', padded=True)
        last = lines[:SAMPLE_ROWS][-1].split() if lines else []
        if _fit(spaced, lines)[0] == 1 and len(last) > 2 and any(map(is_number, last)):
            return spaced
        return _with_quoting(";" if options.quote == "," else ",", lines, text, options.quote)
    tied = [dialect for dialect, fit in fits.items() if fit[0] >= best[0] - 0.02]
    # Commas between digits are decimal or thousands marks when another separator fits as well.
    if len(tied) > 1 and not re.search(r"\D,|,\D", "\n".join(lines[1:SAMPLE_ROWS])):
        tied = [dialect for dialect in tied if dialect.separator != ","]
    widest = [dialect for dialect in tied if fits[dialect][1] == max(fits[other][1] for other in tied)]
    if len(widest) > 1 and widest[0].separator != "\t":
        marks = listed(dialect.separator for dialect in widest)
        raise InputError(f"{name} could be separated by any of {marks}. Say which with --separator.")
    return tied[0] if tied[0].separator == "\t" else widest[0]


def _with_quoting(separator: str, lines: Sequence[str], text: str, quote: str | None) -> Dialect:
    if quote == "none":
        return Dialect(separator, None, separator == " ")
    mark = re.escape(separator)
    single = '"' not in text and re.match(rf"'[^'\n]*'{mark}'", text)
    chosen = quote or ("'" if single or separator == '"' else '"')
    q = re.escape(chosen)
    outside = re.sub(rf"(?:^|(?<={mark}))(?:{q}[^{q}]*+{q})++", "", text[:100_000], flags=re.MULTILINE)
    padded = re.search(rf"{mark} ++{q}[^{q}\n]*+{q}({mark}|{q}|$)", outside, re.MULTILINE)
    quoted = Dialect(separator, chosen, separator == " " or (padded is not None and separator != "\t"))
    if quote or chosen not in text or quoted.sample(lines, 1)[1]:
        return quoted
    plain = Dialect(separator, None)
    return plain if _fit(plain, lines)[0] == 1 and not text.startswith(f"{chosen}") else quoted


def _fit(dialect: Dialect, lines: Sequence[str]) -> tuple[float, int]:
    """The share of rows that have the commonest width above 1, and that width."""
    rows, sound = dialect.sample(lines, 1)
    widths = [len(cells) for _, cells in rows if any(cell.strip() for cell in cells)]
    counts = Counter(width for width in widths if width > 1)
    if not counts:
        return 0.0, 1
    width, count = counts.most_common(1)[0]
    return count / (len(widths) + (not sound)), width
