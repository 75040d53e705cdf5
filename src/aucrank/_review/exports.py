"""What a review gives out: its lists, labels, history, model and report."""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

import numpy as np
import polars as pl

from aucrank._columns import Schema
from aucrank._core.labels import N, P, U, group_totals
from aucrank._core.types import Floats, Ints, Matrix
from aucrank._jobs.model import TableModel
from aucrank._jobs.ranking import Report
from aucrank._jobs.roles import kept_columns
from aucrank._jobs.scoring import Best, Request, ScoringModel
from aucrank._matching.labeling import label_text
from aucrank._reporting.summary import Summary
from aucrank._review.loop import Loop
from aucrank._review.models import model_to_keep, sample_of
from aucrank._review.offers import Offer
from aucrank._review.project import Entry

_REPORT_ROWS, _IMPORTANCE_ROWS = 10, 500
_NO_QUALITY = (
    "No AUC is given. The rows that a review checks were mostly chosen by the model, so their labels are no random "
    "sample, and cannot show how well it ranks."
)


@dataclass(frozen=True)
class _OnDemand:
    """Only reasons need the model, and its traits take longer than a round."""

    loop: Loop

    @property
    def schema(self) -> Schema:
        return self.model.schema

    def score_features(self, X: Matrix) -> Floats:
        return self.model.score_features(X)

    @cached_property
    def model(self) -> TableModel:
        return self.loop.model()


def listing(loop: Loop, offer: Offer, *, as_ris: bool = False) -> pl.DataFrame:
    """These rows as `rank` lists them."""
    request, table = _request(loop, _OnDemand(loop), as_ris=as_ris), loop.table
    ids, ranks = table.units.ids_at(offer.rows), pl.Series("rank", np.arange(1, len(offer.rows) + 1, dtype=np.int64))
    frame = request.listing(table.rows.take(offer.rows), offer.scores)
    return request.named(frame.replace_column(0, ids.alias("id")).insert_column(2, ranks))


def remaining_list(loop: Loop, *, as_ris: bool = False) -> pl.DataFrame:
    """The unchecked rows, best first. `as_ris` adds the records that `write_table` needs for a RIS file."""
    return listing(loop, loop.remaining().head(loop.settings.top), as_ris=as_ris)


def labels(loop: Loop) -> pl.DataFrame:
    """One line for each labeled unit: those known from the start, and then the decisions in their order."""
    units, starting = loop.table.units, loop.table.rows.groups
    entries = sorted((entry for entry in loop.current().values() if entry.answer != "skip"), key=lambda e: e.number)
    decided = units.with_keys([entry.key for entry in entries])
    known = np.setdiff1d(np.flatnonzero(~loop.table.snapshot.is_unlabeled), decided)
    known = known[units.first_rows[known].argsort()]
    blanks: list[str | None] = [None] * len(known)
    columns = {
        "positive": pl.Series(
            [*units.any_row(starting == P)[known].tolist(), *(entry.answer == "yes" for entry in entries)],
            dtype=pl.Boolean,
        ),
        "source": pl.Series(["start"] * len(known) + ["review"] * len(entries), dtype=pl.String),
        "time": _times([*blanks, *(entry.time for entry in entries)]),
        "note": pl.Series([*blanks, *(entry.note for entry in entries)], dtype=pl.String),
    }
    return _with_ids(loop, np.append(known, decided), [*blanks, *(entry.name for entry in entries)], columns)


def history(loop: Loop) -> pl.DataFrame:
    return entries_frame(loop, loop.history())


def entries_frame(loop: Loop, entries: list[Entry]) -> pl.DataFrame:
    columns = {
        "answer": pl.Series([entry.answer for entry in entries], dtype=pl.String),
        "time": _times([entry.time for entry in entries]),
        "note": pl.Series([entry.note for entry in entries], dtype=pl.String),
        "step": pl.Series([entry.step for entry in entries], dtype=pl.Int64),
    }
    units = loop.table.units.with_keys([entry.key for entry in entries])
    return _with_ids(loop, units, [entry.name for entry in entries], columns)


def saved_model(loop: Loop) -> TableModel:
    rows, groups = loop.encoded.rows, loop.groups()
    # The weights match the starting labels' period. A decision counts whatever its row's time.
    weights = None if rows.weights is None else np.where(groups == rows.groups, rows.weights, 1.0)
    rows = replace(rows, groups=groups, weights=weights)
    return model_to_keep(loop.model(), loop.table, rows, loop.settings.learning)


def report_html(loop: Loop) -> str:
    model, offer, groups, status = loop.model(), loop.remaining(), loop.groups(), loop.status()
    counts = group_totals(groups).astype(int).tolist()
    summary = Summary(
        *(counts[P], counts[N], counts[U], model.method),
        listed=len(offer.rows),
        notes=(_NO_QUALITY,),
        guesses=loop.encoded.guesses,
        warnings=(*loop.warnings, *status.warnings),
    )
    best = (
        Best(loop.table.rows.take(offer.rows[:_REPORT_ROWS]), offer.scores[:_REPORT_ROWS]) if len(offer.rows) else None
    )
    sample = sample_of(loop.table, np.full(len(groups), U, np.int8), _IMPORTANCE_ROWS)
    sample = sample.take(np.random.default_rng(0).permutation(len(sample)))
    request = _request(loop, model)
    return Report(loop.table.name, model, summary, sample, best, request, tuple(status.sentences())).html()


def _request(loop: Loop, model: ScoringModel, *, as_ris: bool = False) -> Request:
    table, column = loop.table, loop.table.units.column
    kept = (table.roles.id, *kept_columns(table.source, replace(loop.settings.given, as_ris=as_ris)))
    keep = tuple(name for name in dict.fromkeys(kept) if name and name != column and name in table.rows.cells.columns)
    return Request(model, column, loop.settings.reasons, keep=keep)


def _times(texts: list[str | None]) -> pl.Series:
    return pl.Series([text and datetime.fromisoformat(text) for text in texts], dtype=pl.Datetime("us", "UTC"))


def _with_ids(loop: Loop, some: Ints, names: list[str | None], columns: dict[str, pl.Series]) -> pl.DataFrame:
    """A unit that has left the table keeps the ID that it had. A row number would now be another row's, so is blank."""
    units = loop.table.units
    ids = units.ids_at(units.first_rows[some])
    if (is_gone := pl.Series(some < 0)).any():
        former = (
            pl.Series(names, dtype=pl.String).clear(len(ids))
            if units.column is None
            else pl.Series(names, dtype=pl.String)
        )
        typed = former.cast(ids.dtype, strict=False) if ids.dtype.is_integer() else former
        if typed.dtype != ids.dtype or typed.null_count() > former.null_count():
            ids, typed = label_text(ids), former
        ids = typed.zip_with(is_gone, ids)
    name = units.column or "row"
    return pl.DataFrame({name + "_id" * (name in columns): ids, **columns})
