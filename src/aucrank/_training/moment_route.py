"""Fitting the squared loss from one pass over the rows. Folds and members only merge moments."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from aucrank._core.matrices import dense, map_rows, require_finite, require_finite_sums, take_rows
from aucrank._core.moments import CellMoments, cell_moments
from aucrank._core.protocols import FeatureMap, Scorer
from aucrank._core.risks import Risk, Term
from aucrank._core.rows import Rows, Source
from aucrank._core.threads import threads_for
from aucrank._core.types import Bools, Floats, Ints
from aucrank._features.scaling import fit_scaling
from aucrank._features.scorers import LinearScorer
from aucrank._solvers.closed_form import squared_risk
from aucrank._solvers.newton import Solution

# Moments cost d² a row, and d² of memory for each cell. Past these widths conjugate gradients are cheaper.
MOMENT_WIDTH, SPARSE_MOMENT_WIDTH = 2500, 400
# A few members rank the candidates as well as all of them do.
TUNING_MEMBERS = 2


def gather_moments(source: Source, features: FeatureMap | None, cells: Callable[[Rows], Ints]) -> CellMoments:
    def work(rows: Rows) -> CellMoments:
        if features is not None:
            require_finite(rows.X, rows.start)
            return cell_moments(rows.X, cells(rows), rows.weights, features.transform, features.width)
        moments = cell_moments(rows.X, cells(rows), rows.weights)
        for part in moments.cells.values():
            require_finite_sums(part.scatter, rows.X, rows.start)
        return moments

    return source.reduce(work, CellMoments.merge)


class MomentRoute:
    """Without a feature map the columns are scaled here, from the same moments."""

    grid = np.array([100, 10, 3, 1, 0.3, 0.1, 1e-2, 1e-3, 1e-5, 1e-7])

    def __init__(self, moments: CellMoments, n_cells: int, features: FeatureMap | None, *, standardize: bool) -> None:
        self.filled = moments.weights(n_cells) > 0
        self.moments, self._features = moments, features
        self._standardize = standardize and features is None

    def variance(self) -> float:
        everything = self.moments.pooled(self.filled)
        variance = everything.variance * fit_scaling(everything, standardize=self._standardize).factor ** 2
        return float(variance[variance > 0].mean() if variance.any() else 1.0)

    def held_out_scores(
        self, risks: Sequence[Risk], alphas: Floats, training: Bools, sample: Rows, rows: Ints
    ) -> Iterator[Floats]:
        factors = self._factors(training)

        def path(terms: list[Term]) -> Floats:
            return squared_risk(terms, self.moments).rescaled(factors).path(alphas) * factors[:, None]

        with threads_for(len(factors) ** 2):
            paths = [np.mean([path(terms) for terms in risk.members(training)[:TUNING_MEMBERS]], 0) for risk in risks]
        coefs = np.hstack(paths)
        transform = dense if self._features is None else self._features.transform
        held_out = take_rows(sample.X, rows)
        scores = map_rows(lambda block: transform(block) @ coefs, held_out, width=len(coefs), tail=coefs.shape[1:])
        return iter(np.ascontiguousarray(scores.reshape(len(rows), len(risks), len(alphas)).T))

    def solve(self, risk: Risk, alpha: float) -> tuple[Scorer, Solution]:
        factors = self._factors(self.filled)
        coefs, objectives = [], []
        with threads_for(len(factors) ** 2):
            for terms in risk.members(self.filled):
                quadratic = squared_risk(terms, self.moments).rescaled(factors)
                coefs.append(quadratic.minimizer(alpha))
                objectives.append(quadratic.objective(coefs[-1], alpha))
        coef = np.mean(coefs, axis=0) * factors
        scorer = LinearScorer(coef) if self._features is None else self._features.scorer(coef)
        return scorer, Solution(coef, float(np.mean(objectives)))

    def _factors(self, training: Bools) -> Floats:
        return fit_scaling(self.moments.pooled(training), standardize=self._standardize).factor
