"""What a column adds to a row's score, for any model: put its usual values in its place, and score again."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy import sparse

from aucrank._columns.cells import Cells
from aucrank._columns.column import Column
from aucrank._columns.schema import Schema, side_by_side
from aucrank._core.matrices import dense, is_sparse, stack_rows
from aucrank._core.threads import spans
from aucrank._core.types import Floats, Ints, Matrix
from aucrank._io.batching import batched_by_size

ScoreFunction: TypeAlias = Callable[[Matrix], Floats]

_ROWS_AT_ONCE = 2048
# Each usual value costs one more scoring of the rows. One that is far rarer than the commonest is not worth that.
_MOST_VALUES, _LEAST_RATIO = 4, 0.05


@dataclass(frozen=True)
class ScoredRows:
    schema: Schema
    X: Matrix
    scores: Floats
    score: ScoreFunction

    @staticmethod
    def of(schema: Schema, score: ScoreFunction, X: Matrix) -> "ScoredRows":
        return ScoredRows(schema, X, score(X) if X.shape[0] else np.zeros(0), score)

    def drop(self, column: Column, rows: Ints, cells: Cells) -> Floats:
        """How much lower the rows score with other cells in a column."""
        changed = _replaced(self.X[rows], self.schema.spans[column.name], side_by_side(column.encode(cells)))
        return self.scores[rows] - self.score(changed)

    def effects(self, wanted: Mapping[int, Ints]) -> Floats:
        """A matrix of rows by columns, filled in for the `wanted` rows of each column."""
        effects = np.zeros((len(self.scores), len(self.schema.columns)))
        # A call of the model costs as much as hundreds of rows do, so columns share one.
        for trials in batched_by_size(self._trials(wanted), lambda trial: len(trial[1]), _ROWS_AT_ONCE):
            scores = self.score(stack_rows([X for *_, X in trials]))
            for place, rows, weight, _ in trials:
                effects[rows, place] += weight * (self.scores[rows] - scores[: len(rows)])
                scores = scores[len(rows) :]
        return effects

    def sparse_effects(self) -> Iterator[tuple[int, int, float, float]]:
        """(row, feature, value, effect) for each nonzero feature of a LIBSVM file."""
        if self.schema.sparse is None:
            return
        largest = self.schema.sparse.largest
        span = slice(self.schema.width - len(largest), self.schema.width)
        features = sparse.csr_array(self.X[:, span])
        entries = features.tocoo()
        for batch in spans(entries.nnz, _ROWS_AT_ONCE):
            rows, places, values = entries.row[batch], entries.col[batch], entries.data[batch]
            removed = sparse.csr_array((values, (np.arange(len(rows)), places)), (len(rows), features.shape[1]))
            effects = self.scores[rows] - self.score(_replaced(self.X[rows], span, features[rows] - removed))
            yield from zip(rows.tolist(), places.tolist(), values * largest[places], effects.tolist(), strict=True)

    def _trials(self, wanted: Mapping[int, Ints]) -> Iterator[tuple[int, Ints, float, Matrix]]:
        """A column's place, some rows, the weight of one of its usual values, and the rows' features with it."""
        for place, rows in wanted.items():
            column = self.schema.columns[place]
            span, (cells, weights) = self.schema.spans[column.name], _commonest(*column.usual(self.schema.rows))
            usual = side_by_side(column.encode(cells))
            usual = usual if is_sparse(self.X) else dense(usual)
            for batch in spans(len(rows), _ROWS_AT_ONCE):
                X = self.X[rows[batch]]
                for i, weight in enumerate(weights):
                    others = usual[np.full(X.shape[0], i)]
                    if len(changed := np.flatnonzero((X[:, span] != others).sum(axis=1))):
                        yield place, rows[batch][changed], weight, _replaced(X[changed], span, others[changed])


def _replaced(X: Matrix, span: slice, replacement: Matrix) -> Matrix:
    """X with other features in `span`. A dense X is changed in place."""
    if is_sparse(X):
        return sparse.hstack([X[:, : span.start], replacement, X[:, span.stop :]], format="csr")
    X[:, span] = dense(replacement)
    return X


def _commonest(values: Cells, counts: list[int]) -> tuple[Cells, Floats]:
    """A few values and their weights. Against the commonest alone, that value itself could never be a reason."""
    order = np.argsort(np.negative(counts), kind="stable")[:_MOST_VALUES]
    weights = np.take(counts, order)
    kept = weights >= _LEAST_RATIO * weights[0]
    return values[order[kept]], weights[kept] / weights[kept].sum()
