"""A linear model of every column, by conjugate gradients, for text and other input too wide to be scaled whole."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from aucrank._blend.context import Context
from aucrank._blend.family import Candidates, Family, GridFamily
from aucrank._features.scaling import Scaling, block_scaling
from aucrank._solvers.losses import Squared
from aucrank._solvers.newton import Problem, minimize
from aucrank._validation.weighted_labels import WeightedLabels


def families(context: Context) -> Iterator[Family]:
    if not context.sample.scaling.complete or context.sample.drawn.layout.texts:
        yield WideLinear(context.sample, "linear on all columns", prior=8, order=10, view=None)


class WideLinear(GridFamily):
    @cached_property
    def _scaling(self) -> Scaling:
        return block_scaling(self.sample.X, self.sample.labels.weights)

    @cached_property
    def _typical_eigenvalue(self) -> float:
        """tr(S²)/tr(S) for the covariance S, from a few random probes."""
        operator, weights = self._scaling.operator(self.sample.X), self.sample.labels.weights
        shares = (weights / weights.sum())[:, None]
        moves = operator.matvec(np.random.default_rng(self.sample.seed).standard_normal((self._scaling.width, 8)))
        return float(np.square(operator.rmatvec(shares * moves)).sum() / (shares * moves**2).sum())

    def fit(self, labels: WeightedLabels) -> Candidates:
        operator, columns = self._scaling.operator(self.sample.X), []
        for risk in self.risks:
            for alpha in 2 * self._typical_eigenvalue * self.penalties():
                problem = Problem(operator, labels.pairs(risk), Squared, alpha)
                columns.append(minimize(problem, tol=1e-3, max_iter=1).coef)
        coefs = np.column_stack(columns)
        return Candidates(lambda rows: operator.take(rows).matvec(coefs), lambda mix: self._scaling.scorer(coefs @ mix))
