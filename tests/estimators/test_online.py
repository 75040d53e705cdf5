"""partial_fit against fit, and against sums over every pair."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import aucrank
from aucrank import SAMULT, InputError, KernelRankSVM, KHyperplane, RankingWarning, RankSVM
from aucrank._core.rows import Rows
from aucrank._training import reservoir
from tests.oracles import assert_close, column_std, make_pnu, pair_ridge, pair_risk, sides

X, Y = make_pnu(60, 80, 160)


def in_batches(model, X, y, batches, weights=None):
    for rows in batches:
        model.partial_fit(X[rows], y[rows], sample_weight=None if weights is None else weights[rows])
    return model


@pytest.mark.parametrize("order", [np.arange(300), Y.argsort(), Y.argsort()[::-1]], ids=["mixed", "sorted", "reversed"])
@pytest.mark.parametrize("model", [SAMULT(alpha=0.1, gamma=0.3), RankSVM(alpha=0.1, loss="squared")], ids=repr)
def test_the_squared_loss_is_exact_in_any_order(model, order):
    weights = np.random.default_rng(0).integers(0, 4, 300).astype(float)
    shifted = X + np.array([1.7e9, 0, 0, 0])
    expected = clone(model).fit(shifted, Y, weights)
    found = in_batches(clone(model), shifted, Y, np.array_split(order, 13), weights)
    assert_close(found.coef_, expected.coef_, 1e-6)  # The far column's own rounding.
    found, expected = (
        in_batches(clone(model), X, Y, np.array_split(order, 13), weights),
        clone(model).fit(X, Y, weights),
    )
    assert_close(found.coef_, expected.coef_)
    assert_close(found.decision_function(X), expected.decision_function(X))


@pytest.mark.parametrize("begin", ["fit", "partial_fit"])
@pytest.mark.parametrize(
    "model",
    [
        KHyperplane(3, alpha=0.1, loss="squared"),
        KernelRankSVM(20, alpha=0.1, loss="squared"),
        SAMULT(alpha=0.1, gamma=0.5, features="additive"),
    ],
    ids=repr,
)
def test_feature_maps_are_exact_once_set(model, begin):
    model = getattr(clone(model), begin)(X[:100], Y[:100])
    features = model.stream_.features
    in_batches(model, X, Y, np.array_split(100 + Y[100:].argsort(), 5))
    mapped = features.transform(X)
    assert_close(model.decision_function(X) - model.intercept_, mapped @ pair_ridge(mapped, sides(Y), 0.1), 1e-8)


@pytest.mark.parametrize("model", [SAMULT(), SAMULT(alpha=1.0), RankSVM(alpha=0.01, tol=1e-12)], ids=repr)
def test_three_positives_then_ten_thousand_unlabeled_in_chunks_of_a_hundred(model):
    X, y = make_pnu(3, 0, 10_000, d=3)
    X, y = X[y.argsort(kind="stable")], np.sort(y)
    found, expected = in_batches(clone(model), X, y, np.split(np.arange(len(y)), range(100, len(y), 100))), clone(model)
    expected.fit(X, y)
    assert found.alpha_ == expected.alpha_
    assert_close(found.decision_function(X), expected.decision_function(X), 1e-9 if type(model) is SAMULT else 1e-5)


@pytest.mark.parametrize("order", ["mixed", "sorted"])
@pytest.mark.parametrize("loss", ["squared_hinge", "hinge"])
def test_hinge_losses_come_near_the_batch_objective_from_a_small_reservoir(loss, order, monkeypatch):
    monkeypatch.setattr(reservoir, "SAMPLE_ROWS", 600)
    X, y = make_pnu(1500, 1500, 0)
    model = RankSVM(alpha=0.01, loss=loss, max_iter=1000)
    batches = np.array_split(np.arange(3000) if order == "mixed" else y.argsort(kind="stable"), 20)
    online = in_batches(clone(model), X, y, batches)
    assert len(online.stream_.reservoir.groups) == 1200
    reached = pair_risk(X @ online.coef_, sides(y), loss) + 0.01 * np.sum((online.coef_ * column_std(X)) ** 2)
    assert reached <= 1.02 * model.fit(X, y).objective_


def test_the_reservoir_is_uniform_and_its_own_copy(monkeypatch):
    monkeypatch.setattr(reservoir, "SAMPLE_ROWS", 2000)
    buffer, groups = np.zeros((1000, 1)), np.full(1000, 2, dtype=np.int8)
    kept = reservoir.empty_reservoir(Rows(buffer, groups))
    for first in range(0, 20_000, 1000):
        buffer[:, 0] = np.arange(first, first + 1000)
        kept = kept.after(Rows(buffer, groups), seed=0)
    assert len(np.unique(kept.values)) == 2000
    np.testing.assert_allclose(np.bincount(kept.values[:, 0].astype(int) // 5000), 500, atol=60)


@pytest.mark.parametrize("model", [SAMULT(), RankSVM(), KHyperplane(2), KernelRankSVM(10, n_folds=2)], ids=repr)
def test_defaults_work(model):
    found = in_batches(clone(model), X, Y, np.array_split(np.arange(300), 3))
    assert found.score(X, Y) > clone(model).fit(X, Y).score(X, Y) - 0.03


def test_one_group_cannot_score_yet():
    model = SAMULT().partial_fit(X[:40], np.full(40, np.nan))
    with pytest.raises(NotFittedError, match="cannot score yet: all 40 rows so far are unlabeled"):
        model.predict(X)
    assert model.partial_fit(X[40:43], [1, 1, 1]).predict(X).shape == (300,)


@pytest.mark.parametrize("n_first", [3, 200])
def test_a_squared_fit_continues_exactly_and_fit_starts_anew(n_first):
    model = SAMULT(alpha=0.1, gamma=0.5).fit(X[:n_first], Y[:n_first]).partial_fit(X[n_first:], Y[n_first:])
    assert_close(model.coef_, clone(model).fit(X, Y).coef_)
    model.fit(X[:50], Y[:50]).partial_fit(X[50:90], Y[50:90])
    assert_close(model.coef_, clone(model).fit(X[:90], Y[:90]).coef_)


def test_a_tuned_fit_keeps_its_choice_and_its_threshold_follows_the_scores():
    shifted = X + 1e6
    model = SAMULT().fit(shifted[:290], Y[:290])
    before, choice = model.predict(shifted), {"alpha": model.alpha_, "gamma": model.gamma_}
    model.partial_fit(shifted[290:], Y[290:])
    assert_close(model.coef_, SAMULT(**choice).fit(shifted, Y).coef_, 1e-8)
    assert np.mean(model.predict(shifted) == before) > 0.9


def test_a_hinge_fit_is_not_forgotten():
    model = RankSVM(alpha=0.01).fit(X, Y)
    before = model.coef_
    with pytest.warns(RankingWarning, match="will count once"):
        model.partial_fit(X[Y == 0][:4], np.ones(4))
    model.partial_fit(X[Y == 1][:4], np.zeros(4))
    assert not np.array_equal(model.coef_, before)
    assert np.corrcoef(X @ model.coef_, X @ before)[0, 1] > 0.95


def test_a_wide_fit_keeps_its_file_small_and_says_that_it_cannot_continue(tmp_path):
    X, y = make_pnu(60, 80, 160, d=100)
    model = SAMULT(alpha=0.1, gamma=0.5).fit(X[:200], y[:200])
    aucrank.save(model, tmp_path / "model")
    assert (tmp_path / "model").stat().st_size < 10_000
    with pytest.raises(InputError, match="would forget its rows"):
        aucrank.load(tmp_path / "model").partial_fit(X[200:], y[200:])
    assert_close(model.partial_fit(X[200:], y[200:]).coef_, clone(model).fit(X, y).coef_)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("begin", ["fit", "partial_fit"])
@pytest.mark.parametrize(
    "model", [SAMULT(), KHyperplane(2, alpha=0.1), RankSVM(alpha=0.1, loss="hinge", max_iter=50)], ids=repr
)
def test_a_saved_model_continues_exactly(model, begin, form, tmp_path, monkeypatch):
    monkeypatch.setattr(reservoir, "SAMPLE_ROWS", 50)
    loaded = model = getattr(clone(model), begin)(form(X[:100]), Y[:100])
    for rows in (slice(100, 200), slice(200, 300)):
        aucrank.save(loaded, tmp_path / "model")
        loaded = aucrank.load(tmp_path / "model").partial_fit(form(X[rows]), Y[rows])
        model.partial_fit(form(X[rows]), Y[rows])
    np.testing.assert_array_equal(loaded.decision_function(X), model.decision_function(X))


def test_dense_sparse_weighted_and_plain_batches_mix():
    model = RankSVM(alpha=0.1, tol=1e-12).partial_fit(X[:100].astype(np.float64), Y[:100])
    model.partial_fit(sparse.csr_array(X[100:]), Y[100:], sample_weight=2)
    assert_close(model.coef_, clone(model).fit(X, Y, np.repeat([1, 2], [100, 200])).coef_, 1e-5)


@pytest.mark.parametrize("begin", ["fit", "partial_fit"])
@pytest.mark.parametrize(
    ("first", "second"),
    [([1, 0], [1, -1]), ([1, 0], ["1", "0"]), ([1, 2], [1, np.nan]), ([1, np.nan], [2, 2]), (["a", "b"], ["b", "c"])],
)
def test_a_change_of_coding_is_refused_and_changes_nothing(first, second, begin):
    model = getattr(SAMULT(alpha=1.0), begin)(X[:2], first)
    before = dict(vars(model))
    with pytest.raises(InputError, match="labeled unlike the earlier rows"):
        model.partial_fit(X[2:4], second)
    assert all(vars(model)[name] is value for name, value in before.items())


def test_labels_that_need_declaring():
    with pytest.raises(InputError, match="would change sides"):
        SAMULT().partial_fit(X[:2], [1, 1]).partial_fit(X[2:4], [2, 2])
    with pytest.raises(InputError, match="classes="):
        SAMULT().partial_fit(X[:2], ["spam", "spam"])
    model = SAMULT(alpha=1.0).partial_fit([[0], [1]], ["ham", "ham"], classes=["spam", "ham"])
    assert model.partial_fit([[5], [6]], ["spam", "spam"]).predict([[0], [6]]).tolist() == ["ham", "spam"]


def test_only_the_solve_may_change_between_batches():
    model = RankSVM(alpha=5.0, loss="squared").partial_fit(X[:100], Y[:100])
    assert_close(model.set_params(alpha=0.1).partial_fit(X[100:], Y[100:]).coef_, clone(model).fit(X, Y).coef_)
    with pytest.raises(InputError, match="loss is 'hinge', but the earlier rows were learned with 'squared'"):
        model.set_params(loss="hinge").partial_fit(X, Y)


def test_limits_are_stated():
    with pytest.warns(RankingWarning, match="first batch fixes"):
        KHyperplane().partial_fit(X[:3], [1, 1, 1])
    with pytest.raises(InputError, match="at most 2,500 features"):
        SAMULT().partial_fit(sparse.eye_array(2, 3000), [1, 0])
    assert not hasattr(aucrank.SAMPURA(), "partial_fit")
