"""SSRankBoost (Amini, Truong and Goutte): RankBoost on labeled pairs, and on pairs that borrow their labels."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from sklearn.neighbors import NearestNeighbors

from aucrank._core.arguments import read_count, read_flag
from aucrank._core.errors import InputError
from aucrank._core.labels import GROUPS, N, P, U, judged_pair
from aucrank._core.matrices import dense, take_rows
from aucrank._core.protocols import Scorer
from aucrank._core.rows import Rows, Source, checked_columns
from aucrank._core.sampling import draw_sample
from aucrank._core.types import Bools, Floats, Ints
from aucrank._estimators.base import Ranker
from aucrank._estimators.inputs import read_tunable
from aucrank._features.scaling import Scaling, fit_scaling
from aucrank._features.stumps import StumpScorer, find_stumps
from aucrank._solvers.rankboost import boost
from aucrank._validation.cross_fitting import cross_validate
from aucrank._validation.folds import MAX_FOLDS, FoldPlan, plan_folds

# The first candidate wins a tie, and stands where nothing can be held out.
_DISCOUNTS = (0.3, 1.0, 0.0)
_MOST_CELLS = 1 << 27


@dataclass(repr=False, eq=False)
class SSRankBoost(Ranker):
    """Boost threshold stumps on E(P,N) + discount·E(P',N'), where E is the mean of exp(F(n) − F(p)) over pairs.

    P' and N' are pseudo-labeled: each labeled row lends its label to its nearest unlabeled rows. With two groups only,
    this is RankBoost on their one E. All rows are held in memory as a dense array.

    Args:
        n_estimators: The most rounds. Each adds one stump.
        n_neighbors: How many distinct unlabeled rows share a labeled row's weight, in proportion to their own.
        discount: The weight of the pseudo-labeled pairs, or "cv" to tune it.
        standardize: Whether distances use standardized columns.
        n_folds, random_state: As for `SAMULT`.

    Attributes:
        discount_: The `discount` used.
        loss_curve_: The loss before the first round, and after each.
    """

    _: KW_ONLY
    n_estimators: int = 100
    n_neighbors: int = 3
    discount: float | str = "cv"
    standardize: bool = True
    n_folds: int = 5
    random_state: Any = 0

    def _learn(self, source: Source, sample: Rows, seed: int) -> Scorer:
        n_rounds = read_count("n_estimators", self.n_estimators)
        n_neighbors = read_count("n_neighbors", self.n_neighbors)
        n_folds = read_count("n_folds", self.n_folds, least=2, most=MAX_FOLDS)
        discount = read_tunable("discount", self.discount, zero=True)
        _require_room(source)
        scaling = fit_scaling(checked_columns(source), standardize=read_flag("standardize", self.standardize))
        booster = _Booster(draw_sample(source, seed, int(source.counts.max())), scaling, n_neighbors, n_rounds)
        if discount is None:
            tunes = source.counts.all()
            discount = _best_discount(booster, sample, plan_folds(sample, n_folds, seed)) if tunes else _DISCOUNTS[0]
        scorer, self.loss_curve_ = booster.fit(discount, np.ones(len(booster.keys), dtype=bool))
        self.discount_ = discount
        return scorer


class _Booster:
    """The distinct rows, their neighbours and their stumps, which every fold and discount shares."""

    def __init__(self, rows: Rows, scaling: Scaling, n_neighbors: int, n_rounds: int) -> None:
        # Merging identical rows makes a weight equal a repeated row, and the rows' order irrelevant.
        _, first, copies = np.unique(rows.hashes, return_index=True, return_inverse=True)
        X = dense(take_rows(rows.X, first))
        weights = np.zeros((len(GROUPS), len(X)))
        np.add.at(weights, (rows.groups, copies), 1.0 if rows.weights is None else rows.weights)
        lenders: Ints = np.zeros(0, dtype=np.intp)
        borrowers = lenders
        used = np.arange(len(X))
        if rows.counts.all():
            lenders, borrowers = _nearest_unlabeled(scaling.transform(X), weights, n_neighbors)
            used = np.union1d(lenders, borrowers)
        self.keys, self._weights, self._n_rounds = rows.fold_keys[first][used], weights[:, used], n_rounds
        self._lenders, self._borrowers = used.searchsorted(lenders), used.searchsorted(borrowers)
        self._stumps = find_stumps(X[used])

    def fit(self, discount: float, training: Bools) -> tuple[StumpScorer, Floats]:
        """The model and its loss curve. Rows outside `training` neither lend nor borrow a label."""
        weights = self._weights * training
        totals = weights.sum(axis=1)
        sides: list[Floats] = [weights[list((P, N) if totals.all() else judged_pair(totals))]]
        term_weights = [1.0]
        if discount > 0 and totals.all():
            borrowed = self._borrowed(weights)
            if borrowed.any(axis=1).all():
                sides, term_weights = [*sides, borrowed], [1.0, discount]
        rounds = boost(self._stumps, np.array(sides), np.array(term_weights), self._n_rounds)
        return self._stumps.scorer(rounds.chosen, rounds.steps), rounds.losses

    def has_pairs(self, training: Bools) -> bool:
        return bool(self._weights[:, training].any(axis=1).sum() > 1)

    def _borrowed(self, weights: Floats) -> Floats:
        """Each row's weight as a pseudo-positive and as a pseudo-negative."""
        claims = weights[U][self._borrowers]
        parts = np.divide(claims, claims.sum(axis=1, keepdims=True), out=np.zeros_like(claims), where=claims > 0)
        lent = [parts * weights[group][self._lenders, None] for group in (P, N)]
        return np.array([np.bincount(self._borrowers.ravel(), part.ravel(), len(self.keys)) for part in lent])


def _nearest_unlabeled(points: Floats, weights: Floats, n_neighbors: int) -> tuple[Ints, Ints]:
    """The labeled rows, and for each its nearest unlabeled rows."""
    labeled, unlabeled = np.flatnonzero(weights[P] + weights[N]), np.flatnonzero(weights[U])
    search = NearestNeighbors(n_neighbors=min(n_neighbors, len(unlabeled))).fit(points[unlabeled])
    return labeled, unlabeled[search.kneighbors(points[labeled], return_distance=False)]


def _best_discount(booster: _Booster, sample: Rows, plan: FoldPlan) -> float:
    def path(fold: int, held_out: Ints) -> Iterator[Floats]:
        training, X = plan.of(booster.keys) != fold, take_rows(sample.X, held_out)
        if booster.has_pairs(training):
            yield np.array([booster.fit(discount, training)[0].score(X) for discount in _DISCOUNTS])
        else:
            yield np.zeros((len(_DISCOUNTS), len(held_out)))  # The fold favours no discount.

    return _DISCOUNTS[int(np.argmax(next(cross_validate(sample, plan, path), 0)))]


def _require_room(source: Source) -> None:
    n_rows = int(source.counts.sum())
    if n_rows * source.n_features > _MOST_CELLS:
        raise InputError(
            f"SSRankBoost holds every cell in memory, and {n_rows:,} rows of {source.n_features:,} columns are past "
            f"its limit of {_MOST_CELLS:,} cells. Use fewer rows or columns, or aucrank.SAMULT."
        )
