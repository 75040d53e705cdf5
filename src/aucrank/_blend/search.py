"""AutoRanker's whole fit: the blend, the handling of reviewed labels, and the account of quality."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from aucrank._blend.blend import Blend, cross_fit_families
from aucrank._blend.compact.distilling import distill
from aucrank._blend.compact.fidelity import standard_of
from aucrank._blend.compact.pool import rows_on_offer
from aucrank._blend.context import Context
from aucrank._blend.review.learner import review_scorer
from aucrank._blend.reviewed_labels import (
    guess_before_review,
    likely_found,
    negatives_crowd_the_top,
    positives_fill_the_top,
    with_review,
)
from aucrank._core.errors import InputError
from aucrank._core.labels import N, P
from aucrank._core.protocols import Scorer
from aucrank._core.rows import Rows, Source
from aucrank._core.sampling import draw_sample, representative_weights, rows_represented
from aucrank._core.threads import threads_for
from aucrank._core.types import Bools, Floats
from aucrank._evaluation.quality import OutOfFold, Quality
from aucrank._features.composed import SumScorer, WeightedScorer
from aucrank._reporting.selection import ReviewedLabels, Selection
from aucrank._training.assessment import assess_out_of_fold
from aucrank._training.sample import prepare_sample
from aucrank._validation.weighted_labels import WeightedLabels

# With more unlabeled rows than this for each labeled one, the labels alone limit what can be learned.
_UNLABELED_PER_LABEL, _LEAST_UNLABELED = 60, 6000
# With a smaller share of the final model, the blend would only slow the scoring.
_LEAST_SHARE = 0.05
# Scoring so many rows takes longer than teaching a smaller compact model.
_ROWS_TO_SHRINK_FOR = 500_000


@dataclass(frozen=True)
class _Plan:
    blend: Blend
    # What the final models learn from.
    labels: WeightedLabels
    # The sample's rows that the figures may count.
    counted: Bools
    review: ReviewedLabels | None


def fit_blend(
    source: Source, drawn: Rows, seed: int, deadline: float, *, compact: bool
) -> tuple[Scorer, Selection, OutOfFold | None, Quality | None]:
    """Learn from a sample of `source`. There are no figures where no random labels can be held out."""
    offered, random_counts = drawn, drawn.before_review().counts
    unlabeled = max(_UNLABELED_PER_LABEL * int(random_counts[P] or random_counts[N]), _LEAST_UNLABELED)
    drawn = draw_sample(drawn, seed, (len(drawn), len(drawn), unlabeled))
    represented = rows_represented(drawn, source.counts)
    with threads_for(16 * len(drawn)):
        sample = prepare_sample(replace(drawn, weights=representative_weights(drawn, source.counts)), seed)
        plan = _plan(Context(sample, source, deadline), represented)
        blend, sample = plan.blend, plan.blend.sample
        scorer, out_of_fold, quality = _final_scorer(plan, drawn, seed), None, None
        if sample.folds and plan.counted.any():
            out_of_fold, quality = assess_out_of_fold(sample, blend.out_of_fold_scores, represented, plan.counted)
    sampled, counts = (tuple(map(int, counts)) for counts in (drawn.counts, source.counts))
    is_known = bool(
        sample.folds and not plan.review and positives_fill_the_top(sample.labels, blend.out_of_fold_scores)
    )
    selection = Selection(blend.members(), len(sample.folds), sampled, counts, blend.skipped, plan.review, is_known)
    if compact:
        offered = rows_on_offer(source, offered, seed)
        weights, standard = representative_weights(offered, source.counts), standard_of(out_of_fold, quality)
        change = None if _n_reviewed(drawn) else partial(blend.change_by_chance, plan.labels)
        shrinks = bool(source.counts.sum() >= _ROWS_TO_SHRINK_FOR)
        scorer, compaction = distill(
            scorer, sample, offered, weights, standard, deadline, change_by_chance=change, shrinks=shrinks
        )
        selection = replace(selection, compaction=compaction)
    return scorer, selection, out_of_fold, quality


def _n_reviewed(drawn: Rows) -> int:
    """The reviewed rows that the review loop's model would learn from. Without positives, it can learn from none."""
    return 0 if drawn.reviewed is None or not drawn.counts[P] else int(np.count_nonzero(drawn.reviewed))


def _final_scorer(plan: _Plan, drawn: Rows, seed: int) -> Scorer:
    """After a declared review it is the review loop's model, with the blend beside it while random labels count."""
    if not (n_reviewed := _n_reviewed(drawn)):
        return plan.blend.freeze(plan.labels)
    random = drawn.before_review().counts[P]
    share = float(random / (random + n_reviewed))
    reviewing = review_scorer(drawn, seed)
    if share < _LEAST_SHARE:
        return reviewing
    return SumScorer((WeightedScorer(share, plan.blend.freeze(plan.labels)), WeightedScorer(1 - share, reviewing)))


def _plan(context: Context, represented: Floats) -> _Plan:
    """Weigh and judge the candidates with reviewed rows among the unlabeled, where they were when the list was made.

    The review was steered by the positives that are held out, so its labels would give those away.
    """
    sample = context.sample
    drawn, labels, every_row = sample.drawn, sample.labels, np.ones(len(sample), dtype=bool)
    reviewed = np.zeros(len(drawn), dtype=bool) if drawn.reviewed is None else drawn.reviewed
    found, rejected = (np.bincount(sample.merged_into, reviewed & (drawn.groups == group)) > 0 for group in (P, N))

    def counted_review(positives: Bools, negatives: Bools, *, declared: bool) -> ReviewedLabels:
        counts = (round(float(represented @ rows[sample.merged_into])) for rows in (positives, negatives))
        return ReviewedLabels(declared, *counts)

    def blend_of(changed: WeightedLabels) -> Blend:
        return _checked_blend(Context(replace(sample, labels=changed), None, context.deadline))

    review = counted_review(found, rejected, declared=True) if reviewed.any() else None
    if found.any() and not labels.sizes[P]:  # The review's positives are all that there is to learn from.
        labels = with_review(labels, found, rejected)
        return _Plan(blend_of(labels), labels, ~every_row, review)

    blend = blend_of(labels) if review else _checked_blend(context)
    if sample.folds and labels.sizes.all():
        scores = blend.scores_without_negatives()
        if negatives_crowd_the_top(labels, scores):  # A review that nobody declared.
            suspects, negatives = likely_found(labels, scores), labels.groups == N
            earlier, hidden = guess_before_review(labels, suspects)
            final = with_review(earlier, hidden | found, negatives | rejected)
            review = counted_review(suspects, negatives, declared=False)
            return _Plan(blend_of(earlier), final, ~(suspects | negatives), review)
    return _Plan(blend, with_review(labels, found, rejected) if review else labels, every_row, review)


def _checked_blend(context: Context) -> Blend:
    if np.count_nonzero(context.sample.labels.sizes) < 2:
        raise InputError(
            "Every negative came from a review and there are no positives, which leaves nothing to learn from. "
            "Label some positives, or some rows drawn at random."
        )
    return cross_fit_families(context)
