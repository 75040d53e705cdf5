"""A bounded uniform sample of each group of a stream."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from aucrank._core.hashing import scramble
from aucrank._core.labels import GROUPS
from aucrank._core.matrices import dense, stored_width
from aucrank._core.records import record
from aucrank._core.rows import Rows, joined_rows
from aucrank._core.sampling import SAMPLE_ROWS, representative_weights
from aucrank._core.types import Floats, Hashes, Ints

# Wide rows are kept in smaller numbers: 32 MB a group.
_GROUP_CELLS = 1 << 22
_LEAST_ROWS = 500


@record("reservoir")
class Reservoir:
    """Each row gets a random key from its position, and the lowest keys of each group stay, in order of arrival."""

    # The most rows of one group.
    capacity: int
    # The rows of P, N and U that came, with a weight above zero.
    counts: Floats
    n_features: int
    # A dense matrix, or CSR's (data, indices, indptr).
    values: Floats | tuple[Floats, Ints, Ints]
    groups: Ints
    weights: Floats | None
    keys: Hashes

    @property
    def rows(self) -> Rows:
        if isinstance(self.values, tuple):
            return Rows(sparse.csr_array(self.values, (len(self.groups), self.n_features)), self.groups, self.weights)
        return Rows(self.values, self.groups, self.weights)

    @property
    def is_complete(self) -> bool:
        return bool(len(self.groups) == self.counts.sum())

    def beside(self, batch: Rows) -> Rows:
        """These rows and then a batch, weighted so that together they stand for the whole stream."""
        held = self.rows
        return _joined(replace(held, weights=representative_weights(held, self.counts)), batch)

    def after(self, batch: Rows, seed: int) -> "Reservoir":
        """The sample once a batch has come, which has no row of weight 0."""
        positions = np.arange(len(batch), dtype=np.uint64) + np.uint64(self.counts.sum())
        keys, rows = np.concatenate([self.keys, scramble(positions, seed)]), _joined(self.rows, batch)
        kept = np.ones(len(rows), dtype=bool)
        for group in GROUPS:
            members = np.flatnonzero(rows.groups == group)
            if len(members) > self.capacity:
                kept[members[keys[members].argpartition(self.capacity)[self.capacity :]]] = False
        rows = rows if kept.all() else rows.take(np.flatnonzero(kept))
        return _holding(rows, keys[kept], self.capacity, self.counts + batch.counts)


def empty_reservoir(like: Rows) -> Reservoir:
    capacity = min(max(_GROUP_CELLS // stored_width(like.X), _LEAST_ROWS), SAMPLE_ROWS)
    nothing = sparse.csr_array((0, like.n_features)) if like.is_sparse else np.zeros((0, like.n_features))
    return _holding(Rows(nothing, like.groups[:0]), np.zeros(0, dtype=np.uint64), capacity, np.zeros(len(GROUPS)))


def _holding(rows: Rows, keys: Hashes, capacity: int, counts: Floats) -> Reservoir:
    values = (rows.X.data, rows.X.indices, rows.X.indptr) if rows.is_sparse else rows.X
    return Reservoir(capacity, counts, rows.n_features, values, rows.groups, rows.weights, keys)


def _joined(held: Rows, batch: Rows) -> Rows:
    """A copy of both, dense or sparse as the held rows are. Either may lack weights."""
    parts = [held, replace(batch, X=sparse.csr_array(batch.X) if held.is_sparse else dense(batch.X))]
    if held.weights is not None or batch.weights is not None:
        parts = [replace(part, weights=np.ones(len(part))) if part.weights is None else part for part in parts]
    return joined_rows(parts)
