"""Probabilities against the true ones of a model that is known."""

import re

import numpy as np
import pytest
from scipy import special
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline

import aucrank
from aucrank import SAMULT, CalibratedRanker, InputError, RankingWarning
from aucrank._evaluation.intervals import ScoredGroup
from aucrank._evaluation.mixture import mixture_share

pytestmark = pytest.mark.filterwarnings("error::aucrank.RankingWarning")
FAST = SAMULT(alpha=0.01, gamma=0.5)


def population(rows, seed):
    """Rows, their labels, and each one's true chance. About 23% are positive."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 3))
    chance = special.expit(2 * X[:, 0] + X[:, 1] - 2.1)
    return X, (random.random(rows) < chance).astype(float), chance


X, TRUTH, _ = population(8000, 0)
FRESH, _, CHANCE = population(4000, 1)
SHARE = CHANCE.mean()


def known(positives=0, negatives=0, first=0):
    """Rows and labels: some of each kind from outside the unlabeled rows, or else the first rows with their own."""
    y, (more, truth, _) = np.where(np.arange(len(X)) < first, TRUTH, np.nan), population(5000, 2)
    rows = np.append(np.flatnonzero(truth == 1)[:positives], np.flatnonzero(truth == 0)[:negatives])
    return np.vstack([X, more[rows]]), np.append(y, truth[rows])


def error(model):
    return np.abs(model.predict_proba(FRESH)[:, 1] - CHANCE).mean()


@pytest.mark.parametrize(
    ("labels", "arguments", "basis"),
    [
        (known(positives=400), {"positive_share": SHARE}, "share"),
        (known(negatives=3000), {"positive_share": SHARE}, "share"),
        (known(400, 400), {"positive_share": SHARE}, "share"),
        (known(first=1000), {"random_labels": True}, "labels"),
        (known(1000, 1000), {}, "negatives"),
        ((X[:1000], TRUTH[:1000]), {}, "labels"),
        (tuple(part[len(X) :] for part in known(500, 500)), {"positive_share": SHARE}, "share"),
    ],
    ids=["P, U", "N, U", "P, N, U", "one sample", "drawn apart", "all labeled", "balanced on purpose"],
)
def test_each_kind_of_evidence_gives_the_true_chances(labels, arguments, basis):
    model = CalibratedRanker(FAST, **arguments).fit(*labels)
    assert error(model) < 0.04
    assert model.basis_ == basis and abs(model.positive_share_ - SHARE) < 0.04
    assert model.assumption_.startswith("The probabilities assume that")
    order = model.estimator_.decision_function(FRESH).argsort()
    assert (np.diff(model.decision_function(FRESH)[order]) > 0).all()


def test_auto_ranker_is_fitted_once_and_brings_its_own_held_out_scores(monkeypatch):
    fits, fit = [], aucrank.AutoRanker.fit
    monkeypatch.setattr(aucrank.AutoRanker, "fit", lambda *given: fits.append(1) or fit(*given))
    rows, y = (part[-1700:] for part in known(positives=200))
    model = CalibratedRanker(aucrank.AutoRanker(), positive_share=SHARE).fit(rows, y)
    assert len(fits) == 1 and error(model) < 0.06
    assert model.predict_proba(rows[np.isnan(y)])[:, 1].mean() == pytest.approx(SHARE, abs=0.005)


def test_a_model_that_has_its_rows_by_heart_is_calibrated_for_new_ones():
    forest = RandomForestClassifier(30, random_state=0)
    found = CalibratedRanker(forest).fit(X[:1000], TRUTH[:1000]).predict_proba(FRESH)[:, 1]
    bins = (5 * found).astype(int)
    assert np.abs(np.bincount(bins, found - CHANCE)).sum() / len(found) < 0.03


def test_the_blend_is_calibrated_for_new_rows_when_every_row_is_labeled():
    rows = np.random.default_rng(0).normal(size=(4000, 12))
    chance = special.expit(3 * rows[:, 0] * rows[:, 1])
    y = np.random.default_rng(1).random(500) < chance[:500]
    model = CalibratedRanker(aucrank.AutoRanker()).fit(rows[:500], y)
    assert model.score(rows[:500], y) > model.estimator_.quality_.auc.value + 0.1
    found = model.predict_proba(rows[500:])[:, 1]
    assert np.abs(np.bincount((5 * found).astype(int), found - chance[500:])).sum() / len(found) < 0.05


def test_outliers_do_not_shift_the_probabilities():
    rows = np.column_stack([np.exp(2 * X[:3000, 0]), X[:3000, 1]])
    for seed in range(3):
        model = CalibratedRanker(FAST, random_state=seed).fit(rows, TRUTH[:3000])
        assert model.predict_proba(rows)[:, 1].mean() == pytest.approx(TRUTH[:3000].mean(), abs=0.005)


def test_a_few_negatives_do_not_stand_for_the_list():
    rows, y = (part[len(X) - 800 :] for part in known(1000, 25))
    model = CalibratedRanker(FAST, positive_share=SHARE).fit(rows, y)
    assert model.predict_proba(rows[:800])[:, 1].mean() == pytest.approx(SHARE, abs=0.002)


def test_a_weight_is_a_repeated_row_and_copies_are_no_more_evidence():
    rows, y, counts = X[:400], TRUTH[:400], np.arange(400) % 4
    weighted = CalibratedRanker(FAST).fit(rows, y, counts)
    repeated = CalibratedRanker(FAST).fit(rows.repeat(counts, axis=0), y.repeat(counts))
    np.testing.assert_allclose(weighted.predict_proba(FRESH), repeated.predict_proba(FRESH), atol=1e-6)
    assert weighted.assumption_ == repeated.assumption_


def test_the_assumption_says_where_new_rows_differ_from_the_list():
    def noisy(rows):
        return np.hstack([rows, np.random.default_rng(len(rows)).normal(size=(len(rows), 10))])

    rows, y = (part[-700:] for part in known(positives=200))
    said = CalibratedRanker(FAST, positive_share=0.22).fit(rows, y).assumption_
    assert "44% of the table is positive" in said and "too low" in said and "by heart" not in said
    model = CalibratedRanker(aucrank.BoostedRanker(200), positive_share=0.22, n_folds=3).fit(noisy(rows), y)
    stated = int(re.search(r"by heart, .*? about (\d+)%", model.assumption_)[1]) / 100
    assert model.predict_proba(noisy(FRESH))[:, 1].mean() == pytest.approx(stated, abs=0.02)
    assert "too low" not in CalibratedRanker(FAST, positive_share=SHARE).fit(*known(positives=100)).assumption_


def test_an_estimator_that_cannot_give_held_out_scores_is_refused():
    rows, y = known(positives=100)
    with pytest.raises(InputError, match="RandomForestClassifier cannot learn from unlabeled rows"):
        CalibratedRanker(RandomForestClassifier(), positive_share=SHARE).fit(rows, y)
    frozen = make_pipeline(FrozenEstimator(SAMULT(alpha=0.01).fit(rows, y)))
    with pytest.raises(InputError, match="freeze the whole pipeline"):
        CalibratedRanker(frozen, positive_share=SHARE).fit(rows, y)


def test_an_audit_with_unequal_chances_calibrates_a_frozen_ranker(tmp_path):
    ranker = SAMULT(alpha=0.01).fit(*known(positives=400))
    chance = np.where(ranker.decision_function(X) > 0, 0.3, 0.08)
    drawn = np.random.default_rng(0).random(len(X)) < chance
    model = CalibratedRanker(FrozenEstimator(ranker)).fit(X[drawn], TRUTH[drawn], 1 / chance[drawn])
    assert TRUTH[drawn].mean() > SHARE + 0.1 and abs(model.positive_share_ - SHARE) < 0.03
    assert model.basis_ == "audit" and error(model) < 0.04
    aucrank.save(model, tmp_path / "model.zip")
    np.testing.assert_array_equal(aucrank.load(tmp_path / "model.zip").predict_proba(X), model.predict_proba(X))
    with pytest.raises(InputError, match="only checked rows"):
        CalibratedRanker(FrozenEstimator(ranker)).fit(*known(50, 50))
    with pytest.raises(InputError, match="both positives and negatives"):
        CalibratedRanker(FrozenEstimator(ranker)).fit(X[:9], np.ones(9))


def test_tied_scores_get_their_rows_share():
    levels = (X[:, :1] > 1).astype(float)
    model = CalibratedRanker(FrozenEstimator(SAMULT().fit(levels, TRUTH))).fit(levels, TRUTH)
    expected = [TRUTH[levels[:, 0] == level].mean() for level in (0, 1)]
    np.testing.assert_allclose(model.predict_proba([[0], [1]])[:, 1], expected, atol=0.02)


@pytest.mark.parametrize("cut", [1, 2.7], ids=["common", "rare"])
def test_a_single_binary_column_has_held_out_scores(cut):
    levels = (X[:, :1] > cut).astype(float)
    scores = aucrank.out_of_fold_scores(FAST, levels, TRUTH)
    np.testing.assert_allclose(scores, (levels[:, 0] - levels.mean()) / levels.std())
    found = CalibratedRanker(FAST).fit(levels, TRUTH).predict_proba([[0], [1]])[:, 1]
    assert found[0] == pytest.approx(TRUTH[levels[:, 0] == 0].mean(), abs=0.01) and found[1] > 0.6


def test_held_out_scores_that_say_nothing_give_every_row_the_share():
    found = CalibratedRanker(DummyClassifier()).fit(X[:1000], TRUTH[:1000]).predict_proba(1000 * FRESH)[:, 1]
    np.testing.assert_allclose(found, TRUTH[:1000].mean(), atol=0.005)


@pytest.mark.parametrize(
    ("labels", "arguments", "message"),
    [
        (known(positives=100), {}, "without a negative cannot show it. Give the share with positive_share="),
        (known(positives=100), {"random_labels": True}, "without a negative"),
        (known(30, 30), {}, r"anywhere from \d+% to \d+%. If the labeled rows .* pass random_labels=True"),
        (known(positives=100), {"positive_share": 23}, "Write 20% as 0.2"),
    ],
)
def test_probabilities_that_are_not_earned_are_refused(labels, arguments, message):
    with pytest.raises(InputError, match=message):
        CalibratedRanker(FAST, **arguments).fit(*labels)


def test_negatives_from_a_review_are_refused():
    rows, y = known(positives=200)
    y[: len(X)][(TRUTH == 0) & (X[:, 0] > 1.5)] = 0
    with pytest.raises(InputError, match="as those from a review do"):
        CalibratedRanker(SAMULT(alpha=0.01, gamma=(0, 1, 0)), positive_share=SHARE).fit(rows, y)


@pytest.mark.parametrize(
    ("labels", "arguments", "message"),
    [
        (known(300, 300), {"random_labels": True}, "labeled rows' share of positives is 50%, but"),
        (known(300, 300), {"positive_share": 0.02}, "given share of positives is 2%, but"),
        (known(positives=300), {"positive_share": 0.7}, "given share of positives is 70%, but"),
        (known(positives=10), {"positive_share": SHARE}, "rough"),
    ],
)
def test_doubtful_probabilities_come_with_a_warning(labels, arguments, message):
    with pytest.warns(RankingWarning, match=message):
        CalibratedRanker(FAST, **arguments).fit(*labels)


def test_the_interval_of_an_estimated_share_has_its_level():
    random, covered = np.random.default_rng(0), []
    for _ in range(300):
        means = np.full(60, 1.5), np.zeros(100), 1.5 * (random.random(500) < 0.2)
        found = mixture_share(*(ScoredGroup.of(random.normal(mean)) for mean in means), 0.95)
        covered.append(found.low <= 0.2 <= found.high)
    assert 0.92 <= np.mean(covered) <= 0.985
