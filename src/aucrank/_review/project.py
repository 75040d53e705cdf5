"""The project: one SQLite file, whose history only grows. docs/review.md describes its format."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

from aucrank._core.errors import InputError

APPLICATION_ID = int.from_bytes(b"AUCr")
FORMAT = 1
# How long to wait for another process that is writing.
_PATIENCE_SECONDS = 60

_TABLES = (
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value NOT NULL)",
    """CREATE TABLE history (
        number INTEGER PRIMARY KEY, step INTEGER NOT NULL, time TEXT NOT NULL, key TEXT NOT NULL, name TEXT NOT NULL,
        answer TEXT NOT NULL CHECK (answer IN ('yes', 'no', 'skip', 'undo')), note TEXT,
        was_labeled INTEGER NOT NULL, token TEXT)""",
    "CREATE UNIQUE INDEX tokens ON history (token) WHERE token IS NOT NULL",
    """CREATE TABLE offers (
        number INTEGER PRIMARY KEY, edition INTEGER NOT NULL, key TEXT NOT NULL, is_drawn INTEGER NOT NULL)""",
)
_SETTINGS = {"arguments": dict, "paths": dict, "snapshot": bytes, "edition": int, "recall": float}

Answer: TypeAlias = Literal["yes", "no", "skip"]


class Entry(NamedTuple):
    """One line of the history."""

    # From 1, without gaps.
    number: int
    # Entries that were recorded together share a step, and are undone together.
    step: int
    # UTC, in ISO 8601.
    time: str
    key: str
    # The row's ID, or its number at the time.
    name: str
    answer: Answer | Literal["undo"]
    note: str | None
    # Whether the row had a label from the start, so that this is a correction and no check.
    was_labeled: bool
    # Of the request, on a step's first entry.
    token: str | None


class Project:
    """A file, or memory if there is no path. Use it inside `transaction`, from one thread at a time.

    The rollback journal leaves every committed decision in the file itself, so the one file can always be copied.
    """

    def __init__(self, path: Path | None) -> None:
        self.path, self._is_closed = path, False
        with self._explained():
            self._db = sqlite3.connect(
                path or ":memory:", _PATIENCE_SECONDS, isolation_level=None, check_same_thread=False
            )
        try:
            with self.transaction():
                self._require_readable()
            self._db.execute("PRAGMA synchronous = EXTRA")
            self._db.execute("PRAGMA fullfsync = ON")  # A plain fsync does not reach the disk on macOS.
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._is_closed = True
        self._db.close()

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[None]:
        """All or nothing, and on the disk once the block has ended. Writers take turns."""
        if self._is_closed:
            raise InputError("The review is closed. Open its project again to go on.")
        with self._explained(), self._db:
            self._db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield

    @property
    def is_blank(self) -> bool:
        """Whether nothing was ever committed."""
        return not (self._pragma("schema_version") or self._pragma("application_id"))

    def create(self) -> None:
        for statement in (*_TABLES, f"PRAGMA application_id = {APPLICATION_ID}", f"PRAGMA user_version = {FORMAT}"):
            self._db.execute(statement)

    def get(self, name: str) -> Any:
        """Bytes as they were put, anything else through JSON, and None for an unknown name."""
        (value,) = self._db.execute("SELECT value FROM settings WHERE name = ?", [name]).fetchone() or ["null"]
        return value if isinstance(value, bytes) else json.loads(value)

    def put(self, name: str, value: Any) -> None:
        if value != self.get(name):
            stored = value if isinstance(value, bytes) else json.dumps(value)
            self._db.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", [name, stored])

    def entries_after(self, number: int) -> list[Entry]:
        return [*map(Entry._make, self._db.execute("SELECT * FROM history WHERE number > ? ORDER BY number", [number]))]

    def append(self, entries: Iterable[Entry]) -> None:
        self._db.executemany(f"INSERT INTO history VALUES ({', '.join('?' * len(Entry._fields))})", entries)

    def offers_after(self, number: int) -> list[tuple[int, int, str, bool]]:
        """The number, edition and key of each row that was offered, and whether it was drawn at random."""
        return self._db.execute("SELECT * FROM offers WHERE number > ? ORDER BY number", [number]).fetchall()

    def add_offers(self, edition: int, keys: Iterable[str], *, is_drawn: bool) -> None:
        self._db.executemany("INSERT INTO offers VALUES (NULL, ?, ?, ?)", ((edition, key, is_drawn) for key in keys))

    def _foreign(self) -> InputError:
        return InputError(f"{self.path} is not a review project, and was left as it is. Give --project another name.")

    def _require_readable(self) -> None:
        if self.is_blank and not (self.path and self.path.stat().st_size):
            return
        if self._pragma("application_id") != APPLICATION_ID:
            raise self._foreign()
        if (version := self._pragma("user_version")) > FORMAT:
            raise InputError(
                f"The project {self.path} has format {version}, and this aucrank reads up to {FORMAT}. Upgrade aucrank."
            )
        if (verdict := self._pragma("integrity_check(1)")) != "ok":
            raise damaged(self.path, " ".join(verdict.split()))
        for table in ("history", "offers"):
            if self._db.execute(f"SELECT count(*) != coalesce(max(number), 0) FROM {table}").fetchone()[0]:
                raise damaged(self.path, f"lines are missing from its {table}")
        if not all(isinstance(self.get(name), kind) for name, kind in _SETTINGS.items()):
            raise damaged(self.path, "some of its settings are missing")

    def _pragma(self, name: str) -> Any:
        return self._db.execute(f"PRAGMA {name}").fetchone()[0]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except json.JSONDecodeError as error:
            raise damaged(self.path, error) from error
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
            if code == sqlite3.SQLITE_NOTADB:
                raise self._foreign() from None
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT):
                raise damaged(self.path, error) from error
            remedy = "Check that it and its folder are writable, and that the disk has space."
            if code == sqlite3.SQLITE_BUSY:
                remedy = "Close the program that holds it, and try again."
            raise InputError(f"Cannot use the project {self.path}: {error}. Nothing was recorded. {remedy}") from error


def damaged(path: Path | None, cause: object) -> InputError:
    return InputError(f"The project {path} is damaged ({cause}). Nothing was changed. Restore a copy of it.")


def project_path(path: str | os.PathLike[str] | None) -> Path | None:
    """Absolute, so that it outlasts a change of the working directory."""
    if path is None:
        return None
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"project is a {type(path).__name__}. Give a file's path, or None to keep nothing.")
    found = Path(os.path.expanduser(path)).resolve()  # noqa: PTH111 (Path.expanduser raises on "~name")
    if not found.parent.is_dir() or (found.exists() and not found.is_file()):
        raise InputError(f"--project is {os.fspath(path)!r}. Give the name of a file, in a folder that exists.")
    return found
