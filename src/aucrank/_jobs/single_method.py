"""Fitting a --method other than the default through its estimator, and judging it on held-out rows."""

import warnings

import numpy as np
from sklearn.base import clone

import aucrank
from aucrank._core.labels import U
from aucrank._core.matrices import take_rows
from aucrank._core.rows import Rows
from aucrank._core.sampling import draw_sample, rows_represented
from aucrank._core.types import Floats, Ints, Matrix
from aucrank._estimators.base import Ranker
from aucrank._estimators.online import LossRanker
from aucrank._estimators.pairwise import PairwiseRanker
from aucrank._evaluation.quality import OutOfFold, Quality
from aucrank._jobs.methods import METHODS
from aucrank._jobs.options import Learning
from aucrank._reporting.selection import sampling_note
from aucrank._training.assessment import assess_out_of_fold
from aucrank._training.sample import prepare_sample
from aucrank._validation.cross_fitting import RowScorer

# The most rows of each group that a fold's model learns from. Each fold repeats all of the tuning.
_FOLD_ROWS = 4000
# An iterative solver tunes on fewer folds there, which halves the cost.
_INNER_FOLDS = 3


def new_ranker(learning: Learning) -> Ranker:
    method = METHODS[learning.method]
    ranker: Ranker = getattr(aucrank, method.estimator)(**method.arguments, random_state=learning.seed)
    return ranker


def judge(ranker: Ranker, drawn: Rows, counts: Floats, seed: int) -> tuple[OutOfFold | None, Quality | None, Matrix]:
    """The held-out scores, their figures, and the rows on which each fold's scores were standardized."""
    sample = prepare_sample(drawn, seed)
    reference = take_rows(sample.X, sample.folds.reference)
    if not sample.folds:
        return None, None, reference
    if isinstance(ranker, LossRanker) or (isinstance(ranker, PairwiseRanker) and drawn.is_sparse):
        ranker = clone(ranker).set_params(n_folds=_INNER_FOLDS)

    def train_without(held_out: Ints) -> RowScorer:
        training = drawn.take(np.flatnonzero(~np.isin(sample.merged_into, held_out)))
        scorer = clone(ranker)._fit_source(draw_sample(training, seed, _FOLD_ROWS)).scorer_
        return lambda rows: np.asarray(scorer.score(take_rows(sample.X, rows)))

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Those of a fold's model are not about the one that the user gets.
        scores = sample.folds.cross_fit(train_without)
    return *assess_out_of_fold(sample, scores, rows_represented(drawn, counts)), reference


def notes_on_judging(sample: Rows, counts: Floats) -> list[str]:
    notes = [sampling_note(sample.counts, counts)]
    if sample.counts[:U].max() > 1.5 * _FOLD_ROWS:
        notes.append(f"The figures may be a little low: each fold learned from at most {_FOLD_ROWS:,} rows of a group.")
    return [note for note in notes if note]
