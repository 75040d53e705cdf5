"""LightGBM trees on a pair risk: boosted on its gradient, or grown side by side on small balanced samples."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from aucrank._core.hashing import scramble
from aucrank._core.matrices import is_sparse
from aucrank._core.risks import Pairs
from aucrank._core.tree_library import lightgbm
from aucrank._core.types import Bools, Floats, Hashes, Ints, Matrix
from aucrank._solvers.losses import Loss, RiskAt

# Below this many cells a tree takes less time than waking a second thread.
THREADED_CELLS = 1 << 21
# The share of the rows that each tree of a forest may see.
_SEEN = 0.75
# The labeled rows' worth of each side that a leaf is taken to hold before it sees any.
_LEAF_PRIOR = 0.5


class Grower:
    """One set of binned rows, on which any number of boosters can grow."""

    def __init__(self, X: Matrix, n_bins: int, seed: int) -> None:
        self.X = sparse.csr_matrix(X) if is_sparse(X) else X
        self._settings = {
            "objective": "none",
            "max_bin": n_bins,
            "min_data_in_bin": 1,
            "min_data_in_leaf": 0,  # LightGBM only guesses a leaf's rows from its curvature, which is limited instead.
            "feature_pre_filter": False,
            "deterministic": True,
            "force_col_wise": True,
            "num_threads": 1 if X.size < THREADED_CELLS else 0,
            "seed": seed % 2**31,
            "verbosity": -1,
        }
        self._data = lightgbm().Dataset(self.X, params=self._settings).construct()
        self._splittable = any(self._data.feature_num_bin(column) > 1 for column in range(X.shape[1]))

    def booster(self, rows: Ints | None = None, **settings: Any) -> Any:
        data = self._data if rows is None else self._data.subset(rows.tolist())
        return lightgbm().Booster(self._settings | settings, data)

    def add_tree(self, booster: Any, derivatives: Any) -> None:
        """`derivatives` maps the current scores to a gradient and a curvature."""
        if self._splittable:  # LightGBM refuses a gradient when every column is constant.
            booster.update(fobj=lambda scores, _: derivatives(scores))

    def predict(self, booster: Any, rows: Ints | None = None, **options: Any) -> Any:
        X = self.X if rows is None else self.X[rows]
        return booster.predict(X, num_threads=self._settings["num_threads"], **options)


def add_boosted_trees(
    grower: Grower, booster: Any, loss: Loss, pairs: Sequence[Pairs], n_labels: float, n_trees: int
) -> None:
    """Add Newton trees on a pairwise squared hinge, scaled so that a labeled row starts with a curvature near 1."""

    def derivatives(scores: Floats) -> tuple[Floats, Floats]:
        risk = RiskAt(loss, pairs, scores)
        # As pairs clear their margin the curvature fades, and the leaves' fixed penalty would stall the descent.
        scale = n_labels / (2 * np.sqrt(max(risk.value, 1e-4)))
        return risk.gradient * scale, risk.curvature * scale

    for _ in range(n_trees):
        grower.add_tree(booster, derivatives)


@dataclass(frozen=True)
class Forest:
    model: str
    # Each row's score from all trees, and from only those that did not see it.
    scores: Floats
    held_out: Floats


def grow_forest(
    grower: Grower, upper: Floats, lower: Floats, rates: Floats, keys: Hashes, n_trees: int, **settings: Any
) -> Forest:
    """Average trees whose leaves hold the log ratio of the `upper` to the `lower` mass in them.

    A tree's splits come from each row with a chance given by `rates`, and its leaves from every row that it may see.
    So a large group costs little and is not learned by heart. Rows with equal keys are seen by the same trees.
    """
    booster = grower.booster(learning_rate=1.0, min_gain_to_split=1e-6, **settings)
    gradient, curvature = (lower - upper) / rates, (upper + lower) / rates
    seen: list[Bools] = []
    for attempt in range(n_trees):
        draws = scramble(keys, attempt) / (2.0**64 * _SEEN)
        grower.add_tree(booster, lambda _, used=draws < rates: (gradient * used, curvature * used))
        if booster.current_iteration() > len(seen):  # A tree that found no split is dropped.
            seen.append(draws < 1)

    total, unseen_total, n_unseen = np.zeros((3, len(keys)))
    leaves = grower.predict(booster, pred_leaf=True).reshape(len(keys), -1).T if seen else []
    for tree, (leaf, visible) in enumerate(zip(leaves, seen, strict=True)):
        above, below = (np.bincount(leaf, mass * visible) / _SEEN + _LEAF_PRIOR for mass in (upper, lower))
        values = np.log(above / below)
        for index, value in enumerate(values.tolist()):
            booster.set_leaf_output(tree, index, value / len(seen))
        scores = values[leaf]
        total += scores
        unseen_total += scores * ~visible
        n_unseen += ~visible
    return Forest(booster.model_to_string(), total / max(len(seen), 1), unseen_total / np.maximum(n_unseen, 1))
