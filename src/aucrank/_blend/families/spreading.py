"""Labels spread over an anchor graph. Unlabeled rows show where the data is dense, which few labels cannot."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from aucrank._blend.context import Context
from aucrank._blend.family import Candidates, Family, GridFamily
from aucrank._core.hashing import row_hashes
from aucrank._core.labels import GROUPS
from aucrank._core.matrices import dense, map_rows
from aucrank._core.operators import DenseOperator
from aucrank._core.types import Floats
from aucrank._features.anchors import AnchorScorer, anchor_links, soft_log
from aucrank._features.landmarks import squared_distances
from aucrank._validation.weighted_labels import WeightedLabels

_ANCHORS = 300
_CLUSTERED_ROWS = 3000
# How far labels spread: each candidate averages over walks of up to this many steps.
_STEPS = (1, 3, 10)


def families(context: Context) -> Iterator[Family]:
    if context.has_few_labels and context.has_enough_rows:
        view = context.bent
        yield Spreading(
            context.sample, "label spreading", prior=1.8, order=42, view=view, projection=view.whitened(20, 0.25, 0.05)
        )


@dataclass(kw_only=True)
class Spreading(GridFamily):
    # The anchors start from the rows after so many.
    passed_over: int = 0

    def redrawn(self) -> Family:
        return replace(self, passed_over=self.passed_over + _CLUSTERED_ROWS)

    @cached_property
    def _graph(self) -> tuple[Floats, Floats, Floats, Floats]:
        """The anchors, the rows' links to them, each anchor's share of the rows, and the walk between anchors."""
        sample, points = self.sample, self.points
        distinct = np.sort(np.unique(row_hashes(sample.scaled), return_index=True)[1])
        anchors = _anchors(dense(points[np.roll(distinct, -self.passed_over)[:_CLUSTERED_ROWS]]))
        links = map_rows(lambda block: anchor_links(block, anchors), points, width=len(anchors), tail=(len(anchors),))
        weighted = links.T * (sample.labels.weights / sample.labels.weights.sum())
        shares = weighted.sum(axis=1)
        return anchors, links, shares, weighted @ links / shares[:, None]

    def fit(self, labels: WeightedLabels) -> Candidates:
        anchors, links, shares, walk = self._graph
        members = (labels.groups[:, None] == np.array(GROUPS)) * labels.weights[:, None]
        totals = members.sum(axis=0)
        walks = [links.T @ (members / np.where(totals, totals, 1)) / shares[:, None]]
        for _ in range(max(_STEPS)):
            walks.append(walk @ walks[-1])
        ratios = np.hstack([np.mean(walks[1 : steps + 1], axis=0) for steps in _STEPS])
        signs = [
            sum(term.weight * (1.0 * term.upper - term.lower) for term in labels.terms(risk)) for risk in self.risks
        ]
        coefs = np.hstack([np.kron(np.eye(len(_STEPS)), np.reshape(sign, (-1, 1))) for sign in signs])
        return Candidates(
            lambda rows: soft_log(links[rows] @ ratios) @ coefs,
            lambda mix: AnchorScorer(anchors, ratios, coefs @ mix),
        )


def _anchors(points: Floats) -> Floats:
    """Rows in random order, moved a little towards the middle of their neighbours. Labels play no part."""
    anchors, rows = points[:_ANCHORS], DenseOperator(points)
    for _ in range(2 * (len(points) > 2 * _ANCHORS)):
        nearest = sparse.eye_array(_ANCHORS, format="csr")[squared_distances(rows, anchors).argmin(axis=1)]
        sizes = nearest.sum(axis=0)[:, None]
        anchors = np.where(sizes, nearest.T @ points / np.maximum(sizes, 1), anchors)
    return anchors
