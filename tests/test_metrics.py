from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as reference

from aucrank import metrics
from aucrank._core.errors import InputError


def wins(upper, lower):
    return (upper[:, None] > lower) + 0.5 * (upper[:, None] == lower)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("share", [0.2, 0.7])
def test_measures_equal_scikit_learn_and_skip_unlabeled_rows(weighted, share):
    rng = np.random.default_rng(0)
    y = (rng.random(300) < share) * 1.0
    scores, weights = (rng.normal(size=300) + y).round(1), rng.random(300) if weighted else None
    y[200:] = np.nan
    known, options = (y[:200], scores[:200]), {"sample_weight": weights[:200] if weighted else None}
    assert metrics.auc(y, scores, weights) == pytest.approx(reference.roc_auc_score(*known, **options), abs=1e-14)
    assert metrics.average_precision(y, scores, weights) == pytest.approx(
        reference.average_precision_score(*known, **options)
    )
    for limit in (0.01, 0.3, 1):
        assert metrics.partial_auc(y, scores, limit, weights) == pytest.approx(
            reference.roc_auc_score(*known, max_fpr=limit, **options)
        )
    np.testing.assert_allclose(
        metrics.roc_curve(y, scores, weights), reference.roc_curve(*known, drop_intermediate=False, **options)
    )
    precision, recall, thresholds = reference.precision_recall_curve(*known, **options)
    np.testing.assert_allclose(
        metrics.precision_recall_curve(y, scores, weights), [precision[-2::-1], recall[-2::-1], thresholds[::-1]]
    )


@pytest.mark.parametrize("weight", [None, 1e308, 5e-324])
@pytest.mark.parametrize(
    "scores",
    [
        [np.inf, 0, 0, -np.inf],
        [1.7e308, 5e-324, 5e-324, 0],
        np.array([2, 1, 1, 0]) + 2**62,
        np.array([2, 1, 1, 0], dtype=np.uint64) + np.uint64(2**63),
    ],
)
def test_extreme_values_are_exact(scores, weight):
    assert metrics.auc([1, 1, 0, 0], scores, weight) == 0.875


def test_huge_counts_are_exact():
    n = 200_000
    assert metrics.auc(np.arange(2 * n) % 2, np.arange(2 * n)) == (n + 1) / (2 * n)


def test_auc_pu():
    y, scores = [1, 1, *[np.nan] * 5], [1, 1, 1, 0, 0, 0, 0]
    assert metrics.auc_pu(y, scores) == 0.9
    assert metrics.auc_pu(y, scores, 0.2) == 1
    with pytest.raises(InputError, match="positive_share has the type"):
        metrics.auc_pu(y, scores, np.ones(7))


@pytest.mark.parametrize(
    ("y", "scores", "message"),
    [
        ([1, 1, 1], [1, 2, 3], "no negative"),
        ([1, np.nan], [1, 2], "use auc_pu"),
        ([1, 0], [1, np.nan], "index 1 is NaN"),
        ([1, 0], [1, 2, 3], "one score for each"),
        ([1, 0], ["10", "9"], "real numbers"),
    ],
)
def test_bad_input(y, scores, message):
    with pytest.raises(InputError, match=message):
        metrics.auc(y, scores)


def test_top_k_averages_over_the_orders_of_ties():
    y, scores = np.array([1, 0, 1, 0, 1]), np.array([3, 2, 2, 2, 1])
    for k in range(1, 6):
        found = np.mean([y[np.lexsort([order, -scores])][:k].sum() for order in permutations(range(5))])
        assert metrics.precision_at_k(y, scores, k) == pytest.approx(found / k)
        assert metrics.recall_at_k(y, scores, 2 * k, np.full(5, 2)) == pytest.approx(found / 3)
    with pytest.raises(InputError, match="k is 6"):
        metrics.precision_at_k(y, scores, 6)
    with pytest.raises(InputError, match="not a share"):
        metrics.precision_at_k(y, scores, 0.1)


@pytest.mark.parametrize(("measure", "mode"), [(metrics.macro_auc, "ovr"), (metrics.hand_till_auc, "ovo")])
@pytest.mark.parametrize("blank", [None, np.nan])
def test_multiclass(measure, mode, blank):
    rng = np.random.default_rng(0)
    y, scores = rng.choice(["a", "b", "c"], 90, p=[0.6, 0.3, 0.1]), rng.dirichlet(np.ones(3), 100)
    expected = pytest.approx(reference.roc_auc_score(y, scores[:90], multi_class=mode))
    labels = y.tolist() + [blank] * 10
    assert measure(labels, scores) == expected
    assert measure(labels, scores[:, [2, 0, 1]], classes=["c", "a", "b"]) == expected
    weights = np.arange(90) % 3
    assert measure(y, scores[:90], weights) == pytest.approx(measure(y.repeat(weights), scores[:90].repeat(weights, 0)))
    with pytest.raises(InputError, match="a column for each"):
        measure(labels, scores[:, :2])
    with pytest.raises(InputError, match="not sorted order"):
        measure(labels, pd.DataFrame(scores, columns=["c", "a", "b"]))


def test_delong():
    rows = np.arange(60)
    y = rows % 3 == 0
    first, second = rows * 7 % 11 + 4 * y, rows * 5 % 13 + 2 * y
    interval, test = metrics.delong_interval(y, first), metrics.delong_test(y, first, second)
    # From Delong_test of MLstatkit 0.1.91, whose z has the opposite sign.
    assert (interval.low, interval.high) == pytest.approx((0.7232594637903575, 0.9354905362096424), abs=1e-12)
    assert (test.z, test.p_value) == pytest.approx((2.003880101657068, 0.04508290555561092), abs=1e-12)
    pairs = wins(first[y], first[~y]) - wins(second[y], second[~y])
    variance = pairs.mean(axis=1).var(ddof=1) / 20 + pairs.mean(axis=0).var(ddof=1) / 40
    assert test.z == pytest.approx(pairs.mean() / np.sqrt(variance))
    assert metrics.delong_test(y, first, first).p_value == 1
    assert metrics.delong_interval(np.where(y, 1, np.nan), first, against="unlabeled").low == interval.low


@pytest.mark.parametrize(
    "values",
    [
        np.random.default_rng(0).normal(size=50_000) * 1000,
        np.random.default_rng(0).random(300).astype(np.float32),
        np.array([-0.0, 0.0, 5e-324, -5e-324, 1.0, np.nextafter(1, 2), -1.0, np.nextafter(-1, -2)]),
        np.array([0.0, 5e-324, 1e-323, 3.0]),
        np.array([-np.inf, 0, np.inf]),
        np.array([-(2**60), 2**60, 2**60 + 1, 0]),
        np.array([-(2**63), 2**63 - 1, 2**63 - 2]),
        np.array([2**64 - 1, 3], np.uint64),
        np.array([True, False]),
        np.array([7.0]),
    ],
)
def test_the_auc_of_many_rows_is_exact(values):
    random = np.random.default_rng(1)
    y, scores = random.random(70_000) < 0.3, random.choice(values, 70_000)
    levels = np.unique(scores, return_inverse=True)[1]
    positives, negatives = (np.bincount(levels[side], minlength=levels.max() + 1) for side in (y, ~y))
    halves = int(positives @ (2 * negatives.cumsum() - negatives))
    assert metrics.auc(y, scores) == halves / (2 * int(y.sum()) * int((~y).sum()))
