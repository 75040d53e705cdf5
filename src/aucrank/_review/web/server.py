"""The socket, and uvicorn on a thread of its own, so that the main thread stays free to load and to take Ctrl-C."""

import errno
import secrets
import socket
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.applications import Starlette
from starlette.routing import Mount

from aucrank._core.arguments import read_count
from aucrank._core.errors import InputError
from aucrank._review.web.guard import HOST, Guard
from aucrank._review.web.routes import routes
from aucrank._review.web.session import Session

MOST_REQUEST_BYTES = 1 << 20
# Above the ports that browsers block, and below those that systems hand out by themselves.
_OWN_PORTS = range(20_000, 30_000)


def listen(port: int | None, project: str) -> socket.socket:
    """A project has a port of its own by default, since a browser keeps unsaved decisions by the page's port."""
    own = _OWN_PORTS[zlib.crc32(project.encode(errors="replace")) % len(_OWN_PORTS)]
    wanted = own if port is None else read_count("--port", port, least=0, most=65_535)
    try:
        return socket.create_server((HOST, wanted))
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise InputError(f"Cannot listen on port {wanted}: {error.strerror}. Choose another with --port.") from None
        raise InputError(
            f"Port {wanted} is in use. If this review is already running, open the address that it printed. "
            "Otherwise choose another port with --port, or any free one with --port 0."
        ) from None


@contextmanager
def serving(listener: socket.socket, session: Session) -> Iterator[str]:
    """Serve the page while the block lasts. Gives its address, with a new token."""
    token, port = secrets.token_urlsafe(24), listener.getsockname()[1]
    app = Starlette(routes=[Mount(f"/{token}", routes=routes(session))], max_body_size=MOST_REQUEST_BYTES)
    config = uvicorn.Config(
        Guard(app, token, port),
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        access_log=False,  # It would hold the token.
        log_config=None,
        log_level="error",
    )
    server = uvicorn.Server(config)
    # A daemon, as are then the threads that it starts, so that a long export does not hold up the end.
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        yield f"http://{HOST}:{port}/{token}/"
    finally:
        server.should_exit = True
        thread.join(timeout=2)
