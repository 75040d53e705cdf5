"""A forest of randomized trees that estimates the log ratio of two densities. All trees grow at once, level by level.

A cut falls at random between one upper and one lower row of its node. So a far tail is cut off as easily as in an
isolation forest, and no column is ever sorted.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aucrank._core.types import Bools, Floats, Ints
from aucrank._features.forest_scorer import MOST_DEPTH, ForestScorer, Trees

# The fewest lower rows, and the most upper rows, that a tree's cuts come from.
_LEAST_LOWER, _MOST_UPPER = 36, 400
# At each cut, so many labels are taken to divide as the lower side does. It pulls small leaves towards their parents.
_PRIOR_LABELS = 2.0


@dataclass(frozen=True)
class Forest:
    scorer: ForestScorer
    # Each row's score from all trees, and in a column for each fold from only the trees that did not see that fold.
    scores: Floats
    without_fold: Floats


@dataclass(frozen=True)
class Growth:
    n_trees: int
    # The lower rows that a tree's cuts come from, for each upper one.
    ratio: float
    # The columns to draw from, with repeats for those that are to be drawn more often, and the cuts tried at a node.
    columns: Ints
    n_tried: int


def grow_forest(
    X: Floats, upper: Floats, lower: Floats, folds: Sequence[Ints], n_labels: float, growth: Growth, seed: int
) -> Forest:
    """`upper` and `lower` are each row's shares of the two sides. Each tree does without one of the `folds`, if any.

    A tree's cuts come from a few rows, and its values from every row that it sees. So a large side costs little.
    """
    random, X = np.random.default_rng(seed), np.ascontiguousarray(X)
    is_seen = np.ones((len(X), growth.n_trees), dtype=bool)
    for fold, held_out in enumerate(folds):
        is_seen[held_out, fold :: len(folds)] = False
    n_upper = min(int(np.ceil(n_labels)), _MOST_UPPER)
    n_lower = max(round(growth.ratio * n_upper), _LEAST_LOWER)
    drawn = [_drawn(shares, count, is_seen, random) for shares, count in ((upper, n_upper), (lower, n_lower))]
    rows, cells = np.append(drawn[0][0], drawn[1][0]), np.append(2 * drawn[0][1], 2 * drawn[1][1] + 1)
    trees, levels = _grow(X, rows, cells, np.array([1, n_upper / n_lower]), growth, random)

    leaves = trees.leaves(X)

    def masses(shares: Floats) -> Floats:
        rows = np.flatnonzero(shares)
        seen = shares[rows, None] * is_seen[rows]
        seen *= n_labels / np.maximum(seen.sum(axis=0), 1e-300)
        return np.asarray(np.bincount(leaves[rows].ravel(), seen.ravel(), len(trees.cuts)), dtype=np.float64)

    values = _log_ratios(trees.children, levels, masses(upper), masses(lower), 3 * n_labels / len(X))
    scores = values[leaves]
    without_fold = [scores[:, fold :: len(folds)].mean(axis=1) for fold in range(len(folds))]
    return Forest(ForestScorer(trees, values), scores.mean(axis=1), np.transpose(without_fold))


def _drawn(shares: Floats, count: int, is_seen: Bools, random: np.random.Generator) -> tuple[Ints, Ints]:
    """For each tree, one row from each of `count` equal stretches of the shares, if it sees that row; and the tree."""
    members = np.flatnonzero(shares)
    reached = shares[members].cumsum()
    points = (np.arange(count)[:, None] + random.random((count, is_seen.shape[1]))) * (reached[-1] / count)
    rows = members[reached[:-1].searchsorted(points)]
    places, trees = np.nonzero(np.take_along_axis(is_seen, rows, axis=0))
    return rows[places, trees], trees


def _grow(
    X: Floats, rows: Ints, cells: Ints, weights: Floats, growth: Growth, random: np.random.Generator
) -> tuple[Trees, list[Ints]]:
    """The trees, and the nodes that each level cuts. A row's cell is twice its node in the level, plus its side."""
    parts, levels, first, n_nodes = [], list[Ints](), 0, growth.n_trees
    while n_nodes:
        counts = np.bincount(cells, minlength=2 * n_nodes).reshape(n_nodes, 2)
        is_mixed = (counts.min(axis=1) > 0) & (len(levels) < MOST_DEPTH)
        columns, cuts, children = (
            np.zeros(n_nodes, np.intp),
            np.full(n_nodes, np.inf, X.dtype),
            first + np.arange(n_nodes),
        )
        levels.append(children[is_mixed])
        if is_mixed.any():
            kept = np.flatnonzero(is_mixed[cells >> 1])
            kept = kept[cells[kept].argsort(kind="stable")]
            rows, sides, nodes = rows[kept], cells[kept] & 1, (is_mixed.cumsum() - 1)[cells[kept] >> 1]
            columns[is_mixed], cuts[is_mixed] = _best_cuts(X, rows, counts[is_mixed], weights, growth, random)
            children[is_mixed] = first + n_nodes + 2 * np.arange(len(levels[-1]))
            cells = 2 * (2 * nodes + (X[rows, columns[is_mixed][nodes]] > cuts[is_mixed][nodes])) + sides
        parts.append((columns, cuts, children))
        first, n_nodes = first + n_nodes, 2 * len(levels[-1])
    return Trees(growth.n_trees, *map(np.concatenate, zip(*parts, strict=True))), levels


def _best_cuts(
    X: Floats, rows: Ints, counts: Ints, weights: Floats, growth: Growth, random: np.random.Generator
) -> tuple[Ints, Floats]:
    """For each node, the best of a few random cuts by Gini's measure. `rows` are sorted by node and side."""
    shape = growth.n_tried, len(counts)
    starts, sizes = counts.ravel().cumsum() - counts.ravel(), counts.sum(axis=1)
    columns = growth.columns[random.integers(len(growth.columns), size=shape)]
    ends = X[rows[starts.reshape(-1, 2) + (random.random((*shape, 2)) * counts).astype(np.intp)], columns[..., None]]
    cuts = ends[..., 0] + random.random(shape, np.float32) * (ends[..., 1] - ends[..., 0])
    is_above = X.ravel().take(np.repeat(columns, sizes, axis=1) + rows * X.shape[1]) > np.repeat(cuts, sizes, axis=1)
    above = np.add.reduceat(is_above, starts, axis=1, dtype=np.int32).reshape(*shape, 2)
    purity = sum(half[..., 0] ** 2 / (half @ weights + 1e-9) for half in (above, counts - above))
    best = np.argmax(purity, axis=0), np.arange(len(counts))
    return columns[best], cuts[best]


def _log_ratios(children: Ints, levels: list[Ints], upper: Floats, lower: Floats, padding: float) -> Floats:
    """Each cut adds the log of how much more of the upper side's mass than of the lower side's took that way."""
    for nodes in reversed(levels):
        for mass in (upper, lower):
            mass[nodes] = mass[children[nodes]] + mass[children[nodes] + 1]
    values = np.zeros(len(children))
    for nodes in levels:
        for child in (children[nodes], children[nodes] + 1):
            usual = (lower[child] + padding) / (lower[nodes] + 2 * padding)
            taken = (upper[child] + _PRIOR_LABELS * usual) / (upper[nodes] + _PRIOR_LABELS)
            values[child] = values[nodes] + np.log(taken / usual)
    return values
