"""The model of a table: its column handling and its scorer. Using it imports no scikit-learn, trees apart."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
import polars as pl

from aucrank._columns import Schema
from aucrank._columns.embedding import with_model_found
from aucrank._core.errors import InputError
from aucrank._core.protocols import Scorer
from aucrank._core.records import record
from aucrank._core.threads import for_blocks, one_blas_thread
from aucrank._core.types import Floats, Hashes, Matrix
from aucrank._evaluation.calibration import Calibration
from aucrank._evaluation.quality import Quality
from aucrank._features.compact_scorer import CompactScorer
from aucrank._features.scorers import LinearScorer
from aucrank._io.reading.databases import Beside
from aucrank._io.reading.names import folded, listed, similar_columns
from aucrank._io.reading.opening import is_frame
from aucrank._io.reading.pandas_columns import to_pandas
from aucrank._io.table import Table
from aucrank._jobs.embedding import embed_texts
from aucrank._jobs.importance import column_importances
from aucrank._jobs.labeled import id_column_of
from aucrank._jobs.one_row import RowEncoder, require_mapping
from aucrank._jobs.options import Input, column_names, embedding_name, require_reasons
from aucrank._jobs.related import drifting_columns, join_events, open_to_score
from aucrank._jobs.roles import kept_columns
from aucrank._jobs.running import Runner, start
from aucrank._jobs.scoring import Request, numbered, score_segments
from aucrank._jobs.segments import Segment
from aucrank._related.opening import Related
from aucrank._related.recipe import Recipe
from aucrank._related.summary_column import without_summaries
from aucrank._reporting.summary import Summary, raise_warnings

# BLAS rounds a row by the shape of its matrix and by its distance from the end. So every call gets this many rows:
# a multiple of its kernels' widths, and too few for a scorer to cut into blocks of its own.
_TILE_ROWS = 240
# These need no tiles.
_ROW_BY_ROW = (LinearScorer, CompactScorer)


@record("table_model")
class TableModel:
    """What `aucrank.rank` learned. `score` applies it to new rows, and `aucrank.save` writes it.

    Attributes:
        method: The method's name.
        id_column: The column of IDs, or None.
        quality: The out-of-fold figures of the fit, or None if no labeled row could be held out.
    """

    method: str
    schema: Schema
    scorer: Scorer
    intercept: float
    id_column: str | None
    quality: Quality | None
    # Of a sample of the labeled rows, so that an evaluation can tell when it is given the same rows.
    labeled_hashes: Hashes
    # The `READING_VERSION` of the fit.
    reading_version: int = 1
    # Digests of the known cases' IDs and groups, so that it can also tell other rows of the same entities.
    known_ids: Hashes | None = None
    # How to summarize each table of events.
    related: tuple[Recipe, ...] = ()
    # From --probability.
    calibration: Calibration | None = None

    def __repr__(self) -> str:
        return f"TableModel(method={self.method!r}, columns={len(self.schema.names)}, quality={self.quality!r})"

    def score(
        self,
        data: Any,
        *,
        id: str | None = None,
        reasons: int = 0,
        strict: bool = False,
        allow_drift: str | Sequence[str] = (),
        scheduler: str | None = None,
        keep: str | Iterable[str] = (),
        embed: str | os.PathLike[str] | None = None,
        related: Any = None,
        as_of: str | date | None = None,
        related_id: str | Iterable[str] = (),
        related_time: str | Iterable[str] = (),
        **reading: Any,
    ) -> Any:
        """The ID and score of every row of a frame, path or database, in its order. Drift gives a `RankingWarning`.

        The arguments are the flags of `aucrank score`. A pandas frame gives a pandas frame; anything else, polars.
        A model that was fitted with `probability` gives that column too.
        """
        with start(scheduler) as runner:
            given = Input.of(data, id, **reading).keeping(keep).with_events(related, as_of, related_id, related_time)
            frames, summary = score_table(
                runner, self, given, reasons, column_names(allow_drift), embedding_name(embed)
            )
            raise_warnings(summary, strict=strict)
            return collected(frames, like=given.like)

    def score_one(self, row: Mapping[str, Any]) -> float:
        """The score that `score` gives one row, from a dict of its cells by column. None is a missing value.

        It is made for a service: plain cells take microseconds. An unreadable cell gives a `RankingWarning`.
        The result is never a probability. Where the model has those, `score` gives them, also for a frame of one row.
        """
        encoder = self._row_encoder
        require_mapping(row)
        names = self.schema.names
        if not all(map(row.__contains__, names)):
            row = {str(name): cell for name, cell in row.items()}
            names = _respelled(self.schema, list(row)).names
            if absent := [name for name in names if name not in row]:
                raise InputError(
                    f"The row lacks {listed(absent)}, which the model needs. Give None for a missing value."
                )
        return float(self.score_features(encoder.encode([row[name] for name in names]))[0])

    @cached_property
    def _row_encoder(self) -> RowEncoder:
        if self.related or self.schema.sparse:
            needs = "summarizes events from --related" if self.related else "was fitted on a LIBSVM file"
            raise InputError(f"The model {needs}, so it cannot score a dict. Use score.")
        return RowEncoder(with_model_found(self.schema, None))

    def importances(
        self,
        data: Any,
        *,
        id: str | None = None,
        embed: str | os.PathLike[str] | None = None,
        related: Any = None,
        as_of: str | date | None = None,
        related_id: str | Iterable[str] = (),
        related_time: str | Iterable[str] = (),
        **reading: Any,
    ) -> Any:
        """A frame of each `column` and its `importance`, largest first, on a sample of the rows of `data`.

        An importance is the column's share of the change in score that its usual values make. It needs no labels.
        """
        given = Input.of(data, id, **reading).with_events(related, as_of, related_id, related_time)
        with start() as runner:
            return collected([importances_on(runner, self, given, embedding_name(embed))], like=data)

    def score_features(self, X: Matrix) -> Floats:
        """A row's score, to the last bit, does not depend on the other rows."""
        scores = self.scorer.score(X) if isinstance(self.scorer, _ROW_BY_ROW) else _in_tiles(self.scorer, X)
        return scores + self.intercept


def _in_tiles(scorer: Scorer, X: Matrix) -> Floats:
    scores = np.empty(X.shape[0])

    def work(rows: slice) -> None:
        tile = X[np.arange(rows.start, rows.start + _TILE_ROWS).clip(max=rows.stop - 1)]
        scores[rows] = scorer.score(tile)[: rows.stop - rows.start]

    with one_blas_thread():
        for_blocks(work, len(scores), _TILE_ROWS)
    return scores


def score_table(
    runner: Runner,
    model: TableModel,
    given: Input,
    reasons: int,
    allow_drift: Sequence[str] = (),
    embed: str | None = None,
) -> tuple[Iterator[pl.DataFrame], Summary]:
    """The scores in the table's order, to be read while the runner lasts."""
    require_reasons(reasons)
    model, table, id_column, related = open_for(runner, model, given, embed)
    table, on_events = _with_events(runner, table, id_column, related, allow_drift)
    allowed = drifting_columns(table, model.schema, related, allow_drift)
    keep = tuple(name for name in kept_columns(table, given) if name != id_column)
    wanted = {*model.schema.names, *keep, id_column, table.label_column}
    columns = tuple(name for name in table.columns if name in wanted)
    request = Request(model, id_column, reasons, checks_drift=True, keep=keep, calibration=model.calibration)
    segments = [Segment(part, columns, tick=runner.tick) for part in table.parts]
    embed_texts(runner, segments, model.schema)
    scored = score_segments(runner, segments, request)
    warnings = scored.drift.warnings(model.schema, allowed) if scored.rows else [f"{table.name} has no rows."]
    if id_column is None and model.id_column is not None:
        warnings.append(
            f"{table.name} has no column {model.id_column!r}, so rows are numbered. Name the IDs with --id."
        )
    frames = scored.frames(request) if id_column else numbered(scored.frames(request), "id")
    summary = Summary(0, 0, scored.rows, model.method, guesses=table.guesses, warnings=(*on_events, *warnings))
    return map(request.named, frames), summary.with_calibration(model.calibration)


def _with_events(
    runner: Runner, table: Table, id_column: str | None, related: Related | None, allow_drift: Sequence[str] = ()
) -> tuple[Table, tuple[str, ...]]:
    """The table with the summaries of its events, and the warnings about those."""
    if related is None:
        return table, ()
    joined = join_events(runner, related, table, id_column, [Segment(p, ()) for p in table.parts], (), allow_drift)
    return replace(joined.table(table), guesses=table.guesses + joined.guesses), joined.warnings


def importances_on(runner: Runner, model: TableModel, given: Input, embed: str | None = None) -> pl.DataFrame:
    model, table, id_column, related = open_for(runner, model, given, embed)
    table, _ = _with_events(runner, table, id_column, related)
    wanted = {*model.schema.names, id_column, table.label_column}
    return column_importances(model, table, [name for name in table.columns if name in wanted])


def open_for(
    runner: Runner, model: TableModel, given: Input, embed: str | None = None, beside: Beside = ()
) -> tuple[TableModel, Table, str | None, Related | None]:
    """The model for this file's headings, decimal mark and date order, the table, its column of IDs and its events."""
    table, related = open_to_score(runner, given, model.related, model.id_column, model.reading_version, beside)
    model = replace(model, schema=_respelled(model.schema, table.columns))
    try:
        without_summaries(model.schema).require(table.columns)
        if model.schema.sparse and table.label_column is None:
            raise InputError("The model was fitted on a LIBSVM file, so it can score only LIBSVM files.")
    except InputError as error:
        raise InputError(" ".join([f"{table.name}: {error}", *table.guesses[:4]])) from None
    known = model.id_column if model.id_column and similar_columns(table.columns, model.id_column) else None
    schema = with_model_found(model.schema.restyled(given.styles), embed)
    return replace(model, schema=schema), table, id_column_of(table, given.id or known), related


def _respelled(schema: Schema, headings: Sequence[str]) -> Schema:
    """A warehouse may give the same columns back in capitals. No heading serves two columns."""
    absent, spare = set(schema.names) - set(headings), set(headings) - {*schema.names, *schema.left_out}
    names, found = ({key: [*same] for key, same in groupby(sorted(s, key=folded), folded)} for s in (absent, spare))
    own = {same[0]: found[key][0] for key, same in names.items() if len(same) == len(found.get(key, ())) == 1}
    return replace(schema, columns=tuple(replace(c, name=own.get(c.name, c.name)) for c in schema.columns))


def collected(frames: Iterable[pl.DataFrame], like: Any) -> Any:
    """One frame, of pandas if `like` is."""
    frame = pl.concat(frames, rechunk=True)
    return frame if isinstance(like, pl.DataFrame) or not is_frame(like) else to_pandas(frame, like)
