"""The commands of a review in a spreadsheet, and of its simulation. Each imports its job when it runs."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from aucrank._cli import flags, steps, terminal
from aucrank._cli.flags import FileFlags, IntoFlags, LabelFlags, LearningFlags, ReadingFlags, RunningFlags
from aucrank._core.errors import InputError

if TYPE_CHECKING:
    from aucrank._jobs.model import TableModel
    from aucrank._review.loop import Loop
    from aucrank._review.settings import Settings

_LABELS, _LEARNING = LabelFlags(), LearningFlags()
_FILE, _INTO, _READING, _RUNNING = FileFlags(), IntoFlags(), ReadingFlags(), RunningFlags()


def next(
    table: flags.OptionalTable = None,
    /,
    *,
    project: flags.Project,
    size: int = 20,
    describe: flags.Describe = None,
    recall: flags.Recall = None,
    output: flags.OutputPath = None,
    keep: Annotated[list[str] | None, Parameter(group=flags.OUTPUT, metavar="COL")] = None,
    json: flags.Json = False,
    escape_formulas: flags.EscapeFormulas = True,
    id: flags.Id = None,
    labels: LabelFlags = _LABELS,
    learning: LearningFlags = _LEARNING,
    reading: ReadingFlags = _READING,
    running: RunningFlags = _RUNNING,
) -> None:
    """Write the next rows to check as a sheet. The first call starts the project.

    Args:
        table: A file, a folder, a glob or a database's URL. The project remembers it, with the labels and the flags.
        size: How many rows.
        output: The sheet: .xlsx, .csv and so on. CSV on standard output if left out.
        keep: Show this column in the sheet, instead of all. Repeatable.
    """
    output = steps.list_path(output, json)
    with steps.threads(running.jobs):
        from aucrank._core.arguments import read_count
        from aucrank._io.writing import output_format
        from aucrank._jobs.auditing import ANSWER
        from aucrank._jobs.outputs import Listing, check_outputs, write_outputs
        from aucrank._review.sheets import next_sheet, require_no_lost_answers

        read_count("--size", size)
        check_outputs(labels.files(reading.files(table)), table=output, others=[project] * (not Path(project).exists()))
        if output is not None and output_format(output) == "ris":
            raise InputError("A RIS file has no place for the answers. Write the sheet as .xlsx or .csv.")
        settings = review_settings(table, id, labels, learning, reading, running, describe, recall, keep)
        if (table is not None or reading.related) and not (
            Path(project).exists() or settings.labels.is_given or describe
        ):
            raise InputError("A review needs something to start from. Pass --positives, --label or --describe.")
        with _opened(project, settings, strict=running.strict, encode=True) as loop:
            check_outputs(loop.files, table=output)
            if output is not None:
                require_no_lost_answers(loop, output)
            sheet = next_sheet(loop, size)
            warnings = write_outputs({}, steps.for_screen(Listing([sheet], output, escape_formulas)))
            command = shlex.join(["aucrank", "batch", "record", output or "SHEET", "--project", project])
            rows = f"{sheet.height:,} rows" if sheet.height > 1 else "row"
            task = f"Write yes or no in the column {ANSWER!r} of the {rows}, and run: {command}"
            guesses = loop.encoded.guesses if loop.is_new else ()
            _show(loop, json, is_result=False, guesses=guesses, warnings=warnings, task=task if sheet.height else "")


def record(
    sheet: flags.Table, /, *, project: flags.Project, json: flags.Json = False, reading: FileFlags = _FILE
) -> None:
    """Record the answers in a sheet, and say where the review stands.

    Args:
        sheet: A sheet from batch next, with yes, no, skip or nothing in its column "positive".
    """
    from aucrank._review.sheets import record_sheet

    with _opened(project) as loop:
        done, checked = record_sheet(loop, reading.input(sheet))
        _show(loop, json, done=done, guesses=checked.guesses, warnings=checked.warnings)


def status(*, project: flags.Project, recall: flags.Recall = None, json: flags.Json = False) -> None:
    """Say how many positives may remain, and whether the review can stop."""
    from aucrank._review.settings import Settings

    with _opened(project, Settings(recall=recall)) as loop:
        _show(loop, json)


def undo(*, project: flags.Project, json: flags.Json = False) -> None:
    """Take back what was recorded last, such as one sheet. The history keeps it."""
    from aucrank._io.reading.names import listed

    with _opened(project) as loop:
        if not (entries := loop.undo()):
            raise InputError(f"{project} has no decision to undo.")
        _show(loop, json, done=f"Took back the latest decision on {listed(entry.name for entry in entries)}.")


def export(
    *,
    project: flags.Project,
    output: flags.OutputPath = None,
    into: IntoFlags = _INTO,
    labels: flags.OtherPath = None,
    history: flags.OtherPath = None,
    save: flags.OtherPath = None,
    report: flags.OtherPath = None,
    top: Annotated[int | None, Parameter(group=flags.OUTPUT)] = None,
    reasons: flags.Reasons = 0,
    keep: flags.Keep = None,
    json: flags.Json = False,
    escape_formulas: flags.EscapeFormulas = True,
) -> None:
    """Write the labels, the unchecked rows, the model or a report.

    Args:
        output: The unchecked rows, best first: a file as for rank, a database's URL, or - for standard output.
        labels: Each labeled row, with the time and note of its decision.
        history: Every decision and undo.
        save: The model.
        report: An HTML report.
        top: List only the best N rows.
        reasons: Add each listed row's N strongest reasons.
    """
    if not any((output, labels, history, save, report)):
        raise InputError("Say what to export: -o FILE for the unchecked rows, --labels, --history, --save or --report.")
    path = steps.list_path(output, json) if output else None
    from aucrank._io.writing import output_format
    from aucrank._jobs.outputs import Listing, check_outputs, write_outputs
    from aucrank._review import exports

    with _opened(project, encode=any((output, save, report))) as loop:
        target = into.target(path, loop.settings.given, loop.files)
        check_outputs(loop.files, table=target, others=(labels, history, save, report))
        given = loop.settings.given.keeping(keep or loop.settings.given.keep, path)
        loop.settings = replace(loop.settings, given=given, top=top, reasons=reasons)
        tables = {name: make(loop) for name, make in ((labels, exports.labels), (history, exports.history)) if name}
        if any(output_format(name) == "ris" for name in tables):
            raise InputError("Only the unchecked rows can be written as RIS. Write the others as .csv or .xlsx.")
        files: dict[str, str | TableModel] = {save: exports.saved_model(loop)} if save else {}
        files |= {report: exports.report_html(loop)} if report else {}
        listings = [Listing([frame], name, escape_formulas) for name, frame in tables.items()]
        if output:
            listings.append(Listing([exports.remaining_list(loop, as_ris=given.as_ris)], target, escape_formulas))
        warnings = [warning for listing in listings for warning in write_outputs({}, steps.for_screen(listing))]
        write_outputs(files)
        done = " ".join(note for listing in listings for note in listing.notes)
        _show(loop, json, is_result=False, done=done, warnings=warnings)


def simulate(
    table: flags.OptionalTable = None,
    /,
    *,
    start_positives: int | None = None,
    start_negatives: int = 0,
    size: int | None = None,
    describe: flags.Describe = None,
    recall: flags.Recall = None,
    curve: flags.OtherPath = None,
    json: flags.Json = False,
    id: flags.Id = None,
    labels: LabelFlags = _LABELS,
    learning: LearningFlags = _LEARNING,
    reading: ReadingFlags = _READING,
    running: RunningFlags = _RUNNING,
) -> None:
    """Replay a review on a fully labeled table, to see how much work it would save.

    Args:
        table: A file, a folder, a glob, a database's URL, or -. Whatever is not positive in it counts as negative.
        start_positives: How many positives, chosen by --seed, are known at the start. 1, or 0 with --describe.
        start_negatives: The same for negatives.
        size: The rows in a batch. 1% of the table if left out, and at least 10.
        curve: Write the recall curve: .csv, .xlsx and so on.
    """
    with steps.threads(running.jobs):
        import polars as pl

        from aucrank._jobs.outputs import Listing, check_outputs, write_outputs
        from aucrank._jobs.progress import progress_bar
        from aucrank._reporting.summary import require_no_warnings
        from aucrank._review import simulation

        check_outputs(labels.files(reading.files(table)), table=curve)
        settings = review_settings(table, id, labels, learning, reading, running, describe, recall)
        with progress_bar() as progress:
            replay = simulation.simulate(settings, (start_positives, start_negatives), size, progress)
        if running.strict:
            require_no_warnings(replay.warnings)
        if curve is not None:
            write_outputs({}, Listing([pl.DataFrame(replay.curve())], curve))
    terminal.show_result(replay.sections(), replay.as_dict() if json else None)


def review_settings(
    table: str | None,
    id: str | None,
    labels: LabelFlags,
    learning: LearningFlags,
    reading: ReadingFlags,
    running: RunningFlags,
    describe: str | None,
    recall: float | None,
    keep: list[str] | None = None,
) -> "Settings":
    from aucrank._review.settings import Settings

    given, unused = reading.input(table, id).keeping(keep), {"scheduler": running.scheduler}
    return Settings(given, labels.options(), learning.options(), describe, recall=recall, unused=unused)


@contextmanager
def _opened(
    project: str, settings: "Settings | None" = None, *, strict: bool = False, encode: bool = False
) -> Iterator["Loop"]:
    from aucrank._jobs.progress import progress_bar
    from aucrank._review.loop import Loop
    from aucrank._review.settings import Settings

    with progress_bar() as progress:
        loop = Loop.open(settings or Settings(), project, progress, strict=strict, encode=encode)
    with closing(loop):
        try:
            yield loop
        except InputError:  # The project has taken in a change of the table, and will not say so again.
            terminal.show(("Warning", [warning]) for warning in loop.warnings)
            raise


def _show(
    loop: "Loop",
    json: bool,
    *,
    is_result: bool = True,
    done: str = "",
    task: str = "",
    guesses: Sequence[str] = (),
    warnings: Sequence[str] = (),
) -> None:
    found = loop.status()
    found = replace(found, warnings=(*loop.warnings, *warnings, *found.warnings))
    sections = [("Done", [done] * bool(done)), *found.sections(), ("Input", [*guesses]), ("Next", [task] * bool(task))]
    figures = found.as_dict() | {"notes": [done] * bool(done), "guesses": [*guesses]}
    terminal.show_result(
        [section for section in sections if section[1]], figures if json else None, is_result=is_result
    )
