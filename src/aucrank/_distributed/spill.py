"""Objects kept in a temporary file, whose arrays are mapped back into memory only while they are in use."""

import mmap
import pickle
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from aucrank._core.errors import InputError

T = TypeVar("T")

_ALIGNMENT = 64


@dataclass(frozen=True)
class _Entry:
    # The object without its arrays. It never leaves this process, so nothing is unpickled from a file.
    outline: bytes
    offset: int
    # Each array's bytes, counted from the offset.
    arrays: list[slice]


class SpillFile:
    """The file has no name, so not even a kill leaves it behind."""

    def __init__(self) -> None:
        with _disk_errors():
            self._file = tempfile.TemporaryFile(prefix="aucrank-", buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._size = 0

    def keep(self, items: Iterable[T]) -> Sequence[T]:
        """Write the items one at a time, and return a sequence that reads each back on demand."""
        return _Spilled(self, [self._write(item) for item in items])

    def read(self, entry: _Entry) -> Any:
        length = max((array.stop for array in entry.arrays), default=0)
        pages = mmap.mmap(self._file.fileno(), length, access=mmap.ACCESS_COPY, offset=entry.offset) if length else b""
        return pickle.loads(entry.outline, buffers=[memoryview(pages)[array] for array in entry.arrays])

    def _write(self, item: object) -> _Entry:
        buffers: list[pickle.PickleBuffer] = []
        # Empty arrays stay in the outline, since there would be no bytes to map.
        outline = pickle.dumps(item, 5, buffer_callback=lambda data: buffers.append(data) if len(data.raw()) else True)
        offset, arrays = _rounded_up(self._size, mmap.ALLOCATIONGRANULARITY), []
        self._size = offset
        with _disk_errors():
            for buffer in buffers:
                start, rest = self._file.seek(_rounded_up(self._size, _ALIGNMENT)), buffer.raw()
                self._size = start + len(rest)
                while rest:
                    rest = rest[self._file.write(rest) :]
                arrays.append(slice(start - offset, self._size - offset))
        return _Entry(outline, offset, arrays)


@dataclass(frozen=True)
class _Spilled(Sequence[Any]):
    file: SpillFile
    entries: list[_Entry]

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, index: Any) -> Any:
        return self.file.read(self.entries[index])


def _rounded_up(size: int, step: int) -> int:
    return -(-size // step) * step


@contextmanager
def _disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"This fit keeps a copy of the rows in {tempfile.gettempdir()}, which failed: {error.strerror}. "
            "Set TMPDIR to a folder with more room, or use the squared loss, which needs no copy."
        ) from error
