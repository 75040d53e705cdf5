"""The compact model: rectified hyperplanes over ramps of the columns, plus linear scores of the input.

Its sums are of whole numbers below 2^53, so they are exact in any order. BLAS can then do the work, and a row's score
still does not depend on its place among the rows, on the number of threads, or on the processor.
"""

from functools import cached_property

import numpy as np

from aucrank._core.matrices import dense, is_sparse, row_range, unbuffered
from aucrank._core.records import record
from aucrank._core.threads import block_rows, for_blocks, spans
from aucrank._core.types import Floats, Ints, Matrix
from aucrank._features.scorers import LinearScorer
from aucrank._features.text_scorer import DocumentScorer

# A ramp rises in so many steps, and the sizes of all weights add up to at most MOST_WEIGHT. Saved models rely on both.
_STEPS = 2.0**28
MOST_WEIGHT = 2**25
# Picking columns of CSR has a cost in its width, so that is done for this many blocks at once.
_SPARSE_BLOCKS = 8


@record("compact_scorer")
class CompactScorer:
    """unit · (h₀ + Σₖ signₖ · max(hₖ, 0)) + the linear scores, where h = weights · ramps + offsets.

    Ramp j is clip((x[columnⱼ] − lowⱼ) / (highⱼ − lowⱼ), 0, 1).
    """

    columns: Ints
    low: Floats
    high: Floats
    # A row for h₀, and one for each hyperplane.
    weights: Ints
    offsets: Ints
    # 1 or −1 for each hyperplane.
    signs: Ints
    unit: float
    linear: tuple[LinearScorer | DocumentScorer, ...]

    def score(self, X: Matrix) -> Floats:
        scores = (
            self._of_picked(X.T.take(self.columns, 0)) if X.shape[0] == 1 and not is_sparse(X) else self._in_blocks(X)
        )
        for part in self.linear:
            scores += part.score(X)
        return scores

    def _in_blocks(self, X: Matrix) -> Floats:
        scores, height = np.empty(X.shape[0]), 2 * block_rows(len(self.columns), least=256)

        def of_dense(rows: slice) -> None:
            picked = dense(X[rows].T[self.columns])
            with unbuffered():
                scores[rows] = self._of_picked(picked)

        def of_sparse(rows: slice) -> None:
            picked = row_range(X, rows)[:, self.columns]
            for block in spans(picked.shape[0], height):
                scores[rows][block] = self._of_picked(dense(row_range(picked, block)).T)

        if is_sparse(X):
            for_blocks(of_sparse, len(scores), _SPARSE_BLOCKS * height, blocks_per_task=1)
        else:
            for_blocks(of_dense, len(scores), height)
        return scores

    def _of_picked(self, picked: Floats) -> Floats:
        """`picked` has a row for each ramp, and is overwritten."""
        low, high, weights, floors, signs, constant, *slopes = self._arrays
        ramps = np.asarray(picked, dtype=np.float64)
        ramps.clip(low, high, out=ramps)
        ramps -= low
        for factor in slopes:
            ramps *= factor
        heights = weights @ np.rint(ramps, out=ramps)
        return np.asarray((signs @ np.maximum(heights, floors, out=heights) + constant) * (self.unit / _STEPS))

    @cached_property
    def _arrays(self) -> tuple[Floats, ...]:
        """max(h + offset, 0) is max(h, −offset) + offset, which saves a pass."""
        low, high = self.low[:, None], self.high[:, None]
        offsets, signs = self.offsets * _STEPS, np.append(1.0, self.signs)
        floors = np.append(-np.inf, -offsets[1:])[:, None]
        # The slope of a very narrow ramp would overflow, so it is applied as two factors.
        runs = high - low
        slopes = [_STEPS / runs] if (runs > 1e-299).all() else [1 / runs, np.array(_STEPS)]
        return low, high, self.weights.astype(np.float64), floors, signs, signs @ offsets, *slopes
