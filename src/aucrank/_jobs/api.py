"""`aucrank.rank`."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

from aucrank._evaluation.cuts import CutTarget
from aucrank._jobs.fitting import fit_table
from aucrank._jobs.model import TableModel, collected
from aucrank._jobs.options import Input, LabelOptions, Learning, column_names, embedding_name, require_reasons
from aucrank._jobs.outputs import write_outputs
from aucrank._jobs.probabilities import ProbabilityOptions
from aucrank._jobs.ranking import Report, rank_fitted
from aucrank._jobs.running import start
from aucrank._reporting.summary import Summary, raise_warnings

_ROWS_SHOWN = 10


@dataclass(frozen=True, eq=False, repr=False)
class Ranking:
    """What `aucrank.rank` returns.

    Attributes:
        list: The unlabeled rows, best first: the ID (or `row`, from 1), `score`, `rank`, kept columns and reasons.
        model: Scores new tables with `model.score(data)`, and goes through `aucrank.save` and `aucrank.load`.
        summary: The `verdict`, the counts, `quality`, `guesses` and `warnings`. `as_dict()` gives what --json prints.
    """

    list: Any
    model: TableModel
    summary: Summary
    _report: Report = field(repr=False)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write the HTML report."""
        write_outputs({os.fspath(path): self._report.html()})

    def __repr__(self) -> str:
        return f"{self.summary!r}\n\n{self.list.head(_ROWS_SHOWN)!r}"

    def _repr_html_(self) -> str:
        return f"{self.summary._repr_html_()}{self.list.head(_ROWS_SHOWN)._repr_html_() or ''}"


def rank(
    data: Any,
    *,
    id: str | None = None,
    positives: Any = None,
    negatives: Any = None,
    label: str | None = None,
    positive: Any = None,
    negative: Any = None,
    unlabeled: Any = None,
    reviewed: Any = None,
    ignore: str | Iterable[str] = (),
    types: Mapping[str, str] | None = None,
    method: str = "auto",
    top: int | None = None,
    recall: float | None = None,
    fdr: float | None = None,
    positive_share: float | None = None,
    reasons: int = 0,
    seed: int = 0,
    time_budget: float | None = None,
    strict: bool = False,
    scheduler: str | None = None,
    group: str | None = None,
    time: str | None = None,
    one_per_id: bool = False,
    keep: str | Iterable[str] = (),
    verbose: bool = False,
    embed: str | os.PathLike[str] | None = None,
    related: Any = None,
    as_of: str | date | None = None,
    related_id: str | Iterable[str] = (),
    related_time: str | Iterable[str] = (),
    probability: bool = False,
    random_labels: bool = False,
    audit: Any = None,
    compact: bool = True,
    **reading: Any,
) -> Ranking:
    """Learn from the labeled rows of a table, and list the others, best first.

    The arguments are the flags of `aucrank rank`. Each of the summary's warnings is also a `RankingWarning`, or with
    `strict` an `InputError`.

    Args:
        data: A pandas or polars frame, the path of a file, folder or glob, or a database's URL or connection. pandas
            gives a pandas list, else polars.
        id: The column of IDs.
        positives, negatives: The known rows: IDs, or a frame or path of IDs or of whole rows. With a database, also
            a table's name or a query.
        label, positive, negative, unlabeled: Or a column of labels, and the value or values with each meaning.
        reviewed: The IDs whose labels came from reviewing a shortlist, and so are no random sample.
        ignore: Columns not to learn from.
        types: "number", "category", "date" or "text" by column, where the guess is wrong.
        method: "auto", or another value of --method, such as "samult", which is the fastest.
        top, recall, fdr: Cut the list at a number of rows, a recall or a false discovery rate.
        positive_share: The share of positives among the unlabeled rows, if it is known.
        reasons: How many of each row's strongest reasons to add.
        time_budget: Seconds for the "auto" method's search.
        compact: False keeps the "auto" method's blend, in place of the small, fast model that is fitted to it.
        scheduler: The address of a Dask scheduler.
        group: A column that says which rows belong together, such as a household. Rows that share an ID always do.
        time: A column of dates. Known positives are then compared with rows of their own period.
        one_per_id: List each entity once, with the mean score of its rows.
        keep: Columns to copy into the list and the report.
        verbose: Let the summary print the model's families and every figure.
        embed: Add sentence embeddings of free text, from an ONNX model: a name on Hugging Face, or a folder.
        related: Events to summarize for each row: a frame or path, a list of them, or a dict that names them. With
            None as `data`, the rows are the IDs that have events.
        as_of: Leave out events after this date, and measure recency from it.
        related_id, related_time: The events' columns of IDs and of dates, where they are not found.
        probability: Add each row's probability. It takes `audit`, `positive_share`, `random_labels` or many negatives.
        random_labels: The labeled rows are one random sample of the table.
        audit: A checked sheet from `aucrank audit draw`, as a path or a frame.
        reading: format, separator, encoding, header, header_rows, skip_rows, skip_footer, quote, sheet, decimal and
            date_order. For a database, table or query.
    """
    require_reasons(reasons)
    given = Input.of(data, id, **reading).keeping(keep).with_events(related, as_of, related_id, related_time)
    labels = LabelOptions(
        None if label is None else str(label), positive, negative, unlabeled, positives, negatives, reviewed
    )
    kinds = {str(name): kind for name, kind in (types or {}).items()}
    learning = Learning(
        method, column_names(ignore), kinds, seed, time_budget, group, time, one_per_id, embedding_name(embed), compact
    )
    target = CutTarget(top, recall, fdr, positive_share)
    with start(scheduler) as runner:
        fitted = fit_table(
            runner, given, labels, learning, target, ProbabilityOptions(probability, random_labels, audit)
        )
        raise_warnings(fitted.summary, strict=strict)
        frames, report = rank_fitted(runner, fitted, reasons)
        return Ranking(
            collected(frames, like=given.like), fitted.model, replace(report.summary, verbose=verbose), report
        )
