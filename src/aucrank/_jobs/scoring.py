"""The scoring pass. Each part scores its own rows, and writes them to the scratch folder or keeps only its best."""

import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Protocol

import numpy as np
import polars as pl

from aucrank._columns import Drift, Schema, reasons, transform_checked
from aucrank._columns.cells import as_text
from aucrank._core.errors import InputError
from aucrank._core.labels import U
from aucrank._core.matrices import take_rows
from aucrank._core.types import Floats, Ints, Matrix
from aucrank._evaluation.calibration import Calibration
from aucrank._io.held import MemoryPart
from aucrank._jobs.running import Runner, in_parallel
from aucrank._jobs.sampled_rows import SampledRows
from aucrank._jobs.segments import Batch, Segment, sizes
from aucrank._matching.labeling import label_text


class ScoringModel(Protocol):
    """What a pass needs of a `TableModel`."""

    @property
    def schema(self) -> Schema: ...

    def score_features(self, X: Matrix) -> Floats: ...


@dataclass(frozen=True)
class Request:
    model: ScoringModel
    id_column: str | None
    reasons: int = 0
    only_unlabeled: bool = False
    # How many of the best rows to keep with their cells, and whether all rows' scores are wanted too.
    best: int = 0
    every_row: bool = True
    checks_drift: bool = False
    # Columns to copy into the listing.
    keep: tuple[str, ...] = ()
    # The only rows to list, as ascending positions, and the scores to give them.
    chosen: tuple[Ints, Floats] | None = None
    # Adds the column `probability`.
    calibration: Calibration | None = None
    # From the features, some rows and a count to fewer rows that hold the best so many.
    screen: Callable[[Matrix, Ints, int], Ints] | None = None

    def listing(self, rows: SampledRows, scores: Floats) -> pl.DataFrame:
        """The columns id, score, keep_1, keep_2, ... and reason_1, reason_2, ... of some rows."""
        ids = pl.Series(rows.positions + 1) if self.id_column is None else rows.frame[self.id_column]
        columns = {"id": ids, "score": pl.Series(scores, dtype=pl.Float64)}
        if self.calibration is not None:
            columns["probability"] = pl.Series(self.calibration.probabilities(scores))
        for place, name in enumerate(self.keep, 1):
            cells = rows.frame[name]
            columns[f"keep_{place}"] = as_text(cells) if cells.dtype.is_nested() else cells
        if self.reasons:
            found = reasons(self.model.schema, self.model.score_features, rows.block, self.reasons) if len(rows) else []
            for place in range(self.reasons):
                texts = [row[place] if place < len(row) else None for row in found]
                columns[f"reason_{place + 1}"] = pl.Series(texts, dtype=pl.String)
        return pl.DataFrame(columns)

    def named(self, frame: pl.DataFrame) -> pl.DataFrame:
        """A listing with the user's names for the IDs and kept columns. A name that is taken gets a suffix."""
        names = {"id": self.id_column or "row"} | {f"keep_{place}": name for place, name in enumerate(self.keep, 1)}
        taken = set(frame.columns) - names.keys()
        for column in names:
            while names[column] in taken:
                names[column] += "_id" if column == "id" else "_kept"
            taken.add(names[column])
        return frame.rename(names)


@dataclass(frozen=True)
class Best:
    """Rows by falling score, with ties in the table's order."""

    rows: SampledRows
    scores: Floats

    def merge(self, later: "Best", count: int) -> "Best":
        scores = np.concatenate([self.scores, later.scores])
        kept = _highest(scores, count)
        return Best(SampledRows.joined([self.rows, later.rows]).take(kept), scores[kept])


@dataclass
class Scored:
    rows: int = 0
    drift: Drift = field(default_factory=Drift)
    best: Best | None = None
    # Listings in the table's order. A worker that cannot see the scratch folder sends them back instead.
    pieces: list[Path | pl.DataFrame] = field(default_factory=list)
    # Each column of the listings with each of its types, which may differ between files.
    types: set[tuple[str, pl.DataType]] = field(default_factory=set)

    def frames(self, request: Request) -> Iterator[pl.DataFrame]:
        """Every row's listing, in at least one frame. It can be read once."""
        if not self.pieces:
            counts = {"keep": len(request.keep), "reason": request.reasons}
            texts = {f"{kind}_{place + 1}": pl.String for kind, count in counts.items() for place in range(count)}
            numbers = dict.fromkeys(["score", "probability"] if request.calibration else ["score"], pl.Float64)
            yield pl.DataFrame(schema={"id": pl.String, **numbers, **texts})
        mixed = [name for name, count in Counter(name for name, _ in self.types).items() if count > 1]
        for piece in self.pieces:
            frame = pl.read_ipc(piece.read_bytes()) if isinstance(piece, Path) else piece
            if isinstance(piece, Path):
                piece.unlink()
            yield frame.with_columns(label_text(frame[name]).alias(name) for name in mixed)


def score_segments(runner: Runner, segments: Sequence[Segment], request: Request) -> Scored:
    """Score all rows before any is written, so that a fault in the last one leaves no partial output."""
    work, follow = partial(_score_segment, request, runner.scratch), runner.follow("Scoring", sizes(segments))
    return _merged(runner.executor.map(work, segments, follow), request.best)


def numbered(frames: Iterable[pl.DataFrame], column: str) -> Iterator[pl.DataFrame]:
    """Count the rows from 1, in a column that replaces its namesake or else follows the score."""
    done = 0
    for frame in frames:
        numbers = pl.int_range(done + 1, done + 1 + frame.height, dtype=pl.Int64, eager=True).alias(column)
        yield frame.with_columns(numbers) if column in frame.columns else frame.clone().insert_column(2, numbers)
        done += frame.height


def _score_segment(request: Request, scratch: Path, segment: Segment) -> Scored:
    batches = segment.batches(request.model.schema)
    is_held = isinstance(segment.part, MemoryPart) and not request.reasons  # Its listings are a small part of it.
    return _merged(in_parallel(partial(_score_batch, request, None if is_held else scratch), batches), request.best)


def _score_batch(request: Request, scratch: Path | None, batch: Batch) -> Scored:
    schema, result = request.model.schema, Scored(len(batch))
    if request.chosen is not None:
        span = slice(*request.chosen[0].searchsorted([batch.start, batch.start + len(batch)]))
        rows, scores = request.chosen[0][span] - batch.start, request.chosen[1][span]
    else:
        X, result.drift = (
            transform_checked(schema, batch.block) if request.checks_drift else (batch.features(schema), Drift())
        )
        rows = np.flatnonzero(batch.groups == U) if request.only_unlabeled else np.arange(len(batch))
        if request.screen is not None and not request.every_row:
            rows = request.screen(X, rows, request.best)
        score = request.model.score_features
        scores = score(X)[rows] if 2 * len(rows) > len(batch) else score(take_rows(X, rows))
    if request.best and len(rows):
        kept = _highest(scores, request.best)
        result.best = Best(SampledRows.of(batch, rows[kept]).detached(), scores[kept])
    if request.every_row and len(rows):
        columns = None if request.reasons else list(dict.fromkeys(filter(None, (request.id_column, *request.keep))))
        frame = request.listing(SampledRows.of(batch, rows, columns), scores)
        result.pieces, result.types = [_written(frame, scratch)], set(frame.schema.items())
    return result


def _merged(results: Iterable[Scored], best: int) -> Scored:
    total = Scored()
    for result in results:
        total.rows += result.rows
        total.drift = total.drift.merge(result.drift)
        total.best = total.best.merge(result.best, best) if total.best and result.best else total.best or result.best
        total.pieces += result.pieces
        total.types |= result.types
    return total


def _highest(scores: Floats, count: int) -> Ints:
    rows = np.arange(len(scores))
    if len(scores) > count:
        rows = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return rows[np.argsort(-scores[rows], kind="stable")[:count]]


def _written(frame: pl.DataFrame, scratch: Path | None) -> Path | pl.DataFrame:
    if scratch is None or not scratch.is_dir():
        return frame
    path = scratch / f"{uuid.uuid4().hex}.arrow"
    try:
        frame.write_ipc(path, compression="lz4")
    except (OSError, pl.exceptions.ComputeError) as error:
        raise InputError(
            f"Cannot keep the scores in {scratch.parent} ({error}). Free some space there, or set TMPDIR."
        ) from None
    return path
