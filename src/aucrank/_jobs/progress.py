"""How far a job has come."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class Progress:
    """Shows nothing. `progress_bar` overrides it."""

    def begin(self, title: str, rows: int | None = None) -> None:
        """A step starts, which passes over this many rows, if that is known."""

    def advance(self, rows: int) -> None:
        """So many more rows are done."""

    def end(self) -> None:
        """Nothing more is to be shown."""


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield Progress()
        return
    from rich import progress
    from rich.console import Console

    display = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )

    class Bar(Progress):
        def begin(self, title: str, rows: int | None = None) -> None:
            for task in display.task_ids:
                display.remove_task(task)
            display.add_task(title, total=rows)

        def advance(self, rows: int) -> None:
            for task in display.tasks:
                # Learning goes on after its pass over the rows, so a full bar would look stuck.
                if task.total is not None and task.completed + rows >= task.total:
                    self.begin(task.description)
                else:
                    display.advance(task.id, rows)

        def end(self) -> None:
            display.stop()

    with display:
        yield Bar()
