"""Starting a project, or resuming it: its settings, its table, and what has changed since it was last open."""

import json
import os
import zipfile
import zlib
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from aucrank._core.errors import InputError
from aucrank._io.databases.urls import is_url, parse_url
from aucrank._jobs.progress import Progress
from aucrank._jobs.running import start
from aucrank._reporting.summary import require_no_warnings
from aucrank._review import event_paths
from aucrank._review.changes import changes_since
from aucrank._review.encoding import Encoded, encode_table
from aucrank._review.project import Project, damaged, project_path
from aucrank._review.settings import DEFAULT_RECALL, Settings, found_path, stored_path
from aucrank._review.snapshot import Snapshot
from aucrank._review.table import HeldTable, hold_table

_OTHER_EMBEDDING = (
    "The embedding model {} is not the one that the project last used: its files differ. Every decision is kept, and "
    "the scores now come from this one."
)


@dataclass(frozen=True)
class Opened:
    project: Project
    settings: Settings
    table: HeldTable
    # None where it was not asked for.
    encoded: Encoded | None
    edition: int
    # A checksum of the settings and the table.
    fingerprint: int
    is_new: bool
    # On the table as it was read, and on what has changed.
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class _Stored:
    arguments: dict[str, Any]
    # Those of the table, of its events and of an embedding model's folder, where there are such.
    paths: dict[str, list[str]]
    packed: bytes
    edition: int
    # The fingerprint of the embedding model, if there is one.
    embedding: str | None = None


def open_project(
    asked: Settings, name: str | os.PathLike[str] | None, progress: Progress | None, *, strict: bool, encode: bool
) -> Opened:
    """Nothing is written, and no file is made, until the table has been read without a fault."""
    path = project_path(name)
    while True:
        stored = _stored_at(path)
        before = None if stored is None else _unpacked(stored.packed, path)
        settings = asked if stored is None else asked.resumed(stored.arguments)
        arguments, warnings = settings.arguments(), [] if stored is None else settings.changes_from(stored.arguments)
        known = {} if stored is None else stored.paths
        settings, paths = _located(settings, asked, known, path, is_new=stored is None, needs_model=encode)
        warnings += [] if stored is None else event_paths.changes(known, paths)
        with start(progress=progress) as runner:
            table = hold_table(runner, settings, before, None if asked.labels.is_given else before)
            encoded = encode_table(runner, table, settings) if encode or stored is None or warnings else None
        former = None if stored is None else stored.embedding
        embedding = former if encoded is None else encoded.embedding
        if former and embedding not in (None, former):
            warnings.append(_OTHER_EMBEDDING.format(settings.learning.embed))
        warnings += [] if before is None else changes_since(before, table)
        warnings += table.labeled.warnings if encoded is None else encoded.warnings
        warnings += asked.on_unused()
        if strict:
            require_no_warnings(warnings)
        warnings += _on_password(settings.given.data) if path and stored is None else []
        edition = 1 if stored is None or before is None else stored.edition + (not table.snapshot.has_pool_of(before))
        now = _Stored(arguments, paths, table.snapshot.packed(), edition, embedding)
        if project := _committed(path, stored, now, asked.recall):
            fingerprint = zlib.crc32(now.packed, zlib.crc32(json.dumps(arguments).encode()))
            return Opened(project, settings, table, encoded, edition, fingerprint, stored is None, tuple(warnings))


def opened_in_memory(settings: Settings, table: HeldTable, encoded: Encoded) -> Opened:
    """For a table that has been read already."""
    project = _committed(None, None, _Stored(settings.arguments(), {}, b"", 1), settings.recall)
    assert project is not None
    return Opened(project, settings, table, encoded, 1, 0, True, encoded.warnings)


def _located(
    settings: Settings,
    asked: Settings,
    paths: dict[str, list[str]],
    project: Path | None,
    *,
    is_new: bool,
    needs_model: bool,
) -> tuple[Settings, dict[str, list[str]]]:
    """The settings with the paths that only the project knows, and the paths for it to keep."""
    data, embed = settings.given.data, settings.learning.embed
    sources = event_paths.found_sources(asked, paths, project)
    if data is None and not (sources and (is_new or event_paths.ONLY_EVENTS in paths)):
        if is_new or project is None:
            missing = f"There is no project at {project} yet" if project else "Neither a table nor a project was given"
            raise InputError(f"{missing}. Pass a table to start a review, or the path of a project to resume one.")
        if "table" not in paths:
            raise InputError(f"The table of {project} was not read from a file or a URL, so pass it again.")
        data = found_path(paths["table"], project, "table")
    found = {"table": stored_path(data, project) or paths.get("table")}
    is_remembered = embed and asked.learning.embed is None and "embed" in paths
    if is_remembered and not needs_model:  # Recording and the status go on while its folder is away.
        embed, found["embed"] = paths["embed"][-1], paths["embed"]
    else:
        embed = found_path(paths["embed"], project, "embedding model") if project and is_remembered else embed
        found["embed"] = stored_path(embed, project) if embed and Path(embed).is_dir() else None
    given = replace(settings.given, data=data, related=replace(settings.given.related, sources=sources))
    settings = replace(settings, given=given, learning=replace(settings.learning, embed=embed))
    return settings, {name: path for name, path in found.items() if path} | event_paths.to_store(given, paths, project)


def _on_password(data: object) -> list[str]:
    """Advice for later commands, and so no fault for `strict`."""
    if not is_url(data) or "password" not in parse_url(data).secrets or "PGPASSWORD" in os.environ:
        return []
    return ["The project does not keep the password. Commands that resume it take that from PGPASSWORD or ~/.pgpass."]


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
    names = ("arguments", "paths", "snapshot", "edition", "embedding")
    return None if project.is_blank else _Stored(*map(project.get, names))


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
            project.put("paths", now.paths)
            project.put("snapshot", now.packed)
            project.put("edition", now.edition)
            project.put("embedding", now.embedding)
            project.put("recall", float(recall or project.get("recall") or DEFAULT_RECALL))
        on_failure.pop_all()
    return project
