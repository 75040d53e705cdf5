"""Data frames set aside in a temporary file."""

import os
import tempfile
import weakref

import polars as pl


class FrameStore:
    """The file has no name, so not even a kill leaves it behind. A full disk raises OSError."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(prefix="aucrank-", buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def put(self, frame: pl.DataFrame) -> range:
        """Write a frame, and return the range of bytes that `get` reads it from."""
        start, data = self._file.seek(0, os.SEEK_END), frame.write_ipc(None, compression="lz4").getbuffer()
        while data:  # An unbuffered write may take only a part.
            data = data[self._file.write(data) :]
        return range(start, self._file.tell())

    def get(self, stored: range) -> pl.DataFrame:
        self._file.seek(stored.start)
        return pl.read_ipc(self._file.read(len(stored)))
