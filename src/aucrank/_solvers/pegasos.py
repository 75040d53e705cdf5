"""Averaged Pegasos on sampled pairs, for the plain hinge. A step's cost does not depend on the number of rows."""

from collections.abc import Sequence

import numpy as np

from aucrank._core.protocols import Operator
from aucrank._core.risks import Pairs, Side
from aucrank._core.threads import spans
from aucrank._core.types import Floats, Ints

_BATCH_PAIRS = 128
_STEPS_PER_DRAW = 100


def minimize_hinge(
    operator: Operator, pairs: Sequence[Pairs], alpha: float, start: Floats, *, n_steps: int, seed: int
) -> Floats:
    """The weights that minimize the mean of max(0, 1 − z) + alpha·‖w‖², from `start`.

    Step t has Pegasos's size 1 / (2·alpha·t), damped by a √t term without which a small alpha would throw the first
    iterates far away. Iterates are averaged with weights that grow as t, so the early ones fade.
    """
    random = np.random.default_rng(seed)
    pull = np.repeat([comparison.weight / _BATCH_PAIRS for comparison in pairs], _BATCH_PAIRS)
    coef, average = start.copy(), start.copy()
    damping = 0.0
    for span in spans(n_steps + 1, _STEPS_PER_DRAW, start=1):
        shape = (span.stop - span.start, _BATCH_PAIRS)
        sides = [comparison.upper for comparison in pairs] + [comparison.lower for comparison in pairs]
        drawn = np.hstack([_draw(side, shape, random) for side in sides])
        batches = operator.take(drawn.ravel()) if _is_small(operator, drawn.size) else None
        for offset, step in enumerate(range(span.start, span.stop)):
            first = offset * drawn.shape[1]
            batch = batches.take(first + np.arange(drawn.shape[1])) if batches else operator.take(drawn[offset])
            damping = damping or _damping(batch, pull, random)
            upper, lower = batch.matvec(coef).reshape(2, -1)
            violated = pull * (upper - lower < 1)
            descent = batch.rmatvec(np.concatenate([violated, -violated])) - 2 * alpha * coef
            coef += descent / (2 * alpha * step + damping * step**0.5)
            average += (coef - average) * (2 / (step + 1))
    return average


def _is_small(operator: Operator, n_rows: int) -> bool:
    """Whether to fetch many steps' rows at once, which spares a distributed operator most round trips."""
    return n_rows * operator.shape[1] <= 1 << 24


def _draw(side: Side, shape: tuple[int, int], random: np.random.Generator) -> Ints:
    return np.asarray(random.choice(side.rows, shape, p=side.shares))


def _damping(batch: Operator, pull: Floats, random: np.random.Generator) -> float:
    """The largest eigenvalue of the pair differences' second moment, by power iteration."""
    vector: Floats = random.standard_normal(batch.shape[1])
    for _ in range(8):
        upper, lower = batch.matvec(vector / (np.linalg.norm(vector) or 1)).reshape(2, -1)
        vector = batch.rmatvec(np.concatenate([pull * (upper - lower), pull * (lower - upper)]))
        size = float(np.linalg.norm(vector))
    return size / 16
