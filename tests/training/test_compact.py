"""The compact model, taught by made-up blends whose scores are known."""

import time
from dataclasses import dataclass, replace
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import optimize, sparse, stats
from sklearn.metrics import roc_auc_score

from aucrank._blend.compact.distilling import distill
from aucrank._blend.compact.fidelity import falling_densities, standard_of
from aucrank._blend.compact.pool import pool_of
from aucrank._core.labels import P, U
from aucrank._core.matrices import dense
from aucrank._core.rows import Rows
from aucrank._core.sampling import draw_sample
from aucrank._evaluation.quality import OutOfFold, assess
from aucrank._features.compact_scorer import MOST_WEIGHT, CompactScorer
from aucrank._features.composed import SumScorer, WeightedScorer
from aucrank._features.scorers import LinearScorer
from aucrank._training.sample import prepare_sample


@dataclass
class Formula:
    """A blend of the first few columns."""

    function: object

    def score(self, X):
        return self.function(*dense(X[:, : self.function.__code__.co_argcount]).T)


SADDLE = Formula(lambda a, b, c: np.tanh(a * b) + np.exp(-(c**2)))


def normal(rows, columns=4, seed=0):
    return np.random.default_rng(seed).standard_normal((rows, columns))


def rows_of(blend, X, positives=20):
    groups = np.full(X.shape[0], U, np.int8)
    groups[np.argsort(-blend.score(X))[: 2 * positives : 2]] = P
    return Rows(X, groups)


def distilled(blend, X, sampled=6000, deadline=np.inf, **asked):
    rows = rows_of(blend, X, min(20, X.shape[0] // 2))
    sample = prepare_sample(draw_sample(rows, 0, sampled), 0)
    return distill(blend, sample, rows, np.ones(len(rows)), replace(standard_of(None, None), **asked), deadline)


def shared(first, second, top):
    return len(np.intersect1d(np.argsort(-first)[:top], np.argsort(-second)[:top])) / top


@pytest.fixture(scope="module")
def saddle():
    return distilled(SADDLE, normal(1500))


def test_it_follows_an_interaction_on_fresh_rows(saddle):
    (model, account), fresh = saddle, normal(5000, seed=1)
    assert account.delivered and 24 < account.hyperplanes <= 48
    assert 280 < account.checked <= 300
    assert np.std(model.score(fresh) - SADDLE.score(fresh)) < 0.08 * np.std(SADDLE.score(fresh))
    assert shared(model.score(fresh), SADDLE.score(fresh), 250) > 0.85
    assert f"{account.shared} of the blend's top {account.top}" in account.sentence()


def test_its_sums_are_exact(saddle):
    model, X = saddle[0], 3 * normal(5, seed=2)
    assert np.abs(model.weights).sum() + np.abs(model.offsets).sum() <= MOST_WEIGHT
    steps = np.rint((X[:, model.columns].clip(model.low, model.high) - model.low) * (2**28 / (model.high - model.low)))
    heights = steps.astype(int).astype(object) @ model.weights.T.astype(object) + model.offsets.astype(object) * 2**28
    totals = [h[0] + sum(int(s) * max(x, 0) for s, x in zip(model.signs, h[1:], strict=True)) for h in heights]
    assert [Fraction(score) for score in model.score(X)] == [Fraction(model.unit) * t / 2**28 for t in totals]


def test_a_row_has_one_score_wherever_it_stands(saddle):
    model, X = saddle[0], np.tile(normal(7, seed=3).astype(np.float32), (301, 1))
    X[3::7, 0] = 3e38
    expected = np.tile([model.score(row[None])[0] for row in X[:7]], 301)
    for form in X, X.astype(float), np.asfortranarray(X), sparse.csr_array(X):
        np.testing.assert_array_equal(model.score(form), expected)
    assert model.score(X[:0]).shape == (0,)


def test_it_grows_where_the_first_model_is_not_close_enough_and_time_is_left():
    waves = Formula(lambda a, b, c: np.sin(1.3 * (a + b)) * np.cos(1.3 * (b - c)))
    X, fresh = normal(1500, 3), normal(2000, 3, seed=1)
    small, account = distilled(waves, X, most_auc_loss=1)
    large, grown = distilled(waves, X, most_auc_loss=0.8 * account.auc_loss)
    assert grown.delivered and account.hyperplanes <= 48 < grown.hyperplanes
    assert np.std(large.score(fresh) - waves.score(fresh)) < np.std(small.score(fresh) - waves.score(fresh))
    assert distilled(waves, X, deadline=time.monotonic(), most_auc_loss=0.8 * account.auc_loss)[0] is waves


def test_a_blend_that_cannot_be_followed_is_kept():
    """The student can learn these few rows by heart, so only rows that it has not seen show the fault."""
    noise = Formula(lambda a, b: np.sin(1e4 * a * b))
    model, account = distilled(noise, normal(400, 20))
    assert model is noise and not account.delivered
    assert "The blend itself is the model" in account.sentence()


def test_rare_rows_in_a_far_tail_reach_the_top():
    """The blend's own sample has a twentieth of the unlabeled rows."""
    tail, X = Formula(lambda a, b, c: 6.0 * ((a > 300) & (b > 0)) + np.tanh(c)), normal(20_000)
    X[:, 0] = np.exp(2 * X[:, 0])
    model, account = distilled(tail, X, sampled=1000)
    fresh = normal(100_000, seed=1)
    fresh[:, 0] = np.exp(2 * fresh[:, 0])
    assert account.delivered
    assert shared(model.score(fresh), tail.score(fresh), int((tail.score(fresh) > 3).sum())) > 0.8


def test_rows_beyond_the_samples_range_keep_their_order():
    X = normal(3000)
    X[:, 0] = np.exp(2 * X[:, 0])
    rising, rows = Formula(lambda a, b: np.log1p(a) + 0.1 * b), Rows(X, np.repeat([P, U], [5, 2995]).astype(np.int8))
    sample = prepare_sample(draw_sample(rows, 0, 100), 0)
    model, _ = distill(rising, sample, rows, np.ones(3000), standard_of(None, None))
    assert (X[:, 0] > sample.X[:, 0].max()).sum() > 5
    assert shared(model.score(X), rising.score(X), 3) == 1


def test_an_outlier_in_each_of_many_columns_flattens_none():
    X, fresh = normal(600, 150), normal(1000, 150, seed=1)
    X[np.arange(150), np.arange(150)] = 1e9
    blend = SimpleNamespace(score=lambda X: X.clip(-4, 4).sum(axis=1))
    model, account = distilled(blend, X)
    assert account.delivered and np.corrcoef(model.score(fresh), blend.score(fresh))[0, 1] > 0.98


def test_a_linear_score_of_wide_input_is_taken_over_whole():
    random = np.random.default_rng(0)
    X, fresh = (
        sparse.hstack([normal(600, 3, seed), sparse.random_array((600, 50_000), density=2e-4, rng=seed)], format="csr")
        for seed in (0, 1)
    )
    words = LinearScorer(random.standard_normal(X.shape[1]))
    blend = SumScorer((SADDLE, WeightedScorer(0.3, words)))
    model, _ = distilled(blend, X)
    assert isinstance(model, CompactScorer) and set(model.columns) == {0, 1, 2}
    assert np.std(model.score(fresh) - blend.score(fresh)) < 0.1 * np.std(blend.score(fresh))
    model, account = distilled(SumScorer((words,)), X)
    np.testing.assert_array_equal(model.score(fresh), words.score(fresh))
    assert account.sentence() == "The blend is linear, so it is compact as it is."


@pytest.mark.parametrize("rows", [2, 3, 12])
def test_a_few_rows_keep_their_order(rows):
    model, _ = distilled(SADDLE, X := normal(rows))
    assert stats.spearmanr(model.score(X), SADDLE.score(X)).statistic > 0.99


def test_values_that_differ_only_by_rounding_score_alike():
    X = normal(300)
    X[:, 2] = np.resize([0, 0.3, 0.1 + 0.2, 1], 300)
    model, _ = distilled(SADDLE, X)
    assert np.abs(model.score(X) - model.score(np.nextafter(X, 9))).max() < 1e-6


def test_entities_are_held_out_whole_and_weights_count():
    rows = rows_of(SADDLE, normal(500).repeat(2, axis=0))
    rows = replace(
        rows, keys=np.arange(1000, dtype=np.uint64) // 4, groups=np.repeat([P, U], [20, 980]).astype(np.int8)
    )
    pool = pool_of(prepare_sample(draw_sample(rows, 0, 400), 0), rows, np.arange(1000.0), np.random.default_rng(0))
    entity = {value: place // 4 for place, value in enumerate(rows.X[:, 0])}
    held, taught = (
        {entity[value] for value in pool.take(np.flatnonzero(some))[:, 0]} for some in (pool.held_out, ~pool.held_out)
    )
    assert len(held) > 30 and not held & taught
    assert pool.weights.sum() == np.arange(1000).sum()


@pytest.mark.parametrize("noise", [0.15, 0.4])
def test_the_expected_loss_is_the_loss_on_labels(noise):
    random = np.random.default_rng(0)
    groups = np.repeat([P, U], [2000, 60_000]).astype(np.int8)
    blend = random.standard_normal(len(groups)) + 1.5 * (groups == P)
    compact = blend + noise * random.standard_normal(len(groups))
    standard = standard_of(OutOfFold(None, groups, blend, blend, None, None), assess(groups, blend))
    found = standard.check(blend[::10], compact[::10], np.ones(len(groups) // 10))
    assert found.auc_loss == pytest.approx(
        roc_auc_score(groups == P, blend) - roc_auc_score(groups == P, compact), rel=0.3
    )
    assert (found.excess > 1) == (noise > 0.3)
    assert standard.check(blend, 2 * blend, np.ones(len(groups))).excess == 0


def test_a_muddled_top_fails_though_the_auc_holds():
    blend, standard = np.arange(2000.0), standard_of(None, None)
    found = standard.check(blend, np.where(blend >= 1965, 1864.5, blend), np.ones(2000))
    assert found.auc_loss < standard.most_auc_loss
    assert (found.top, found.shared) == (100, 65) and found.excess > 1


def test_densities_are_the_isotonic_regression_of_the_bins():
    counts, widths = np.random.default_rng(0).random((2, 12))
    expected = optimize.isotonic_regression(counts / widths, weights=widths, increasing=False).x
    np.testing.assert_allclose(falling_densities(counts, np.append(0, widths.cumsum())), expected)
