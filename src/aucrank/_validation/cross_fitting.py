"""Holding out each fold in turn: for every row's out-of-fold score, or for each candidate's merit."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from aucrank._core.labels import P, group_totals
from aucrank._core.rows import Rows
from aucrank._core.types import Floats, Ints
from aucrank._validation.folds import FoldPlan
from aucrank._validation.merit import Merit

# From row numbers to their scores: a vector, or one column for each candidate.
RowScorer = Callable[[Ints], Floats]

_REFERENCE_ROWS = 600


@dataclass(frozen=True)
class Folds:
    """A fold plan applied to rows in memory."""

    # Each fold's row numbers. Empty where holding one out would leave no two groups to learn from.
    held_out: list[Ints]
    # A random sample, on which every model's scores are standardized so that folds and models can be compared.
    reference: Ints

    @staticmethod
    def of(rows: Rows, plan: FoldPlan, shuffled: Ints) -> "Folds":
        """`shuffled` holds the row numbers in a random order."""
        fold_of_row = plan.of(rows.fold_keys)
        held_out: list[Ints] = [np.flatnonzero(fold_of_row == fold) for fold in np.unique(fold_of_row)]
        if not all(_can_train(rows, fold) for fold in held_out):
            held_out = []
        return Folds(held_out, shuffled[:_REFERENCE_ROWS])

    def __len__(self) -> int:
        return len(self.held_out)

    def cross_fit(self, train_without: Callable[[Ints], RowScorer]) -> Floats:
        """Score each row with the model that was trained without its fold."""
        return self.pooled(map(train_without, self.held_out))

    def pooled(self, models: Iterable[RowScorer]) -> Floats:
        """The out-of-fold scores, given each fold's model."""
        parts = [
            standardized(score(rows), score(self.reference)) for rows, score in zip(self.held_out, models, strict=True)
        ]
        return np.asarray(np.concatenate(parts)[np.concatenate(self.held_out).argsort()])


def cross_validate(
    rows: Rows, plan: FoldPlan, path: Callable[[int, Ints], Iterator[Floats]], max_fpr: float | None = None
) -> Iterator[Floats]:
    """Each candidate's merit over the folds, for one step of a path of settings at a time.

    `path(fold, held_out)` yields for each step the held-out rows' scores, one row for each candidate. Steps are trained
    only as they are asked for. There are none where no fold can be judged.
    """
    fold_of_row, merits, paths = plan.of(rows.fold_keys), [], []
    for fold in range(plan.n_folds):
        held_out = np.flatnonzero(fold_of_row == fold)
        weights = None if rows.weights is None else rows.weights[held_out]
        merit = Merit(rows.groups[held_out], weights, with_positives=bool(plan.distinct[P] > 1))
        if merit.precision and _can_train(rows, held_out):
            merits.append(merit)
            paths.append(path(fold, held_out))
    for step in zip(*paths, strict=True):
        by_fold = [
            [merit.of(scores, max_fpr) for scores in candidates] for merit, candidates in zip(merits, step, strict=True)
        ]
        yield np.average(by_fold, axis=0, weights=[merit.precision for merit in merits])


def standardized(scores: Floats, reference: Floats) -> Floats:
    return np.asarray((scores - reference.mean(axis=0)) * inverse_spread(reference))


def centre_and_spread(scores: Floats, weights: Floats | None = None) -> tuple[float, float]:
    """The mean, and the standard deviation or 0 where that is only rounding."""
    centre = float(np.average(scores, weights=weights))
    spread = float(np.sqrt(np.average(np.square(scores - centre), weights=weights)))
    return centre, spread if spread > 1e-9 * abs(centre) else 0.0


def inverse_spread(scores: Floats) -> Floats:
    """1 over each column's standard deviation, or 0 where that is only rounding."""
    spread = scores.std(axis=0)
    real = spread > 1e-9 * np.abs(scores).max(axis=0)
    return np.asarray(np.divide(1, spread, out=np.zeros_like(spread), where=real))


def _can_train(rows: Rows, held_out: Ints) -> bool:
    counted = held_out if rows.weights is None else held_out[rows.weights[held_out] > 0]
    return bool(np.count_nonzero(rows.counts - group_totals(rows.groups[counted])) > 1)
