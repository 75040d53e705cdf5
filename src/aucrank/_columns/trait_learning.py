"""Finding every column's traits in a sample of the labeled table."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from aucrank._columns.schema import Schema
from aucrank._columns.traits import Comparison, Facet, Traits
from aucrank._core.labels import GROUPS, N, P
from aucrank._core.matrices import dense
from aucrank._core.types import Ints
from aucrank._io.table import Block

# So many rows of a group pin a share to within a point.
_MOST_ROWS = 10_000
_MOST_SPARSE_FEATURES = 1000


def with_traits(schema: Schema, sample: Block, groups: Ints, counts: Sequence[int]) -> Schema:
    """`sample` is a uniform sample of each group, and `counts` are the sizes of the groups in the table."""
    members = (np.flatnonzero(groups == group) for group in GROUPS)
    rows = np.concatenate([own[np.random.default_rng(0).permutation(len(own))[:_MOST_ROWS]] for own in members])
    groups, of_negatives = groups[rows], not (groups == P).any()
    weights = np.take(counts, groups) / np.bincount(groups)[groups]
    comparison = Comparison(groups == (N if of_negatives else P), weights / weights.sum(), of_negatives)
    if not comparison.known.any():  # Every label came from a review.
        return schema
    sample = replace(sample, frame=sample.frame[rows], sparse=None if sample.sparse is None else sample.sparse[rows])
    found = sorted(
        (column, number, *trait)
        for column, number, facet in _facets(schema, sample)
        for trait in comparison.traits(facet)
    )
    columns, facets, low, high, known, everyone = np.reshape(found, (-1, 6)).T.copy()
    traits = Traits(columns.astype(np.int64), facets.astype(np.int64), low, high, known, everyone, of_negatives)
    return replace(schema, traits=traits)


def _facets(schema: Schema, sample: Block) -> Iterator[tuple[int, int, Facet]]:
    for place, (column, cells) in enumerate(zip(schema.columns, schema.read(sample), strict=True)):
        yield from ((place, number, facet) for number, facet in column.all_facets(cells).items())
    if schema.sparse:
        X = sparse.csc_array(schema.sparse.encode(sample.sparse))
        for feature in np.argsort(-np.diff(X.indptr), kind="stable")[:_MOST_SPARSE_FEATURES].tolist():
            values = dense(X[:, [feature]]).ravel() * schema.sparse.largest[feature]
            yield len(schema.columns), feature, Facet.of_numbers(values, ordered=True)
