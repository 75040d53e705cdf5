"""Temporary files and folders that a later run removes if this one is killed.

Each has an empty lock file beside it, which its owner holds for as long as it exists. The system frees the lock however
the owner ends, so a lock that can be taken proves that the owner is gone.
"""

import platform
import secrets
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from locket import LockError, lock_file

# A shared disk may not carry locks between machines, so each machine clears only its own.
_PREFIX = f".aucrank-{zlib.crc32(platform.node().encode(errors='replace')):08x}-"
_RANDOM_BYTES = 8


@contextmanager
def scratch_path(parent: Path) -> Iterator[Path]:
    """A free name in `parent` for a file or folder, which is removed after the block."""
    _clear_stale(parent)
    path = parent / f"{_PREFIX}{secrets.token_hex(_RANDOM_BYTES)}.partial"
    with ExitStack() as cleanup:
        cleanup.callback(_remove, lock := path.with_suffix(".lock"))
        try:
            cleanup.enter_context(lock_file(lock, timeout=0))
        except (OSError, LockError):  # Some disks have no locks. Without a lock file, no other run touches the path.
            _remove(lock)
        cleanup.callback(_remove, path)
        yield path


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """A private folder, by default under TMPDIR."""
    with scratch_path(parent or Path(tempfile.gettempdir())) as path:
        path.mkdir(mode=0o700)
        yield path


def _clear_stale(parent: Path) -> None:
    # Paths are listed, not locks: a path appears only once its lock is held, so a run that is starting is safe.
    with suppress(OSError):
        for path in parent.glob(f"{_PREFIX}{'[0-9a-f]' * 2 * _RANDOM_BYTES}.partial"):
            lock = path.with_suffix(".lock")
            with suppress(OSError, LockError):
                if lock.is_file() and not lock.is_symlink() and lock.stat().st_size == 0:
                    with lock_file(lock, timeout=0):
                        _remove(path)
                    _remove(lock)


def _remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)  # It refuses a link, and so never reaches what one points to.
    with suppress(OSError):
        path.unlink()
