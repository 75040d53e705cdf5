"""The command that shows a review in the browser."""

import shlex
import threading
import time
import webbrowser
from contextlib import ExitStack, closing, suppress
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from aucrank._cli import flags, terminal
from aucrank._cli.flags import LabelFlags, LearningFlags, ReadingFlags, RunningFlags
from aucrank._cli.review_commands import review_settings
from aucrank._core.errors import InputError

if TYPE_CHECKING:
    from aucrank._review.settings import Settings

# Most faults of the input show by then, and get their message without a tab being opened for it.
_QUIET_SECONDS = 2.0
# How long a fault waits for the page to come and show it.
_LINGER_SECONDS = 2.0
_LABELS, _LEARNING, _READING = LabelFlags(), LearningFlags(), ReadingFlags()


def review(
    table: flags.OptionalTable = None,
    /,
    *,
    project: flags.Project,
    port: flags.Port = None,
    no_browser: flags.NoBrowser = False,
    describe: flags.Describe = None,
    recall: flags.Recall = None,
    keep: Annotated[list[str] | None, Parameter(group=flags.OUTPUT, metavar="COL")] = None,
    id: flags.Id = None,
    labels: LabelFlags = _LABELS,
    learning: LearningFlags = _LEARNING,
    reading: ReadingFlags = _READING,
) -> None:
    """Check the list in a browser, while the model learns from each answer, until it is safe to stop.

    Args:
        table: A file, a folder, a glob or a database's URL. The project remembers it, with the labels and the flags.
        keep: Show this column first, even if it is ignored, and copy it into the exported list. Repeatable.
    """
    labels.files(reading.files(table))
    settings = review_settings(table, id, labels, learning, reading, RunningFlags(), describe, recall, keep)
    _serve(settings, project, port, not no_browser)


def review_demo(seed: int, port: int | None, browser: bool) -> None:
    from aucrank._jobs.options import Input, LabelOptions, Learning
    from aucrank._review.settings import Settings
    from aucrank._review.web.demo import QUESTION, RECALL, product_reviews

    learning = Learning(seed=seed)
    table, known = product_reviews(seed)
    settings = Settings(Input(table, "id"), LabelOptions(positives=known), learning, recall=RECALL)
    _serve(settings, None, port or 0, browser, title="Demo: made-up product reviews", question=QUESTION)


def _serve(
    settings: "Settings", project: str | None, port: int | None, browser: bool, title: str = "", question: str = ""
) -> None:
    """Until Ctrl-C, which is this command's ordinary end once the review is open."""
    from aucrank._review.loop import Loop
    from aucrank._review.project import project_path
    from aucrank._review.web.desk import Desk
    from aucrank._review.web.server import listen, serving
    from aucrank._review.web.session import Session

    path = project_path(project)
    with ExitStack() as stack:
        listener = stack.enter_context(listen(port, str(path)))
        same_port = [] if port is None else ["--port", str(listener.getsockname()[1])]
        resume = project and shlex.join(["aucrank", "review", "--project", project, *same_port])
        session, closers = Session(resume), stack.enter_context(ExitStack())
        announcement = _Announcement(stack.enter_context(serving(listener, session)), browser)
        try:
            loop = closers.enter_context(closing(Loop.open(settings, path, session)))
            desk = closers.enter_context(closing(Desk(loop, title, question)))
        except InputError as error:
            session.failure = str(error)
            if announcement.withdraw():
                session.failure_seen.wait(_LINGER_SECONDS)
            raise
        finally:
            announcement.withdraw()
        with suppress(KeyboardInterrupt):
            session.desk = desk
            terminal.show([("Warning", [warning]) for warning in loop.warnings])
            announcement.make()
            desk.search.prepare()
            while True:
                time.sleep(0.2)  # A signal that reaches another thread does not end a longer wait.
        terminal.show(loop.status().sections())
    terminal.show([("Saved", [f"To go on: {resume}"])] if resume else [])


class _Announcement:
    """Prints the address and opens it, once: when the review is open, or sooner if that takes long."""

    def __init__(self, address: str, browser: bool) -> None:
        self._address, self._browser, self._made = address, browser, threading.Lock()
        self._timer = threading.Timer(_QUIET_SECONDS, self.make)
        self._timer.daemon = True
        self._timer.start()

    def make(self) -> None:
        if not self._made.acquire(blocking=False):
            return
        # Not through `terminal`, which may break a long line.
        print(f"Review   {self._address}", flush=True)
        terminal.show([("", ["Check the rows at that address. Ctrl-C ends the review."])])
        if self._browser:  # With some browsers, the call lasts until they are closed.
            threading.Thread(target=webbrowser.open, args=(self._address,), daemon=True).start()

    def withdraw(self) -> bool:
        """Whether it was too late for that."""
        self._timer.cancel()
        return self._made.locked()
