"""An open review as the page sees it."""

import secrets
import threading
from pathlib import Path
from typing import Any

import numpy as np

from aucrank._core.errors import InputError
from aucrank._review.loop import Loop
from aucrank._review.web import downloads
from aucrank._review.web.actions import Action, perform
from aucrank._review.web.background import Background
from aucrank._review.web.layout import Layout
from aucrank._review.web.search import Search
from aucrank._review.web.standing import standing_of
from aucrank._review.web.upcoming import Upcoming


class Desk:
    """Safe to use from several threads. Nothing here waits for a refit."""

    def __init__(self, loop: Loop, title: str, question: str) -> None:
        self.loop, layout = loop, Layout(loop.table, loop.encoded.schema)
        self.search, self._upcoming = Search(loop, layout), Upcoming(loop, layout)
        sought = loop.settings.describe
        self._about = {
            "project": loop.identity(),
            "title": title or f"Review of {Path(loop.table.name).name}",
            "question": question
            or (f"Is this what you seek: {sought.rstrip('.?')}?" if sought else "Is this one a positive?"),
        }
        self._recording, self._run = threading.Lock(), secrets.token_hex(4)
        self._rows = Background(self._upcoming.refit, None, loop.version())
        self._standing = Background(lambda: iter([standing_of(loop)]), standing_of(loop), loop.version())

    def sync(self, actions: list[Action], seen: str | None) -> dict[str, Any]:
        """Record a tab's actions, and tell it what is new since the version that it has `seen`."""
        with self._recording:
            outcomes = {action.token: perform(self.loop, action) for action in actions}
        version = self.loop.version()
        rows, standing = self._rows.latest(version), self._standing.latest(version)
        if (now := f"{self._run} {version} {rows.version} {standing.version}") == seen:
            return {"outcomes": outcomes}
        decided, is_finished = self.loop.current(), rows.version >= version and not rows.value and not rows.failure
        is_empty = rows.value is None and not self.loop.can_learn()
        return self._about | {
            "outcomes": outcomes,
            "version": now,
            "stage": "empty" if is_empty else "finished" if is_finished else "checking",
            "busy": min(rows.version, standing.version) < version,
            "failure": rows.failure or standing.failure,
            "rows": [card for card in rows.value or () if card["key"] not in decided],
            "decisions": len(decided),
            "progress": standing.value,
            "exports": downloads.offered(self.loop),
        }

    def row(self, key: str) -> dict[str, Any]:
        """A row's card, and every decision that was made about it."""
        if (position := self.loop.position(key)) is None:
            raise InputError("The table no longer has this row.")
        events: list[dict[str, Any]] = []
        for entry in (entry for entry in self.loop.history() if entry.key == key):
            if entry.answer == "undo":
                next(event for event in reversed(events) if not event["undone"])["undone"] = True
            else:
                events.append({"time": entry.time, "answer": entry.answer, "note": entry.note, "undone": False})
        return {"row": self._upcoming.cards(np.array([position]))[0], "events": events}

    def close(self) -> None:
        self._rows.close()
        self._standing.close()
