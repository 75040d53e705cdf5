"""Fitting a --method on a table's features, with out-of-fold figures for it."""

import warnings
from dataclasses import dataclass, replace

import numpy as np

from aucrank._core.labels import judged_pair, require_two_groups
from aucrank._core.protocols import Scorer
from aucrank._core.rows import Rows, Source
from aucrank._core.sampling import draw_sample
from aucrank._core.types import Matrix
from aucrank._estimators.blending import learn_blend
from aucrank._evaluation.intervals import Estimate
from aucrank._evaluation.quality import OutOfFold, Quality, assess
from aucrank._jobs.options import Learning
from aucrank._reporting.selection import Selection
from aucrank._training.intercept import fit_intercept
from aucrank._validation.fold_keys import observation_keys
from aucrank._validation.periods import earlier_and_later

_LEAST_FORWARD_ROWS = 5


@dataclass(frozen=True)
class Learned:
    scorer: Scorer
    intercept: float
    # None where no random labels can be held out.
    out_of_fold: OutOfFold | None
    quality: Quality | None
    # Sentences on how the model was made.
    details: list[str]
    # Only the blend has one.
    selection: Selection | None = None
    # Of a single method: the rows on which the held-out scores were standardized.
    reference: Matrix | None = None


def learn(source: Source, sample: Rows, learning: Learning) -> Learned:
    require_two_groups(source.counts)
    learned = (_learn_blend if learning.method == "auto" else _learn_single)(source, sample, learning)
    if sample.times is None or learned.quality is None:
        return learned
    return replace(learned, quality=replace(learned.quality, auc_forward=_judge_forwards(sample, learning)))


def _learn_blend(source: Source, sample: Rows, learning: Learning) -> Learned:
    """It judges itself as it learns."""
    scorer, selection, out_of_fold, quality = learn_blend(
        source, sample, learning.seed, learning.time_budget, learning.compact
    )
    return Learned(
        scorer, fit_intercept(scorer, sample, source.counts), out_of_fold, quality, selection.details(), selection
    )


def _learn_single(source: Source, sample: Rows, learning: Learning) -> Learned:
    from aucrank._jobs.single_method import judge, new_ranker, notes_on_judging  # Imports scikit-learn.

    ranker = new_ranker(learning)
    out_of_fold, quality, reference = judge(ranker, sample, source.counts, learning.seed)
    ranker._fit_source(source, sample=sample)
    notes = notes_on_judging(sample, source.counts)
    return Learned(ranker.scorer_, ranker.intercept_, out_of_fold, quality, notes, reference=reference)


def _scorer_of(rows: Rows, learning: Learning) -> Scorer:
    if learning.method == "auto":
        return learn_blend(rows, draw_sample(rows, learning.seed), learning.seed, learning.time_budget, False)[0]
    from aucrank._jobs.single_method import new_ranker

    return new_ranker(learning)._fit_source(rows).scorer_


def _judge_forwards(drawn: Rows, learning: Learning) -> Estimate | None:
    """The AUC on the later labels of a model of the earlier ones, or None where either are too few."""
    drawn = drawn.before_review()
    earlier, later = (drawn.take(np.flatnonzero(rows)) for rows in earlier_and_later(drawn))
    pair = list(judged_pair(drawn.counts))
    if min(*earlier.counts[pair], *later.counts[pair]) < _LEAST_FORWARD_ROWS:
        return None
    with warnings.catch_warnings(action="ignore"):
        scores = _scorer_of(earlier, learning).score(later.X)
    clusters = observation_keys(later)[1]
    return assess(later.groups, scores, weights=later.weights, clusters=clusters, out_of_fold=False).auc
