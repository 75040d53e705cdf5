"""The commands. Each imports its job when it runs, so that --help loads neither NumPy nor polars."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from aucrank._cli import flags, page, steps, terminal
from aucrank._cli.flags import CutFlags, FileFlags, IntoFlags, LabelFlags, LearningFlags, ReadingFlags, RunningFlags
from aucrank._core.errors import InputError
from aucrank._jobs.progress import progress_bar

if TYPE_CHECKING:
    from aucrank._jobs.model import TableModel
    from aucrank._jobs.outputs import Listing
    from aucrank._jobs.running import Runner
    from aucrank._reporting.summary import Summary

_LABELS, _CUT, _LEARNING, _PROBABILITY = LabelFlags(), CutFlags(), LearningFlags(), flags.ProbabilityFlags()
_FILE, _INTO, _READING, _RUNNING = FileFlags(), IntoFlags(), ReadingFlags(), RunningFlags()


def rank(
    table: flags.OptionalTable = None,
    /,
    *,
    output: flags.OutputPath = None,
    into: IntoFlags = _INTO,
    reasons: flags.Reasons = 0,
    save: flags.OtherPath = None,
    report: flags.OtherPath = None,
    keep: flags.Keep = None,
    json: flags.Json = False,
    verbose: flags.Verbose = False,
    escape_formulas: flags.EscapeFormulas = True,
    id: flags.Id = None,
    labels: LabelFlags = _LABELS,
    cut: CutFlags = _CUT,
    probabilities: flags.ProbabilityFlags = _PROBABILITY,
    learning: LearningFlags = _LEARNING,
    reading: ReadingFlags = _READING,
    running: RunningFlags = _RUNNING,
) -> None:
    """Learn from the labeled rows, and list the unlabeled ones, best first.

    Args:
        table: A file, a folder, a glob, a database's URL, or - for standard input.
        output: The list: .csv, .tsv, .parquet, .jsonl, .xlsx, .ris or a database's URL. Else standard output.
        reasons: Add each row's N strongest reasons.
        save: Write the model too.
        report: Write an HTML report too.
    """
    output = steps.list_path(output, json)
    with steps.threads_to_fit(running.jobs, learning.method):
        from aucrank._jobs.fitting import fit_table
        from aucrank._jobs.options import require_reasons
        from aucrank._jobs.outputs import Listing, check_outputs
        from aucrank._jobs.ranking import rank_fitted

        require_reasons(reasons)
        asked = reading.input(table, id).keeping(keep, output), labels.options(), learning.options(), cut.options()
        target = into.target(output, asked[0], labels.files(reading.files(table)))
        check_outputs([*labels.files(reading.files(table)), probabilities.audit], table=target, others=(save, report))
        with _runner(running, output) as runner:
            fitted = fit_table(runner, *asked, probabilities.options())
            _check(fitted.summary, running)
            frames, page = rank_fitted(runner, fitted, reasons)
            files: dict[str, str | TableModel] = {save: fitted.model} if save else {}
            files |= {report: page.html()} if report else {}
            summary = _write(runner, page.summary, Listing(frames, target, escape_formulas), files)
    terminal.show_summary(summary, as_json=json, verbose=verbose)


def fit(
    table: flags.OptionalTable = None,
    /,
    *,
    output: Annotated[str, Parameter(alias="-o", group=flags.OUTPUT, metavar="FILE")],
    report: flags.OtherPath = None,
    keep: flags.Keep = None,
    json: flags.Json = False,
    verbose: flags.Verbose = False,
    id: flags.Id = None,
    labels: LabelFlags = _LABELS,
    cut: CutFlags = _CUT,
    probabilities: flags.ProbabilityFlags = _PROBABILITY,
    learning: LearningFlags = _LEARNING,
    reading: ReadingFlags = _READING,
    running: RunningFlags = _RUNNING,
) -> None:
    """Learn from the labeled rows, and save the model.

    Args:
        table: A file, a folder, a glob, a database's URL, or - for standard input.
        output: The model file.
        report: Write an HTML report too.
    """
    with steps.threads_to_fit(running.jobs, learning.method):
        from aucrank._jobs.fitting import fit_table
        from aucrank._jobs.outputs import check_outputs, write_outputs
        from aucrank._jobs.ranking import report_on

        check_outputs([*labels.files(reading.files(table)), probabilities.audit], others=(output, report))
        asked = reading.input(table, id).keeping(keep), labels.options(), learning.options(), cut.options()
        with _runner(running, output) as runner:
            fitted = fit_table(runner, *asked, probabilities.options())
            _check(fitted.summary, running)
            files: dict[str, str | TableModel] = {report: report_on(runner, fitted).html()} if report else {}
            write_outputs(files | {output: fitted.model})
    terminal.show_summary(fitted.summary, as_json=json, verbose=verbose)


def score(
    model: str,
    table: flags.OptionalTable = None,
    /,
    *,
    output: flags.OutputPath = None,
    into: IntoFlags = _INTO,
    reasons: flags.Reasons = 0,
    keep: flags.Keep = None,
    json: flags.Json = False,
    escape_formulas: flags.EscapeFormulas = True,
    id: Annotated[str | None, Parameter(group=flags.OUTPUT, metavar="COL")] = None,
    reading: ReadingFlags = _READING,
    running: RunningFlags = _RUNNING,
    allow_drift: flags.AllowDrift = None,
    embed: flags.SavedEmbed = None,
) -> None:
    """Score every row of a table with a saved model, and warn of drift.

    Args:
        model: A file from fit or rank --save.
        table: A file, a folder, a glob, a database's URL, or - for standard input.
        output: The scores: .csv, .tsv, .parquet, .jsonl, .xlsx, .ris or a database's URL. Else standard output.
        reasons: Add each row's N strongest reasons.
        id: The column of IDs, if it is not the model's.
    """
    output = steps.list_path(output, json)
    with steps.threads(running.jobs):
        from aucrank._jobs.model import score_table
        from aucrank._jobs.outputs import Listing, check_outputs
        from aucrank._jobs.persistence import load_table_model

        given = reading.input(table, id).keeping(keep, output)
        target = into.target(output, given, reading.files(table))
        check_outputs((model, *reading.files(table)), table=target)
        saved = load_table_model(model)
        with _runner(running, output) as runner:
            frames, summary = score_table(runner, saved, given, reasons, allow_drift or (), embed)
            _check(summary, running)
            summary = _write(runner, summary, Listing(frames, target, escape_formulas), {})
    terminal.show_summary(summary, as_json=json)


def evaluate(
    model: str,
    table: flags.OptionalTable = None,
    /,
    *,
    json: flags.Json = False,
    verbose: flags.Verbose = False,
    id: flags.Id = None,
    group: Annotated[str | None, Parameter(group=flags.LABELS, metavar="COL")] = None,
    labels: LabelFlags = _LABELS,
    cut: CutFlags = _CUT,
    reading: ReadingFlags = _READING,
    running: RunningFlags = _RUNNING,
    allow_drift: flags.AllowDrift = None,
    embed: flags.SavedEmbed = None,
) -> None:
    """Measure a saved model on labeled rows that it has not seen.

    Args:
        model: A file from fit or rank --save.
        table: A file, a folder, a glob, a database's URL, or - for standard input.
        group: A column that says which rows belong together, and so count as one.
    """
    labels.files(reading.files(table))
    with steps.threads(running.jobs):
        from aucrank._jobs.evaluating import evaluate_table
        from aucrank._jobs.persistence import load_table_model

        asked = load_table_model(model), reading.input(table, id), labels.options(), cut.options()
        with _runner(running) as runner:
            summary = evaluate_table(runner, *asked, allow_drift or (), group, embed)
        _check(summary, running)
    terminal.show_summary(summary, as_json=json, verbose=verbose, is_result=True)


def importances(
    model: str,
    table: flags.OptionalTable = None,
    /,
    *,
    output: flags.OutputPath = None,
    id: Annotated[str | None, Parameter(metavar="COL")] = None,
    reading: ReadingFlags = _READING,
    embed: flags.SavedEmbed = None,
) -> None:
    """List how much each column counts in a saved model's scores.

    Args:
        model: A file from fit or rank --save.
        table: The rows to measure on, such as those of the fit. They need no labels.
        output: The result: .csv, .xlsx and so on. CSV on standard output if left out.
        id: For --related, the column of IDs, if it is not the model's.
    """
    output = steps.list_path(output, json=False)
    from aucrank._jobs.model import importances_on
    from aucrank._jobs.outputs import Listing, check_outputs, write_outputs
    from aucrank._jobs.persistence import load_table_model

    check_outputs((model, *reading.files(table)), table=output)
    with _runner(_RUNNING) as runner:
        found = importances_on(runner, load_table_model(model), reading.input(table, id), embed)
    if warnings := write_outputs({}, steps.for_screen(Listing([found], output))):
        terminal.show([("Warning", warnings)])


def draw(
    ranked: flags.Table,
    /,
    *,
    top: int,
    within: int = 100,
    below: int = 100,
    seed: int = 0,
    output: flags.OutputPath = None,
    json: flags.Json = False,
    escape_formulas: flags.EscapeFormulas = True,
    reading: FileFlags = _FILE,
) -> None:
    """Draw a random sample of a list, as a sheet to check by hand.

    Args:
        ranked: The whole list, from rank or score.
        top: The length of the shortlist to be judged.
        within: How many rows to draw from the shortlist.
        below: How many rows to draw from the rest.
        seed: Seeds the draw.
        output: The sheet: .csv, .xlsx and so on. CSV on standard output if left out.
    """
    output = steps.list_path(output, json)
    from aucrank._jobs.auditing import draw_sheet
    from aucrank._jobs.outputs import Listing, check_outputs

    check_outputs([ranked], table=output)
    sheet, summary = draw_sheet(reading.input(ranked), top, within, below, seed)
    with _runner(_RUNNING) as runner:
        summary = _write(runner, summary, Listing([sheet], output, escape_formulas), {})
    terminal.show_summary(summary, as_json=json)


def read(sheet: flags.Table, /, *, json: flags.Json = False, reading: FileFlags = _FILE) -> None:
    """Give precision, recall and the share of positives from a checked sheet.

    Args:
        sheet: A sheet from audit draw, with yes or no in its column "positive".
    """
    from aucrank._jobs.auditing import read_sheet

    terminal.show_summary(read_sheet(reading.input(sheet)), as_json=json, is_result=True)


def export(
    model: str,
    /,
    *,
    sql: Literal["postgres", "duckdb", "sqlite"],
    table: str = "data",
    output: flags.OutputPath = None,
) -> None:
    """Write the default model, or a linear or additive one, as one SQL query.

    Args:
        model: A file from fit or rank --save.
        sql: The dialect.
        table: The table or view that the query reads, such as sales.customers.
        output: The query's file. Standard output if left out.
    """
    output = steps.list_path(output, json=False)
    from aucrank._jobs.exporting import model_as_sql
    from aucrank._jobs.outputs import check_outputs, write_outputs
    from aucrank._jobs.persistence import load_table_model

    check_outputs([model], others=[output])
    saved = load_table_model(model)
    query = model_as_sql(saved, sql, table)
    if output is None:
        terminal.print_document(query)
    else:
        write_outputs({output: query})
    if saved.id_column is None:
        terminal.show([("Warning", ["The query gives scores without IDs. To tell the rows apart, fit with --id."])])
    if saved.calibration is not None:
        terminal.show([("Warning", ["The query gives scores, not probabilities. For those, use `aucrank score`."])])


def demo(
    *,
    report: str | None = None,
    seed: int = 0,
    review: Annotated[bool, Parameter(show_default=False)] = False,
    port: flags.Port = None,
    no_browser: flags.NoBrowser = False,
) -> None:
    """Hide most labels of a bundled data set, rank it, and see how many hidden positives reach the top.

    Args:
        report: Write an HTML report.
        seed: Chooses the labels that are kept.
        review: Instead, try the page of aucrank review on made-up product reviews.
    """
    if review and report:
        raise InputError("With --review, the report comes from the page, under Export. Leave out --report.")
    if review:
        page.review_demo(seed, port, not no_browser)
        return
    if port is not None or no_browser:
        raise InputError("--port and --no-browser are for the page. Add --review.")
    from aucrank._jobs.demo import run_demo
    from aucrank._jobs.outputs import check_outputs, write_outputs

    check_outputs([], others=[report])
    with _runner(_RUNNING) as runner:
        result = run_demo(runner, seed)
        write_outputs({report: result.report.html()} if report else {})
    found = [
        f"The top {top:3} rows hold {hits:3} hidden positives. A random order would have {chance:.0f}."
        for top, (hits, chance) in result.found.items()
    ]
    truth = ("Truth", [*found, f"The true AUC, from the labels that were hidden, is {result.true_auc:.3f}."])
    written = [("Report", [report])] if report else []
    terminal.show([("Demo", [result.story]), *result.report.summary.sections(), truth, *written], sys.stdout)


@contextmanager
def _runner(running: RunningFlags, output: str | None = None) -> Iterator["Runner"]:
    from aucrank._jobs.running import start

    with progress_bar() as progress, start(running.scheduler, progress, output) as runner:
        yield runner


def _check(summary: "Summary", running: RunningFlags) -> None:
    from aucrank._reporting.summary import require_no_warnings

    if running.strict:
        require_no_warnings(summary.warnings)


def _write(runner: "Runner", summary: "Summary", listing: "Listing", files: dict[str, "str | TableModel"]) -> "Summary":
    from aucrank._jobs.outputs import write_outputs

    runner.progress.begin("Writing")
    if listing.path is None and sys.stdout.isatty():
        runner.progress.end()
    warnings = write_outputs(files, steps.for_screen(listing))
    return replace(summary, warnings=(*summary.warnings, *warnings), notes=(*summary.notes, *listing.notes))
