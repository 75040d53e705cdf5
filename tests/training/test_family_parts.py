"""The forest, the outlier score and the logistic loss, each against a plain computation."""

from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors

from aucrank._blend.context import Context
from aucrank._blend.families import boosted_trees
from aucrank._core.labels import P, U
from aucrank._core.operators import DenseOperator
from aucrank._core.risks import Pairs, Side
from aucrank._core.rows import Rows
from aucrank._features.remoteness import fit_remoteness
from aucrank._solvers.logistic import Logistic
from aucrank._solvers.newton import Problem, minimize
from aucrank._training.random_forest import Growth, grow_forest
from aucrank._training.sample import prepare_sample


def normal(rows, columns, seed=0):
    return np.random.default_rng(seed).standard_normal((rows, columns)).astype(np.float32)


def forest_of(X, n_upper):
    is_upper, folds = np.arange(len(X)) < n_upper, [np.arange(fold, len(X), 4) for fold in range(4)]
    shares = is_upper / n_upper, ~is_upper / (len(X) - n_upper)
    return grow_forest(X, *shares, folds, n_upper, Growth(64, 2, np.arange(X.shape[1]), 3), 0)


def test_a_forest_scores_as_a_walk_down_each_tree_does():
    X = normal(300, 4)
    forest = forest_of(X, 60)
    trees, values = forest.scorer.trees, forest.scorer.values

    def leaf(row, node):
        child = trees.children[node]
        return node if child == node else leaf(row, child + (row[trees.columns[node]] > trees.cuts[node]))

    walked = [np.mean([values[leaf(row, root)] for root in range(trees.n_trees)]) for row in X[:40]]
    np.testing.assert_allclose(forest.scorer.score(X[:40]), walked, atol=1e-12)
    np.testing.assert_allclose(forest.scores[:40], walked, atol=1e-12)


def test_a_forest_follows_the_log_ratio_of_two_normal_densities():
    X, fresh = normal(4000, 2), normal(500, 2, seed=1)
    X[:400, 0] += 1
    assert stats.pearsonr(forest_of(X, 400).scorer.score(fresh), fresh[:, 0]).statistic > 0.85


def test_a_forest_learns_noise_by_heart_but_not_in_the_trees_that_lack_a_fold():
    rows, forest = np.arange(400), forest_of(normal(400, 5), 100)
    assert roc_auc_score(rows < 100, forest.scores) > 0.85
    assert roc_auc_score(rows < 100, forest.without_fold[rows, rows % 4]) == pytest.approx(0.5, abs=0.1)


def test_remoteness_is_the_distance_to_the_five_nearest_other_landmarks():
    landmarks, fresh = normal(100, 6), normal(20, 6, seed=1)
    remoteness, keys = fit_remoteness(np.vstack([landmarks, landmarks[:9]]), np.arange(109, dtype=np.uint64), None)
    assert keys.tolist() == list(range(100))
    search = NearestNeighbors(n_neighbors=5).fit(landmarks)
    for rows, distances in (fresh, search.kneighbors(fresh)[0]), (landmarks, search.kneighbors()[0]):
        expected = np.log((distances**2).mean(axis=1) + remoteness.reach)
        np.testing.assert_allclose(remoteness.transform(rows)[:, 0], expected, atol=1e-4)


def test_the_logistic_loss_gives_scikit_learns_coefficients():
    X, is_upper = normal(300, 4).astype(float), np.arange(300) < 50
    X[is_upper] += 0.7
    upper, lower = (Side(np.flatnonzero(side), side[side] / side.sum()) for side in (is_upper, ~is_upper))
    ours = minimize(Problem(DenseOperator(X), [Pairs(1, upper, lower)], Logistic, 0.05), tol=1e-10, max_iter=50)
    theirs = LogisticRegression(C=10, fit_intercept=False, tol=1e-10).fit(X, is_upper, np.where(is_upper, 0.02, 0.004))
    np.testing.assert_allclose(ours.coef, theirs.coef_[0], atol=1e-6)


@pytest.mark.parametrize(("unlabeled", "rereads"), [(10_000, False), (100_000, True), (3_000_000, False)])
def test_boosting_has_the_cores_to_itself_just_where_it_rereads_the_table(unlabeled, rereads):
    X = np.random.default_rng(0).standard_normal((3000, 3))
    sample = prepare_sample(Rows(X, np.repeat([P, U], [1000, 2000]).astype(np.int8)), 0)
    source = SimpleNamespace(counts=np.array([1000, 0, unlabeled]), reduce=lambda *_: pytest.fail("It was reread."))
    (family,) = boosted_trees.families(Context(sample, source))
    assert family.has_own_threads == rereads
    with pytest.raises(pytest.fail.Exception) if rereads else nullcontext():
        family.fit(sample.labels)
