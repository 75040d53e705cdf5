"""Text files as chunks of whole lines, whatever their packing, encoding and line ends."""

import codecs
import gzip
import io
import math
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from charset_normalizer import from_bytes
from charset_normalizer.utils import identify_sig_or_bom

from aucrank._core.errors import InputError
from aucrank._io import limits
from aucrank._io.table import locator

CHUNK_BYTES = 2**22
# With a longer list, charset_normalizer is right less often on small tables.
_WIDE_ENCODINGS = ["utf_16_le", "utf_16_be"]
LEGACY_ENCODINGS = ["cp1252", "cp1251", "cp932", "gb18030"]
# With fewer different bytes, runs outside ASCII are likelier to be cp1252's signs, as in "°±½", than words.
_LEAST_LETTERS = 8


@dataclass(frozen=True)
class TextFile:
    """A file, or the whole lines between two of its bytes."""

    path: Path
    name: str
    encoding: str
    start: int = 0
    stop: int | None = None
    first_line: int = 1

    def at(self, line: int) -> str:
        return f"{self.name}, line {line}"

    def locator(self, lines: Sequence[int] | pl.Series) -> Callable[[int], str]:
        """Consecutive lines are kept as a range, since a cached table keeps its locators in memory."""
        span = range(lines[0], lines[-1] + 1)
        return locator(f"{self.name}, line", span if len(span) == len(lines) else pl.Series(lines))

    def chunks(self, width: int = 1, *, small: bool = False) -> Iterator[tuple[int, str]]:
        """The number of a chunk's first line, and its text, in which every line ends in a line feed.

        A table of many columns gets larger chunks, since each column of each chunk costs some fixed time. `small` ones
        stay in the processor's cache, for a caller that only looks through the text.
        """
        size = CHUNK_BYTES // 16 if small else CHUNK_BYTES * min(max(width // 6, 1), 4)
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(self.encoding)(), translate=True)
        line, rest = self.first_line, ""
        for data in self._bytes(size):
            last = len(data) < size
            try:
                text = rest + decoder.decode(data, final=last)
            except UnicodeError as error:
                raise self._undecodable(error, line) from None
            if line == 1 and not rest:
                text = text.lstrip("\ufeff")
            if "\0" in text:
                where = self.at(line + text.count("\n", 0, text.index("\0")))
                raise InputError(f"{where} holds a zero byte, so it is damaged or not text. Check --encoding.")
            # Old Windows tools end a file with Ctrl-Z.
            if last and (text := text.removesuffix("\x1a")) and not text.endswith("\n"):
                text += "\n"
            end = text.rfind("\n") + 1
            rest = text[end:]
            if len(text) > limits.LINE_LENGTH.most:  # Only the first line can be longer than a chunk.
                limits.LINE_LENGTH.check(text.find("\n") if end else len(text), self.at(line))
            if end:
                yield line, text[:end]
                line += count_lines(text)

    def batches(self, width: int) -> Iterator[list[tuple[int, str]]]:
        """The lines that are not blank, few enough at a time to be spread over `width` columns."""
        size = max(1, CHUNK_BYTES // 2 // width)
        for first, text in self.chunks(width):
            lines = [(number, line) for number, line in enumerate(split_lines(text), first) if line.strip()]
            yield from (lines[start : start + size] for start in range(0, len(lines), size))

    def _bytes(self, size: int) -> Iterator[bytes]:
        """The unpacked bytes, and then an empty piece."""
        with opened(self.path, self.name) as stream:
            packed, position = self.path.stat().st_size, stream.seek(self.start)
            while data := stream.read(size if self.stop is None else min(size, self.stop - position)):
                position += len(data)
                if position > limits.GZIP_FREE_BYTES:
                    limits.GZIP_RATIO.check(position // packed, self.name)
                yield data
        yield b""

    def _undecodable(self, error: UnicodeError, line: int) -> InputError:
        if isinstance(error, UnicodeDecodeError):
            line += error.object[: error.start].decode(self.encoding, "replace").count("\n")
        return InputError(
            f"{self.at(line)} is not valid {self.encoding}. "
            "Name the file's encoding, as in --encoding cp1252, or save it as UTF-8."
        )


def count_lines(text: str) -> int:
    """As `str.count` does, in a fraction of its time."""
    if not text.isascii():
        return text.count("\n")
    return int(np.count_nonzero(np.frombuffer(text.encode(), np.uint8) == ord("\n")))


def split_lines(text: str) -> list[str]:
    return text.split("\n")[:-1]  # str.splitlines also splits at characters that cells may hold.


@contextmanager
def opened(path: Path, name: str) -> Iterator[io.BufferedIOBase]:
    """The file's bytes, unpacked if it is gzip."""
    try:
        with path.open("rb") as stream:
            yield gzip.GzipFile(fileobj=stream) if stream.peek(2)[:2] == b"\x1f\x8b" else stream
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{name} is a damaged gzip file ({error}). Copy or export it again.") from None
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}. Check the path and its rights.") from None


def guess_encoding(head: bytes) -> str:
    """The encoding of a file that starts with these bytes."""
    if marked := identify_sig_or_bom(head)[0]:
        return marked.replace("_", "-")
    if head[:400].count(0) >= 2:
        best = from_bytes(head[:400], cp_isolation=_WIDE_ENCODINGS, threshold=math.inf).best()
        return best.encoding.replace("_", "-") if best else "utf-8"
    # charset_normalizer takes some short UTF-8 for Japanese, and UTF-8 with one bad byte for another encoding.
    # Reading it as UTF-8 names the damaged line instead.
    text = codecs.getincrementaldecoder("utf-8")("replace").decode(head, final=len(head) < CHUNK_BYTES)
    invalid = text.count("\ufffd") - head.count("\ufffd".encode())
    non_ascii = len(text) - len(text.encode("ascii", "ignore"))
    if 2 * invalid <= non_ascii:
        return "utf-8"
    # It also misjudges short cp1252 text, so it is asked only where whole words lie outside ASCII, as accents do not.
    words = [run for run in re.findall(rb"[\x80-\xff]{3,}", head) if len(set(run)) > 2]
    if 4 * sum(map(len, words)) < non_ascii or len(set(b"".join(words))) < _LEAST_LETTERS:
        return "cp1252"
    best = from_bytes(head.rpartition(b"\n")[0] or head, cp_isolation=LEGACY_ENCODINGS).best()
    return best.encoding if best else "cp1252"
