"""The yardstick for every method: a balanced logistic regression of the known positives against all other rows."""

import numpy as np
from scipy import sparse

from aucrank._core.labels import judged_pair
from aucrank._core.matrices import dense, is_sparse
from aucrank._core.moments import column_moments
from aucrank._core.operators import DenseOperator, MatrixOperator, SparseOperator
from aucrank._core.risks import Pairs, Side
from aucrank._core.threads import threads_for
from aucrank._core.types import Floats, Matrix
from aucrank._features.scaling import block_scaling, fit_scaling
from aucrank._solvers.logistic import Logistic
from aucrank._solvers.newton import Problem, minimize
from aucrank._training.sample import TrainingSample
from aucrank._validation.cross_fitting import RowScorer
from aucrank._validation.weighted_labels import WeightedLabels
from aucrank._validation.weighting import nested_blend

# scikit-learn's C, with each side weighing as much as there are labels.
_STRENGTHS = (0.003, 0.05, 1.0)
# The ranking settles long before the coefficients do.
_TOL, _MOST_STEPS = 1e-2, 5
# A constant column this large is an intercept that the penalty barely holds.
_INTERCEPT = 10.0


def baseline_scores(sample: TrainingSample) -> Floats:
    """Out-of-fold scores on the sample's own folds, with the penalty chosen without the scored fold."""
    operator, labels = _operator(sample), sample.labels.thinned()
    with threads_for(operator.values.size // 4):
        scores = sample.folds.cross_fit(lambda held_out: _fit(operator, labels.without(held_out)))
    return nested_blend(sample.labels, scores, np.ones(len(_STRENGTHS)), sample.folds.held_out)


def _operator(sample: TrainingSample) -> MatrixOperator:
    values: Matrix
    if sample.scaling.complete:
        X = dense(sample.X[:, sample.scaling.columns])
        values = fit_scaling(column_moments(X, sample.labels.weights), standardize=True).transform(X)
    else:
        values = block_scaling(sample.X, sample.labels.weights).operator(sample.X).values
    constant = np.full((len(sample), 1), _INTERCEPT)
    if not is_sparse(values):
        return DenseOperator(np.hstack([values, constant]))
    values.eliminate_zeros()
    values = sparse.hstack([values[:, np.unique(values.indices)], sparse.csr_array(constant)], format="csr")
    return SparseOperator(values, np.zeros(values.shape[1]))


def _fit(operator: MatrixOperator, labels: WeightedLabels) -> RowScorer:
    rows = np.flatnonzero(labels.weights)
    is_upper, weights = labels.groups[rows] == judged_pair(labels.sizes)[0], labels.weights[rows]
    upper, lower = (Side(np.flatnonzero(side), weights[side] / weights[side].sum()) for side in (is_upper, ~is_upper))
    training, coefs = operator.take(rows), list[Floats]([np.zeros(operator.shape[1])])
    for strength in _STRENGTHS:
        problem = Problem(training, [Pairs(1, upper, lower)], Logistic, 1 / (2 * strength * labels.effective_n_labels))
        coefs.append(minimize(problem, coefs[-1], tol=_TOL, max_iter=_MOST_STEPS).coef)
    return lambda scored: operator.take(scored).matvec(np.column_stack(coefs[1:]))
