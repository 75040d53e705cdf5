"""Small inputs of the kinds that break other ranking tools, for every ranker."""

import datetime
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import f1_score, precision_recall_curve, roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import aucrank
from aucrank import SAMPURA, SAMULT, InputError, KernelRankSVM, KHyperplane, RankingWarning, RankSVM
from tests.oracles import assert_close, make_pnu

DEFAULTS = [SAMULT(), SAMPURA(), RankSVM(), KHyperplane(), KernelRankSVM(), SAMULT(features="additive")]
FIXED = [
    SAMULT(gamma=0.5, alpha=0.1),
    SAMULT(gamma=0.5, alpha=0.1, features="additive"),
    SAMPURA(alpha=0.1),
    RankSVM(alpha=0.01),
    KHyperplane(alpha=0.01),
    KHyperplane(alpha=0.01, loss="squared"),
    KernelRankSVM(20, alpha=0.01, bandwidth=0.7),
]
defaults = pytest.mark.parametrize("model", DEFAULTS, ids=repr)
fixed = pytest.mark.parametrize("model", FIXED, ids=repr)


def scores_of(model, X, y, weights=None):
    return clone(model).fit(X, y, weights).decision_function(X)


def test_three_values_need_a_declaration_and_then_score_like_blanks():
    X, y = make_pnu(15, 15, 30)
    coded = np.nan_to_num(y, nan=-1)
    with pytest.raises(InputError, match="encode_labels"):
        SAMULT().fit(X, coded)
    declared = aucrank.encode_labels(coded, positive=1, negative=0, unlabeled=-1)
    np.testing.assert_array_equal(scores_of(SAMULT(), X, declared), scores_of(SAMULT(), X, y))
    assert not np.allclose(scores_of(SAMULT(), X, y), scores_of(SAMULT(), X, np.where(y == 1, 1, np.nan)))


@defaults
def test_positives_outrank_the_rest_of_a_line(model):
    x = np.arange(1, 21)
    scores = scores_of(model, x[:, None], np.where(x >= 18, 1, np.nan))
    assert scores[17:].min() > scores[:17].max()
    if type(model) in (SAMPURA, RankSVM) or model is DEFAULTS[0]:
        assert (np.diff(scores) > 0).all()


@defaults
def test_a_constant_model_says_so(model):
    with pytest.warns(RankingWarning, match="same score"):
        scores = scores_of(model, np.full((30, 2), 0.1), np.where(np.arange(30) < 5, 1, np.nan))
    assert np.isfinite(scores).all()


@pytest.mark.parametrize("y", [[1, 1, 1], [0, 0, 0], [np.nan] * 3, ["a"] * 3])
def test_one_group_is_an_error(y):
    with pytest.raises(InputError, match="only one class"):
        SAMULT().fit(np.eye(3), y)


def test_no_share_is_needed_and_nothing_poses_as_a_probability():
    X, y = make_pnu(20, 0, 980, gap=3)
    model = SAMULT().fit(X, y)
    assert model.score(X, y) > 0.75
    assert not hasattr(model, "predict_proba")


def held_out_aucs(model, n_positive):
    """For each of 50 seeds: learn from a few positives and 30 unlabeled rows, and rank 200 other rows."""
    aucs = []
    for seed in range(50):
        X, y = make_pnu(n_positive + 100, 100, 30, d=2, seed=seed, gap=5)
        training = np.isnan(y)
        training[np.flatnonzero(y == 1)[:n_positive]] = True
        fitted = clone(model).set_params(random_state=seed).fit(X[training], y[training])
        aucs.append(roc_auc_score(y[~training], fitted.decision_function(X[~training])))
    return np.array(aucs)


@pytest.mark.parametrize("n_positive", [1, 2, 3, 5])
@pytest.mark.parametrize(
    ("model", "least_auc"),
    [
        (SAMULT(), 0.8),
        (SAMPURA(), 0.8),
        (RankSVM(), 0.8),
        (aucrank.AutoRanker(), 0.9),
        (aucrank.BoostedRanker(), 0.65),
    ],
    ids=repr,
)
def test_very_few_positives_work_for_every_seed(model, least_auc, n_positive):
    aucs = held_out_aucs(model, n_positive)
    assert aucs.min() > least_auc, f"seed {aucs.argmin()}"
    assert aucs.mean() > 0.75


@pytest.mark.parametrize("n_positive", [1, 2, 3, 5])
def test_k_hyperplane_beats_chance_on_average_from_one_positive_and_for_every_seed_from_three(n_positive):
    aucs = held_out_aucs(KHyperplane(), n_positive)
    assert aucs.mean() > 0.75
    if n_positive >= 3:
        assert aucs.min() > 0.55, f"seed {aucs.argmin()}"


@defaults
def test_constant_and_duplicated_columns_on_two_points(model):
    x = np.repeat([1.0, 0.0], [5, 45])
    X, y = np.column_stack([x, x, np.full(50, 0.1)]), np.where(x == 1, 1, np.nan)
    model = clone(model).fit(X, y)
    assert np.isfinite(model.decision_function(X)).all()
    assert model.score(X, y) == 1


@pytest.mark.parametrize("model", [model for model in FIXED if not isinstance(model, SAMPURA)], ids=repr)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_unix_time_column_ranks_like_the_centred_one(model, form):
    X, y = make_pnu()
    X = (X * 64).round()
    assert_close(scores_of(model, form(X + 1.7e9 * np.eye(4)[0]), y), scores_of(model, X - X.mean(axis=0), y), 1e-6)


@pytest.mark.parametrize("model", [*FIXED, SAMULT(), RankSVM()], ids=repr)
def test_every_container_and_type_gives_equal_scores(model):
    X, y = make_pnu()
    X = np.clip(X * 30 + 100, 0, 255).round()
    expected = scores_of(model, X, y)
    for form in (X.astype(np.uint8), X.astype(np.float32), X.tolist(), sparse.csr_matrix(X), sparse.coo_array(X)):
        assert_close(scores_of(model, form, y), expected)
    assert_close(scores_of(model, pd.DataFrame(X), pd.Series(y)), expected)
    assert_close(scores_of(model, pl.DataFrame(X), pl.Series(y).fill_nan(None)), expected)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(clone(model).fit(X, y))).decision_function(X), expected)


@fixed
def test_a_weight_equals_repeating_the_row(model):
    X, y = make_pnu()
    repeats = np.random.default_rng(0).integers(0, 4, len(y))
    repeated = clone(model).fit(X.repeat(repeats, axis=0), y.repeat(repeats)).decision_function(X)
    assert_close(scores_of(model, X, y, repeats), repeated)
    assert not np.allclose(scores_of(model, X, y), repeated, atol=1e-3)


@fixed
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinity")])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_bad_cell_is_located(model, value, word, form):
    X, y = make_pnu()
    fitted = clone(model).fit(X, y)
    X[41, 2] = value
    for attempt in (lambda: clone(model).fit(form(X), y), lambda: fitted.decision_function(form(X))):
        with pytest.raises(InputError, match=f"{word} at row index 41, column index 2"):
            attempt()


@pytest.mark.parametrize(
    "model",
    [
        SAMULT(gamma=1.5),
        SAMULT(gamma=(0, 0, 0)),
        SAMULT(alpha=-1),
        SAMULT(alpha="auto"),
        SAMULT(n_folds=1),
        SAMULT(standardize="no"),
        SAMULT(features="trees"),
        SAMPURA(n_estimators=0),
        aucrank.BoostedRanker(gamma="cv"),
        RankSVM(loss="log"),
        RankSVM(alpha=0),
        KHyperplane(n_landmarks=2.5),
        KernelRankSVM(bandwidth=0),
    ],
    ids=repr,
)
def test_a_bad_argument_is_named(model):
    with pytest.raises(InputError, match=repr(model).split("(")[1].split("=")[0] + " is"):
        model.fit(*make_pnu())


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("cell", ["text", datetime.date(2020, 1, 1), datetime.datetime(2020, 1, 1)])
def test_a_column_that_is_not_numbers_is_named(frame, cell):
    with pytest.raises(InputError, match="The column 'odd' of X has the type"):
        SAMULT().fit(frame({"x": [0.0, 1.0], "flag": [True, False], "odd": [cell, cell]}), [0, 1])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_score_is_never_nan():
    X, y = make_pnu()
    model, coder = KHyperplane(alpha=0.01).fit(X, y), aucrank.LocalCoder().fit(X)
    X[7, 0] = 1e300
    for method in (model.predict, coder.transform):
        with pytest.raises(InputError, match="so large at row index 7"):
            method(X)


@pytest.mark.parametrize("model", [KHyperplane(alpha=0.01), aucrank.LocalCoder()], ids=repr)
def test_a_failed_refit_leaves_no_old_model_under_the_new_column_names(model):
    X, y = make_pnu()
    frame = pd.DataFrame(X, columns=list("abcd"))
    model, swapped = clone(model).fit(frame, y), frame[list("dcba")]
    with pytest.raises(InputError, match="NaN"):
        model.fit(swapped.assign(a=np.nan), y)
    assert not hasattr(model, "landmarks_")
    with pytest.raises(NotFittedError):
        (getattr(model, "transform", None) or model.predict)(swapped)


def test_a_mask_on_a_column_of_labels_is_not_dropped():
    with pytest.raises(InputError, match="masked"):
        SAMULT().fit(np.eye(3), np.ma.array([[1], [0], [0]], mask=[0, 0, 1]))


def test_weights_in_the_place_of_partial_fit_s_classes_are_not_ignored():
    X, y = make_pnu()
    with pytest.raises(InputError, match="sample_weight="):
        SAMULT().partial_fit(X, y, np.arange(len(y)) % 2)


def test_metadata_routing_brings_weights_to_the_scorer_and_into_a_pipeline():
    X, y = make_pnu(20, 20, 0)
    weights, folds = 1.0 + 9 * (np.arange(40) % 2), aucrank.PNUKFold(2)
    model = SAMULT(alpha=0.1, gamma=0.5)
    expected = [
        roc_auc_score(y[b], model.fit(X[a], y[a], weights[a]).decision_function(X[b]), sample_weight=weights[b])
        for a, b in folds.split(X, y)
    ]
    pooled = aucrank.out_of_fold_scores(model, X, y, sample_weight=weights)
    with config_context(enable_metadata_routing=True):
        pipeline, params = make_pipeline(model.set_fit_request(sample_weight=True)), {"sample_weight": weights}
        assert_close(cross_val_score(pipeline, X, y, cv=folds, scoring=aucrank.auc_scorer, params=params), expected)
        assert_close(aucrank.out_of_fold_scores(pipeline, X, y, **params), pooled)


def test_the_threshold_gives_the_best_f1_with_negatives():
    X, y = make_pnu(40, 160, 100)
    model, labeled = SAMULT().fit(X, y), ~np.isnan(y)
    precision, recall, _ = precision_recall_curve(y[labeled], model.decision_function(X[labeled]))
    best = (2 * precision * recall / np.maximum(precision + recall, 1e-12)).max()
    assert f1_score(y[labeled], model.predict(X[labeled])) == pytest.approx(best)
    assert_close(model.decision_function(X), X @ model.coef_ + model.intercept_)


def test_the_threshold_gives_the_widest_gap_without_negatives():
    X, y = make_pnu(40, 0, 300)
    model = SAMULT().fit(X, y)
    scores, p = model.decision_function(X), y == 1
    best = max((scores[p] > cut).mean() - (scores[~p] > cut).mean() for cut in scores)
    assert model.predict(X[p]).mean() - model.predict(X[~p]).mean() == pytest.approx(best)


def test_score_uses_the_pair_that_the_labels_allow():
    X, y = make_pnu()
    model = SAMULT().fit(X, y)
    scores, p, n, u = model.decision_function(X), y == 1, y == 0, np.isnan(y)
    for rows, upper, lower in ((p | n | u, p, u), (p | n, p, n), (u | n, u, n)):
        assert model.score(X[rows], y[rows]) == pytest.approx(
            roc_auc_score(upper[upper | lower], scores[upper | lower])
        )
    with pytest.raises(InputError, match="same coding"):
        model.score(X[p | n], y[p | n] + 1)


def test_the_exact_kernel_states_its_limit():
    with pytest.raises(InputError, match=r"limit of 12,000.*n_landmarks"):
        KernelRankSVM(None).fit(*make_pnu(100, 0, 12_000))


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("model", "sizes", "d"),
    [
        (KHyperplane(alpha=1e-2), (1000, 0, 99_000), 32),
        (KernelRankSVM(100, alpha=1e-2, bandwidth=1, loss="squared"), (1000, 0, 99_000), 32),
        (RankSVM(alpha=1e-3), (20_000, 0, 200_000), 32),
    ],
    ids=repr,
)
def test_no_rows_by_rows_array_and_no_list_of_pairs(model, sizes, d):
    X, y = make_pnu(*sizes, d=d)
    # The smallest such array here, one byte for each pair, would take 99 MB more.
    assert peak_bytes(lambda: model.fit(X, y)) < 3 * X.nbytes


def test_wide_sparse_data_stays_sparse():
    X = sparse.random_array((2000, 200_000), density=1e-4, format="csr", random_state=np.random.default_rng(0))
    y = np.where(np.arange(2000) < 100, 1, np.nan)
    for model in (SAMULT(alpha=1), RankSVM(alpha=1), KHyperplane(2, alpha=1)):
        assert peak_bytes(lambda model=model: model.fit(X, y)) < 2000 * 200_000 / 4
        assert model.score(X, y) > 0.9
