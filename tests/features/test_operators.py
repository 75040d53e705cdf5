"""One suite over every feature map and matrix kind."""

import numpy as np
import pytest
from scipy import sparse

from aucrank._core.rows import Rows, checked_columns
from aucrank._features.kernel import fit_kernel_maps
from aucrank._features.local_coding import fit_local_coding
from aucrank._features.ramps import fit_ramps
from aucrank._features.scaling import fit_scaling
from tests.oracles import assert_close

MAPS = {
    "scaling": lambda rows: fit_scaling(checked_columns(rows), standardize=True),
    "local": lambda rows: fit_local_coding(rows, 4, standardize=True, seed=0),
    "kernel": lambda rows: next(fit_kernel_maps(rows, 12, [0.7], standardize=True, seed=0)),
    "ramps": lambda rows: fit_ramps(rows, standardize=True, seed=0),
}


def table(n=90, d=5):
    random = np.random.default_rng(0)
    X = random.standard_normal((n, d)) * (random.random((n, d)) < 0.6)
    X[:, 0] += 1.7e9
    X[:, 1] = 0.1
    return X


def as_rows(X):
    return Rows(X, np.zeros(X.shape[0], dtype=np.int8))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("name", MAPS)
def test_operator_equals_the_explicit_features(name, form):
    X, random = table(), np.random.default_rng(1)
    features = MAPS[name](as_rows(form(X)))
    Z, operator = features.transform(X), features.operator(form(X))
    coef, values = random.standard_normal(features.width), random.standard_normal(len(X))
    weights, rows = np.maximum(values, 0), np.array([5, 2, 2, 70])
    assert operator.shape == Z.shape
    assert_close(operator.matvec(coef), Z @ coef)
    assert_close(operator.rmatvec(values), values @ Z)
    centred = Z - np.average(Z, axis=0, weights=weights) if name == "local" else Z
    assert_close(operator.gram(weights)[0], centred.T * weights @ centred)
    assert_close(operator.take(rows).matvec(coef), Z[rows] @ coef)
    scores = features.scorer(coef).score(form(X))
    assert_close(scores - scores[0], (Z - Z[0]) @ coef, 1e-6)


@pytest.mark.parametrize("locality", [0.01, 0.3, 50])
@pytest.mark.parametrize("k", [1, 2, 6, 20])
def test_codes_solve_the_constrained_least_squares(k, locality):
    X = np.random.default_rng(0).standard_normal((80, 3))
    coding = fit_local_coding(as_rows(X), k, standardize=True, seed=0, locality=locality)
    B = coding.landmarks
    for x, code in zip(coding.scaling.transform(X), coding.codes(X), strict=True):
        curvature = B @ B.T + locality * np.diag(((x - B) ** 2).sum(axis=1))
        lagrange = np.block([[curvature, np.ones((k, 1))], [np.ones(k), 0]])
        np.testing.assert_allclose(code, np.linalg.solve(lagrange, np.append(B @ x, 1))[:k], atol=1e-4)


def test_a_row_on_a_landmark_and_fewer_distinct_rows_than_landmarks():
    X = np.tile([[0.0, 0], [1, 0], [0, 3]], (10, 1))
    codes = fit_local_coding(as_rows(X), 6, standardize=True, seed=0).codes(X[:3])
    np.testing.assert_allclose(np.sort(codes), [[0, 0, 1]] * 3, atol=1e-6)


def test_exact_kernel_features_reproduce_the_kernel():
    from sklearn.metrics.pairwise import rbf_kernel

    X = np.random.default_rng(0).standard_normal((70, 4)) * [1, 2, 3, 4]
    Z = next(fit_kernel_maps(as_rows(X), None, [0.5], standardize=True, seed=0)).transform(X)
    np.testing.assert_allclose(Z @ Z.T, rbf_kernel(X / X.std(axis=0), gamma=1 / (2 * 0.5**2 * 4)), atol=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_a_few_far_rows_take_no_landmark_from_the_many(seed):
    random = np.random.default_rng(seed)
    centres = np.array([[-3.0, 0], [0, 3], [3, 0]])
    X = np.vstack([np.repeat(centres, 300, axis=0) + 0.3 * random.standard_normal((900, 2)), [[500, 500], [-500, 9]]])
    coding = fit_local_coding(as_rows(X), 3, standardize=False, seed=seed)
    landmarks = coding.scaling.restore(coding.landmarks)
    np.testing.assert_allclose(landmarks[landmarks[:, 0].argsort()], centres, atol=0.1)
