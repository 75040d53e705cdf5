"""CSV and TSV, parsed a chunk at a time: by polars if the chunk is `regular`, and else by pyarrow."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import polars as pl
import pyarrow
from pyarrow import csv

from aucrank._core.errors import InputError
from aucrank._core.threads import in_order
from aucrank._io import formulas, limits
from aucrank._io.read_options import EDGE_ROWS, ReadOptions
from aucrank._io.reading.dialect import Dialect, Preview, guess_dialect
from aucrank._io.reading.layout import TAIL_ROWS, Layout, Row, empty_rows_note, find_layout
from aucrank._io.reading.names import pick, unique_names
from aucrank._io.reading.regular import read_regular
from aucrank._io.reading.text import CHUNK_BYTES, TextFile, count_lines, split_lines
from aucrank._io.table import Block, Table, reading_threads

PART_BYTES = 2**27


def open_delimited(file: TextFile, options: ReadOptions) -> Table:
    skipped = options.skip_rows or 0
    lines = _head_lines(file, skipped)
    if lines and (declared := re.fullmatch(r'"?sep=([ -~\t])"?[,;\t]*', lines[0], re.IGNORECASE)):
        options, skipped = replace(options, separator=options.separator or declared[1]), max(skipped, 1)
    head = guess_dialect(file.name, lines[skipped:], skipped + 1, options)
    tail, empty, has_backslash = _scanned(file, head.dialect)
    if has_backslash and _needs_backslash(file, head.dialect):
        head = Preview.of(head.dialect.with_backslash(), lines[skipped:], skipped + 1)
        tail, empty, _ = _scanned(file, head.dialect)
    dialect = head.dialect
    if not head.rows and any(lines[skipped:]):
        raise _quote_error(file, skipped + 1)
    layout = find_layout(file.name, head.rows, tail, options, head.may_have_row_names)
    if formulas.may_hold_escapes("\n".join(layout.names)):
        layout = replace(layout, names=unique_names(formulas.unescaped(pl.Series(layout.names)).to_list()))
    empty -= _count_empty_rows("\n".join(lines[: layout.top]), dialect)
    guesses = [*layout.guesses, *empty_rows_note(empty)]
    if options.separator is None and dialect.separator != ",":
        guesses.append(f"took {dialect.separator!r} as the separator (--separator overrides this)")
    if options.quote is None and dialect.quote != '"':
        how = f"took {dialect.quote} as the quote" if dialect.quote else "read quotes as ordinary characters"
        guesses.append(f"{how} (--quote overrides this)")
    if dialect.backslash:
        guesses.append(f"read \\{dialect.quote} as a quote inside a cell")
    parts = tuple(DelimitedPart(piece, dialect, layout) for piece in _pieces(file, dialect))
    return Table(file.name, layout.names, parts, tuple(guesses))


@dataclass(frozen=True)
class DelimitedPart:
    file: TextFile
    dialect: Dialect
    layout: Layout

    def blocks(self, columns: Sequence[str] | None = None) -> Iterator[Block]:
        hint = "." if self.dialect.separator == "," and len(self.layout.names) > 1 else None
        for lines, cells, text in self._chunks():
            frame = self._named(lines, cells)
            self._refuse_repeated_header(lines, frame)
            frame = pick(frame, columns)
            if formulas.may_hold_escapes(text):
                frame = pl.DataFrame({column.name: formulas.unescaped(column.alias("")) for column in frame})
            yield Block(frame, self.file.locator(lines), decimal_hint=hint)

    def _chunks(self) -> Iterator[tuple[Sequence[int], pl.DataFrame, str]]:
        """For each chunk, the line and the cells of each row of data, and the text that they came from."""
        # Splitting starts at the header, since a quoted line break may stretch it over several lines.
        top, start, stop = self.layout.top, self.layout.start, self.layout.stop
        line, rest = max(self.file.first_line, top), ""
        mark, quote = self.dialect.marks
        is_blank = re.compile(rf"(?:[\s{mark}]|{quote}\s*+{quote}(?!{quote}))*+").fullmatch

        def prepared(chunk: tuple[int, str]) -> tuple[str, pl.DataFrame | None]:
            first, text = chunk
            if first < top or (stop is not None and first + count_lines(text) > stop):
                end = None if stop is None else max(0, stop - first)
                text = "\n".join([*split_lines(text)[max(0, top - first) : end], ""])
            return text, read_regular(text, self.dialect, self.layout.width) if text else None

        for text, cells in in_order(prepared, self.file.chunks(self.layout.width), reading_threads()):
            if not rest and cells is not None:
                data, line = range(max(line, start), line + cells.height), line + cells.height
                if data:
                    yield data, cells.tail(len(data)), text
                continue
            text = rest + text
            lines, records, rest = self.dialect.split(text, line)
            line += count_lines(text) - rest.count("\n")
            is_data = [at >= start and not is_blank(record) for at, record in zip(lines, records, strict=True)]
            if any(is_data):
                lines, records = list(compress(lines, is_data)), list(compress(records, is_data))
                yield lines, self._parsed(lines, records), "".join(records)
            if not self.dialect.may_go_on(rest):
                break
            limits.CELL_LENGTH.check(len(rest) - rest.rfind(self.dialect.quote or ""), self.file.at(line))
            limits.LINE_LENGTH.check(len(rest), self.file.at(line))
        if rest:
            raise _quote_error(self.file, line)

    def _parsed(self, lines: Sequence[int], records: list[str]) -> pl.DataFrame:
        """The cells, with empty ones as nulls."""
        names, width = self.layout.names, self.layout.width
        frame, ragged = _read_csv(records, self.dialect, width)
        if ragged:  # Rows may leave out the empty cells with which the header ends, and no others.
            for row in ragged:
                if not len(names) <= row.actual_columns < width:
                    raise self._ragged_error(lines[row.number - 1], row.actual_columns)
                records[row.number - 1] += self.dialect.separator * (width - row.actual_columns)
            frame, _ = _read_csv(records, self.dialect, width)
        if max(map(len, records)) > limits.CELL_LENGTH.most:
            for line, length in zip(lines, frame.select(pl.all().str.len_chars()).max_horizontal(), strict=True):
                limits.CELL_LENGTH.check(length, self.file.at(line))
        return frame

    def _named(self, lines: Sequence[int], frame: pl.DataFrame) -> pl.DataFrame:
        names = self.layout.names
        for position in range(len(names), frame.width):
            for row in (frame.to_series(position).str.strip_chars() != "").arg_true():
                raise self._ragged_error(lines[row], position + 1)
        return pl.DataFrame([cells.alias(name) for cells, name in zip(frame, names, strict=False)])

    def _refuse_repeated_header(self, lines: Sequence[int], frame: pl.DataFrame) -> None:
        header = [cell or None for cell in self.layout.header[: frame.width]]
        if len(self.layout.header) < 2 or self.layout.header[-1].isdigit():
            return
        for row in frame.to_series(-1).alias("").eq_missing(header[-1]).to_numpy().nonzero()[0].tolist():
            first, *others = frame.row(row)
            if others == header[1:] and (first or "").lstrip("\ufeff") == (header[0] or ""):
                raise InputError(
                    f"{self.file.at(lines[row])} repeats the header. "
                    "Delete that line, or pass the files that were joined as a folder."
                )

    def _ragged_error(self, line: int, count: int) -> InputError:
        return InputError(
            f"{self.file.at(line)} has {count} cells, but the table has {len(self.layout.names)} columns "
            f"separated by {self.dialect.separator!r}. Mend that line, or check --separator, --quote and --skip-rows."
        )


def _read_csv(records: list[str], dialect: Dialect, width: int) -> tuple[pl.DataFrame, list[csv.InvalidRow]]:
    """The rows that have `width` cells, as text, and pyarrow's report on each of the others."""
    ragged = []

    def note(row: csv.InvalidRow) -> str:
        ragged.append(row)
        return "skip"

    # pyarrow drops a leading byte-order mark, so it gets one that is not part of a cell.
    data = "\n".join([*records, ""]).encode("utf-8-sig")
    types = dict.fromkeys(map(str, range(width)), pyarrow.string())
    table = csv.read_csv(
        pyarrow.py_buffer(data),
        # With threads, a ragged row would come without its number.
        csv.ReadOptions(column_names=list(types), block_size=len(data) + 1, use_threads=False),
        csv.ParseOptions(
            delimiter=dialect.separator,
            quote_char=dialect.quote or False,
            newlines_in_values=True,
            invalid_row_handler=note,
        ),
        csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True),
    )
    return pl.DataFrame(table), ragged


def _quote_error(file: TextFile, line: int) -> InputError:
    return InputError(
        f"{file.at(line)} has a quote that is not closed at the end of its cell. "
        "Mend it, or pass --quote none if quotes are ordinary characters in this file."
    )


def _head_lines(file: TextFile, skipped: int) -> list[str]:
    """The lines of one chunk, or of more where those are too few to guess from."""
    lines, size = list[str](), 0
    for _, text in file.chunks():
        lines += split_lines(text)
        size += len(text)
        if len(lines) >= skipped + EDGE_ROWS or size > 2 * limits.LINE_LENGTH.most:
            break
    return lines


def _count_empty_rows(text: str, dialect: Dialect) -> int:
    """The number of lines of nothing but separators."""
    mark = re.escape(dialect.separator)
    return len(re.findall(rf'\n(?:(?!{mark}) |"")*+{mark}(?: |""|{mark})*+(?=\n)', f"\n{text}"))


def _needs_backslash(file: TextFile, dialect: Dialect) -> bool:
    """Whether the whole file is well quoted only with backslash escapes. The first may come long after the head."""

    def fits(tried: Dialect) -> bool:
        rest = ""
        for _, text in file.chunks():
            rest = tried.split(rest + text, 1)[2]
            if not tried.may_go_on(rest) or len(rest) > limits.LINE_LENGTH.most:
                return False
        return not rest

    return not dialect.backslash and not fits(dialect) and fits(dialect.with_backslash())


def _scanned(file: TextFile, dialect: Dialect) -> tuple[list[Row], int, bool]:
    """The last rows as far as lines can tell them, the number of empty rows, and whether any quote has a backslash."""
    last, empty, has_backslash = list[tuple[int, str]](), 0, False
    for first, text in file.chunks(small=True):
        has_backslash = has_backslash or (dialect.quote is not None and "\\" in text and f"\\{dialect.quote}" in text)
        lines = text.rsplit("\n", TAIL_ROWS + 1)[-TAIL_ROWS - 1 : -1]
        last = [*last, *enumerate(lines, first + count_lines(text) - len(lines))][-TAIL_ROWS:]
        empty += _count_empty_rows(text, dialect)
    # Only the lines that may be a footer are parsed. One with an odd number of quotes ends a cell of several lines.
    filled = [line for line, text in last if text.strip(f' "{dialect.separator}')]
    odd = [line for line, text in last if dialect.quote and text.count(dialect.quote) % 2]
    above = max([0, *odd, *filled[: -EDGE_ROWS - 1]])
    last = [(line, text) for line, text in last if line > above]
    tail = Preview.of(dialect, [text for _, text in last], last[0][0] if last else 1)
    return tail.rows if tail.well_quoted else [], empty, has_backslash


def _pieces(file: TextFile, dialect: Dialect) -> Iterator[TextFile]:
    """Cut a large unpacked file at line ends outside quotes, so that workers can share it."""
    size = file.path.stat().st_size
    if size > PART_BYTES and file.encoding in ("utf-8", "cp1252") and not dialect.backslash:
        with file.path.open("rb") as stream:
            quote = (dialect.quote or "").encode()
            line, quotes, packed = 1, 0, stream.peek(2)[:2] == b"\x1f\x8b"
            while not packed and (data := stream.read(CHUNK_BYTES) + stream.readline(CHUNK_BYTES)):
                codes = np.frombuffer(data, np.uint8)
                line += int(np.count_nonzero(codes == ord("\n")))
                if b"\r" in data:  # One that no line feed follows ends a line too.
                    following = codes.take(np.flatnonzero(codes == ord("\r")) + 1, mode="clip")
                    line += int(np.count_nonzero(following != ord("\n")))
                quotes += int(np.count_nonzero(codes == ord(quote))) if quote and quote in data else 0
                position = stream.tell()
                if file.start + PART_BYTES <= position < size and data.endswith(b"\n") and quotes % 2 == 0:
                    yield replace(file, stop=position)
                    file = replace(file, start=position, first_line=line)
    yield file
