"""The review's learner, and the rows that it picks."""

import numpy as np
import polars as pl
import pytest
from scipy import optimize
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import roc_auc_score

import aucrank
from aucrank._blend.review import documents
from aucrank._blend.review.columns import fit_kernel
from aucrank._blend.review.learner import ReviewLearner
from aucrank._core.labels import N, P, U
from aucrank._core.rows import Rows
from aucrank._review import picking, shortlist
from aucrank._review.exploring import exploring_places
from aucrank._review.picking import Picker
from tests.review.helpers import in_empty_folder as in_empty_folder

WORDS = np.array([f"{a}{b}{c}" for a in "bdklmprst" for b in ("an", "el", "or", "um") for c in "aeiou"])


def first_known(truth, count=5):
    return np.where(truth & (truth.cumsum() <= count), P, U).astype(np.int8)


def reviewed(X, truth, rounds, size=20):
    """The groups after some rounds."""
    groups, answers = first_known(truth), np.zeros(0, bool)
    picker = Picker(Rows(X, groups), 0)
    for _ in range(rounds):
        picker.learn(groups.copy())
        rows, _ = picker.pick(size, groups == U, answers)
        assert len(set(rows)) == size and (groups[rows] == U).all()
        groups[rows], answers = np.where(truth[rows], P, N), np.append(answers, truth[rows])
    return groups


def abstracts(n=400, telling="text"):
    """Titles, texts and a number, of which only `telling` shows the positives."""
    random = np.random.default_rng(0)
    truth = random.random(n) < 0.15
    texts = [
        [*random.choice(WORDS[10:], 25), *random.choice(WORDS[: 10 if flag and telling == "text" else None], 4)]
        for flag in truth
    ]
    table = pl.DataFrame(
        {
            "id": range(n),
            "title": [" ".join(random.choice(WORDS, 5)) for _ in truth],
            "text": [" ".join(words) if row % 9 else None for row, words in enumerate(texts)],
            "number": random.normal(size=n) + 3 * truth * (telling == "number"),
        }
    )
    return table, truth


def test_a_kernels_held_out_scores_are_those_of_refits():
    random = np.random.default_rng(0)
    points, groups = random.normal(size=(40, 3)), np.repeat([P, N, U], [8, 12, 20]).astype(np.int8)
    rows = Rows(points, groups)
    lesson = ReviewLearner(rows, 0).lesson(rows)
    fitted = fit_kernel(points, lesson, bandwidth=0.8, ridge=0.2, focus=0)
    X, y, weights = points[lesson.rows], lesson.labels.groups == P, lesson.labels.weights
    model = KernelRidge(0.2, kernel="rbf", gamma=1 / (2 * 0.8**2 * points[groups == U].var(axis=0).sum()))
    others = ~np.eye(len(X), dtype=bool)
    expected = [model.fit(X[kept], y[kept], weights[kept]).predict(X[~kept])[0] for kept in others]
    np.testing.assert_allclose(fitted.held_out, expected, atol=1e-9)
    np.testing.assert_allclose(fitted.rough_scorer(2).score(points), fitted.scorer(2).score(points), atol=1e-5)


def test_the_text_model_minimizes_its_squared_hinge():
    random = np.random.default_rng(0)
    groups = np.repeat([P, N, U], [10, 30, 40]).astype(np.int8)
    rows = Rows(random.normal(size=(80, 6)) + (groups == P)[:, None], groups)
    model = documents.DocumentModel(documents.Documents.of_columns(rows), rows)
    Z = model.documents.transform(rows.X)
    scores, Z = model.fit(Z, ReviewLearner(rows, 0).lesson(rows)).scores(np.arange(80)), Z.toarray()
    lower = np.vstack([Z[groups == N], Z.mean(axis=0)])

    def objective(w):
        up, down = np.maximum(1 - Z[groups == P] @ w, 0) ** 2, np.maximum(1 + lower @ w, 0) ** 2
        return 0.9 * up.mean() + 0.1 * down.mean() + w @ w / (2 * documents._COST * 40)

    np.testing.assert_allclose(scores, Z[:, :-1] @ optimize.minimize(objective, np.zeros(7)).x[:-1], atol=0.02)


def test_it_finds_a_ring_that_no_line_separates():
    X = np.random.default_rng(0).normal(size=(1500, 2))
    truth = np.abs(np.hypot(X[:, 0], X[:, 1]) - 2.6) < 0.35
    assert (reviewed(X, truth, 8) == P).sum() > 0.8 * truth.sum()


def test_exploring_finds_a_second_kind(monkeypatch):
    random = np.random.default_rng(0)
    kinds = np.repeat([1, -1, 0], [25, 25, 1200])
    X = random.normal(size=(len(kinds), 6)) + 3 * kinds[:, None]
    assert (reviewed(X, kinds != 0, 12)[kinds < 0] == P).all()
    monkeypatch.setattr(picking, "exploring_places", lambda *_: np.zeros(0, int))
    assert not (reviewed(X, kinds != 0, 12)[kinds < 0] == P).any()


def test_nothing_explores_while_finds_come_and_single_rows_get_their_share():
    assert not len(exploring_places(np.arange(200) % 10 == 0, 20, 4000, 40))
    dry = [len(exploring_places(np.arange(n) < 20, 20, 1000, 1)) for n in range(500, 600)]
    assert 40 <= sum(dry) <= 50


def test_a_shortlist_finds_about_what_scoring_every_row_does(monkeypatch):
    X = np.random.default_rng(0).normal(size=(6000, 5))
    truth = X[:, 0] + np.abs(X[:, 1]) > 3.2
    whole = (reviewed(X, truth, 6) == P).sum()
    monkeypatch.setattr(picking, "WHOLE_ROWS", 1000)
    monkeypatch.setattr(shortlist, "_PART_ROWS", 50)
    assert (reviewed(X, truth, 6) == P).sum() >= 0.9 * whole > 60


@pytest.mark.parametrize("ignore", [[], ["number"], ["title", "text"]])
def test_a_shortlist_offers_the_models_best_rows_with_its_scores(monkeypatch, ignore):
    monkeypatch.setattr(picking, "WHOLE_ROWS", 100)
    monkeypatch.setattr(shortlist, "_PART_ROWS", 10)
    table, truth = abstracts()
    review = aucrank.Review(table, id="id", positives=np.flatnonzero(truth)[:8], ignore=ignore)
    for _ in range(3):
        batch = review.next(5)
        np.testing.assert_allclose(batch["score"], review.remaining()["score"][:5], atol=1e-9)
        review.record({row: truth[row] for row in batch["id"]})


@pytest.mark.parametrize("by_mean", [False, True])
def test_a_shortlist_fills_the_batch_however_many_rows_a_unit_has(monkeypatch, by_mean):
    monkeypatch.setattr(picking, "WHOLE_ROWS", 100)
    monkeypatch.setattr(shortlist, "_PART_ROWS", 10)
    units = np.arange(3000) // 100
    X, groups = np.random.default_rng(0).normal(size=(30, 3))[units], np.where(units < 2, P, U).astype(np.int8)
    picker = Picker(Rows(X, groups), 0, units=units, by_mean=by_mean)
    for _ in range(2):
        picker.learn(groups)
        assert len(set(units[picker.pick(10, groups == U, np.zeros(0, bool))[0]])) == 10


@pytest.mark.parametrize("telling", ["text", "number"])
def test_the_blend_follows_what_has_told_the_positives(telling):
    table, truth = abstracts(telling=telling)
    positives, negatives = np.flatnonzero(truth)[:30], np.flatnonzero(~truth)[:60]
    review = aucrank.Review(table, id="id", positives=positives, negatives=negatives)
    left = review.remaining().join(table.drop_nulls("text"), on="id")
    alone = left["number"] if telling == "number" else left["text"].str.count_matches("|".join(WORDS[:10]))
    assert roc_auc_score(truth[left["id"]], left["score"]) > roc_auc_score(truth[left["id"]], alone) - 0.05
    assert (review._loop._picker._blend.share_on_points > 0.5) == (telling == "number")


def test_the_saved_model_gives_the_scores_that_order_the_batch():
    table, truth = abstracts()
    review = aucrank.Review(table, id="id", positives=np.flatnonzero(truth)[:8], negatives=np.flatnonzero(~truth)[:8])
    batch = review.next(100)
    aucrank.save(review.model, "model.zip")
    np.testing.assert_allclose(batch["score"], aucrank.load("model.zip").score(table)["score"][batch["id"]], atol=1e-4)


def test_rank_learns_from_a_review_as_the_loop_does():
    table, truth = abstracts()
    known = np.flatnonzero(truth)[:2].tolist()
    review = aucrank.Review(table, id="id", positives=known)
    for _ in range(3):
        review.record({row: truth[row] for row in review.next(20)["id"]})
    checked = review.history()["id"].to_numpy()
    labels = {"positives": [*known, *checked[truth[checked]]], "negatives": checked[~truth[checked]]}
    listed = aucrank.rank(table, id="id", reviewed=checked, **labels).list
    assert len(set(listed["id"][:30]) & set(review.remaining()["id"][:30])) >= 27
