"""The ranked list of a fitted table, and its report."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from aucrank._columns import importances
from aucrank._core.labels import U
from aucrank._features.screening import contenders
from aucrank._io.sorting import best_first
from aucrank._jobs.fitting import FittedTable
from aucrank._jobs.model import TableModel
from aucrank._jobs.running import Runner
from aucrank._jobs.sampled_rows import SampledRows
from aucrank._jobs.scoring import Best, Request, numbered, score_segments
from aucrank._matching.labeling import label_text
from aucrank._reporting.summary import Summary

# A shortlist of up to this many cells is chosen where the rows lie. A longer one is sorted on disk.
_SHORTLIST_CELLS = 1 << 22
_REPORT_ROWS, _REPORT_REASONS, _IMPORTANCE_ROWS = 10, 3, 500


@dataclass(frozen=True)
class Report:
    """All that the HTML page is made from."""

    table_name: str
    model: TableModel
    summary: Summary
    sample: SampledRows
    best: Best | None
    # What the top rows show.
    request: Request
    # What the page opens with, where there is no verdict.
    lead: tuple[str, ...] = ()

    def html(self) -> str:
        from aucrank._reporting.page import Page, render  # Keeps jinja2 out of the other jobs' start-up.

        model, request, top_rows = self.model, self.request, []
        if self.best is not None:
            shown = np.arange(min(len(self.best.scores), _REPORT_ROWS))
            frame = replace(request, reasons=_REPORT_REASONS).listing(
                self.best.rows.take(shown), self.best.scores[shown]
            )
            names = [name for name in frame.columns if name != "score"]
            for score, (name, *texts) in zip(
                frame["score"], zip(*map(label_text, frame[names]), strict=True), strict=True
            ):
                kept, reasons = texts[: len(request.keep)], texts[len(request.keep) :]
                top_rows.append(
                    ([cell or "" for cell in (name, *kept)], score, [reason for reason in reasons if reason])
                )
        title = f"Ranking of {Path(self.table_name).name or self.table_name}"
        effects = importances(model.schema, model.score_features, self.sample.block)
        headings = (request.id_column or "row", *request.keep)
        return render(Page(title, self.summary, effects, headings, top_rows, self.lead))


def rank_fitted(runner: Runner, fitted: FittedTable, reasons: int) -> tuple[Iterator[pl.DataFrame], Report]:
    """The list, best first, to be read while the runner lasts."""
    labeled, summary = fitted.labeled, fitted.summary
    size = summary.listed if summary.cut is None else summary.cut.size
    short = summary.cut is not None and size * len(labeled.segments[0].columns) <= _SHORTLIST_CELLS
    request = replace(
        _request(fitted, size), reasons=reasons, best=max(size * short, _REPORT_ROWS), every_row=not short
    )
    request = replace(request, calibration=fitted.model.calibration)
    scored = score_segments(runner, labeled.own, request)
    frames: Iterable[pl.DataFrame]
    if short and scored.best is not None:
        frames = [request.listing(scored.best.rows.take(np.arange(size)), scored.best.scores[:size])]
    else:
        frames = _first(best_first(scored.frames(request)), size)
    if not summary.unlabeled:
        note = "No row is unlabeled, so every row is ranked, though the model has learned from these very rows."
        summary = replace(summary, notes=(*summary.notes, note))
    report = _report(replace(fitted, summary=summary), scored.best, replace(request, calibration=None))
    return map(request.named, numbered(frames, "rank")), report


def report_on(runner: Runner, fitted: FittedTable) -> Report:
    """The report without the list."""
    request = _request(fitted, _REPORT_ROWS)
    return _report(fitted, score_segments(runner, fitted.labeled.own, request).best, request)


def _request(fitted: FittedTable, size: int) -> Request:
    """For the report's rows, out of a list of this length."""
    id_column, chosen = fitted.model.id_column, None
    if fitted.entity_scores is not None:
        column, scores = fitted.entity_scores
        top = scores.head(max(size, _REPORT_ROWS)).sort("position")
        id_column, chosen = column, (top["position"].to_numpy(), top["score"].to_numpy())
    # A row without a group is listed by itself, and only its ID can name it.
    keep = tuple(name for name in dict.fromkeys((fitted.model.id_column, *fitted.keep)) if name and name != id_column)
    only_unlabeled = bool(fitted.summary.unlabeled)
    request = Request(fitted.model, id_column, 0, only_unlabeled, _REPORT_ROWS, every_row=False, keep=keep)
    return replace(request, chosen=chosen, screen=partial(contenders, fitted.model.scorer))


def _report(fitted: FittedTable, best: Best | None, request: Request) -> Report:
    groups = fitted.sample.groups
    listed = np.flatnonzero(groups == U) if fitted.summary.unlabeled else np.arange(len(groups))
    sample = fitted.sample.take(np.random.default_rng(0).permutation(listed)[:_IMPORTANCE_ROWS])
    return Report(fitted.table_name, fitted.model, fitted.summary, sample, best, request)


def _first(frames: Iterable[pl.DataFrame], count: int) -> Iterator[pl.DataFrame]:
    for frame in frames:
        yield frame.head(count)
        count -= frame.height
        if count <= 0:
            return
