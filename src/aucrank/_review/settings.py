"""What a review is asked for, and the form in which a project remembers it."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from aucrank._core.arguments import read_count, require_fraction
from aucrank._core.errors import InputError
from aucrank._io.databases.connecting import is_database
from aucrank._io.databases.urls import is_url, parse_url
from aucrank._jobs.options import Input, LabelOptions, Learning, require_reasons

DEFAULT_RECALL, DEFAULT_BATCH = 0.95, 20
_LABEL_VALUES = ("positive", "negative", "unlabeled")
# These change what is shown, and nothing that is learned.
_FOR_DISPLAY = ("keep", "reasons", "top")


@dataclass(frozen=True)
class Settings:
    """What is left at its default comes from the project, unless a table comes with labels or a description."""

    given: Input = field(default_factory=lambda: Input(None))
    labels: LabelOptions = field(default_factory=LabelOptions)
    learning: Learning = field(default_factory=Learning)
    # A sentence that says what is sought.
    describe: str | None = None
    reasons: int = 0
    # The length of the remaining list.
    top: int | None = None
    recall: float | None = None
    # Arguments of `rank` that a review has no use for, by name.
    unused: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require_reasons(self.reasons)
        if self.top is not None:
            read_count("--top", self.top)
        if self.recall is not None:
            require_fraction("--recall", self.recall, one=True)
        if self.describe is not None and not (isinstance(self.describe, str) and self.describe.strip()):
            raise InputError(f"--describe is {self.describe!r:.60}. Give a sentence that says what is sought.")

    @property
    def is_complete(self) -> bool:
        """Whether they would start a review by themselves, so that nothing comes from the project."""
        has_rows = self.given.data is not None or bool(self.given.related.sources)
        return has_rows and (self.labels.is_given or self.describe is not None)

    def on_unused(self) -> list[str]:
        given = {**self.unused, "time_budget": self.unused.get("time_budget") or self.learning.time_budget}
        return [f"{_flag(name)} has no use here, and is ignored." for name, value in given.items() if value is not None]

    def arguments(self) -> dict[str, Any]:
        """For JSON. The table's path, the recall and lists of labels are kept apart."""
        given, labels = self.given, self.labels
        arguments = {
            "id": given.id,
            "keep": given.keep,
            "decimal": given.styles.decimal,
            "date_order": given.styles.date_order,
            **asdict(given.reading),
            "as_of": given.related.as_of,
            "related_id": given.related.ids,
            "related_time": given.related.times,
            "label": labels.label,
            **{name: _as_texts(getattr(labels, name)) for name in _LABEL_VALUES},
            **vars(replace(self.learning, time_budget=None, compact=True)),
            "describe": self.describe,
            "reasons": self.reasons,
            "top": self.top,
        }
        return {name: _plain(value) for name, value in arguments.items()}

    def resumed(self, stored: dict[str, Any]) -> "Settings":
        """These settings, completed from those that a project has stored."""
        labels = self.labels if self.labels.is_given else _label_column(stored)
        if self.is_complete:
            return replace(self, labels=labels)
        defaults = Settings().arguments()
        merged = defaults | {name: value for name, value in stored.items() if name in defaults}
        asked = self.given
        if asked.reading.table or asked.reading.query or not (asked.data is None or is_database(asked.data)):
            merged |= {"table": None, "query": None}
        merged |= {name: value for name, value in self.arguments().items() if value != defaults[name]}
        reading = {name: merged[name] for name in ("decimal", "date_order", *asdict(self.given.reading))}
        given = Input.of(self.given.data, merged["id"], **reading).keeping(merged["keep"])
        events = (merged[name] for name in ("as_of", "related_id", "related_time"))
        given = given.with_events(self.given.related.sources, *events)
        learning = Learning(**{option.name: merged[option.name] for option in fields(Learning)})
        shown = merged["describe"], merged["reasons"], merged["top"]
        return Settings(given, labels, learning, *shown, self.recall)

    def changes_from(self, stored: dict[str, Any]) -> list[str]:
        """A warning for the settings that differ. Those that say what a decision is about cannot change."""
        now, before = self.arguments(), Settings().arguments() | stored
        changed = [name for name in now if now[name] != before[name] and name not in _FOR_DISPLAY]
        if "embed" in changed and now["embed"] and before["embed"]:  # Its files tell whether it is another model.
            changed.remove("embed")
        for name in changed:
            if name in ("id", "one_per_id") or (name == "group" and self.learning.one_per_id):
                raise InputError(
                    f"The project was started with {_flag(name)} {_shown(before[name])}, not {_shown(now[name])}, and "
                    "its decisions rest on that. Pass the same again, or start another project."
                )
        listed = "; ".join(
            f"{_flag(name)} was {_shown(before[name])} and is now {_shown(now[name])}" for name in changed
        )
        return [f"The project's settings have changed: {listed}."] if changed else []


def stored_path(data: Any, project: Path | None) -> list[str] | None:
    """A path from the project's folder, and from the root. None for what cannot be read again.

    A database has such URLs, or only one for a server. They hold no password.
    """
    if project is not None and is_url(data):
        if (url := parse_url(data)).file is None:
            return [str(url)]
        return [str(replace(url, place=path)) for path in stored_path(url.file, project) or ()]
    if project is None or not isinstance(data, str | os.PathLike) or os.fspath(data) == "-":
        return None
    path = Path(os.path.abspath(os.path.expanduser(data)))  # noqa: PTH100, PTH111 (a link may come to lead elsewhere)
    if path.exists() and not (path.is_file() or path.is_dir()):
        return None
    path = path.parent.resolve() / path.name
    return [os.path.relpath(path, project.parent) if path.drive == project.drive else str(path), str(path)]


def found_path(stored: list[str], project: Path, what: str) -> str:
    """The file that moved along with the project, or else the one that stayed where it was."""
    if is_url(stored[0]):
        urls = [parse_url(text) for text in stored]
        place = urls[0].file and found_path([url.place for url in urls], project, "database")
        return str(replace(urls[0], place=place or urls[0].place))
    paths = [Path(os.path.normpath(project.parent / path)) for path in stored]
    for path in paths:
        if path.exists() or any(Path(path.anchor).glob(str(path.relative_to(path.anchor)))):
            return str(path)
    raise InputError(f"The {what} of {project} is no longer at {paths[0]}. Pass its new path along with the project.")


def _label_column(arguments: dict[str, Any]) -> LabelOptions:
    return LabelOptions(*(arguments.get(name) for name in ("label", *_LABEL_VALUES)))


def _as_texts(values: Any) -> list[str] | None:
    several = values if isinstance(values, list | tuple | set | np.ndarray) else [values]
    return sorted(str(value) for value in several if value is not None) or None


def _plain(value: Any) -> Any:
    return list(value) if isinstance(value, tuple) else value.item() if isinstance(value, np.generic) else value


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-").replace("types", "type")


def _shown(value: Any) -> str:
    return "unset" if value is False or value in (None, [], {}) else "set" if value is True else f"{value!r:.80}"
