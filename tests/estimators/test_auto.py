"""AutoRanker and BoostedRanker, as a user meets them."""

import itertools
import pickle
import time
import tracemalloc
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

from aucrank import AutoRanker, BoostedRanker, InputError, RankingWarning
from aucrank._core.labels import N, P, read_labels
from aucrank._core.rows import Rows
from tests.oracles import assert_close, make_pnu

both = pytest.mark.parametrize("model", [AutoRanker(), BoostedRanker()], ids=repr)
# A budget that has run out leaves the linear family alone, which is enough to test what surrounds the families.
QUICK = AutoRanker(time_budget=1e-9)


def scores_of(model, X, y, weights=None):
    return clone(model).fit(X, y, weights).decision_function(X)


def ring(n_rows, seed):
    """Positives lie near the origin, which no linear model can rank."""
    X = np.random.default_rng(seed).standard_normal((n_rows, 3))
    return X, (X[:, :2] ** 2).sum(axis=1) < 0.6


def first_known(truth, count):
    return np.where(truth & (truth.cumsum() <= count), 1, np.nan)


@both
def test_a_ring_is_learned_and_the_list_is_as_good_as_fresh_rows(model):
    (X, truth), (fresh, fresh_truth) = ring(1000, 0), ring(3000, 1)
    y = first_known(truth, 50)
    model, unlabeled = clone(model).fit(X, y), np.isnan(y)
    auc = roc_auc_score(fresh_truth, model.decision_function(fresh))
    assert auc > 0.95
    assert roc_auc_score(truth[unlabeled], model.decision_function(X[unlabeled])) == pytest.approx(auc, abs=0.015)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).decision_function(X), model.decision_function(X))
    assert_close(model.decision_function(X[7:8]), model.decision_function(X)[7:8])


def test_the_account_is_right_and_says_what_was_chosen():
    X, truth = ring(600, 2)
    y = first_known(truth, 40)
    model = AutoRanker().fit(X, y)
    quality, held_out, share = model.quality_, model.out_of_fold_, truth[np.isnan(y)].mean()
    assert quality.auc_pu.low < 1 - share / 2 - 0.01 < quality.auc_pu.high
    assert quality.baseline_pu.value < 0.65
    assert quality.auc_pu.value == pytest.approx(roc_auc_score(y[held_out.rows] == 1, held_out.scores))
    weights = {member.family: member.weight for member in model.selection_.members}
    assert sum(weights.values()) == pytest.approx(1)
    assert weights["linear"] == 0
    assert max(weights, key=weights.get) in model.selection_.sentences()[0]


@both
def test_positives_outrank_the_rest_of_a_line(model):
    x = np.arange(1, 21)
    scores = scores_of(model, x[:, None], np.where(x >= 18, 1, np.nan))
    assert scores[17:].min() > scores[:17].max()


@both
def test_a_constant_model_says_so(model):
    with pytest.warns(RankingWarning, match="same score"):
        scores = scores_of(model, np.full((30, 2), 0.1), np.where(np.arange(30) < 5, 1, np.nan))
    assert np.isfinite(scores).all()


@both
def test_constant_and_duplicated_columns_on_two_points(model):
    x = np.repeat([1.0, 0.0], [5, 45])
    X, y = np.column_stack([x, x, np.full(50, 0.1)]), np.where(x == 1, 1, np.nan)
    assert clone(model).fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("copies", [1, 2])
def test_nothing_is_learned_from_noise(copies):
    X = np.random.default_rng(0).standard_normal((2030, 200)).repeat(copies, axis=0)
    quality = AutoRanker(compact=False).fit(X, np.where(np.arange(2030) < 30, 1, np.nan).repeat(copies)).quality_
    assert quality.auc_pu.low < 0.5 < quality.auc_pu.high
    assert not quality.learned


def test_five_positives_far_out_in_five_tails_point_to_the_other_tails():
    random = np.random.default_rng(0)
    X, truth = random.standard_normal((2000, 12)), np.arange(2000) < 60
    X[np.arange(60), np.arange(60) % 12] = 9 * random.choice([-1, 1], 60)
    scores = scores_of(AutoRanker(compact=False), X, first_known(truth, 5))
    assert roc_auc_score(truth[5:], scores[5:]) > 0.9


def test_a_flag_on_a_few_rows_alone_is_learned_and_judged():
    X, y = np.zeros((20_000, 1)), np.full(20_000, np.nan)
    X[:20], y[5:35] = 1, 1
    for seed in range(2):
        model = AutoRanker(random_state=seed).fit(X, y)
        assert model.quality_.auc_pu.value == pytest.approx(0.75, abs=0.06)
        assert np.subtract(*model.decision_function([[1], [0]])) > 0


def test_one_positive_gives_a_ranking_but_no_figures():
    model = AutoRanker().fit(*make_pnu(1, 0, 80))
    assert (model.quality_, model.out_of_fold_) == (None, None)
    assert "needs at least 2 distinct rows" in model.selection_.sentences()[1]


@both
@pytest.mark.parametrize("sizes", [(40, 40, 0), (0, 40, 120), (1, 30, 60), (30, 1, 60)])
def test_any_groups_are_ranked_the_right_way_up(model, sizes):
    X, y = make_pnu(*(count + 200 for count in sizes), gap=4)
    training = np.concatenate(
        [np.flatnonzero(group)[:count] for group, count in zip((y == 1, y == 0, np.isnan(y)), sizes, strict=True)]
    )
    labeled = ~np.isnan(y)
    assert clone(model).fit(X[training], y[training]).score(X[labeled], y[labeled]) > 0.75


@both
def test_type_container_offset_order_and_repeats_change_nothing(model):
    X, y = make_pnu()
    X = np.clip(X * 30 + 100, 0, 255).round()
    expected, random = scores_of(model, X, y), np.random.default_rng(0)
    shifted = X + 1.7e9 * np.eye(4)[0], X - X.mean(axis=0)
    for form in (X.astype(np.uint8), X.astype(np.float32), sparse.csr_array(X), *shifted):
        assert_close(scores_of(model, form, y), expected, 1e-5)
    repeats = random.integers(0, 4, len(y))
    copied = random.permutation(np.arange(len(y)).repeat(repeats))
    weighted = scores_of(model, X, y, repeats)
    assert_close(clone(model).fit(X[copied], y[copied]).decision_function(X), weighted)
    assert not np.allclose(weighted, expected, atol=1e-3)


@both
def test_wide_sparse_data_stays_sparse_and_rare_columns_count(model):
    random = np.random.default_rng(0)
    truth = random.random(1200) < 0.2
    words = random.random((1200, 30)) < np.where(truth, 0.08, 0.001)[:, None]
    noise = sparse.random_array((1200, 100_000), density=1e-4, random_state=random)
    X, y = sparse.hstack([noise, sparse.csr_array(words * 1.0)], format="csr"), first_known(truth, 100)
    tracemalloc.start()
    scores = scores_of(model, X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1200 * 100_000
    assert roc_auc_score(truth[np.isnan(y)], scores[np.isnan(y)]) > 0.85


@dataclass
class Chunks:
    """Rows that arrive a hundred at a time."""

    rows: Rows

    def __getattr__(self, name):
        return getattr(self.rows, name)

    def reduce(self, work, merge):
        X, groups = self.rows.X, self.rows.groups
        return reduce(merge, (work(Rows(X[i : i + 100], groups[i : i + 100], None, i)) for i in range(0, len(X), 100)))


@pytest.mark.parametrize("model", [QUICK, BoostedRanker(5)], ids=repr)
def test_sorted_chunks_give_the_model_of_the_whole(model):
    X, y = make_pnu(3, 0, 25_000, gap=3)
    X, y = X[y.argsort(kind="stable")], np.sort(y)
    chunked = clone(model)._fit_source(Chunks(Rows(X, read_labels(y).groups)))
    np.testing.assert_array_equal(chunked.decision_function(X), scores_of(model, X, y))


def test_sampling_and_a_spent_budget_are_said():
    X, y = make_pnu(30, 0, 25_000)
    model = clone(QUICK).fit(X, y)
    said = " ".join(model.selection_.sentences())
    assert "of the 25,000 unlabeled rows" in said
    assert "no room for: oblique trees, bagged trees" in said
    assert model.quality_.counts == (30, 0, 25_000)
    np.testing.assert_array_equal(y[model.out_of_fold_.rows] == 1, model.out_of_fold_.groups == P)


def test_a_budget_that_ends_mid_search_blends_the_families_that_ran(monkeypatch):
    (X, truth), (fresh, fresh_truth) = ring(400, 0), ring(3000, 1)
    y = first_known(truth, 40)
    families = {member.family for member in AutoRanker().fit(X, y).selection_.members}
    with monkeypatch.context() as patch:
        patch.setattr(time, "monotonic", itertools.count(1000.0).__next__)  # A second passes at each reading.
        model = AutoRanker(time_budget=7.5).fit(X, y)

    weights = {member.family: member.weight for member in model.selection_.members}
    skipped = model.selection_.skipped
    assert 1 < len(weights) < len(families)
    assert sorted([*weights, *skipped]) == sorted(families)
    assert f"no room for: {', '.join(skipped)}." in " ".join(model.selection_.sentences())
    assert sum(weights.values()) == pytest.approx(1)
    # The linear family, which always runs, cannot rank a ring.
    assert roc_auc_score(fresh_truth, model.decision_function(fresh)) > 0.95
    assert model.quality_.learned


@pytest.fixture(scope="module")
def review():
    """A first model, and the labels after its top 100 were checked."""
    random = np.random.default_rng(0)
    truth = random.random(1000) < 0.15
    X = random.standard_normal((1000, 4)) + truth[:, None] * [1.5, 0.7, 0, 0]
    y = first_known(truth, 30)
    first = AutoRanker().fit(X, y)
    scores = np.where(np.isnan(y), first.decision_function(X), -np.inf)
    reviewed = scores >= np.sort(scores)[-100]
    return X, np.where(reviewed, truth, y), reviewed, truth, first


def test_a_declared_review_changes_the_model_but_not_the_figures(review):
    X, y, reviewed, truth, first = review
    model = AutoRanker().fit(X, y, reviewed=reviewed)
    assert model.quality_.auc_pu.value == pytest.approx(first.quality_.auc_pu.value, abs=1e-9)
    assert not np.allclose(model.decision_function(X), first.decision_function(X), atol=1e-3)
    assert model.score(X, truth) > first.score(X, truth) - 0.005
    assert f"{truth[reviewed].sum()} positive and {(y == 0).sum()} negative" in model.selection_.sentences()[-1]
    with pytest.raises(InputError):
        model.quality_.cut(fdr=0.1)


def test_an_undeclared_review_is_detected_and_inflates_nothing(review):
    X, y, _, truth, first = review
    with pytest.warns(RankingWarning, match="too high to be a random sample"):
        model = AutoRanker().fit(X, y)
    assert model.quality_.auc_pu.value < first.quality_.auc_pu.value
    assert model.quality_.counts[N] == 0
    assert model.score(X, truth) > first.score(X, truth) - 0.005


def test_a_deep_undeclared_review_does_not_turn_the_top_over():
    random = np.random.default_rng(0)
    truth = random.random(3500) < 0.3
    X = random.standard_normal((3500, 8)) + 0.45 * truth[:, None]
    y = np.full(500, np.nan)
    y[np.flatnonzero(truth)[:30]] = 1
    first = AutoRanker().fit(X[:500], y)
    top = first.decision_function(X[:500]).argsort()[-220:]
    y[top] = truth[top]
    with pytest.warns(RankingWarning, match="too high to be a random sample"):
        model = AutoRanker().fit(X[:500], y)
    assert model.score(X[500:], truth[500:]) > first.score(X[500:], truth[500:]) - 0.005


def test_without_a_random_positive_there_is_a_ranking_but_no_figures(review):
    X, y, reviewed, truth, _ = review
    model = clone(QUICK).fit(X, np.where(reviewed, y, np.nan), reviewed=reviewed)
    assert model.quality_ is None
    assert model.score(X, truth) > 0.8


def test_a_review_that_found_only_positives_draws_a_caution():
    X, y = make_pnu(30, 0, 1000, gap=4)
    first = clone(QUICK).fit(X, y)
    y[first.decision_function(X).argsort()[-100:]] = 1
    assert not first.selection_.top_is_known
    assert "figures are too good" in clone(QUICK).fit(X, y).selection_.sentences()[-1]


def test_random_negatives_are_kept():
    model = AutoRanker().fit(*make_pnu(30, 30, 100, gap=2))
    assert model.selection_.review is None
    assert model.quality_.auc_pn.low > 0.5


def test_a_bad_review_mask_is_refused():
    X, y = make_pnu()
    for mask, words in (([1, 2], "True or False for each of the 75"), (np.isnan(y), "that row is unlabeled")):
        with pytest.raises(InputError, match=words):
            AutoRanker().fit(X, y, reviewed=mask)


@pytest.mark.parametrize(
    "model",
    [AutoRanker(time_budget=0), BoostedRanker(0), BoostedRanker(n_leaves=1), BoostedRanker(learning_rate=-1)],
    ids=repr,
)
def test_a_bad_argument_is_named(model):
    with pytest.raises(InputError, match=repr(model).split("(")[1].split("=")[0] + " is"):
        model.fit(*make_pnu())


@both
def test_a_bad_cell_is_located(model):
    X, y = make_pnu()
    X[41, 2] = np.nan
    with pytest.raises(InputError, match="NaN at row index 41, column index 2"):
        model.fit(X, y)
