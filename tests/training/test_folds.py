import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from aucrank import SAMULT, InputError, PNUKFold, RankingWarning, RankSVM, auc_scorer, metrics, out_of_fold_scores
from tests.oracles import make_pnu


def fold_of_rows(X, y, splitter=None):
    folds = np.full(len(y), -1)
    for fold, (training, held_out) in enumerate((splitter or PNUKFold()).split(X, y)):
        assert sorted([*training, *held_out]) == list(range(len(y)))
        folds[held_out] = fold
    return folds


@pytest.mark.parametrize("k", [2, 3, 5, 10])
def test_every_fold_gets_its_share_of_every_group(k):
    X, y = make_pnu(10, 13, 5000)
    folds = fold_of_rows(X, y, PNUKFold(k))
    for labeled in (y == 1, y == 0):
        assert np.ptp(np.bincount(folds[labeled], minlength=k)) <= 1
    np.testing.assert_allclose(np.bincount(folds[np.isnan(y)]), 5000 / k, rtol=0.15)


def test_identical_rows_share_a_fold_across_groups_and_order_is_irrelevant():
    X, y = make_pnu(10, 10, 3000)
    X, y = np.vstack([X, X]), np.concatenate([y, np.full(len(y), np.nan)])
    folds = fold_of_rows(X, y)
    np.testing.assert_array_equal(*folds.reshape(2, -1))
    np.testing.assert_array_equal(fold_of_rows(X[::-1], y[::-1]), folds[::-1])
    assert (fold_of_rows(X, y, PNUKFold(random_state=1)) != folds).any()


def test_twins_do_not_make_noise_look_learnable():
    X = np.tile(np.random.default_rng(0).standard_normal((600, 5)), (2, 1))
    y = np.tile(np.arange(600) < 200, 2).astype(int)
    assert abs(metrics.auc(y, out_of_fold_scores(DecisionTreeClassifier(random_state=0), X, y)) - 0.5) < 0.07


def test_too_few_rows_are_counted():
    with pytest.raises(InputError, match="need 5 distinct positive rows, but found 3"):
        fold_of_rows(*make_pnu(3, 0, 50))
    with pytest.raises(InputError, match=r"at least 2 .* found 1 positive and 50 unlabeled"):
        out_of_fold_scores(SAMULT(), *make_pnu(1, 0, 50))


@pytest.mark.parametrize("scoring", [None, auc_scorer])
def test_grid_search_over_a_pipeline(scoring):
    X, y = make_pnu(10, 10, 200, gap=3)
    pipeline = make_pipeline(StandardScaler(), SAMULT(gamma=0.5))
    search = GridSearchCV(pipeline, {"samult__alpha": [0.1, 10]}, cv=PNUKFold(), scoring=scoring, error_score="raise")
    search.fit(pd.DataFrame(X), y)
    assert (search.cv_results_["mean_test_score"] > 0.7).all()


def test_cross_val_predict_is_warned_of_and_out_of_fold_scores_are_right():
    X, y = make_pnu(30, 0, 1000, gap=4)
    with pytest.warns(RankingWarning, match="out_of_fold_scores"):
        cross_val_predict(SAMULT(), X, y, cv=PNUKFold(), method="decision_function")
    assert metrics.auc_pu(y, out_of_fold_scores(SAMULT(), X, y)) > 0.78


def test_out_of_fold_scores_take_text_and_weights():
    texts = [f"{'win cash' if i % 4 == 0 else 'see you'} n{i}" for i in range(80)]
    y = np.array([1 if i % 4 == 0 else np.nan for i in range(80)])
    pipeline = make_pipeline(CountVectorizer(), SAMULT(alpha=1, standardize=False))
    assert metrics.auc_pu(y, out_of_fold_scores(pipeline, texts, y, sample_weight=np.arange(1, 81))) == 1


@pytest.mark.parametrize(("make", "risky"), [(SAMULT, 1e-7), (RankSVM, 1e-4)])
def test_tuning_beats_both_ends_of_the_path(make, risky):
    random = np.random.default_rng(0)
    y = np.arange(3000) % 2
    X = random.standard_normal((3000, 240)) + 0.2 * y[:, None] * np.resize([1, 0], 240)
    X += 3 * random.standard_normal((3000, 1))  # A shared factor, which a huge penalty cannot cancel.
    scores = [make(alpha=alpha).fit(X[:300], y[:300]).score(X[300:], y[300:]) for alpha in ("cv", risky, 1e4)]
    assert scores[0] > max(scores[1:]) + 0.02


def test_tuned_model_equals_a_refit_at_the_chosen_settings():
    X, y = make_pnu(30, 30, 300)
    tuned = SAMULT().fit(X, y)
    np.testing.assert_allclose(tuned.coef_, SAMULT(gamma=tuned.gamma_, alpha=tuned.alpha_).fit(X, y).coef_, rtol=1e-9)


def test_tuning_on_merged_moments_picks_what_refitting_each_fold_picks():
    X, y = make_pnu(30, 0, 300, d=25, seed=3)
    grid = np.array([100, 10, 3, 1, 0.3, 0.1, 1e-2, 1e-3, 1e-5, 1e-7])
    search = GridSearchCV(SAMULT(), {"alpha": grid}, cv=PNUKFold()).fit(X, y)
    assert np.ptp(search.cv_results_["mean_test_score"]) > 0.01
    assert SAMULT().fit(X, y).alpha_ == pytest.approx(search.best_params_["alpha"])


def test_tuning_looks_at_u_and_not_only_at_p_against_n():
    # A marker column tells N from everything else, and is pure noise for ranking U.
    random = np.random.default_rng(0)
    y = np.repeat([1, 0, np.nan], [60, 15, 2000])
    X = random.standard_normal((len(y), 12))
    X[y == 1, 0] += 1.5
    X[y == 0, 1] -= 4
    assert SAMULT().fit(X, y).score(X, y) > SAMULT(gamma=1, alpha=100).fit(X, y).score(X, y) + 0.1
