"""--probability: calibrating a table's model, on its held-out scores or on an audit of its list."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from aucrank._core.arguments import read_flag
from aucrank._core.errors import InputError
from aucrank._core.labels import U
from aucrank._core.matrices import take_rows
from aucrank._core.rows import Rows
from aucrank._core.types import Floats
from aucrank._estimators.calibrating import (
    HeldOut,
    Remedies,
    calibrate,
    calibrate_on_audit,
    require_evidence,
    with_note_on_new_rows,
)
from aucrank._evaluation.calibration import Calibration
from aucrank._evaluation.intervals import Estimate
from aucrank._io.reading import find_column, open_table
from aucrank._io.reading.names import listed
from aucrank._jobs.auditing import read_checks
from aucrank._jobs.labeled import LabeledTable
from aucrank._jobs.model import TableModel
from aucrank._jobs.options import LabelOptions, Learning
from aucrank._jobs.running import Runner
from aucrank._jobs.scoring import Request, score_segments
from aucrank._matching.ids import match_ids
from aucrank._matching.labeling import label_text, number_key
from aucrank._reporting.summary import Summary, gathered_warnings
from aucrank._validation.cross_fitting import centre_and_spread

if TYPE_CHECKING:
    from aucrank._jobs.learning import Learned

_REMEDIES = Remedies(
    "--positive-share", "--random-labels", "check a sheet from `aucrank audit draw` and pass it as --audit"
)
_SAME_LIST = "Give --audit a sheet from the whole, uncut list of this table and these labels."


@dataclass(frozen=True)
class _Sheet:
    """The checked rows of an audit, with their weights and, for now, no scores."""

    ids: list[str]
    checked: HeldOut
    share: Estimate | None


@dataclass(frozen=True)
class Probabilities:
    """What the user asked for, once it is known that the labels may allow it."""

    share: float | None
    random_labels: bool
    sheet: _Sheet | None

    def added_to(
        self,
        runner: Runner,
        labeled: LabeledTable,
        model: TableModel,
        summary: Summary,
        drawn: Rows,
        learned: "Learned",
    ) -> tuple[TableModel, Summary]:
        counts = np.array(labeled.counts, dtype=np.float64)
        with gathered_warnings() as raised:
            if self.sheet is not None:
                checked = replace(self.sheet.checked, scores=_listed_scores(runner, labeled, model, self.sheet.ids))
                calibration = with_note_on_new_rows(calibrate_on_audit(checked, self.sheet.share), counts)
            else:
                calibration = self._by_labels(counts, model, drawn, learned)
        summary = replace(summary.with_calibration(calibration), warnings=(*summary.warnings, *raised))
        return replace(model, calibration=calibration), summary

    def _by_labels(self, counts: Floats, model: TableModel, drawn: Rows, learned: "Learned") -> Calibration:
        held = HeldOut.of(out_of_fold := learned.out_of_fold)
        assert out_of_fold is not None and out_of_fold.rows is not None
        return calibrate(
            held,
            model.score_features(take_rows(drawn.X, drawn.positions.searchsorted(out_of_fold.rows))),
            None if learned.reference is None else centre_and_spread(model.score_features(learned.reference)),
            counts,
            share=self.share,
            random_labels=self.random_labels,
            remedies=_REMEDIES,
        )


@dataclass(frozen=True)
class ProbabilityOptions:
    probability: bool = False
    random_labels: bool = False
    # A path or a frame.
    audit: Any = None

    def __post_init__(self) -> None:
        declared = read_flag("--random-labels", self.random_labels)
        if not read_flag("--probability", self.probability) and (declared or self.audit is not None):
            flag = "--random-labels" if declared else "--audit"
            raise InputError(f"{flag} serves only --probability. Add that, or leave it out.")

    def checked(
        self,
        labeled: LabeledTable,
        id_column: str | None,
        labels: LabelOptions,
        learning: Learning,
        share: float | None,
    ) -> Probabilities | None:
        """Refuse before any learning what cannot be given after it."""
        if not self.probability:
            return None
        if learning.one_per_id:
            raise InputError(
                "A probability is that of one row, and --one-per-id lists means. Leave out one of the two."
            )
        if self.audit is not None:
            return Probabilities(None, False, _read_sheet(self.audit, id_column, labeled.counts[U]))
        if labels.reviewed is not None or learning.time is not None:
            cause = (
                "With --time, the held-out rows are only those of the labeled periods"
                if learning.time is not None
                else "After a review, the held-out scores are those of the list before it"
            )
            raise InputError(f"{cause}, so they cannot give this list's probabilities. Instead, {_REMEDIES.audit}.")
        require_evidence(np.array(labeled.counts), share, _REMEDIES)
        return Probabilities(share, self.random_labels, None)


def _read_sheet(source: Any, id_column: str | None, unlabeled: int) -> _Sheet:
    table = open_table(source)
    design, groups, audit = read_checks(table)
    if audit.rows != unlabeled:
        raise InputError(
            f"{table.name} was drawn from a list of {audit.rows:,} rows, but {unlabeled:,} rows are unlabeled. "
            f"{_SAME_LIST}"
        )
    if audit.unseen or audit.skipped:
        fault = (
            f"no check for {audit.unseen:,} rows of the list" if audit.unseen else "rows that were skipped or deleted"
        )
        raise InputError(f"{table.name} has {fault}, so it is no random sample. Check it from the top, without gaps.")
    name = id_column or "row"
    column = find_column(table, f"{name}_id" if name in ("score", "rank") else name, "--audit needs the list's IDs")
    ids = pl.concat(label_text(block.frame[column]) for block in table.blocks([column])).fill_null("")
    done = groups != U
    strata = design["stratum"][done]
    weights = design["stratum_size"][done] / np.bincount(strata)[strata]
    return _Sheet(ids.filter(done).to_list(), HeldOut(groups[done], np.zeros(0), weights), audit.positive_share)


def _listed_scores(runner: Runner, labeled: LabeledTable, model: TableModel, ids: list[str]) -> Floats:
    """The scores of the unlabeled rows that have these IDs."""
    request, keys = Request(model, model.id_column, only_unlabeled=True), number_key(pl.Series(ids)).implode()
    frames = score_segments(runner, labeled.own, request).frames(request)
    as_text = (frame.with_columns(label_text(frame["id"])) for frame in frames)
    found = pl.concat(frame.filter(number_key(frame["id"]).is_in(keys)) for frame in as_text)
    rows = Counter(found["id"])
    spelled = match_ids(ids, rows, "--audit")
    if unknown := [value for value in ids if value not in spelled]:
        raise InputError(f"--audit has IDs that no unlabeled row has: {listed(unknown)}. {_SAME_LIST}")
    if shared := [value for value in dict.fromkeys(spelled.values()) if rows[value] > 1]:
        raise InputError(
            f"Several rows have the IDs {listed(shared)}, so --audit does not say which was checked. Give each row an "
            "ID of its own, and name the entities with --group."
        )
    score_of = dict(found.iter_rows())
    return np.array([score_of[spelled[value]] for value in ids])
