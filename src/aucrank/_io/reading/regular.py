"""A short cut for a chunk of delimited text that needs no second look, as nearly every chunk of a large file is."""

import numpy as np
import polars as pl

from aucrank._core.types import Ints
from aucrank._io import limits
from aucrank._io.reading.dialect import Dialect

_NEWLINE = ord("\n")
# Python's spaces, which include four control characters that polars' do not.
_SPACES = r"\s\x1c-\x1f"


def read_regular(text: str, dialect: Dialect, width: int) -> pl.DataFrame | None:
    """A row for each line, with empty cells as nulls. None unless every line is a filled row of `width` sound cells.

    polars is twice as fast as pyarrow, but it passes over most faults, so it gets only text that has none.
    """
    if dialect.padded or dialect.backslash or width < 2 or not f"{dialect.separator}{dialect.quote}".isascii():
        return None
    # Under a first line of our own, polars takes no cell for a byte-order mark or for the start of a packed file.
    data = dialect.separator.join("0" * width).encode() + b"\n" + text.encode()
    codes, quote = np.frombuffer(data, np.uint8), dialect.quote if dialect.quote and dialect.quote in text else None
    ends, separators = np.flatnonzero(codes == _NEWLINE), codes == ord(dialect.separator)
    if np.diff(ends).max() > limits.CELL_LENGTH.most:
        return None
    if quote is not None:
        quotes = np.flatnonzero(codes == ord(quote))
        if not _enclose_cells(quotes, codes, dialect.separator) or (quotes.searchsorted(ends) % 2).any():
            return None
        separators &= np.repeat(np.arange(len(quotes) + 1) % 2 == 0, np.diff(quotes, prepend=0, append=len(codes)))
    marks = np.flatnonzero(separators)
    if len(marks) != (width - 1) * len(ends):
        return None
    if (marks[width - 2 :: width - 1] > ends).any() or (marks[width - 1 :: width - 1] < ends[:-1]).any():
        return None
    schema = dict.fromkeys(map(str, range(width)), pl.String)
    try:
        frame = pl.read_csv(
            data, has_header=False, separator=dialect.separator, quote_char=quote, schema=schema, null_values=""
        )
    except pl.exceptions.PolarsError:
        return None
    frame = frame.slice(1).rechunk()
    return frame if frame.height == len(ends) - 1 and not _has_blank_row(frame) else None


def _enclose_cells(quotes: Ints, codes: Ints, separator: str) -> bool:
    """Whether the quotes at these places come in pairs, each around a whole cell or doubled within one."""
    neighbours = np.concatenate([codes[quotes[::2] - 1], codes[quotes[1::2] + 1]])
    allowed = (neighbours == _NEWLINE) | (neighbours == ord(separator)) | (neighbours == codes[quotes[0]])
    return len(quotes) % 2 == 0 and bool(allowed.all())


def _has_blank_row(frame: pl.DataFrame) -> bool:
    rows = None
    for cells in frame:
        filled = (cells if rows is None else cells.gather(rows)).str.contains(f"[^{_SPACES}]").fill_null(False)
        rows = (~filled).arg_true() if rows is None else rows.filter(~filled)
        if not len(rows):
            return False
    return True
