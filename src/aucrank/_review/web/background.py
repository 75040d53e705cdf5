"""Work that follows the decisions on a thread of its own, so that no request waits for it."""

import logging
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from aucrank._core.errors import InputError

T = TypeVar("T")


@dataclass(frozen=True)
class Result(Generic[T]):
    value: T
    # Of the decisions when the work began.
    version: int = -1
    # Why the latest attempt failed. The value is then an earlier one.
    failure: str | None = None


class Background(Generic[T]):
    """Runs `work` again whenever the decisions have changed. All that come during one run share the next.

    `work` yields its result, and may then go on to prepare for the next run.
    """

    def __init__(self, work: Callable[[], Iterator[T]], first: T, version: int) -> None:
        self._work, self._result, self._wanted = work, Result(first), version
        self._changed, self._is_closed = threading.Condition(), False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def latest(self, version: int) -> Result[T]:
        """What there is now. If that is older than `version`, a newer one is on its way."""
        with self._changed:
            self._wanted = max(self._wanted, version)
            self._changed.notify()
        return self._result

    def close(self) -> None:
        """Waits for a run to end, since compiled code may crash if Python exits under it."""
        with self._changed:
            self._is_closed = True
            self._changed.notify()
        self._thread.join()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._is_closed or self._wanted > self._result.version)
                if self._is_closed:
                    return
                version = self._wanted
            try:
                for value in self._work():
                    self._result = Result(value, version)
            except Exception as error:
                self._result = Result(self._result.value, version, failure_text(error))


def failure_text(error: BaseException) -> str:
    """For the page. What is no fault of the input also goes to the terminal, with its traceback."""
    if isinstance(error, InputError):
        return str(error)
    logging.getLogger("aucrank").error("The review met a fault.", exc_info=error)
    return f"aucrank met a fault ({type(error).__name__}). The terminal has the details."
