"""--one-per-id: each entity's mean score, and the row that stands for it. Memory grows with the entities."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from aucrank._core.errors import InputError
from aucrank._core.labels import P, U
from aucrank._core.rows import Rows
from aucrank._evaluation.quality import OutOfFold
from aucrank._jobs.entities import Entities
from aucrank._jobs.labeled import LabeledTable
from aucrank._jobs.model import TableModel
from aucrank._jobs.running import Runner, in_parallel
from aucrank._jobs.segments import Batch, Segment, sizes
from aucrank._matching.entities import entity_keys


def by_entity(
    runner: Runner,
    labeled: LabeledTable,
    model: TableModel,
    entities: Entities | None,
    drawn: Rows,
    held_out: OutOfFold | None,
) -> tuple[TableModel, tuple[str, pl.DataFrame]]:
    """The model with the quality of a list of entities, the column that names those, and their scores."""
    from aucrank._training.assessment import quality_by_entity  # Imports scikit-learn.

    column = entities.listed_by if entities else model.id_column or ""
    scores = _entity_scores(runner, labeled, model, column)
    # Where IDs are listed but groups are held out, the keys are the groups', and the figures stay those of rows.
    if held_out and model.quality and entities and drawn.keys is not None and entities.is_listed:
        keys = drawn.keys[drawn.positions.searchsorted(np.asarray(held_out.rows))]
        positives, labeled_ones = (len(np.unique(drawn.keys[rows])) for rows in (drawn.groups == P, drawn.groups != U))
        if len(np.unique(drawn.keys)) == (positives or labeled_ones):
            raise InputError(
                f"Every value of {column!r} already has a known {'positive' if positives else 'negative'}, so "
                "--one-per-id has none to list. Leave it out, or group by a finer column."
            )
        counts = np.array([positives, labeled_ones - positives, scores.height])
        quality = replace(quality_by_entity(held_out, keys, counts), auc_forward=model.quality.auc_forward)
        model = replace(model, quality=quality)
    return model, (column, scores)


def _entity_scores(runner: Runner, labeled: LabeledTable, model: TableModel, column: str) -> pl.DataFrame:
    """The `score` of each entity to list, and the `position` of its best row, best first.

    An entity with a labeled row is known, and is listed only if all are.
    """
    follow = runner.follow("Scoring", sizes(labeled.own))
    totals = _added(runner.executor.map(partial(_segment_totals, model, column), labeled.own, follow))
    listed = totals if totals["known"].all() else totals.filter(~pl.col("known"))
    scores = listed.select("position", score=pl.col("sum") / pl.col("rows"))
    return scores.sort("score", "position", descending=[True, False])


def _segment_totals(model: TableModel, column: str, segment: Segment) -> pl.DataFrame:
    def totals(batch: Batch) -> pl.DataFrame:
        scores = model.score_features(batch.features(model.schema))
        positions = np.arange(batch.start, batch.start + len(batch))
        keys = entity_keys([batch.block.frame[column]], positions)
        figures = {"sum": scores, "rows": np.ones(len(batch)), "best": scores, "known": batch.groups != U}
        return pl.DataFrame({"entity": keys, "position": positions, **figures})

    return _added(in_parallel(totals, segment.batches(model.schema)))


def _added(frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
    held: list[pl.DataFrame] = []
    for frame in frames:
        held.append(frame)
        if sum(map(len, held[1:])) > len(held[0]):  # Merging only at each doubling keeps the work linear.
            held = [_by_entity(held)]
    return _by_entity(held)


def _by_entity(frames: list[pl.DataFrame]) -> pl.DataFrame:
    best_row = pl.col("position").get(pl.col("best").arg_max())
    merged = best_row, pl.col("sum", "rows").sum(), pl.col("best").max(), pl.col("known").any()
    return pl.concat(frames).group_by("entity").agg(merged)
