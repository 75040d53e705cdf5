"""Which rows could be among a compact model's best, from a quick pass in single precision.

The pass's rounding has a proven bound, so the best rows are never screened out, and only a few others are scored.
"""

import numpy as np

from aucrank._core.matrices import is_sparse, unbuffered
from aucrank._core.protocols import Scorer
from aucrank._core.threads import block_rows, spans
from aucrank._core.types import Floats, Ints, Matrix
from aucrank._features.compact_scorer import CompactScorer

# With fewer rows than this for each one that is wanted, screening saves too little.
_LEAST_ROWS_PER_BEST = 10


def contenders(scorer: Scorer, X: Matrix, rows: Ints, count: int) -> Ints:
    """Some of the `rows`, among them the best `count` and any that tie with those."""
    if not isinstance(scorer, CompactScorer) or is_sparse(X) or len(rows) < _LEAST_ROWS_PER_BEST * count:
        return rows
    with np.errstate(all="ignore"):  # Whatever overflows leaves every row in.
        rough, error = _rough_scores(scorer, X)
        rough = sum((part.score(X) for part in scorer.linear), rough)[rows]
        error += 1e-12 * np.abs(rough).max()
    return rows[rough >= np.partition(rough, -count)[-count] - 2 * error] if np.isfinite(error) else rows


def _rough_scores(scorer: CompactScorer, X: Floats) -> tuple[Floats, float]:
    """The scores without their linear part, and the most by which any is off."""
    slopes = scorer.unit * scorer.weights / (scorer.high - scorer.low)
    offsets = scorer.unit * scorer.offsets - slopes @ scorer.low
    floors, signs = np.append(-np.inf, -offsets[1:]), np.append(1, scorer.signs)
    low, high, weights, floors, factors = (
        values.astype(np.float32)
        for values in (scorer.low[:, None], scorer.high[:, None], slopes, floors[:, None], signs)
    )
    scores = np.empty(len(X))
    for block in spans(len(X), 4 * block_rows(len(low), least=256)):
        ramps = X[block].T.astype(np.float32, order="C")[scorer.columns]
        with unbuffered():
            heights = weights @ ramps.clip(low, high, out=ramps)
            scores[block] = factors @ np.maximum(heights, floors, out=heights)
    # A sum of n rounded terms is off by at most n roundings of their sizes. The floor covers float32's underflow.
    sizes = (np.abs(slopes) + 1e-30) @ np.maximum(np.abs(scorer.low), np.abs(scorer.high)).clip(1e-30) + np.abs(offsets)
    return scores + signs @ offsets, float((sum(slopes.shape) + 4) * np.finfo(np.float32).eps * sizes.sum())
