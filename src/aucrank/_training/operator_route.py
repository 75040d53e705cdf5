"""Fitting with an iterative solver, which sees the rows through an operator."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from aucrank._core.operators import DenseOperator, SparseOperator
from aucrank._core.protocols import FeatureMap, Scorer
from aucrank._core.risks import Pairs, Risk, Term, pairs_of
from aucrank._core.rows import Design, Rows, Source
from aucrank._core.sampling import importance_sample
from aucrank._core.threads import one_blas_thread
from aucrank._core.types import Bools, Floats, Ints
from aucrank._solvers.losses import SMOOTH_LOSSES
from aucrank._solvers.newton import Solution
from aucrank._solvers.row_space import RowSpace, sparse_row_space
from aucrank._training.moment_route import SPARSE_MOMENT_WIDTH, TUNING_MEMBERS
from aucrank._training.recipe import Recipe
from aucrank._training.solving import solve
from aucrank._training.tuning import TooSlowError

# float32 products are accurate enough for this tolerance, and no tighter one.
_SINGLE_TOL = 1e-8
# A first solution comes from a subsample of at least this many rows, and this many for each feature.
_ROUGH_ROWS, _ROUGH_ROWS_PER_FEATURE = 2000, 10
_ROUGH_TOL = 0.2
# Ordinary text needs fewer Hessian products than this for a solve of its tuning.
_SLOW_PRODUCTS = 60


class OperatorRoute:
    """Tunes on the sample, and solves on every row from where the tuning left off."""

    def __init__(
        self,
        source: Source,
        sample: Rows,
        features: FeatureMap,
        cells: Callable[[Rows], Ints],
        n_cells: int,
        recipe: Recipe,
    ) -> None:
        self._source, self._sample, self._features, self._cells = source, sample, features, cells
        self._n_cells, self._recipe = n_cells, recipe
        self._starts: dict[tuple[Risk, float], Floats] = {}
        self._is_slow = False

    @cached_property
    def _tuning(self) -> Design:
        return self._design(self._sample)

    @cached_property
    def _row_space(self) -> RowSpace | None:
        """Costly to build, but there a weak penalty takes as few products as a strong one, however alike rows are."""
        operator = self._tuning.operator
        # A given alpha may be smaller than the basis's rounding, whereas the grid follows the columns' scale.
        suits = self._recipe.alpha is None and self._source is self._sample
        return sparse_row_space(operator) if suits and isinstance(operator, SparseOperator) else None

    @property
    def grid(self) -> Floats:
        # Most columns of text are rare, so its strong directions lie far above the columns' mean variance.
        like_text = self._sample.is_sparse and self._sample.n_features > SPARSE_MOMENT_WIDTH
        return 10.0 ** np.arange(4 if like_text else 1, -10, -1)

    @property
    def filled(self) -> Bools:
        return self._filled(self._tuning)

    def variance(self) -> float:
        operator, weights = self._tuning.operator, self._tuning.weights
        weights = np.ones(operator.shape[0]) if weights is None else weights
        variance = 1.0
        for factor in operator.gram(weights / weights.sum()):
            diagonal = factor if factor.ndim == 1 else factor.diagonal()
            variance *= diagonal[diagonal > 0].mean() if (diagonal > 0).any() else 1.0
        return float(variance)

    def held_out_scores(
        self, risks: Sequence[Risk], alphas: Floats, training: Bools, sample: Rows, rows: Ints
    ) -> Iterator[Floats]:
        design = self._tuning
        members = [risk.members(training)[:TUNING_MEMBERS] for risk in risks]
        coefs: list[Floats | None] = [None] * len(risks)
        for alpha in alphas:
            scores = []
            for index, risk in enumerate(risks):
                solution = self._solution(design, members[index], alpha, coefs[index], tuning=True)
                if solution.out_of_products and alpha < alphas[0]:
                    raise TooSlowError
                self._is_slow |= solution.n_products > _SLOW_PRODUCTS
                coefs[index] = self._starts[risk, float(alpha)] = solution.coef
                scores.append(design.operator.matvec(solution.coef)[rows])
            yield np.array(scores)

    def solve(self, risk: Risk, alpha: float) -> tuple[Scorer, Solution]:
        design = self._tuning if self._source is self._sample else self._design(self._source)
        members = risk.members(self._filled(design))
        solution = self._solution(design, members, alpha, self._starts.get((risk, alpha)), tuning=False)
        return self._features.scorer(solution.coef), solution

    def _design(self, source: Source) -> Design:
        features, single = self._features, self._recipe.tol >= _SINGLE_TOL and not self._recipe.has_closed_form
        return source.design(lambda X: features.operator(X, single=single), self._cells)

    def _filled(self, design: Design) -> Bools:
        return np.bincount(design.cells, design.weights, minlength=self._n_cells) > 0

    def _solution(
        self, design: Design, members: list[list[Term]], alpha: float, start: Floats | None, *, tuning: bool
    ) -> Solution:
        if not (self._is_slow and (space := self._row_space)):
            return self._average(design, members, alpha, start, tuning=tuning)
        start = None if start is None else space.projected(design.operator.matvec(start))
        reduced = replace(design, operator=DenseOperator(space.coordinates))
        solution = self._average(reduced, members, alpha, start, tuning=tuning)
        return replace(solution, coef=design.operator.take(space.pivots).rmatvec(space.row_weights(solution.coef)))

    def _average(
        self, design: Design, members: list[list[Term]], alpha: float, start: Floats | None, *, tuning: bool
    ) -> Solution:
        recipe, solutions = self._recipe, []
        with one_blas_thread():
            for terms in members:
                pairs = pairs_of(terms, design.cells, design.weights)
                if start is None and recipe.loss in SMOOTH_LOSSES and not recipe.has_closed_form:
                    start = self._rough_solution(design, terms, pairs, alpha)
                solutions.append(solve(recipe, design.operator, pairs, alpha, start, tuning=tuning))
                start = solutions[-1].coef
        return Solution(
            np.mean([solution.coef for solution in solutions], axis=0),
            float(np.mean([solution.objective for solution in solutions])),
            max(solution.n_iter for solution in solutions),
            all(solution.converged for solution in solutions),
            max(solution.n_products for solution in solutions),
            any(solution.out_of_products for solution in solutions),
        )

    def _rough_solution(self, design: Design, terms: list[Term], pairs: list[Pairs], alpha: float) -> Floats | None:
        """The solution on a balanced subsample, where Newton's first and least productive steps are cheap."""
        n_rows, width = design.operator.shape
        wanted = max(_ROUGH_ROWS, _ROUGH_ROWS_PER_FEATURE * width)
        if n_rows < 4 * wanted:
            return None
        shares = np.zeros(n_rows)
        for side in (side for comparison in pairs for side in (comparison.upper, comparison.lower)):
            shares[side.rows] += side.shares
        rows, stands_for = importance_sample(shares, wanted)
        weights = stands_for if design.weights is None else stands_for * design.weights[rows]
        small = pairs_of(terms, design.cells[rows], weights)
        rough = replace(self._recipe, tol=_ROUGH_TOL, max_iter=None, trust_region=False)
        return solve(rough, design.operator.take(rows), small, alpha, None).coef
