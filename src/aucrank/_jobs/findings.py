"""What a fit shows about its labels, for the summary: entities, copies, periods, leaks, and what a review found."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from aucrank._core.labels import N, P, U, known_group
from aucrank._core.sampling import spread_evenly
from aucrank._core.types import Floats, Hashes
from aucrank._evaluation.cuts import cut_at_top
from aucrank._evaluation.verdict import ReviewRecord, Verdict, review_of, verdict_on
from aucrank._jobs.labeled import LabeledTable
from aucrank._jobs.model import TableModel
from aucrank._jobs.sampled_rows import SampledRows
from aucrank._jobs.training_rows import RowMaker
from aucrank._matching.labeling import label_text
from aucrank._related.look_ahead import find_all_leaks
from aucrank._reporting import label_wording
from aucrank._reporting.summary import Summary

if TYPE_CHECKING:
    from aucrank._jobs.learning import Learned

# With more of the list than this outside the labeled periods, the later labels must show that the model carries over.
_MOST_OUTSIDE = 0.5
# Fewer copies than this share of the labels are a detail, unless they are texts: ordinary rows can be alike too.
_NOTABLE_COPIES = 0.1
# A review falls short if the figures promise it this many finds, and it has under this share of them.
_PROMISED_FINDS, _SHORTFALL = 5, 0.1
_FEW_ENTITIES = 10


@dataclass(frozen=True)
class Findings:
    model: TableModel
    labeled: LabeledTable
    maker: RowMaker
    # The sample with every reviewed row and its label, and the uniform sample in which those are unlabeled.
    cells: SampledRows
    sample: SampledRows
    # The rows of P, N and U that the method learned from.
    counts: Floats
    learned: "Learned"

    def added_to(self, summary: Summary) -> Summary:
        timeline, selection, copies = self.maker.timeline, self.learned.selection, self._copies()
        unanswered = self._reviewed_without_label()
        hides_misses = bool(unanswered) and not (self.cells.reviewed & (self.cells.groups == N)).any()
        on_review = [label_wording.reviewed_without_label(unanswered, hides_misses=hides_misses)] * bool(unanswered)
        review = None if hides_misses else self._review(summary)
        doubts = (*self._doubts(summary), *self._shortfall(summary, review))
        n_labels = len(np.unique(self._keys[self.cells.groups != U]))
        notable = self.model.schema.is_sparse or sum(map(len, copies)) >= _NOTABLE_COPIES * n_labels
        notes = (*label_wording.copies(copies if notable else []), *self._notes(summary))
        summary = replace(
            summary,
            members=selection.members if selection else (),
            details=(*self.learned.details, *label_wording.copies([] if notable else copies)),
            notes=notes if hides_misses else (*notes, *on_review),
            entities=self._entities(summary),
            review=review,
            verdict=verdict_on(self.model.quality, review, has_doubts=bool(doubts)),
            doubts=doubts,
        )
        # Python callers and --strict see only the warnings, so a verdict that says to stop is one too.
        is_said = summary.verdict is Verdict.USEFUL or (summary.verdict is Verdict.DOUBTFUL and doubts)
        stop = [] if is_said else [summary.headline]
        found = (*summary.warnings, *(timeline.warnings if timeline else ()), *on_review * hides_misses, *doubts, *stop)
        return replace(summary, warnings=tuple(dict.fromkeys(found)))

    @cached_property
    def _keys(self) -> Hashes:
        """The entity of each of the cells' rows."""
        entities, positions = self.maker.entities, self.cells.positions
        return positions.astype(np.uint64) if entities is None else entities.keys(self.cells.frame, positions)

    def _entities(self, summary: Summary) -> tuple[str, int, int] | None:
        groups = self.cells.groups
        if self.maker.entities is None or np.count_nonzero(groups != U) < summary.positives + summary.negatives:
            return None
        positives, labeled = (len(np.unique(self._keys[rows])) for rows in (groups == P, groups != U))
        return self.maker.entities.columns[0], positives, labeled - positives

    def _doubts(self, summary: Summary) -> tuple[str, ...]:
        quality, timeline, entities = self.model.quality, self.maker.timeline, self.maker.entities
        doubts = leaks_in(self.sample, self.labeled, self.maker)
        doubts += self.learned.selection.warnings() if self.learned.selection else []
        if entities is not None and entities.splits_ids:
            doubts.append(label_wording.ids_span_groups(*entities.columns))
        if entities is not None and entities.columns[0] in set(self.labeled.lacking) - {self.model.id_column}:
            doubts.append(label_wording.rows_lack_group(entities.columns[0]))
        if quality is not None and quality.rests_on_negatives:
            doubts.append(label_wording.RESTS_ON_NEGATIVES)
        if timeline is not None and quality is not None and quality.learned:
            forward, outside = quality.auc_forward, self._outside(summary)
            if quality.fades_with_time:
                doubts.append(label_wording.FADES_WITH_TIME)
            elif outside > _MOST_OUTSIDE and (forward is None or forward.low <= 0.5):
                doubts.append(label_wording.unproven_in_other_times(outside))
        return tuple(doubts)

    def _outside(self, summary: Summary) -> float:
        """The share of the unlabeled rows that lie outside the labeled periods."""
        return 1 - min(float(self.counts[U]) / summary.unlabeled, 1) if summary.unlabeled else 0

    def _notes(self, summary: Summary) -> tuple[str, ...]:
        timeline, n_reviewed = self.maker.timeline, int(self.cells.reviewed.sum())
        notes = self.learned.selection.notes() if self.learned.selection else []
        known = self.cells.groups == known_group(self.cells.groups)
        if self.maker.entities and (count := len(np.unique(self._keys[known]))) < _FEW_ENTITIES <= known.sum() / 2:
            notes.append(label_wording.few_entities(self.maker.entities.columns[0], int(known.sum()), count))
        if n_reviewed and self.maker.hides_review:
            notes.append(label_wording.review_not_learned(n_reviewed))
        if timeline is not None:
            notes += label_wording.period_sentences(timeline.span, self._outside(summary), self.model.quality)
        return tuple(notes)

    def _copies(self) -> list[list[str]]:
        """The names of labeled rows of different entities that had to share a fold."""
        held_out, cells, id_column = self.learned.out_of_fold, self.cells, self.model.id_column
        if held_out is None:
            return []
        names = "row " + pl.Series(cells.positions + 1).cast(pl.String)
        names = (
            names
            if id_column is None
            else label_text(cells.frame[id_column]).zip_with(cells.block.column(id_column).is_not_null(), names)
        )
        labeled = pl.DataFrame({"position": held_out.rows, "fold key": held_out.clusters}).filter(held_out.groups != U)
        rows = pl.DataFrame({"position": cells.positions, "entity": self._keys, "name": names})
        rows = rows.join(labeled, "position", maintain_order="left").unique("entity", keep="first", maintain_order=True)
        sets = rows.group_by("fold key", maintain_order=True).agg("name")["name"].to_list()
        return [names for names in sets if len(names) > 1]

    def _reviewed_without_label(self) -> int:
        reviews = self.labeled.segments[0].reviews
        if reviews is None or self.model.id_column is None:
            return 0
        labeled = label_text(self.cells.frame[self.model.id_column]).filter(self.cells.reviewed)
        return len(set(reviews.meanings) - set(labeled))

    def _shortfall(self, summary: Summary, review: ReviewRecord | None) -> list[str]:
        """Where few cases are known, even a review without a find is not measurably below chance."""
        if review is None or summary.quality is None or review.confirms or review.is_below_chance:
            return []
        listed = summary.listed + review.checked
        recall = cut_at_top(summary.quality, review.checked, listed, None).recall
        promised = recall.low * review.chance * listed if recall and summary.quality.learned else 0
        falls_short = promised >= _PROMISED_FINDS and review.found < _SHORTFALL * promised
        return [label_wording.review_falls_short(review.found, promised)] if falls_short else []

    def _review(self, summary: Summary) -> ReviewRecord | None:
        if not len(rows := np.flatnonzero(self.cells.reviewed)):
            return None
        reviewed, held_out, scores = self.cells.take(rows), self.learned.out_of_fold, np.full(len(rows), np.nan)
        if self.maker.hides_review:
            scores = self.model.score_features(self.model.schema.transform(reviewed.block))
        elif held_out is not None and held_out.rows is not None:
            _, own, judged = np.intersect1d(reviewed.positions, held_out.rows, return_indices=True)
            scores[own] = held_out.scores[judged]
        known = summary.positives - np.count_nonzero(reviewed.groups == P)
        floor = known / (summary.positives + summary.negatives + summary.unlabeled)
        return review_of(reviewed.groups, self._keys[rows], scores, summary.positive_share or floor)


def leaks_in(sample: SampledRows, labeled: LabeledTable, maker: RowMaker) -> list[str]:
    """`sample` is a uniform sample of each group, with reviewed rows in U."""
    timeline, entities = maker.timeline, maker.entities
    kept = ~labeled.borrows_label(sample.cells, sample.groups)
    if timeline is not None:  # Columns that only tell the period apart are no leak, so match the times.
        weights = timeline.periods.weights_of(timeline.times(sample.block), sample.groups)
        most = timeline.periods.weights.max(axis=1)[sample.groups]
        kept &= spread_evenly(np.arange(len(sample))) * most < weights * 2**32
    sample = sample if kept.all() else sample.take(np.flatnonzero(kept))
    keys = sample.positions.astype(np.uint64) if entities is None else entities.keys(sample.frame, sample.positions)
    return find_all_leaks(maker.schema, sample.block, sample.groups, keys)
