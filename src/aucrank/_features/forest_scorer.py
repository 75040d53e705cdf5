"""A mean of trees that are plain arrays."""

import numpy as np

from aucrank._core.matrices import map_rows
from aucrank._core.records import record
from aucrank._core.types import Floats, Ints, Matrix

MOST_DEPTH = 16
# Rows that have reached their leaf are set aside after so many levels.
_LEVELS_AT_ONCE = 4


@record("trees")
class Trees:
    """Nodes in the order of their depth, the roots first. A leaf is its own child, and its cut is infinite."""

    n_trees: int
    columns: Ints
    cuts: Floats
    # A row goes to this node, or to the next one if it is above the cut.
    children: Ints

    def leaves(self, X: Floats) -> Ints:
        """Each row's leaf in each tree."""
        return np.asarray(map_rows(self._descend, X, width=self.n_trees, tail=(self.n_trees,), dtype=np.int32))

    def _descend(self, block: Floats) -> Ints:
        cells, nodes = block.ravel(), np.tile(np.arange(self.n_trees), len(block))
        starts = np.repeat(np.arange(len(block)) * block.shape[1], self.n_trees)
        leaves, places = np.empty_like(nodes), np.arange(len(nodes))
        for _ in range(MOST_DEPTH // _LEVELS_AT_ONCE):
            for _ in range(_LEVELS_AT_ONCE):
                nodes = self.children.take(nodes) + (
                    cells.take(starts + self.columns.take(nodes)) > self.cuts.take(nodes)
                )
            leaves[places] = nodes
            inside = np.flatnonzero(self.children.take(nodes) != nodes)
            nodes, starts, places = nodes.take(inside), starts.take(inside), places.take(inside)
        return leaves.reshape(len(block), -1)


@record("forest_scorer")
class ForestScorer:
    trees: Trees
    values: Floats

    def score(self, X: Matrix) -> Floats:
        return np.asarray(
            map_rows(lambda block: self.values[self.trees.leaves(block)].mean(axis=1), X, width=self.trees.n_trees)
        )
