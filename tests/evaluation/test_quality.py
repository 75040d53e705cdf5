import json
import subprocess
import sys

import numpy as np
import pytest

from aucrank._core.errors import InputError
from aucrank._core.labels import N, P, U
from aucrank._evaluation.cuts import cut_at_top
from aucrank._evaluation.quality import assess
from aucrank._evaluation.threshold import best_threshold
from aucrank._evaluation.verdict import verdict_on
from aucrank._reporting.summary import Summary
from tests.evaluation.simulations import gaussians

SIZES = [(40, 0, 400), (40, 40, 400), (40, 40, 0), (0, 200, 400), (1, 0, 1)]


def sample(*sizes, auc=0.9):
    return gaussians(np.random.default_rng(0), auc, *sizes, share=0.4)[:2]


@pytest.mark.parametrize("sizes", SIZES[:4])
def test_threshold_is_best_and_weights_repeat_rows(sizes):
    groups, scores = sample(*sizes)
    scores = scores.round(1)

    def merit(threshold):
        hits = np.bincount(groups[scores > threshold], minlength=3)
        if sizes[P] and sizes[N]:
            return 2 * hits[P] / (sizes[P] + hits[P] + hits[N])
        upper, lower = (P, U) if sizes[P] else (U, N)
        return hits[upper] / sizes[upper] - hits[lower] / sizes[lower]

    best = best_threshold(groups, scores)
    assert merit(best) == pytest.approx(max(map(merit, scores)))
    assert best == pytest.approx((scores[scores > best].min() + scores[scores < best].max()) / 2)
    weights = np.arange(len(groups)) % 3
    assert best_threshold(groups, scores, weights * 1.0) == best_threshold(
        groups.repeat(weights), scores.repeat(weights)
    )


def summary_of(quality, **given):
    counts, verdict = [round(count) for count in quality.counts], verdict_on(quality, None, has_doubts=False)
    return Summary(*counts, quality=quality, listed=counts[U] or sum(counts), verdict=verdict, verbose=True, **given)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("sizes", SIZES)
@pytest.mark.parametrize("constant", [False, True])
def test_every_mix_of_groups_gives_words_and_json(sizes, constant):
    groups, scores = sample(*sizes)
    quality = assess(groups, scores * (not constant), baseline_scores=-scores)
    assert quality.learned == (not constant and sum(sizes) > 2)
    cut = cut_at_top(quality, 10, sizes[U] or sum(sizes))
    summary = summary_of(quality, cut=cut)
    assert (summary.verdict == "useful") == quality.learned == ("random sample" in repr(summary))
    assert (cut.recall is None) == (not sizes[P])
    json.dumps(summary.as_dict(), allow_nan=False)
    if constant and cut.recall:
        assert cut.recall.value == pytest.approx(cut.size / cut.rows)


def test_identical_rows_count_once():
    groups, scores = sample(30, 0, 300)
    once = assess(groups, scores)
    twice = assess(groups.repeat(2), scores.repeat(2), clusters=np.arange(330, dtype=np.uint64).repeat(2))
    assert twice.auc.as_dict() == pytest.approx(once.auc.as_dict())
    assert twice.share_bound == pytest.approx(once.share_bound)


def test_a_perfect_ranking_keeps_a_margin():
    quality = assess(np.repeat([P, U], [5, 100]), -np.arange(105.0))
    assert quality.auc.value == quality.auc.high == 1
    assert 0.5 < quality.auc.low < 0.9


def test_fully_labeled_cut_equals_counting():
    groups, scores = sample(20, 30, 0)
    quality, found = assess(groups, scores), np.cumsum(groups[np.argsort(-scores)] == P)
    for top in range(1, 51):
        cut = cut_at_top(quality, top, 50)
        assert cut.recall.value == pytest.approx(found[top - 1] / 20)
        assert cut.precision[0.4].value == pytest.approx(found[top - 1] / top)


def test_a_given_share_is_used_and_checked():
    quality = assess(*sample(200, 0, 2000, auc=0.98))
    assert quality.true_auc(0.4).low < 0.98 < quality.true_auc(0.4).high
    assert "is above the bound" in repr(summary_of(quality, positive_share=0.9))
    with pytest.raises(InputError, match="Write 20%"):
        quality.true_auc(20)


def test_cuts_name_the_labels_that_they_need():
    with pytest.raises(InputError, match="drawn at random"):
        assess(*sample(40, 0, 400)).cut(fdr=0.1)
    with pytest.raises(InputError, match="known positives"):
        assess(*sample(0, 40, 400)).cut(recall=0.5)


def test_nothing_slow_is_imported():
    code = "import sys, aucrank.metrics, aucrank._reporting; assert not {'sklearn', 'scipy.stats'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_quality_cuts_the_list_of_its_own_unlabeled_rows():
    # P and the 100 positives among 1,000 U are spread evenly above every negative.
    scores = np.concatenate(
        [np.linspace(1, 2, 200), np.linspace(-1, 0, 200), np.linspace(1, 2, 100), np.zeros(900) - 0.5]
    )
    quality = assess(np.repeat([P, N, U], [200, 200, 1000]), scores)
    top = quality.cut(top=50, positive_share=0.1)
    assert (top.size, top.rows) == (50, 1000)
    assert (top.recall.value, top.precision[0.1].value) == pytest.approx((0.5, 1), abs=0.02)
    assert quality.cut(recall=0.8).size == pytest.approx(80, abs=2)
    assert quality.cut(fdr=0.1).size == 100
    for arguments in ({}, {"top": 5, "recall": 0.5}, {"top": 0.1}):
        with pytest.raises(InputError, match="top"):
            quality.cut(**arguments)
