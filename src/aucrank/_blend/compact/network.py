"""Fitting rectified hyperplanes to scores: Adam places them, and least squares then weighs them."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from aucrank._core.types import Floats, Ints

_BATCH, _WARM_UP = 256, 20
# The rate falls with more hyperplanes than this, or many would end up idle.
_RATE, _DECAY, _FEW_PLANES = 0.04, 0.1, 48
# The inputs have a total variance of 1, so the hyperplanes' weights are the larger ones and need larger steps.
_PLANE_RATE = 4
# The value of the constant input, which sets how fast the offsets move.
_CONSTANT = 0.3
_RIDGE = 3e-4
# With less than this share of the scores' spread left by the ramps alone, hyperplanes would add nothing.
_ADDITIVE = 0.002


@dataclass(frozen=True)
class Network:
    """h₀ + Σₖ signₖ · max(hₖ, 0), where h = weights · features + offsets."""

    weights: Floats
    offsets: Floats
    signs: Ints


@dataclass(frozen=True)
class Planes:
    weights: Floats
    offsets: Floats

    def heights(self, features: Floats) -> Floats:
        return np.asarray(np.maximum(features @ self.weights + self.offsets, 0))


@dataclass(frozen=True)
class Targets:
    """Scores to reproduce, with the rows' features in float32 and their weights."""

    features: Floats
    scores: Floats
    weights: Floats

    def place_planes(self, count: int, steps: int, random: np.random.Generator) -> Planes:
        """Hyperplanes that account for what a linear model of the features leaves."""
        coef, intercept = self._least_squares(self.features)
        residuals = self.scores - self.features @ coef.astype(np.float32) - intercept
        mean = self.features.mean(axis=0)
        if residuals.std() <= _ADDITIVE * self.scores.std() or not np.ptp(self.scores):
            return Planes(np.zeros((len(mean), 0), np.float32), np.zeros(0, np.float32))
        inputs = np.column_stack([self.features - mean, np.zeros(len(residuals), np.float32)])
        scale = np.float32(np.sqrt(len(inputs) / max(float(np.einsum("ij,ij->", inputs, inputs)), 1e-30)))
        inputs *= scale
        inputs[:, -1] = _CONSTANT
        batches = random.permutation(draw_in_proportion(self.weights, steps * _BATCH)).reshape(steps, _BATCH)
        planes = _adam(inputs, (residuals / residuals.std()).astype(np.float32), batches, count, random)
        return Planes(planes[:-1] * scale, _CONSTANT * planes[-1] - (mean * scale) @ planes[:-1])

    def weigh(self, planes: Planes) -> Network:
        """The best sum of the features and the rectified hyperplanes."""
        coef, intercept = self._least_squares(np.hstack([self.features, planes.heights(self.features)]))
        linear, factors = np.split(coef, [self.features.shape[1]])
        weights = np.vstack([linear, (planes.weights * np.abs(factors)).T])
        return Network(weights, np.append(intercept, planes.offsets * np.abs(factors)), np.where(factors < 0, -1, 1))

    def _least_squares(self, features: Floats) -> tuple[Floats, float]:
        shares = self.weights / self.weights.sum()
        roots, means = np.sqrt(shares, dtype=np.float32), shares.astype(np.float32) @ features
        centred, mean = features - means, float(shares @ self.scores)
        centred *= roots[:, None]
        gram = (centred.T @ centred).astype(np.float64)
        variances = gram.diagonal()
        np.fill_diagonal(gram, variances + _RIDGE * (variances + 0.1 * variances.mean()) + 1e-12)
        moments = (roots * (self.scores - mean)).astype(np.float32) @ centred
        coef = linalg.lu_solve(linalg.lu_factor(gram, overwrite_a=True), moments) * bool(np.ptp(self.scores))
        return coef, mean - float(means @ coef)


def draw_in_proportion(weights: Floats, count: int) -> Ints:
    """Ascending rows, each as often as its weight asks, to within one."""
    return np.asarray(weights.cumsum()[:-1].searchsorted((np.arange(count) + 0.5) * (weights.sum() / count)))


def _adam(inputs: Floats, targets: Floats, batches: Ints, count: int, random: np.random.Generator) -> Floats:
    """Minimize the squared error. Each hyperplane starts in a random direction, through a row of the first batch."""
    width = inputs.shape[1]
    values, gradient, mean, square = np.zeros((4, width * count + width + count), np.float32)
    rates, peak = np.ones_like(values), _RATE * min(1, _FEW_PLANES / count)

    def parts(vector: Floats) -> tuple[Floats, Floats, Floats]:
        return vector[: width * count].reshape(width, count), vector[-width - count : -count], vector[-count:]

    (planes, linear, factors), (d_planes, d_linear, d_factors) = parts(values), parts(gradient)
    parts(rates)[0][:] = _PLANE_RATE
    planes[:-1] = random.standard_normal((width - 1, count))
    planes[-1] = -np.einsum("kj,jk->k", inputs[batches[0, :count]], planes) / _CONSTANT
    factors[:] = np.resize([0.1, -0.1], count)
    zeros = np.zeros((_BATCH, count), np.float32)
    for step, rows in enumerate(batches, 1):
        batch = inputs.take(rows, axis=0)
        heights = np.maximum(batch @ planes, zeros)
        errors = (heights @ factors + batch @ linear - targets[rows]) / _BATCH
        d_factors[:], d_linear[:] = errors @ heights, errors @ batch
        slopes = (heights > 0).astype(np.float32)
        slopes *= errors[:, None]
        np.multiply(batch.T @ slopes, factors, out=d_planes)
        # Without the tiny terms, the averages of an idle hyperplane would decay into slow denormal numbers.
        mean += 0.1 * (gradient - mean) + 1e-20
        square += 0.01 * (gradient * gradient - square) + 1e-20
        rate = peak * min(1, step / _WARM_UP, 2 * (1 - (step - 1) / len(batches))) * (1 - 0.99**step) ** 0.5
        values *= 1 - rate * _DECAY
        values -= rate * rates * mean / (np.sqrt(square) + 1e-6)
    return planes
