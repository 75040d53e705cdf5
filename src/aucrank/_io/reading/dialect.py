"""The separator and quoting of a delimited file: guessing them, and finding where its records end."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import accumulate

from aucrank._core.errors import InputError
from aucrank._io import limits
from aucrank._io.read_options import ReadOptions
from aucrank._io.reading.layout import SAMPLE_ROWS, Row, is_number, lacks_first_heading
from aucrank._io.reading.names import listed
from aucrank._io.reading.text import split_lines

_SEPARATORS = "\t;|,"
_SAMPLE_LINES = 20 * SAMPLE_ROWS


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str | None
    # Whether spaces stand between a separator and an opening quote, or make up the separator.
    padded: bool = False
    # Whether a quote inside a quoted cell follows a backslash, as Spark writes it, instead of being doubled.
    backslash: bool = False

    def with_backslash(self) -> "Dialect":
        """Writers that escape quotes do not pad cells, though an escaped quote can make it look so."""
        return replace(self, backslash=True, padded=self.separator == " ")

    def split(self, text: str, first_line: int) -> tuple[Sequence[int], list[str], str]:
        """The line and the text of each record up to one with an open or misplaced quote, and the text from there on.

        pyarrow neither checks quotes nor counts lines: a stray quote would silently swallow the rows after it.
        """
        mark, quote = self.marks
        if self.padded:
            quoted = f"(?:{quote}[^{quote}]*+{quote}?)*+"
            text = re.sub(f"(?:^|(?<={mark})) *+({quoted})| +$", r"\1", text, flags=re.MULTILINE)
        if self.quote is None or self.quote not in text:
            return range(first_line, first_line + text.count("\n")), split_lines(text), ""
        # The added character makes sure that there is a rest, which is the last match.
        records = re.findall(rf"({self._record_pattern})\n|(?s:.+)", f"{text}.")[:-1]
        *lines, _ = accumulate((record.count("\n") + 1 for record in records), initial=first_line)
        rest = text[sum(map(len, records)) + len(records) :]
        return lines, list(map(self._with_doubled_quotes, records)) if self.backslash else records, rest

    def may_go_on(self, rest: str) -> bool:
        """Whether what `split` left over has no fault yet, since it ends inside a quoted cell."""
        _, quote = self.marks
        open_cell = f"(?:{self._opened}{quote})*+{self._opened}"
        return not rest or re.fullmatch(self._record_pattern + open_cell, rest) is not None

    @property
    def marks(self) -> tuple[str, str]:
        """The separator and the quote as patterns. A zero byte, which no text holds, stands for no quote."""
        return re.escape(self.separator), re.escape(self.quote or "\0")

    @property
    def _opened(self) -> str:
        """The pattern of a quote, and of the text up to the one that closes it."""
        _, quote = self.marks
        return rf"{quote}(?:[^{quote}\\]++|\\(?s:.))*+" if self.backslash else f"{quote}[^{quote}]*+"

    def _with_doubled_quotes(self, record: str) -> str:
        """Parsers would also take a backslash out of an unquoted cell, such as C:\\data."""
        mark, quote = self.marks

        def doubled(cell: re.Match[str]) -> str:
            return re.sub(rf"\\(?:({quote})|(\\))", r"\1\1\2", cell[0])

        return re.sub(f"(?:^|(?<={mark}))(?:{self._opened}{quote})++", doubled, record) if "\\" in record else record

    @property
    def _record_pattern(self) -> str:
        mark, quote = self.marks
        quoted_cell = rf"(?:{self._opened}{quote})++(?:{mark}|(?=\n))"
        inner_quote = rf"(?<=[^{mark}\n]){quote}"  # As in: 5" pipe
        return rf"(?:[^{quote}\n]++|{inner_quote}|{quoted_cell})*+"


@dataclass(frozen=True)
class Preview:
    """The first rows of some lines under one dialect. They may be of any widths, as titles and notes are."""

    dialect: Dialect
    rows: list[Row]
    well_quoted: bool
    # Whether the last of the rows starts with a quote.
    starts_quoted: bool

    @staticmethod
    def of(dialect: Dialect, lines: Sequence[str], first_line: int) -> "Preview":
        starts, records, rest = dialect.split("\n".join([*lines[:_SAMPLE_LINES], ""]), first_line)
        csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.LINE_LENGTH.most))
        cells = csv.reader(records[:SAMPLE_ROWS], delimiter=dialect.separator, quotechar=dialect.quote)
        rows = list(zip(starts, cells, strict=False))
        last = next(filter(None, reversed(records[:SAMPLE_ROWS])), "")
        return Preview(dialect, rows, len(rows) == SAMPLE_ROWS or dialect.may_go_on(rest), last.startswith('"'))

    @cached_property
    def _widths(self) -> Counter[int]:
        rows = [row for row in self.rows if "".join(row[1]).strip()]
        return Counter(len(cells) for _, cells in rows[self.may_have_row_names and lacks_first_heading(rows) :])

    @property
    def may_have_row_names(self) -> bool:
        """R quotes its row names. Without quotes, one more comma in each row is likelier to be a decimal mark."""
        return self.dialect.separator != "," or self.starts_quoted

    @property
    def width(self) -> int:
        """The commonest number of cells above 1, or else 0."""
        return next((width for width, _ in self._widths.most_common() if width > 1), 0)

    @property
    def fit(self) -> float:
        """The share of rows that have that width. A misplaced quote counts as one that does not."""
        return self._widths[self.width] / max(self._widths.total() + (not self.well_quoted), 1)


def guess_dialect(name: str, lines: Sequence[str], first_line: int, options: ReadOptions) -> Preview:
    """The first rows, under the dialect that gives most of them one width."""
    text, preview = "\n".join(lines[:SAMPLE_ROWS]), partial(Preview.of, lines=lines, first_line=first_line)
    if options.separator:
        return _guess_quoting(options.separator, options.quote, text, preview)
    separators = [mark for mark in _SEPARATORS if mark in text and mark != options.quote]
    candidates = [_guess_quoting(separator, options.quote, text, preview) for separator in separators]
    best_fit = max((candidate.fit for candidate in candidates), default=0.0)
    if best_fit < 0.3:  # The file has one column, unless it holds numbers lined up with spaces.
        last = text.rpartition("\n")[2].split()
        if len(last) > 2 and (any(map(is_number, last)) or text.startswith('"')):
            spaced = _guess_quoting(" ", '"', text, preview)
            if spaced.fit == 1:
                return spaced
        return _guess_quoting(";" if options.quote == "," else ",", options.quote, text, preview)
    tied = {candidate.dialect.separator: candidate for candidate in candidates if candidate.fit >= best_fit - 0.02}
    if "\t" in tied:  # Cells seldom hold tabs.
        return tied["\t"]
    # Commas between digits are decimal or thousands marks when another separator fits as well.
    if len(tied) > 1 and not re.search(r"\D,|,\D", text.partition("\n")[2]):
        tied.pop(",", None)
    widest = [mark for mark in tied if tied[mark].width == max(other.width for other in tied.values())]
    if len(widest) > 1:
        raise InputError(f"{name} could be separated by any of {listed(widest)}. Say which with --separator.")
    return tied[widest[0]]


def _guess_quoting(separator: str, given: str | None, text: str, preview: Callable[[Dialect], Preview]) -> Preview:
    if given == "none":
        return preview(Dialect(separator, None, separator == " "))
    single = '"' not in text and re.match(rf"'[^'\n]*'{re.escape(separator)}", text)
    quote = given or ("'" if single or separator == '"' else '"')
    quoted = preview(Dialect(separator, quote, separator == " " or _is_padded(separator, quote, text[:100_000])))
    if not quoted.well_quoted and f"\\{quote}" in text:
        escaped = preview(quoted.dialect.with_backslash())
        quoted = escaped if escaped.well_quoted else quoted
    if given or quoted.well_quoted or text.startswith(quote):
        return quoted
    plain = preview(Dialect(separator, None))
    return plain if plain.fit == 1 else quoted


def _is_padded(separator: str, quote: str, text: str) -> bool:
    """Whether a quoted cell follows a separator and spaces, outside other quoted cells."""
    if separator == "\t" or f" {quote}" not in text:
        return False
    mark, quote = re.escape(separator), re.escape(quote)
    outside = re.sub(rf"(?:^|(?<={mark}))(?:{quote}[^{quote}]*+{quote})++", "", text, flags=re.MULTILINE)
    return bool(re.search(rf"{mark} ++{quote}[^{quote}\n]*+{quote}({mark}|{quote}|$)", outside, re.MULTILINE))
