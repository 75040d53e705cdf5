"""Values so close together that 1 over their gap overflows, as p-values can be."""

import numpy as np
import pytest
from scipy import sparse

import aucrank
from aucrank.metrics import auc


@pytest.mark.parametrize(
    "model",
    [aucrank.AutoRanker(), aucrank.SAMULT(features="additive"), aucrank.BoostedRanker(n_estimators=10)],
    ids=lambda model: type(model).__name__,
)
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_tiny_values_are_ranked_like_any_others(model, container):
    random, truth = np.random.default_rng(0), np.arange(100) < 25
    signal, noise = random.normal(size=(2, 100))
    p_values = np.where(random.random(100) < 0.4, 10 ** -random.uniform(305, 323, 100), random.random(100))
    X = container(np.column_stack([1e-300 * (signal + 4 * truth), p_values, 1e-315 * noise]))
    assert auc(truth, model.fit(X, np.where(np.arange(100) < 15, 1, np.nan)).decision_function(X)) > 0.9
