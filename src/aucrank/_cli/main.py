"""The entry point, and how every kind of ending is reported."""

import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from cyclopts import App, CycloptsError, Parameter

from aucrank._cli import commands, page, review_commands, terminal
from aucrank._core.errors import InputError, without_passwords
from aucrank._core.version import VERSION

BAD_INPUT = 2
# A shell's status for a program that a signal ended is this plus the signal's number.
_SIGNALLED, _SIGPIPE = 128, 13


class _Stopped(KeyboardInterrupt):
    """A signal asked the program to end. Like Ctrl-C it unwinds the job, which removes its unfinished files."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    try:
        with _stopping_cleanly():
            command, bound, _ = _app().parse_args(arguments, print_error=False, exit_on_error=False)
            command(*bound.args, **bound.kwargs)
            sys.stdout.flush()
    except CycloptsError as error:
        name = " ".join(["aucrank", *(error.command_chain or ())])
        return _fail(f"{' '.join(str(error).split())} See: {name} --help")
    except InputError as error:
        return _fail(str(error))
    except KeyboardInterrupt as stop:
        return _fail("Stopped.", _SIGNALLED + (stop.args[0] if isinstance(stop, _Stopped) else signal.SIGINT))
    except BrokenPipeError:
        _discard_output()
        return _SIGNALLED + _SIGPIPE
    except OSError as error:
        _discard_output()
        return _fail(
            f"Cannot use {error.filename or 'the output'}: {error.strerror or error}. Check the disk and the path."
        )
    except MemoryError:
        return _fail("Out of memory. Try --method samult, or leave out wide columns with --ignore.")
    return 0


def _app() -> App:
    app = App(
        name="aucrank",
        help="Rank unlabeled rows from a few labeled ones, and say how good the list is. Start with: aucrank demo",
        version=VERSION,
        help_format="plaintext",
        default_parameter=Parameter(negative=(), json_list=False, json_dict=False),
    )
    audit = App(name="audit", help="Measure a list by checking a random sample of it by hand.", sort_key=4)
    app.command(commands.rank, sort_key=0)
    app.command(page.review, sort_key=0)
    app.command(commands.fit, sort_key=1)
    app.command(commands.score, sort_key=2)
    app.command(commands.evaluate, sort_key=3)
    app.command(commands.importances, sort_key=3)
    audit.command(commands.draw)
    audit.command(commands.read)
    app.command(audit)
    batch = App(name="batch", help="Review in a spreadsheet, a batch at a time, until it is safe to stop.", sort_key=4)
    for place, name in enumerate(("next", "record", "status", "undo", "export")):
        batch.command(getattr(review_commands, name), sort_key=place)
    app.command(batch)
    app.command(review_commands.simulate, sort_key=4)
    app.command(commands.export, sort_key=5)
    app.command(commands.demo, sort_key=6)
    return app


@contextmanager
def _stopping_cleanly() -> Iterator[None]:
    def stop(number: int, _: object) -> None:
        raise _Stopped(number)

    names = ("SIGTERM", "SIGHUP") if threading.current_thread() is threading.main_thread() else ()
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    # An ignored signal, as under nohup, stays ignored.
    before = {number: signal.signal(number, stop) for number in numbers if signal.getsignal(number) is signal.SIG_DFL}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _fail(message: str, status: int = BAD_INPUT) -> int:
    with suppress(OSError):
        terminal.show([("Error", [without_passwords(message)])])
    return status


def _discard_output() -> None:
    """Python flushes standard output as it exits, and would report the same fault again."""
    if sys.__stdout__ is not None and sys.stdout is sys.__stdout__:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
