"""Starting a project, or resuming it: its settings, its table, and what has changed since it was last open."""

import os
import zipfile
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from aucrank._core.errors import InputError
from aucrank._jobs.progress import Progress
from aucrank._jobs.running import start
from aucrank._reporting.summary import Summary, require_no_warnings
from aucrank._review.changes import changes_since
from aucrank._review.encoding import Encoded, encode_table
from aucrank._review.project import Project, damaged, project_path
from aucrank._review.settings import DEFAULT_RECALL, Settings, found_path, stored_path
from aucrank._review.snapshot import Snapshot
from aucrank._review.table import HeldTable, hold_table


@dataclass(frozen=True)
class Opened:
    project: Project
    settings: Settings
    table: HeldTable
    # None where it was not asked for.
    encoded: Encoded | None
    edition: int
    is_new: bool
    # On the table as it was read, and on what has changed.
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class _Stored:
    arguments: dict[str, Any]
    table_path: list[str] | None
    packed: bytes
    edition: int


def open_project(
    asked: Settings, name: str | os.PathLike[str] | None, progress: Progress | None, *, strict: bool, encode: bool
) -> Opened:
    """Nothing is written, and no file is made, until the table has been read without a fault."""
    path = project_path(name)
    while True:
        stored = _stored_at(path)
        before = None if stored is None else _unpacked(stored.packed, path)
        settings = _completed(asked, stored, path)
        warnings = [] if stored is None else settings.changes_from(stored.arguments)
        with start(progress=progress) as runner:
            table = hold_table(runner, settings, before, None if asked.labels.is_given else before)
            encoded = encode_table(runner, table, settings) if encode or stored is None or warnings else None
        warnings += [] if before is None else changes_since(before, table)
        warnings += table.labeled.warnings if encoded is None else encoded.warnings
        warnings += asked.on_unused()
        if strict:
            require_no_warnings(Summary(0, 0, 0, warnings=tuple(warnings)))
        edition = 1 if stored is None or before is None else stored.edition + (not table.snapshot.has_pool_of(before))
        now = _Stored(settings.arguments(), stored_path(settings.given.data, path), table.snapshot.packed(), edition)
        if project := _committed(path, stored, now, asked.recall):
            return Opened(project, settings, table, encoded, edition, stored is None, tuple(warnings))


def _completed(asked: Settings, stored: _Stored | None, path: Path | None) -> Settings:
    if stored is None or path is None:
        if asked.given.data is None:
            missing = f"There is no project at {path} yet" if path else "Neither a table nor a project was given"
            raise InputError(f"{missing}. Pass a table to start a review, or the path of a project to resume one.")
        return asked
    settings = asked.resumed(stored.arguments)
    if settings.given.data is not None:
        return settings
    return replace(settings, given=replace(settings.given, data=found_path(stored.table_path, path)))


def _stored_at(path: Path | None) -> _Stored | None:
    if path is None or not path.exists():
        return None
    project = Project(path)
    try:
        with project.transaction():
            return _stored_in(project)
    finally:
        project.close()


def _stored_in(project: Project) -> _Stored | None:
    if project.is_blank:
        return None
    stored = _Stored(*map(project.get, ("arguments", "table", "snapshot", "edition")))
    if not all(map(isinstance, (stored.arguments, stored.packed, stored.edition), (dict, bytes, int))):
        raise damaged(project.path, "its settings are missing")
    return stored


def _unpacked(packed: bytes, path: Path | None) -> Snapshot:
    try:
        return Snapshot.unpacked(packed)
    except (zipfile.BadZipFile, ValueError, KeyError, TypeError, EOFError, OSError, RuntimeError) as error:
        raise damaged(path, f"its record of the table: {error}") from error


def _committed(path: Path | None, expected: _Stored | None, now: _Stored, recall: float | None) -> Project | None:
    """None if another process has meanwhile stored something else, with which all must be compared again."""
    with ExitStack() as on_failure:
        on_failure.callback((project := Project(path)).close)
        with project.transaction(write=now != expected or recall is not None):
            if (found := _stored_in(project)) not in (expected, now):
                return None
            if found is None:
                project.create()
            project.put("arguments", now.arguments)
            project.put("table", now.table_path)
            project.put("snapshot", now.packed)
            project.put("edition", now.edition)
            project.put("recall", float(recall or project.get("recall") or DEFAULT_RECALL))
        on_failure.pop_all()
    return project
