"""One run of the page. The server answers from the start, since a large table takes a while to read."""

import threading
from typing import Any

from aucrank._core.errors import InputError
from aucrank._jobs.progress import Progress
from aucrank._review.web.actions import Action
from aucrank._review.web.desk import Desk


class Session(Progress):
    """Until it has a desk, it tells the page how far the loading has come."""

    def __init__(self, resume: str | None) -> None:
        # The command that starts this review again, if one can.
        self._resume = resume
        self.desk: Desk | None = None
        self.failure: str | None = None
        self.failure_seen = threading.Event()
        self.begin("Starting")

    def begin(self, title: str, rows: int | None = None) -> None:
        self._step, self._rows, self._done = title, rows, 0

    def advance(self, rows: int) -> None:
        self._done += rows

    def opened(self) -> Desk:
        if self.desk is None:
            raise InputError("The review is not open yet. Try again in a moment.")
        return self.desk

    def sync(self, actions: list[Action], seen: str | None) -> dict[str, Any]:
        if self.desk is not None:
            return self.desk.sync(actions, seen) | {"resume": self._resume}
        if self.failure is not None:
            self.failure_seen.set()
            return {"outcomes": {}, "stage": "failed", "message": self.failure}
        share = f": {min(self._done / self._rows, 1):.0%}" if self._rows and self._done else ""
        message = f"{self._step}{share}. A large table takes a while."
        return {"outcomes": {}, "stage": "loading", "message": message, "busy": True}
