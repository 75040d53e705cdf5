"""The page's files and its JSON routes. They are private to the page, and may change in any release."""

import json
from collections.abc import Callable
from dataclasses import fields
from importlib.resources import files
from typing import Any, TypeVar

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from aucrank._core.errors import InputError
from aucrank._review.web import downloads
from aucrank._review.web.actions import Action
from aucrank._review.web.background import failure_text
from aucrank._review.web.session import Session

T = TypeVar("T")

# Stated, since Windows may map .js to a type that browsers refuse to run.
_MEDIA_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


def routes(session: Session) -> list[Route]:
    def sync(body: Any) -> Response:
        actions = [_action(sent) for sent in _field(body, "actions", list)]
        return _json(session.sync(actions, _optional_text(body, "version")))

    def search(body: Any) -> Response:
        asked = _field(body, "query", str), _field(body, "show", str), max(_field(body, "offset", int), 0)
        return _json(session.opened().search.find(*asked))

    def row(body: Any) -> Response:
        return _json(session.opened().row(_field(body, "key", str)))

    def export(body: Any) -> Response:
        content = downloads.content(session.opened().loop, _field(body, "name", str))
        return Response(content, media_type="application/octet-stream")

    static = [*(files(__package__) / "static").iterdir(), files("aucrank._reporting") / "templates" / "report.css"]
    return [
        *(_json_route(view) for view in (sync, search, row, export)),
        *(_file_route(file.name, file.read_bytes()) for file in static if file.name.split(".")[-1] in _MEDIA_TYPES),
    ]


def _file_route(name: str, content: bytes) -> Route:
    async def endpoint(_: Request) -> Response:
        return Response(content, media_type=_MEDIA_TYPES[name.split(".")[-1]])

    return Route(f"/{name.removesuffix('index.html')}", endpoint)


def _json_route(view: Callable[[Any], Response]) -> Route:
    def answer(body: bytes) -> Response:
        try:
            return view(_parsed(body))
        except Exception as error:
            text = failure_text(error).encode(errors="replace")
            return PlainTextResponse(text, 400 if isinstance(error, InputError) else 500)

    async def endpoint(request: Request) -> Response:
        try:
            return await run_in_threadpool(answer, await request.body())
        except ClientDisconnect:
            return Response(status_code=400)

    return Route(f"/api/{view.__name__}", endpoint, methods=["POST"])


def _json(content: object) -> Response:
    """In ASCII, which can also spell a file name that is no UTF-8."""
    return Response(json.dumps(content), media_type="application/json")


def _parsed(body: bytes) -> Any:
    try:
        parsed = json.loads(body)
        json.dumps(parsed, ensure_ascii=False).encode()  # JSON can spell half of a character, which no text may hold.
    except (ValueError, RecursionError):
        raise InputError("The request is not well-formed JSON.") from None
    return parsed


def _field(body: Any, name: str, kind: type[T]) -> T:
    if not isinstance(body, dict) or not isinstance(value := body.get(name), kind):
        raise InputError(f"The request needs {name!r}, as a {kind.__name__}.")
    return value


def _optional_text(body: dict[str, Any], name: str) -> Any:
    return None if body.get(name) in (None, "") else _field(body, name, str)


def _action(sent: Any) -> Action:
    token, key = _field(sent, "token", str), _field(sent, "key", str)
    action = Action(token, key, *(_optional_text(sent, field.name) for field in fields(Action)[2:]))
    if (action.answer is None) == (action.undoes is None):
        raise InputError("An action needs either 'answer' or 'undoes'.")
    return action
