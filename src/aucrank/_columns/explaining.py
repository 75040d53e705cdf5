"""Why a row scores as it does, for any model: put a column's usual values in its place, and score again."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import polars as pl
from scipy import sparse

from aucrank._columns.cells import Cells, keys_of, shorten
from aucrank._columns.kinds import Text
from aucrank._columns.schema import Schema, side_by_side
from aucrank._columns.usual import compare, usual_cells
from aucrank._core.matrices import dense, is_sparse
from aucrank._core.types import Floats, Ints, Matrix
from aucrank._io.table import Block

Score: TypeAlias = Callable[[Matrix], Floats]

_ROWS_AT_ONCE = 4096
_WORDS_TRIED, _WORDS_SHOWN = 60, 3


@dataclass(frozen=True)
class _Scored:
    X: Matrix
    scores: Floats
    score: Score

    def loss(self, rows: Ints, span: slice, replacement: Matrix) -> Floats:
        """How much lower the rows score with other features in `span`."""
        X = self.X[rows]
        if is_sparse(X):
            X = sparse.hstack([X[:, : span.start], replacement, X[:, span.stop :]], format="csr")
        else:
            X[:, span] = dense(replacement)
        return self.scores[rows] - self.score(X)


def reasons(schema: Schema, score: Score, block: Block, n: int) -> list[tuple[str, ...]]:
    """For each row, up to n columns that raise its score, strongest first: "tenure = 2 (typical 29)"."""
    scored = _scored(schema, score, block)
    effects = _column_effects(schema, scored)
    found: list[list[tuple[float, str]]] = [[] for _ in scored.scores]
    strongest = np.argsort(-effects, axis=1, kind="stable")[:, :n]
    for j, (column, span) in enumerate(zip(schema.columns, schema.spans.values(), strict=True)):
        rows = np.flatnonzero((strongest == j).any(axis=1) & (effects[:, j] > 0))
        cells = block.frame[column.name].gather(rows)
        if isinstance(column, Text):
            texts = _name_words(column, cells, scored, rows, span)
        else:
            texts = compare(column, cells, schema.rows)
        for row, text in zip(rows.tolist(), texts, strict=True):
            found[row].append((effects[row, j], text))
    for row, name, value, effect in _sparse_effects(schema, scored):
        if effect > 0:
            found[row].append((effect, f"{name} = {value:.6g} (instead of 0)"))
    return [tuple(text for _, text in sorted(pairs, key=lambda pair: -pair[0])[:n]) for pairs in found]


def importances(schema: Schema, score: Score, sample: Block) -> dict[str, float]:
    """Each column's share of the mean absolute change in score that its usual values make, largest first."""
    scored = _scored(schema, score, sample)
    sizes = dict(zip(schema.names, np.abs(_column_effects(schema, scored)).sum(axis=0).tolist(), strict=True))
    for _, name, _, effect in _sparse_effects(schema, scored):
        sizes[name] = sizes.get(name, 0.0) + abs(effect)
    total = sum(sizes.values()) or 1.0
    return {name: size / total for name, size in sorted(sizes.items(), key=lambda item: -item[1])}


def _scored(schema: Schema, score: Score, block: Block) -> _Scored:
    X = schema.transform(block)
    return _Scored(X, score(X) if X.shape[0] else np.zeros(0), score)


def _column_effects(schema: Schema, scored: _Scored) -> Floats:
    effects = np.zeros((len(scored.scores), len(schema.columns)))
    for j, (column, span) in enumerate(zip(schema.columns, schema.spans.values(), strict=True)):
        cells, weights = usual_cells(column, schema.rows)
        own, usual = sparse.csr_array(scored.X[:, span]), side_by_side(column.encode(cells))
        for i, weight in enumerate(weights):
            changed = np.flatnonzero(np.diff((own - usual[np.full(len(effects), i)]).indptr))
            for batch in _batches(len(changed)):
                rows = changed[batch]
                effects[rows, j] += weight * scored.loss(rows, span, usual[np.full(len(rows), i)])
    return effects


def _sparse_effects(schema: Schema, scored: _Scored) -> Iterator[tuple[int, str, float, float]]:
    """(row, name, value, effect) for each nonzero feature of a LIBSVM file."""
    if schema.sparse is None:
        return
    span = slice(schema.width - len(schema.sparse.indices), schema.width)
    features = sparse.csr_array(scored.X[:, span])
    entries = features.tocoo()
    for batch in _batches(entries.nnz):
        rows, places, values = entries.row[batch], entries.col[batch], entries.data[batch]
        removed = sparse.csr_array((values, (np.arange(len(rows)), places)), (len(rows), features.shape[1]))
        effects = scored.loss(rows, span, features[rows] - removed)
        names = (f"feature {index}" for index in schema.sparse.indices[places])
        yield from zip(rows.tolist(), names, values * schema.sparse.largest[places], effects.tolist(), strict=True)


def _name_words(column: Text, cells: pl.Series, scored: _Scored, rows: Ints, span: slice) -> list[str]:
    """For each text, the words whose removal lowers the score most."""
    texts: list[list[str]] = [key.split(" ") if key else [] for key in keys_of(cells)]
    trials = [(i, word) for i, words in enumerate(texts) for word in list(dict.fromkeys(words))[:_WORDS_TRIED]]
    telling: list[list[tuple[float, str]]] = [[] for _ in texts]
    for batch in _batches(len(trials)):
        without = pl.Series([" ".join(w for w in texts[i] if w != word) for i, word in trials[batch]])
        features = side_by_side(column.encode(Cells(without)))
        losses = scored.loss(rows[[i for i, _ in trials[batch]]], span, features)
        for (i, word), loss in zip(trials[batch], losses, strict=True):
            telling[i].append((-loss, shorten(word)))
    # The strongest word is always named, since words may matter only together.
    best = ([word for i, (gain, word) in enumerate(sorted(words)) if gain < 0 or not i] for words in telling)
    quoted = [", ".join(f'"{word}"' for word in words[:_WORDS_SHOWN]) for words in best]
    return [f"{column.name} has {words}" if words else f"{column.name} is missing" for words in quoted]


def _batches(count: int) -> Iterator[slice]:
    return (slice(start, start + _ROWS_AT_ONCE) for start in range(0, count, _ROWS_AT_ONCE))
