"""A database's URL, spelled as for SQLAlchemy. The password is split off at once, so that no library can echo it."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeGuard
from urllib.parse import quote, unquote

from aucrank._core.errors import InputError

_URL = re.compile(r"([a-zA-Z][\w:]+)(?:\+\w+)?://(.*?)(?:\?([a-z_]+=.*))?", re.DOTALL)
_KINDS = {"sqlite": "sqlite", "duckdb": "duckdb", "postgresql": "postgresql", "postgres": "postgresql"}
_HOST = r"(?:\[[\w:.%]+\]|[\w.%-]*)(?::[0-9]{1,5})?"
_SERVER = re.compile(rf"{_HOST}(?:,{_HOST})*(?:/[^?]*)?")
_SECRET_OPTION = re.compile("password|secret|token|_key$")
_FORMS = "sqlite:///FILE, duckdb:///FILE or postgresql://USER@HOST:PORT/DATABASE"


@dataclass(frozen=True)
class DatabaseUrl:
    kind: str
    # The file's path, or the server's HOST:PORT/DATABASE.
    place: str
    user: str = ""
    options: dict[str, str] = field(default_factory=dict)
    # The options that must never be shown or stored, the password among them.
    secrets: dict[str, str] = field(default_factory=dict, repr=False)

    @property
    def file(self) -> Path | None:
        return None if self.kind == "postgresql" else Path(os.path.expanduser(self.place))  # noqa: PTH111

    @property
    def name(self) -> str:
        """What a summary calls the database."""
        return self.file.name if self.file else unquote(self.place.partition("/")[2]) or "PostgreSQL"

    def __str__(self) -> str:
        """The URL without its secrets."""
        user = f"{quote(self.user, safe='')}@" if self.user else ""
        place = "/" + self.place.replace("%", "%25").replace("?", "%3F") if self.file else self.place
        options = "&".join(f"{key}={quote(value)}" for key, value in self.options.items())
        return f"{self.kind}://{user}{place}{'?' * bool(options)}{options}"


def is_url(source: Any) -> TypeGuard[str]:
    return isinstance(source, str) and _URL.fullmatch(source) is not None


def parse_url(text: str) -> DatabaseUrl:
    """A password may hold @, / or # as they are. No message quotes the text, since any part could be the password."""
    found = _URL.fullmatch(text)
    if found is None or (kind := _KINDS.get(found[1].lower())) is None:
        scheme = f" that starts with {found[1]}://" if found else " like that"
        raise InputError(f"aucrank knows no URL{scheme}. Give a local file, or {_FORMS}.")
    pairs = [pair.partition("=") for pair in found[3].split("&")] if found[3] else []
    options = {key: unquote(value) for key, _, value in pairs if not _SECRET_OPTION.search(key)}
    secrets = {key: unquote(value) for key, _, value in pairs if key not in options}
    if kind != "postgresql":
        if not found[2].startswith("/") or found[2] in ("/", "/:memory:"):
            raise InputError(f"The URL names no file. Write {kind}:///FILE, or {kind}:////FOLDER/FILE from the root.")
        if kind == "sqlite" and pairs:
            raise InputError("An SQLite URL takes no options. End it with the file's name.")
        return DatabaseUrl(kind, unquote(found[2][1:]), "", options, secrets)
    login, _, place = found[2].rpartition("@")
    if not _SERVER.fullmatch(place) or not all(equals for _, equals, _ in pairs):
        raise InputError(
            "The URL is not of the form postgresql://USER@HOST:PORT/DATABASE. Check it, and give the password in "
            "PGPASSWORD or ~/.pgpass."
        )
    user, _, password = login.partition(":")
    secrets |= {"password": unquote(password)} if password else {}
    return DatabaseUrl(kind, place, unquote(user), options, secrets)
