"""A review served from this process, and ways to talk to it without a browser."""

import _thread
import json
import signal
import time
import uuid
import webbrowser
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from urllib.parse import urlsplit

from aucrank._review.web.desk import Desk
from aucrank._review.web.server import listen, serving
from aucrank._review.web.session import Session


@dataclass(frozen=True)
class Client:
    address: str

    def send(self, route="", body=None, *, headers=None, path=None):
        url = urlsplit(self.address)
        with closing(HTTPConnection(url.netloc, timeout=120)) as connection:
            connection.request("GET" if body is None else "POST", path or url.path + route, body, headers or {})
            response = connection.getresponse()
            return response.status, response.headers, response.read()

    def post(self, route, **body):
        status, _, content = self.send(f"api/{route}", json.dumps(body))
        assert status == 200, content
        return content if route == "export" else json.loads(content)

    def act(self, **action):
        """The refusal, or None."""
        action = {"token": uuid.uuid4().hex, **action}
        return self.post("sync", actions=[action])["outcomes"][action["token"]]

    def settled(self):
        """The state once the loading and the refits are done."""
        while (state := self.post("sync", actions=[])).get("busy"):
            time.sleep(0.02)
        return state

    def find(self, query="", show="all", offset=0):
        return self.post("search", query=query, show=show, offset=offset)

    def ids(self, query="", show="all"):
        return [row["id"] for row in self.find(query, show)["rows"]]

    def key(self, name):
        return self.find(name)["rows"][0]["key"]


@contextmanager
def served(loop, session=None):
    """Without a loop, the page stays at its loading screen."""
    session = session or Session("aucrank review --project study.review")
    with ExitStack() as stack:
        if loop is not None:
            session.desk = stack.enter_context(closing(Desk(stack.enter_context(closing(loop)), "", "")))
        yield Client(stack.enter_context(serving(stack.enter_context(listen(0, "")), session)))


def answers(loop):
    return [(entry.name, entry.answer) for entry in loop.history()]


def visit_instead_of_browser(monkeypatch):
    """The command's page is opened, its first row gets a no, and the command is told to end. Gives the states seen."""
    seen = []

    def visit(address):
        try:
            client = Client(address)
            state = client.settled()
            assert client.act(key=state["rows"][0]["key"], answer="no") is None
            seen.append(state)
        finally:
            _thread.interrupt_main(signal.SIGTERM)

    monkeypatch.setattr(webbrowser, "open", visit)
    return seen
