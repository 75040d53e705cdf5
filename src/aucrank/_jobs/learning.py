"""Fitting a --method on a table's features, with out-of-fold figures for it."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
from sklearn.base import clone

import aucrank
from aucrank._core.labels import U, judged_pair
from aucrank._core.matrices import take_rows
from aucrank._core.rows import Rows, Source
from aucrank._core.sampling import draw_sample, rows_represented
from aucrank._core.types import Floats, Ints
from aucrank._estimators.auto import AutoRanker
from aucrank._estimators.base import Ranker
from aucrank._estimators.online import LossRanker
from aucrank._estimators.pairwise import PairwiseRanker
from aucrank._evaluation.intervals import Estimate
from aucrank._evaluation.quality import OutOfFold, Quality, assess
from aucrank._jobs.methods import METHODS
from aucrank._jobs.options import Learning
from aucrank._reporting.selection import Selection, sampling_note
from aucrank._training.assessment import assess_out_of_fold
from aucrank._training.sample import prepare_sample
from aucrank._validation.cross_fitting import RowScorer
from aucrank._validation.fold_keys import observation_keys
from aucrank._validation.periods import earlier_and_later

# The most rows of each group that a fold's model learns from. Each fold repeats all of the tuning.
_FOLD_ROWS = 4000
# An iterative solver tunes on fewer folds there, which halves the cost.
_INNER_FOLDS = 3
_LEAST_FORWARD_ROWS = 5


@dataclass(frozen=True)
class Learned:
    ranker: Ranker
    # None where no random labels can be held out.
    out_of_fold: OutOfFold | None
    quality: Quality | None
    # Sentences on how the model was made.
    details: list[str]
    # Only the blend has one.
    selection: Selection | None = None


def new_ranker(learning: Learning) -> Ranker:
    method = METHODS[learning.method]
    ranker: Ranker = getattr(aucrank, method.estimator)(**method.arguments, random_state=learning.seed)
    return ranker


def learn(source: Source, sample: Rows, learning: Learning) -> Learned:
    ranker = new_ranker(learning)
    learned = _learn(ranker, source, sample, learning)
    if sample.times is None or learned.quality is None:
        return learned
    return replace(learned, quality=replace(learned.quality, auc_forward=_judge_forwards(ranker, sample)))


def _learn(ranker: Ranker, source: Source, sample: Rows, learning: Learning) -> Learned:
    if isinstance(ranker, AutoRanker):  # It judges itself as it learns.
        ranker.set_params(time_budget=learning.time_budget, compact=learning.compact)._fit_source(source, sample=sample)
        return Learned(ranker, ranker.out_of_fold_, ranker.quality_, ranker.selection_.details(), ranker.selection_)
    out_of_fold, quality = _judge(ranker, sample, source.counts, learning.seed)
    notes = [sampling_note(sample.counts, source.counts)]
    if sample.counts[:U].max() > 1.5 * _FOLD_ROWS:
        notes.append(f"The figures may be a little low: each fold learned from at most {_FOLD_ROWS:,} rows of a group.")
    return Learned(ranker._fit_source(source, sample=sample), out_of_fold, quality, [note for note in notes if note])


def _judge(ranker: Ranker, drawn: Rows, counts: Floats, seed: int) -> tuple[OutOfFold | None, Quality | None]:
    sample = prepare_sample(drawn, seed)
    if not sample.folds:
        return None, None
    if isinstance(ranker, LossRanker) or (isinstance(ranker, PairwiseRanker) and drawn.is_sparse):
        ranker = clone(ranker).set_params(n_folds=_INNER_FOLDS)

    def train_without(held_out: Ints) -> RowScorer:
        training = drawn.take(np.flatnonzero(~np.isin(sample.merged_into, held_out)))
        scorer = clone(ranker)._fit_source(draw_sample(training, seed, _FOLD_ROWS)).scorer_
        return lambda rows: np.asarray(scorer.score(take_rows(sample.X, rows)))

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Those of a fold's model are not about the one that the user gets.
        scores = sample.folds.cross_fit(train_without)
    return assess_out_of_fold(sample, scores, rows_represented(drawn, counts))


def _judge_forwards(ranker: Ranker, drawn: Rows) -> Estimate | None:
    """The AUC on the later labels of a model of the earlier ones, or None where either are too few."""
    drawn = drawn.before_review()
    earlier, later = (drawn.take(np.flatnonzero(rows)) for rows in earlier_and_later(drawn))
    pair = list(judged_pair(drawn.counts))
    if min(*earlier.counts[pair], *later.counts[pair]) < _LEAST_FORWARD_ROWS:
        return None
    ranker = clone(ranker).set_params(**{"compact": False} if isinstance(ranker, AutoRanker) else {})
    with warnings.catch_warnings(action="ignore"):
        scores = ranker._fit_source(earlier).scorer_.score(later.X)
    clusters = observation_keys(later)[1]
    return assess(later.groups, scores, weights=later.weights, clusters=clusters, out_of_fold=False).auc
