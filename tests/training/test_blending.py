"""The parts of AutoRanker's search, each against something independent."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from aucrank._blend.blend import suitable_families
from aucrank._blend.context import Context
from aucrank._blend.reviewed_labels import negatives_crowd_the_top
from aucrank._core.labels import N, P, U, read_labels
from aucrank._core.rows import Rows
from aucrank._features.robust_scaling import fit_robust_scaling
from aucrank._features.tree_scorer import TreeScorer
from aucrank._solvers.tree_growing import Grower, grow_forest
from aucrank._training.baseline import baseline_scores
from aucrank._training.sample import prepare_sample
from aucrank._validation.weighted_labels import WeightedLabels
from aucrank._validation.weighting import blend_weights, nested_blend
from tests.oracles import make_pnu


def labels_of(*sizes):
    groups = np.repeat([P, N, U], sizes).astype(np.int8)
    return WeightedLabels(groups, np.ones(len(groups)))


def noisy_scores(labels, gaps, seed=0):
    noise = np.random.default_rng(seed).standard_normal((len(labels.groups), len(gaps)))
    return noise + np.outer(labels.groups == P, gaps)


def rows_of(X, y):
    return Rows(X, read_labels(y).groups)


def test_the_blend_is_broad_on_few_labels_and_narrow_on_more():
    def leader_share(n_positive, seed):
        labels = labels_of(n_positive, 0, 2000)
        return blend_weights(labels, noisy_scores(labels, [0.8, 0, 0], seed), np.ones(3))[0]

    assert np.mean([leader_share(5, seed) for seed in range(10)]) < 0.6
    assert leader_share(600, 0) > 0.95


def test_a_weaker_candidate_that_mends_errors_outweighs_a_copy_of_the_best():
    labels = labels_of(300, 0, 2000)
    scores = noisy_scores(labels, [1.2, 0.9])[:, [0, 0, 0, 1]]
    weights = blend_weights(labels, scores, np.ones(4))
    assert weights[3] > 1.5 * weights[0]


def test_scores_that_learned_from_no_label_never_lead():
    labels = labels_of(12, 0, 500)
    scores = noisy_scores(labels, [2, 0.3, 0])
    free, held = (blend_weights(labels, scores, np.ones(3), mask) for mask in (None, np.array([True, False, False])))
    assert free[0] > 0.5
    np.testing.assert_allclose(held, [0.25, *(0.75 * free[1:] / free[1:].sum())], atol=1e-6)


def test_many_labels_give_the_optimal_mixture_of_independent_scores():
    labels = labels_of(4000, 4000, 0)
    weights = blend_weights(labels, noisy_scores(labels, [1.5, 0.5, -0.5]), np.ones(3))
    np.testing.assert_allclose(weights, [0.75, 0.25, 0], atol=0.03)


def test_nesting_removes_the_optimism_of_choosing_among_noise():
    labels, priors = labels_of(20, 0, 200), np.ones(30)
    folds, chosen, nested = [np.arange(fold, 220, 5) for fold in range(5)], [], []
    for seed in range(12):
        scores = noisy_scores(labels, np.zeros(30), seed)
        chosen.append(roc_auc_score(labels.groups == P, scores @ blend_weights(labels, scores, priors)))
        nested.append(roc_auc_score(labels.groups == P, nested_blend(labels, scores, priors, folds)))
    assert np.mean(chosen) > np.mean(nested) + 0.05
    assert np.mean(nested) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("sizes", [(0, 3, 300), (0, 30, 3000), (0, 300, 100)])
def test_random_negatives_are_rarely_taken_for_a_review(sizes):
    labels = labels_of(*sizes)
    draws = np.random.default_rng(0).standard_normal((400, sum(sizes)))
    assert np.mean([negatives_crowd_the_top(labels, scores) for scores in draws]) <= 0.015
    assert negatives_crowd_the_top(labels, draws[0] + 4 * (labels.groups == N))


def test_robust_scaling_keeps_order_and_ignores_units_and_the_size_of_an_outlier():
    column = np.random.default_rng(0).lognormal(size=500)
    X = np.column_stack([column, 100 * column + 1e6, np.where(column == column.max(), 1e30, column)])
    Z = fit_robust_scaling(X, np.ones(500)).transform(X)
    np.testing.assert_array_equal(Z[:, 0].argsort(), column.argsort())
    np.testing.assert_allclose(Z[:, 1], Z[:, 0], atol=1e-6)
    assert np.corrcoef(Z[:, 0], Z[:, 2])[0, 1] > 0.9


def test_a_forest_scores_as_its_saved_text_does_and_holds_rows_out():
    X = np.random.default_rng(0).standard_normal((400, 5)).astype(np.float32)
    sample = prepare_sample(rows_of(X, np.where(np.arange(400) < 100, 1, np.nan)), 0)
    upper, lower = (100 * mass for mass in sample.labels.side_shares())
    forest = grow_forest(Grower(sample.scaled, 63, 0), upper, lower, np.full(400, 0.6), sample.keys, 40, num_leaves=31)
    np.testing.assert_allclose(TreeScorer(forest.model).score(sample.scaled), forest.scores, atol=1e-12)
    assert roc_auc_score(upper > 0, forest.scores) > 0.85
    assert roc_auc_score(upper > 0, forest.held_out) == pytest.approx(0.5, abs=0.1)


def test_every_family_freezes_to_the_scores_that_it_was_judged_by():
    X, y = make_pnu(170, 20, 200)
    rare = sparse.random_array((len(y), 300), density=0.01, random_state=np.random.default_rng(0))
    sample = prepare_sample(rows_of(sparse.hstack([sparse.csr_array(X), rare], format="csr"), y), 0)
    families = suitable_families(Context(sample))
    assert len(families) == 14
    for family in families:
        fitted, mix = family.fit(sample.labels), np.linspace(1, 2, len(family.candidate_risks))
        frozen = family.frozen(fitted, mix).score(sample.X if family.view is None else family.view.points)
        assert np.ptp(frozen - fitted.scores(np.arange(len(sample))) @ mix) < 1e-7, family.name
        assert roc_auc_score(sample.labels.groups == P, frozen) > 0.6 or not family.reads_labels, family.name


def test_no_family_finds_a_held_out_positive_through_another_row_of_its_entity():
    random = np.random.default_rng(0)
    entities = np.arange(400).repeat(3)
    X = random.standard_normal((400, 8))[entities] + 0.3 * random.standard_normal((1200, 8))
    rows = Rows(X, np.where(entities < 100, P, U).astype(np.int8), keys=entities.astype(np.uint64))
    sample = prepare_sample(rows, 0)
    for family in suitable_families(Context(sample)):
        for scores in family.out_of_fold_scores().T:
            assert roc_auc_score(sample.labels.groups == P, scores) < 0.6, family.name


def test_the_baseline_ranks_like_a_logistic_regression_on_fresh_rows():
    X, y = make_pnu(400, 0, 1200, gap=2)
    sample = prepare_sample(rows_of(X[:800], y[:800]), 0)
    held_out = baseline_scores(sample)[sample.merged_into]
    fresh = LogisticRegression().fit(X[800:], y[800:] == 1).decision_function(X[:800])
    assert roc_auc_score(y[:800] == 1, held_out) == pytest.approx(roc_auc_score(y[:800] == 1, fresh), abs=0.015)
    assert not prepare_sample(rows_of(*make_pnu(1, 0, 30)), 0).folds
