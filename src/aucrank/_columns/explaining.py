"""Why a row scores as it does, for any model: put a column's usual values in its place, and score again."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np
from scipy import sparse

from aucrank._columns.cells import Cells
from aucrank._columns.column import Column
from aucrank._columns.schema import Schema, side_by_side
from aucrank._core.matrices import dense, is_sparse
from aucrank._core.threads import spans
from aucrank._core.types import Floats, Ints, Matrix
from aucrank._io.table import Block

ScoreFunction: TypeAlias = Callable[[Matrix], Floats]

_ROWS_AT_ONCE = 4096
# Each usual value costs one more scoring of the rows. One that is far rarer than the commonest is not worth that.
_MOST_VALUES, _LEAST_RATIO = 4, 0.05


@dataclass(frozen=True)
class _ScoredBlock:
    X: Matrix
    scores: Floats
    score: ScoreFunction

    def drop(self, rows: Ints, span: slice, replacement: Matrix) -> Floats:
        """How much lower the rows score with other features in `span`."""
        X = self.X[rows]
        if is_sparse(X):
            X = sparse.hstack([X[:, : span.start], replacement, X[:, span.stop :]], format="csr")
        else:
            X[:, span] = dense(replacement)
        return self.scores[rows] - self.score(X)


def reasons(schema: Schema, score: ScoreFunction, block: Block, n: int) -> list[tuple[str, ...]]:
    """For each row, up to n columns that raise its score, strongest first: "tenure = 2 (typical 29)"."""
    scored = _scored(schema, score, block)
    effects = _column_effects(schema, scored)
    found: list[list[tuple[float, str]]] = [[] for _ in scored.scores]
    strongest = np.argsort(-effects, axis=1, kind="stable")[:, :n]
    for j in np.unique(strongest).tolist():
        column, rows = schema.columns[j], np.flatnonzero((strongest == j).any(axis=1) & (effects[:, j] > 0))
        drop = partial(_drop_with_cells, scored, column, schema.spans[column.name], rows)
        texts = column.explain(block.frame[column.name].gather(rows), schema.rows, drop)
        for row, text in zip(rows.tolist(), texts, strict=True):
            found[row].append((effects[row, j], text))
    for row, name, value, effect in _sparse_effects(schema, scored):
        if effect > 0:
            found[row].append((effect, f"{name} = {value:.6g} (instead of 0)"))
    return [tuple(text for _, text in sorted(pairs, key=lambda pair: -pair[0])[:n]) for pairs in found]


def importances(schema: Schema, score: ScoreFunction, sample: Block) -> dict[str, float]:
    """Each column's share of the mean absolute change in score that its usual values make, largest first."""
    scored = _scored(schema, score, sample)
    sizes = dict(zip(schema.names, np.abs(_column_effects(schema, scored)).sum(axis=0).tolist(), strict=True))
    for _, name, _, effect in _sparse_effects(schema, scored):
        sizes[name] = sizes.get(name, 0.0) + abs(effect)
    total = sum(sizes.values()) or 1.0
    return {name: size / total for name, size in sorted(sizes.items(), key=lambda item: -item[1])}


def _scored(schema: Schema, score: ScoreFunction, block: Block) -> _ScoredBlock:
    X = schema.transform(block)
    return _ScoredBlock(X, score(X) if X.shape[0] else np.zeros(0), score)


def _drop_with_cells(scored: _ScoredBlock, column: Column, span: slice, rows: Ints, some: Ints, cells: Cells) -> Floats:
    return scored.drop(rows[some], span, side_by_side(column.encode(cells)))


def _commonest(values: Cells, counts: list[int]) -> tuple[Cells, Floats]:
    """A few values and their weights. Against the commonest alone, that value itself could never be a reason."""
    order = np.argsort(np.negative(counts), kind="stable")[:_MOST_VALUES]
    weights = np.take(counts, order)
    kept = weights >= _LEAST_RATIO * weights[0]
    return values[order[kept]], weights[kept] / weights[kept].sum()


def _column_effects(schema: Schema, scored: _ScoredBlock) -> Floats:
    effects = np.zeros((len(scored.scores), len(schema.columns)))
    for j, (column, span) in enumerate(zip(schema.columns, schema.spans.values(), strict=True)):
        cells, weights = _commonest(*column.usual(schema.rows))
        own, usual = sparse.csr_array(scored.X[:, span]), side_by_side(column.encode(cells))
        for i, weight in enumerate(weights):
            changed = np.flatnonzero(np.diff((own - usual[np.full(len(effects), i)]).indptr))
            for batch in spans(len(changed), _ROWS_AT_ONCE):
                rows = changed[batch]
                effects[rows, j] += weight * scored.drop(rows, span, usual[np.full(len(rows), i)])
    return effects


def _sparse_effects(schema: Schema, scored: _ScoredBlock) -> Iterator[tuple[int, str, float, float]]:
    """(row, name, value, effect) for each nonzero feature of a LIBSVM file."""
    if schema.sparse is None:
        return
    span = slice(schema.width - len(schema.sparse.indices), schema.width)
    features = sparse.csr_array(scored.X[:, span])
    entries = features.tocoo()
    for batch in spans(entries.nnz, _ROWS_AT_ONCE):
        rows, places, values = entries.row[batch], entries.col[batch], entries.data[batch]
        removed = sparse.csr_array((values, (np.arange(len(rows)), places)), (len(rows), features.shape[1]))
        effects = scored.drop(rows, span, features[rows] - removed)
        names = (f"feature {index}" for index in schema.sparse.indices[places])
        yield from zip(rows.tolist(), names, values * schema.sparse.largest[places], effects.tolist(), strict=True)
