"""Output files that appear whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from aucrank._core.errors import InputError
from aucrank._core.scratch import scratch_path


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path beside `path`, and rename it to `path` once the block succeeds."""
    target = Path(path)
    if target.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder. Give a file name.")
    try:
        if target.exists() and not target.is_file():  # A pipe or device must be written to, not replaced.
            yield target
            return
        target = target.resolve()
        with scratch_path(target.parent) as temporary:
            temporary.touch()
            yield temporary
            with temporary.open("rb+") as written:
                os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, temporary)
            temporary.replace(target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. "
            "Check that its folder exists, is writable and has free space."
        ) from error
