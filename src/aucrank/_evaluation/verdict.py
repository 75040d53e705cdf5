"""The one verdict on a list, from all the evidence that there is: held-out labels, a review, or an audit."""

import math
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

import numpy as np

from aucrank._core.labels import N, P
from aucrank._core.types import Floats, Hashes, Ints
from aucrank._evaluation.audit import Audit
from aucrank._evaluation.intervals import Estimate, ScoredGroup, auc_interval, share_bounds
from aucrank._evaluation.quality import Quality

# So few labels measure nothing, however well they rank.
_NEVER_ENOUGH = 5
# A list that is not measurably better than chance is called no better only if an AUC this high is ruled out.
_GOOD_AUC = 0.75


class Verdict(StrEnum):
    USEFUL = "useful"
    TOO_FEW_LABELS = "too_few_labels"
    NO_BETTER_THAN_CHANCE = "no_better_than_chance"
    DOUBTFUL = "doubtful"


@dataclass(frozen=True)
class ReviewRecord:
    """What checking the top of a list found. It counts entities."""

    checked: int
    found: int
    hit_rate: Estimate
    # The AUC of the finds against the other checked rows, by scores that did not learn from either.
    auc: Estimate | None
    # The share of positives that the user gave, or else that of the positives known before, which is a floor.
    chance: float

    @property
    def is_below_chance(self) -> bool:
        """A late review finds little even in a good list, but its finds then still rank above its misses."""
        return (self.hit_rate.high < self.chance and not self.confirms) or bool(self.auc and self.auc.high < 0.5)

    @property
    def confirms(self) -> bool:
        return bool(self.auc and self.found > _NEVER_ENOUGH and self.auc.low > 0.5)

    def as_dict(self) -> dict[str, Any]:
        return {name: asdict(self)[name] for name in ("checked", "found", "hit_rate", "auc")}


def review_of(groups: Ints, entities: Hashes, scores: Floats, chance: float) -> ReviewRecord:
    """From the reviewed rows. Their `scores` did not learn from the review, and are NaN where there is none."""
    found, checked = len(np.unique(entities[groups == P])), len(np.unique(entities))
    hit_rate = Estimate(found / checked, *map(float, share_bounds(found / checked, checked)))
    sides, auc = [(groups == group) & ~np.isnan(scores) for group in (P, N)], None
    if all(side.any() for side in sides):
        auc = auc_interval(*(ScoredGroup.of(scores[side], None, entities[side]) for side in sides), out_of_fold=False)
    return ReviewRecord(checked, found, hit_rate, auc, chance)


def verdict_on(quality: Quality | None, review: ReviewRecord | None, *, has_doubts: bool) -> Verdict:
    if measured_by_labels(quality) or (review and _measured_with_review(quality, review)):
        return Verdict.DOUBTFUL if has_doubts or (review and review.is_below_chance) else Verdict.USEFUL
    if review and review.is_below_chance:
        return Verdict.NO_BETTER_THAN_CHANCE
    if quality is None or n_labels(quality) <= _NEVER_ENOUGH or quality.auc.high >= _GOOD_AUC:
        return Verdict.TOO_FEW_LABELS
    return Verdict.NO_BETTER_THAN_CHANCE


def verdict_on_audit(audit: Audit) -> Verdict:
    """A random order would put the shortlist's own share of the positives into it."""
    chance = audit.shortlist / audit.rows
    if audit.recall is None or chance == 1:
        return Verdict.TOO_FEW_LABELS
    if audit.recall.low > chance:
        return Verdict.USEFUL
    could_be_good = audit.recall.high >= min(2 * chance, (1 + chance) / 2)
    return Verdict.TOO_FEW_LABELS if could_be_good else Verdict.NO_BETTER_THAN_CHANCE


def n_labels(quality: Quality) -> int:
    """The independent rows on the scarcer side of the headline figure."""
    return round(float(quality.curve.sizes[list(quality.pair)].min()))


def measured_by_labels(quality: Quality | None) -> bool:
    """Whether the held-out labels alone show the list to be better than chance."""
    return quality is not None and quality.learned and n_labels(quality) > _NEVER_ENOUGH


def _measured_with_review(quality: Quality | None, review: ReviewRecord) -> bool:
    """The two AUCs rest on different labels, so their evidence adds up (Stouffer's method)."""
    if review.confirms or quality is None or review.auc is None or review.found <= _NEVER_ENOUGH:
        return review.confirms
    evidence = sum((auc.value - 0.5) / max(auc.value - auc.low, 1e-9) for auc in (quality.auc, review.auc))
    return evidence / math.sqrt(2) > 1
