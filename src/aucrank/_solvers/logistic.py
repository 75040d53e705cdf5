"""The logistic loss of single rows, in the form that Newton's method takes a pair risk in."""

import numpy as np

from aucrank._core.risks import Pairs
from aucrank._core.types import Floats


class Logistic:
    """The upper side's mean of log(1 + exp(−score)), plus the lower side's of log(1 + exp(score))."""

    def __init__(self, pairs: Pairs, scores: Floats) -> None:
        self._rows = np.append(pairs.upper.rows, pairs.lower.rows)
        signs = np.repeat([-1.0, 1.0], [len(pairs.upper.rows), len(pairs.lower.rows)])
        shares, errors = pairs.weight * np.append(pairs.upper.shares, pairs.lower.shares), signs * scores[self._rows]
        self.value = float(shares @ np.logaddexp(0, errors))
        wrong = 0.5 + 0.5 * np.tanh(errors / 2)
        # Newton's method takes a row without curvature for one without a gradient.
        self._slopes, self._bends = shares * signs * wrong, shares * np.maximum(wrong * (1 - wrong), 1e-12)

    def add_gradient(self, out: Floats) -> None:
        out[self._rows] += self._slopes

    def add_curvature(self, out: Floats) -> None:
        out[self._rows] += self._bends

    def add_hessian_product(self, direction: Floats, out: Floats) -> None:
        out[self._rows] += self._bends * direction[self._rows]
