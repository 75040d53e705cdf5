"""Each --method: its estimator, and out-of-fold figures for it."""

import warnings
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial

import numpy as np

from aucrank._core.labels import GROUP_NAMES, U
from aucrank._core.protocols import Scorer
from aucrank._core.sources import Rows, Source, draw_sample
from aucrank._core.types import Floats, Ints
from aucrank._estimators.auto import AutoRanker
from aucrank._estimators.base import Ranker
from aucrank._estimators.boosted import BoostedRanker
from aucrank._estimators.k_hyperplane import KHyperplane
from aucrank._estimators.kernel import KernelRankSVM
from aucrank._estimators.pairwise import PairwiseRanker
from aucrank._estimators.ranksvm import RankSVM
from aucrank._estimators.samult import SAMPURA, SAMULT
from aucrank._evaluation.quality import Quality, assess
from aucrank._jobs.options import Learning
from aucrank._selection.baseline import baseline_scores
from aucrank._selection.cross_fitting import cross_fit
from aucrank._selection.folds import plan_folds

# The schema has scaled the columns, and scaling again would blow up rare categories and n-grams.
_RANKERS: dict[str, Callable[..., Ranker]] = {
    "samult": partial(SAMULT, standardize=False),
    "sampura": partial(SAMPURA, standardize=False),
    "ranksvm": partial(RankSVM, standardize=False),
    "k-hyperplane": partial(KHyperplane, standardize=False),
    "kernel": partial(KernelRankSVM, standardize=False),
    "boosted": BoostedRanker,
    "additive": partial(SAMULT, features="additive", standardize=False),
}
# The most rows of each group that a fold's model learns from. Each fold repeats all of the tuning.
_FOLD_ROWS = 4000
# An iterative solver tunes on fewer folds there, which halves the cost.
_INNER_FOLDS = 3


@dataclass(frozen=True)
class Learned:
    scorer: Scorer
    intercept: float
    quality: Quality | None
    notes: tuple[str, ...]
    choices: tuple[tuple[str, float, float | None], ...] = ()


def learn_blend(source: Source, reviewed: Collection[int], learning: Learning) -> Learned:
    """`reviewed` holds the positions of the rows that a review labeled."""
    mask = None
    if reviewed:
        mask = np.zeros(int(source.counts.sum()), dtype=bool)
        mask[list(reviewed)] = True
    ranker = AutoRanker(time_budget=learning.time_budget, random_state=learning.seed)
    ranker._fit_source(source, reviewed=mask)
    choices = tuple((member.family, member.weight, member.auc) for member in ranker.selection_.members)
    return Learned(ranker.scorer_, ranker.intercept_, ranker.quality_, tuple(ranker.selection_.sentences()), choices)


def learn_single(source: Source, sample: Rows, reviewed: int, learning: Learning) -> Learned:
    """Any other method. The source and its sample have the `reviewed` rows among the unlabeled."""
    make = partial(_RANKERS[learning.method], random_state=learning.seed)
    quality = _quality(make, sample, source.counts, learning.seed)
    ranker = make()._fit_source(source, sample=sample)
    return Learned(ranker.scorer_, ranker.intercept_, quality, _notes(source, sample, reviewed))


def _quality(make: Callable[[], Ranker], sample: Rows, counts: Floats, seed: int) -> Quality | None:
    baseline = baseline_scores(sample, seed)
    if baseline is None or plan_folds(sample, 2, seed).n_folds < 2:
        return None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Those of a fold's model are not about the one that the user gets.
        scores = cross_fit(sample, partial(_train_fold, make, sample, seed), seed=seed)
    return assess(sample.groups, scores, clusters=sample.hashes, baseline_scores=baseline, counts=counts)


def _train_fold(make: Callable[[], Ranker], sample: Rows, seed: int, training: Ints) -> Callable[[Ints], Floats]:
    ranker = make()
    iterative = isinstance(ranker, RankSVM | KHyperplane | KernelRankSVM) or sample.is_sparse
    if iterative and isinstance(ranker, PairwiseRanker):
        ranker.n_folds = _INNER_FOLDS
    scorer = ranker._fit_source(draw_sample(sample.take(training), seed, _FOLD_ROWS)).scorer_
    return lambda rows: scorer.score(sample.take(rows).X)


def _notes(source: Source, sample: Rows, reviewed: int) -> tuple[str, ...]:
    notes = []
    if not np.array_equal(source.counts, sample.counts):
        drawn = zip(sample.counts, source.counts, GROUP_NAMES, strict=True)
        shares = " and ".join(f"{few:,.0f} of the {many:,.0f} {name}" for few, many, name in drawn if few < many)
        notes.append(f"The model was tuned and judged on a uniform sample: {shares} rows.")
    if sample.counts[:U].max() > 1.5 * _FOLD_ROWS:
        notes.append(f"The figures may be a little low: each fold learned from at most {_FOLD_ROWS:,} rows of a group.")
    if reviewed:
        notes.append(
            f"The {reviewed:,} reviewed rows are no random sample, so this method learns and is judged as if they "
            "were unlabeled. They stay off the list. --method auto can use their labels."
        )
    return tuple(notes)
