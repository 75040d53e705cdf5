"""The last step of every fit: where `predict` cuts the scores."""

from aucrank._core.errors import warn
from aucrank._core.protocols import Scorer
from aucrank._core.rows import Rows
from aucrank._core.sampling import representative_weights
from aucrank._core.types import Floats
from aucrank._evaluation.threshold import best_threshold


def fit_intercept(scorer: Scorer, sample: Rows, counts: Floats) -> float:
    """Minus the best threshold, from a sample of groups whose full sizes are `counts`."""
    scores = scorer.score(sample.X)
    warn_if_constant(scores)
    return -best_threshold(sample.groups, scores, representative_weights(sample, counts))


def warn_if_constant(scores: Floats) -> None:
    if scores.min() == scores.max():
        warn(
            "The model gives every row the same score, so it ranks nothing. "
            "Check that the columns vary, and differ between the groups."
        )
