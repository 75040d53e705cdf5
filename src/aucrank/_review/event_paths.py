"""How a project remembers its tables of events, among its other paths."""

from pathlib import Path
from typing import Any

from aucrank._core.errors import InputError
from aucrank._io.databases.connecting import is_database
from aucrank._io.reading.names import listed
from aucrank._io.reading.opening import find_files
from aucrank._jobs.options import Input
from aucrank._review.settings import Settings, found_path, stored_path

# The key that marks a project without a main table.
ONLY_EVENTS = "only events"
# Followed by the events' name. It has two paths for a file, one text for a database's table, and none for a frame.
_PREFIX = "related "


def found_sources(asked: Settings, paths: dict[str, list[str]], project: Path | None) -> dict[str, Any]:
    if asked.given.related.sources or asked.is_complete or project is None:
        return dict(asked.given.related.sources)
    sources = {}
    for noun, stored in _stored(paths).items():
        if not stored:
            raise InputError(f"The {noun!r} of {project} were not read from a file, so pass them again with --related.")
        sources[noun] = stored[0] if len(stored) == 1 else found_path(stored, project, f"table of {noun!r}")
    return sources


def to_store(given: Input, paths: dict[str, list[str]], project: Path | None) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {ONLY_EVENTS: []} if given.data is None else {}
    for noun, source in given.related.sources.items():
        in_database = is_database(given.data) and isinstance(source, str) and not _is_file(source)
        found[_PREFIX + noun] = (
            [source] if in_database else stored_path(source, project) or paths.get(_PREFIX + noun, [])
        )
    return found


def changes(before: dict[str, list[str]], now: dict[str, list[str]]) -> list[str]:
    if _stored(before).keys() == _stored(now).keys():
        return []
    old, new = (listed(_stored(paths)) or "unset" for paths in (before, now))
    return [f"The project's settings have changed: --related was {old} and is now {new}."]


def _stored(paths: dict[str, list[str]]) -> dict[str, list[str]]:
    return {key.removeprefix(_PREFIX): stored for key, stored in paths.items() if key.startswith(_PREFIX)}


def _is_file(source: str) -> bool:
    try:
        return source == "-" or bool(find_files(source))
    except InputError:
        return False
