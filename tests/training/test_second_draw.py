"""On a large table, the compact model is excused the blend's random wrinkles, and nothing else."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from aucrank import AutoRanker
from aucrank._blend.compact.distilling import distill
from aucrank._blend.compact.fidelity import Fidelity, Standard, standard_of
from aucrank._core.labels import P, U
from aucrank._core.sampling import draw_sample
from aucrank._evaluation.quality import OutOfFold, assess
from aucrank._training.sample import prepare_sample
from tests.training.test_compact import Formula, normal, rows_of

WRINKLED = Formula(lambda a, b: a + 0.6 * np.sin(1e4 * a * b))
WAVES = Formula(lambda a, b, c: np.sin(1.3 * (a + b)) * np.cos(1.3 * (b - c)))


def distilled(blend, moves=None, **options):
    rows, standard = rows_of(blend, normal(6000)), standard_of(None, None)
    sample, change = prepare_sample(draw_sample(rows, 0), 0), moves and (lambda: moves)
    return distill(blend, sample, rows, np.ones(len(rows)), standard, change_by_chance=change, **options)


def test_wrinkles_that_another_draw_lacks_are_excused():
    model, account = distilled(WRINKLED, Formula(lambda a, b: 0.6 * (np.sin(2e4 * a * b) - np.sin(1e4 * a * b))))
    fresh = normal(2000, seed=1)
    assert account.delivered and np.corrcoef(model.score(fresh), fresh[:, 0])[0, 1] > 0.98
    assert f"it has {account.shared} and the blend itself {account.shared_by_blend}." in account.sentence()


def test_wrinkles_that_another_draw_shares_keep_the_blend():
    model, account = distilled(WRINKLED, Formula(lambda a, b: 0.05 * np.sin(2e4 * a * b)))
    assert model is WRINKLED and not account.delivered


def test_no_second_draw_is_made_past_the_deadline():
    assert distilled(WRINKLED, Formula(lambda: pytest.fail("It was scored.")), deadline=0)[0] is WRINKLED


def test_the_loss_by_a_second_draw_is_the_loss_on_labels():
    random, groups = np.random.default_rng(0), np.repeat([P, U], [4000, 120_000]).astype(np.int8)
    signal = random.standard_normal(len(groups)) + 1.5 * (groups == P)
    blend, second, worse, better = (signal + size * random.standard_normal(len(groups)) for size in (0.2, 0.2, 0.4, 0))
    standard = standard_of(OutOfFold(None, groups, blend, blend, None, None), assess(groups, blend))
    rows, weights = slice(None, None, 10), np.ones(len(groups) // 10)
    lost = roc_auc_score(groups == P, blend) - roc_auc_score(groups == P, worse)
    assert standard.check(blend[rows], worse[rows], weights, second[rows]).auc_loss == pytest.approx(lost, rel=0.3)
    assert standard.check(blend[rows], better[rows], weights, second[rows]).auc_loss == 0
    assert standard.check(blend[rows], better[rows], weights).auc_loss > 0.002


def test_noisy_columns_get_a_compact_model_that_ranks_as_well():
    random = np.random.default_rng(1)
    truth, X = random.random(26_000) < 0.2, random.standard_normal((26_000, 60))
    X[:, :16] += 0.5 * truth[:, None]
    y = np.where(truth & (truth.cumsum() <= 60), 1, np.nan)[:6000]
    compact, blend = (AutoRanker(compact=compact).fit(X[:6000], y) for compact in (True, False))
    assert compact.selection_.compaction.delivered and compact.selection_.compaction.shared_by_blend
    ours, theirs = (roc_auc_score(truth[6000:], model.decision_function(X[6000:])) for model in (compact, blend))
    assert ours > theirs - 0.001


@pytest.mark.filterwarnings("error")
def test_more_rows_are_tried_before_more_hyperplanes_and_must_pass_with_room_to_spare(monkeypatch):
    check = Standard.check
    for first, second, hyperplanes in (1.2, 0.4, range(17, 49)), (1.2, 0.8, range(49, 129)):
        excesses = iter([first, second, 0.9])
        monkeypatch.setattr(
            Standard, "check", lambda *a, e=excesses: replace(check(*a), auc_excess=(x := next(e)), excess=x)
        )
        assert (account := distilled(WAVES)[1]).delivered and account.hyperplanes in hyperplanes


def test_a_smaller_model_is_delivered_only_where_it_does_as_well():
    plain = Formula(lambda a, b, c: a + np.tanh(b * c) / 3)
    assert distilled(plain)[1].hyperplanes > 16 >= distilled(plain, shrinks=True)[1].hyperplanes
    assert distilled(WAVES, shrinks=True)[1].hyperplanes > 16
    good = Fidelity(0.001, 50, 45, None, finds_lost=0.01, auc_excess=0.25, excess=0.3)
    assert replace(good, auc_excess=0.3).is_as_good_as(good)
    for worse in {"auc_excess": 0.5}, {"finds_lost": 0.03}, {"excess": 1.1}:
        assert not replace(good, **worse).is_as_good_as(good)


def test_the_scale_of_the_weights_does_not_pass_for_a_long_table():
    X = normal(2000)
    y = np.where(X[:, 0] + normal(2000, seed=1)[:, 0] > 3, 1, np.nan)
    assert AutoRanker().fit(X, y, np.full(2000, 1000.0)).selection_.compaction.hyperplanes > 16
