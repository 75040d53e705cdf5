"""The ranked list of a fitted table, and its report."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from aucrank._columns import importances
from aucrank._core.errors import InputError
from aucrank._core.labels import U
from aucrank._io.sorting import best_first
from aucrank._jobs.fitting import FittedTable
from aucrank._jobs.model import TableModel
from aucrank._jobs.options import UNJUDGED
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

    def html(self) -> str:
        from aucrank._reporting.page import Page, render  # Keeps jinja2 out of the other jobs' start-up.

        model, top_rows = self.model, []
        if model.quality is None:
            raise InputError(f"There is nothing for a report to show. {UNJUDGED} Or leave out --report.")
        if self.best is not None:
            shown = np.arange(min(len(self.best.scores), _REPORT_ROWS))
            request = Request(model, model.id_column, _REPORT_REASONS)
            frame = request.listing(self.best.rows.take(shown), self.best.scores[shown])
            for name, score, *reasons in frame.with_columns(label_text(frame["id"]).alias("id")).rows():
                top_rows.append((name or "", score, [reason for reason in reasons if reason]))
        title = f"Ranking of {Path(self.table_name).name or self.table_name}"
        effects = importances(model.schema, model.score_features, self.sample.block)
        return render(Page(title, self.summary, model.quality, effects, model.id_column or "row", top_rows))


def rank_fitted(runner: Runner, fitted: FittedTable, reasons: int) -> tuple[Iterator[pl.DataFrame], Report]:
    """The list, best first, to be read while the runner lasts."""
    labeled, summary = fitted.labeled, fitted.summary
    size = labeled.listed if summary.cut is None else summary.cut.size
    short = summary.cut is not None and size * len(labeled.segments[0].columns) <= _SHORTLIST_CELLS
    best = max(size * short, _REPORT_ROWS)
    request = Request(fitted.model, fitted.model.id_column, reasons, bool(summary.unlabeled), best, every_row=not short)
    scored = score_segments(runner, labeled.own, request)
    frames: Iterable[pl.DataFrame]
    if short and scored.best is not None:
        frames = [request.listing(scored.best.rows.take(np.arange(size)), scored.best.scores[:size])]
    else:
        frames = _first(best_first(scored.frames(request)), size)
    if not summary.unlabeled:
        note = "No row is unlabeled, so every row is listed, though the model has learned from these very rows."
        summary = replace(summary, notes=(*summary.notes, note))
    return map(request.named, numbered(frames, "rank")), _report(replace(fitted, summary=summary), scored.best)


def report_on(runner: Runner, fitted: FittedTable) -> Report:
    """The report without the list."""
    request = Request(fitted.model, None, 0, bool(fitted.summary.unlabeled), _REPORT_ROWS, every_row=False)
    return _report(fitted, score_segments(runner, fitted.labeled.own, request).best)


def _report(fitted: FittedTable, best: Best | None) -> Report:
    groups = fitted.sample.groups
    listed = np.flatnonzero(groups == U) if fitted.summary.unlabeled else np.arange(len(groups))
    sample = fitted.sample.take(np.random.default_rng(0).permutation(listed)[:_IMPORTANCE_ROWS])
    return Report(fitted.table_name, fitted.model, fitted.summary, sample, best)


def _first(frames: Iterable[pl.DataFrame], count: int) -> Iterator[pl.DataFrame]:
    for frame in frames:
        yield frame.head(count)
        count -= frame.height
        if count <= 0:
            return
