"""The real rows that a compact model may learn from or be checked on. The blend scores only those that are used."""

from dataclasses import dataclass

import numpy as np

from aucrank._core.hashing import scramble
from aucrank._core.labels import P
from aucrank._core.matrices import stored_width, take_rows
from aucrank._core.rows import Rows, Source
from aucrank._core.sampling import draw_sample
from aucrank._core.types import Bools, Floats, Ints, Matrix
from aucrank._training.sample import TrainingSample

_HELD_OUT = 5
# So many known positives are used wherever they rank, since they may lie where no other row does.
_POSITIVES = 500
# A row's chance to be used is inversely as its depth in the list, plus this.
_SHALLOWEST = 0.002
# Up to so many rows and cells, a table is read whole, so that the very rows at its top are learned from.
_WHOLE_ROWS, _WHOLE_CELLS = 150_000, 1 << 25


@dataclass(frozen=True)
class Pool:
    X: Matrix
    # The rows of X that the pool holds. The other fields have an entry for each.
    rows: Ints
    # How many of the table's rows each stands for, and whether it is a known positive.
    weights: Floats
    positive: Bools
    held_out: Bools
    # A row is used once its chance exceeds its draw, so a larger selection holds every smaller one.
    draws: Floats

    def __len__(self) -> int:
        return len(self.weights)

    def take(self, places: Ints) -> Matrix:
        return take_rows(self.X, self.rows[places])

    def chances(self, uniform: int, more: int = 0, depths: Floats | None = None) -> Floats:
        """Of using each row: so many rows alike, and about so many `more` from the top, by the rows' `depths`."""
        least = np.maximum(uniform / len(self), self.positive * (_POSITIVES / max(self.positive.sum(), 1))).clip(max=1)
        if depths is None or uniform + more >= len(self):
            return least if uniform + more < len(self) else np.ones(len(self))
        importance = 1 / (depths + _SHALLOWEST)
        factors = np.geomspace(1e-4, 1, 16)
        added = [(np.clip(factor * importance, least, 1) - least).sum() for factor in factors]
        return np.asarray(np.clip(np.interp(more, added, factors) * importance, least, 1))


def rows_on_offer(source: Source, drawn: Rows, seed: int) -> Rows:
    """All rows of a source of moderate size, or else those that were `drawn` from it."""
    total = int(source.counts.sum())
    is_moderate = total <= _WHOLE_ROWS and total * stored_width(drawn.X) <= _WHOLE_CELLS
    return draw_sample(source, seed, total) if is_moderate and len(drawn) < total else drawn


def pool_of(sample: TrainingSample, offered: Rows, weights: Floats, random: np.random.Generator) -> Pool:
    """The sample's distinct rows, and then the other rows of `offered`, from which it was drawn."""
    places = offered.positions.argsort()
    sampled = places[offered.positions[places].searchsorted(sample.drawn.positions)]
    others = np.flatnonzero(np.bincount(sampled, minlength=len(offered)) == 0)
    rows = np.empty(len(sample), dtype=np.intp)
    rows[sample.merged_into] = sampled
    rows = np.append(rows, others)
    held_out = np.arange(len(rows)) % _HELD_OUT == _HELD_OUT - 1
    if offered.keys is not None:
        entities = scramble(offered.keys[rows], sample.seed) % _HELD_OUT == 0
        # Where a few entities hold most rows, holding out whole ones leaves too little on one side.
        held_out = entities if 0.5 < _HELD_OUT * entities.mean() < 1.5 else held_out
    weights, positive = (
        np.append(np.bincount(sample.merged_into, weights[sampled]), weights[others]),
        offered.groups == P,
    )
    # Scarce positives are the only guide to where the top lies, so they are all learned from.
    held_out &= ~positive[rows] | (positive[rows].sum() > _POSITIVES)
    return Pool(offered.X, rows, weights, positive[rows], held_out, random.random(len(rows)))
