"""Who may reach the page, and what the browser may do with it.

The token is the first folder of every path. A cookie would not do: browsers send those of 127.0.0.1 to all its ports.
"""

import secrets
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HOST = "127.0.0.1"

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
        "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_NO_TOKEN = (
    "This address lacks the review's token, or has that of an earlier run. Open the whole address that aucrank review "
    "printed. Any decisions that this browser could not save are kept, and will be saved then."
)


@dataclass(frozen=True)
class Guard:
    """Middleware that refuses a request without the token, or with a foreign Host or Origin."""

    app: ASGIApp
    token: str
    port: int

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(scope)
        await (PlainTextResponse(refusal, 403) if refusal else self.app)(scope, receive, send_guarded)

    def _refusal(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        # A browser leaves out the default port.
        own = [f"{name}:{self.port}".removesuffix(":80") for name in (HOST, "localhost")]
        if (host := headers.get("host")) not in own:
            return f"The review answers only at {own[0]}."
        if any(origin != f"http://{host}" for origin in headers.getlist("origin")):
            return "The review answers only its own page."
        given = scope["path"].removeprefix("/").partition("/")[0]
        return None if secrets.compare_digest(given.encode(errors="replace"), self.token.encode()) else _NO_TOKEN
