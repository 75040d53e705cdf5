"""CSV and TSV. polars parses the chunks that are plainly regular, and a strict row parser takes the others."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import polars as pl

from aucrank._core.errors import InputError
from aucrank._io import formulas, limits
from aucrank._io.read_options import EDGE_ROWS, ReadOptions
from aucrank._io.reading.dialect import Dialect, QuoteError, guess_dialect
from aucrank._io.reading.layout import TAIL_ROWS, Layout, Row, empty_rows_note, find_layout
from aucrank._io.reading.names import pick, unique_names
from aucrank._io.reading.text import CHUNK_BYTES, TextFile, split_lines
from aucrank._io.table import Block, Table

PART_BYTES = 2**27


def open_delimited(file: TextFile, options: ReadOptions) -> Table:
    skipped = options.skip_rows or 0
    lines = _first_lines(file, skipped)
    if lines and (declared := re.fullmatch(r'"?sep=([ -~\t])"?[,;\t]*', lines[0], re.IGNORECASE)):
        options, skipped = replace(options, separator=options.separator or declared[1]), max(skipped, 1)
    lines = lines[skipped:]
    dialect = guess_dialect(file.name, lines, options)
    head, _ = dialect.sample(lines, skipped + 1)
    if not head and any(lines):
        raise _quote_error(file, skipped + 1)
    tail, empty = _look_through(file, dialect, skipped)
    layout = find_layout(file.name, head, tail, options)
    layout = replace(layout, names=unique_names(formulas.unescaped(pl.Series(layout.names)).to_list()))
    empty -= sum(len(cells) > 1 and not "".join(cells).strip() for line, cells in head if line < layout.top)
    guesses = [*layout.guesses, *empty_rows_note(empty)]
    if options.separator is None and dialect.separator != ",":
        guesses.append(f"took {dialect.separator!r} as the separator (--separator overrides this)")
    if options.quote is None and dialect.quote != '"':
        how = f"took {dialect.quote} as the quote" if dialect.quote else "read quotes as ordinary characters"
        guesses.append(f"{how} (--quote overrides this)")
    parts = tuple(DelimitedPart(span, dialect, layout) for span in _spans(file, dialect))
    return Table(file.name, layout.names, parts, tuple(guesses))


@dataclass(frozen=True)
class DelimitedPart:
    file: TextFile
    dialect: Dialect
    layout: Layout

    def blocks(self, columns: Sequence[str] | None = None) -> Iterator[Block]:
        hint = "." if self.dialect.separator == "," and len(self.layout.names) > 1 else None
        for cells, lines, escapes in self._chunks():
            frame, kept = self._checked(cells, lines)
            frame = pick(frame, columns).rechunk()
            if escapes:
                frame = pl.DataFrame([formulas.unescaped(column) for column in frame])
            if len(kept):
                yield Block(frame, self.file.locator(kept), decimal_hint=hint)

    def _chunks(self) -> Iterator[tuple[pl.DataFrame, pl.Series, bool]]:
        """Each chunk's cells, the line of each row, and whether a cell may be an escaped formula."""
        # The header is parsed with the rest, since a quoted line break may stretch it over several lines.
        top, stop = self.layout.top, self.layout.stop
        pending, pending_line = "", 0
        for first, text in self.file.chunks(self.layout.width):
            if pending:
                first, text, pending = pending_line, pending + text, ""
            if first < top or (stop is not None and first + text.count("\n") > stop):
                end = None if stop is None else max(0, stop - first)
                text = "".join(f"{line}\n" for line in split_lines(text)[max(0, top - first) : end])
                first = max(first, top)
            if (regular := self._regular(text)) is not None:
                yield regular, pl.int_range(first, first + regular.height, eager=True), formulas.may_hold_escapes(text)
                continue
            lines, rows = split_lines(text), list[Row]()
            try:
                rows.extend(self.dialect.rows(lines, first))
            except QuoteError as error:
                if not error.still_open:
                    raise _quote_error(self.file, error.line) from None
                pending, pending_line = "\n".join(lines[error.line - first :]) + "\n", error.line
                limits.CELL_LENGTH.check(
                    len(pending) - pending.rfind(self.dialect.quote or ""), self.file.at(error.line)
                )
                limits.LINE_LENGTH.check(len(pending), self.file.at(error.line))
            yield *self._framed(rows), formulas.may_hold_escapes(text)
        if pending:
            raise _quote_error(self.file, pending_line)

    @property
    def _schema(self) -> dict[str, type[pl.String]]:
        return dict.fromkeys(map(str, range(self.layout.width)), pl.String)

    def _regular(self, text: str) -> pl.DataFrame | None:
        """The cells, if every line is one whole row. polars would pad short rows and bend stray quotes."""
        separator, quote = self.dialect.separator, self.dialect.quote
        if not text or self.dialect.padded or text.startswith(("\n", "\ufeff", "x\x01", "x^", "(")):
            return None  # polars would skip these starts, or might take them for a packed file's.
        lines = pl.Series([text[:-1]]).str.split("\n").explode()
        if (lines.str.len_bytes() > limits.CELL_LENGTH.most).any():
            return None
        if quote and quote in text:
            s, q = (f"\\x{ord(mark):02x}" for mark in (separator, quote))
            cell = f"(?:(?:{q}[^{q}]*{q})+|[^{q}{s}]*)"
            if not lines.str.contains(f"^{cell}(?:{s}{cell})*$").all():
                return None
            lines = lines.str.replace_all(f"{q}[^{q}]*{q}", "")
        if (lines.str.count_matches(separator, literal=True) != self.layout.width - 1).any():
            return None
        frame = pl.read_csv(
            text.encode(),
            has_header=False,
            separator=separator,
            quote_char=quote,
            schema=self._schema,
            empty_string_is_null=False,
        )
        return frame if frame.height == len(lines) else None

    def _framed(self, rows: Sequence[Row]) -> tuple[pl.DataFrame, pl.Series]:
        width, used = self.layout.width, len(self.layout.names)
        rows = [(line, cells) for line, cells in rows if line >= self.layout.start and any(map(str.strip, cells))]
        for line, cells in rows:
            limits.CELL_LENGTH.check(max(map(len, cells)), self.file.at(line))
            if not used <= len(cells) <= width:
                raise self._ragged(line, len(cells))
            cells.extend([""] * (width - len(cells)))
        frame = pl.DataFrame([cells for _, cells in rows], schema=self._schema, orient="row")
        return frame, pl.Series([line for line, _ in rows], dtype=pl.Int64)

    def _checked(self, cells: pl.DataFrame, lines: pl.Series) -> tuple[pl.DataFrame, pl.Series]:
        """The rows of data under their names, with empty cells as nulls."""
        names, header = self.layout.names, self.layout.header
        keep = lines >= self.layout.start
        if (cells.to_series().str.strip_chars() == "").any():
            keep &= cells.select(pl.any_horizontal(pl.all().str.strip_chars() != "")).to_series()
        if not keep.all():
            cells, lines = cells.filter(keep), lines.filter(keep)
        for position in range(len(names), cells.width):
            if (filled := cells.to_series(position).str.strip_chars() != "").any():
                raise self._ragged(lines.filter(filled)[0], position + 1)
        if header is not None and len(header) > 1 and not header[-1].isdigit():
            for index in (cells.to_series(len(names) - 1) == header[len(names) - 1]).arg_true():
                if cells.row(index)[1:] == header[1:] and cells.item(index, 0).lstrip("\ufeff") == header[0]:
                    raise InputError(
                        f"{self.file.at(lines[index])} repeats the header. "
                        "Delete that line, or pass the files that were joined as a folder."
                    )
        cells = cells.select(pl.nth(range(len(names))).replace("", None))
        cells.columns = list(names)
        return cells, lines

    def _ragged(self, line: int, count: int) -> InputError:
        return InputError(
            f"{self.file.at(line)} has {count} cells, but the table has {len(self.layout.names)} columns "
            f"separated by {self.dialect.separator!r}. Mend that line, or check --separator, --quote and --skip-rows."
        )


def _quote_error(file: TextFile, line: int) -> InputError:
    return InputError(
        f"{file.at(line)} has a quote that is not closed at the end of its cell. "
        "Mend it, or pass --quote none if quotes are ordinary characters in this file."
    )


def _first_lines(file: TextFile, skipped: int) -> list[str]:
    """The lines of one chunk, or of more where those are too few to guess from."""
    lines, size = list[str](), 0
    for _, text in file.chunks():
        lines += split_lines(text)
        size += len(text)
        if len(lines) >= skipped + EDGE_ROWS or size > 2 * limits.LINE_LENGTH.most:
            break
    return lines


def _look_through(file: TextFile, dialect: Dialect, skipped: int) -> tuple[list[Row], int]:
    """The last rows, as far as they can be told line by line, and the number of rows of nothing but separators."""
    mark = f"\\x{ord(dialect.separator):02x}"
    blank = f'(?m)^(?: |"")*{mark}(?: |""|{mark})*$'
    last, empty = list[tuple[int, str]](), 0
    for first, text in file.chunks():
        lines = text.rsplit("\n", TAIL_ROWS + 1)[-TAIL_ROWS - 1 : -1]
        last = [*last, *enumerate(lines, first + text.count("\n") - len(lines))][-TAIL_ROWS:]
        body = text if first > skipped else "".join(text.split("\n", skipped - first + 1)[skipped - first + 1 :])
        empty += pl.Series([body]).str.count_matches(blank)[0]
    # A line with an odd number of quotes ends a cell of several lines.
    odd = [line for line, text in last if dialect.quote and text.count(dialect.quote) % 2]
    last = [(line, text) for line, text in last if line > max(odd, default=0)]
    rows, sound = dialect.sample([text for _, text in last], last[0][0]) if last else ([], True)
    return rows if sound else [], empty


def _spans(file: TextFile, dialect: Dialect) -> Iterator[TextFile]:
    """Cut a large plain file at line ends outside quotes."""
    size = file.path.stat().st_size
    if size > PART_BYTES and file.encoding in ("utf-8", "cp1252"):
        with file.path.open("rb") as stream:
            line, quotes, packed = 1, 0, stream.peek(2)[:2] == b"\x1f\x8b"
            while not packed and (data := stream.read(CHUNK_BYTES) + stream.readline(CHUNK_BYTES)):
                line += data.count(b"\n") + (data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else 0)
                quotes += data.count(dialect.quote.encode()) if dialect.quote else 0
                position = stream.tell()
                if file.start + PART_BYTES <= position < size and data.endswith(b"\n") and quotes % 2 == 0:
                    yield replace(file, stop=position)
                    file = replace(file, start=position, first_line=line)
    yield file
