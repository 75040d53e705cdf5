"""The yardstick for every method: a balanced logistic regression of the known positives against all other rows."""

import warnings

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from aucrank._core.labels import judged_pair
from aucrank._core.matrices import dense, is_sparse
from aucrank._core.moments import column_moments
from aucrank._core.threads import threads_for
from aucrank._core.types import Floats, Matrix
from aucrank._features.scaling import block_scaling, fit_scaling
from aucrank._training.sample import TrainingSample
from aucrank._validation.cross_fitting import RowScorer
from aucrank._validation.weighted_labels import WeightedLabels
from aucrank._validation.weighting import nested_blend

# scikit-learn's C, with each side weighing as much as there are labels.
_STRENGTHS = (0.003, 0.05, 1.0)
_MOST_STEPS = 40


def baseline_scores(sample: TrainingSample) -> Floats:
    """Out-of-fold scores on the sample's own folds, with the penalty chosen without the scored fold."""
    values, labels = _scaled(sample), sample.labels
    with threads_for(values.size // 4):
        scores = sample.folds.cross_fit(lambda held_out: _fit(values, labels.without(held_out)))
    return nested_blend(labels, scores, np.ones(len(_STRENGTHS)), sample.folds.held_out)


def _scaled(sample: TrainingSample) -> Matrix:
    if sample.scaling.complete:
        X = dense(sample.X[:, sample.scaling.columns])
        return fit_scaling(column_moments(X, sample.labels.weights), standardize=True).transform(X)
    values: Matrix = block_scaling(sample.X, sample.labels.weights).operator(sample.X).values
    if not is_sparse(values):
        return values
    values.eliminate_zeros()
    return sparse.csr_matrix(values[:, np.unique(values.indices)])


def _fit(values: Matrix, labels: WeightedLabels) -> RowScorer:
    rows = np.flatnonzero(labels.weights)
    target = labels.groups[rows] == judged_pair(labels.sizes)[0]
    weights = labels.weights[rows]
    weights = weights * (labels.effective_n_labels / np.bincount(target, weights)[target.astype(np.intp)])
    model, training, columns = LogisticRegression(warm_start=True, max_iter=_MOST_STEPS, tol=1e-3), values[rows], []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # The ranking settles long before the coefficients do.
        for strength in _STRENGTHS:
            # Scaled weights do the work of C, which scikit-learn renames in 1.10.
            columns.append(model.fit(training, target, strength * weights).coef_[0].copy())
    return lambda scored: np.asarray(values[scored] @ np.column_stack(columns))
