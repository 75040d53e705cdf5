"""The stopping rule's level, against exact sums and simulated reviews, and the range of the remaining positives."""

from fractions import Fraction
from functools import cache
from itertools import count
from math import comb

import numpy as np
import pytest
from scipy.stats import binom, hypergeom

from aucrank import InputError
from aucrank._evaluation.stopping import Checks, assess_stopping, certified_recall, random_draws
from benchmarks import stopping as simulation
from benchmarks.quality import hypergeometric


def checks_of(*stretches, unchecked):
    """Checks from stretches of (length, found, drawn)."""
    lengths, found, drawn = zip(*stretches, strict=True)
    return Checks(np.repeat(found, lengths), np.repeat(drawn, lengths), unchecked)


def after_run(finds, run, unchecked, drawn=True):
    return checks_of((finds, True, False), (run, False, drawn), unchecked=unchecked)


def can_stop(checks, recall=0.95):
    return certified_recall(checks)[0] >= recall


def exact_error(rows, seen, unseen, recall):
    """The chance of an early stop with a look after every check: `seen` positives, then `rows` in any order."""
    positives = seen + unseen

    @cache
    def run_needed(missed, pool):
        finds = finds_with[missed]
        shortest = max(run_needed(missed, pool - 1) - 1, 0) if pool else 0
        return next(run for run in count(shortest) if can_stop(after_run(finds, run, pool - run), recall))

    too_few = [finds for finds in range(seen, positives) if finds / positives < recall]
    misses = [next(missed for missed in count(1) if finds / (finds + missed) < recall) for finds in too_few]
    finds_with = dict(zip(misses, too_few, strict=True))
    pools = np.arange(rows + 1)
    # The chance of each number of unchecked rows just after a find, without a stop so far.
    alive = (pools == rows).astype(float)
    for finds, missed in zip(too_few, misses, strict=True):
        ways = np.array([[comb(pool, positives - finds - less) for pool in pools] for less in (0, 1)], float)
        runs = pools[:, None] - 1 - pools
        goes_on = (runs >= 0) & (runs < np.array([run_needed(missed, pool) for pool in range(rows + 1)])[:, None])
        alive = (alive / np.maximum(ways[0], 1)) @ goes_on * ways[1]
    return 1 - alive.sum()


@pytest.mark.parametrize(("positives", "recall"), [(13, 0.95), (20, 0.95), (41, 0.95), (100, 0.95), (30, 0.8), (30, 1)])
def test_the_exact_error_with_a_useless_model_is_below_5_percent(positives, recall):
    assert 0 < exact_error(300, 0, positives, recall) <= 0.05


@pytest.mark.parametrize(("seen", "unseen", "recall"), [(0, 1, 0.95), (8, 5, 0.95), (92, 15, 0.95), (20, 5, 1)])
def test_the_exact_error_with_an_unseen_kind_is_just_below_5_percent(seen, unseen, recall):
    assert 0.035 < exact_error(500, seen, unseen, recall) <= 0.05


def stops_early(places, rows, rule):
    """Whether the rule says stop just before one of the last finds that the target needs, where its case is best."""
    order = np.zeros(rows, bool)
    order[places] = True
    needed = np.flatnonzero(order)[: int(np.ceil(0.95 * len(places)))]
    return any(rule(order[:end], rows - end) for end in needed[-12:])


def all_drawn(found, unchecked):
    return can_stop(Checks(found, np.ones(len(found), bool), unchecked))


def test_repeated_looks_break_the_plain_hypergeometric_rule_but_not_ours():
    rng = np.random.default_rng(100)
    orders = [rng.choice(1000, 200, replace=False) for _ in range(400)]
    rival = sum(stops_early(places, 1000, lambda *seen: hypergeometric.can_stop(*seen, 0.95)) for places in orders)
    ours = sum(stops_early(places, 1000, all_drawn) for places in orders)
    assert 0 < ours <= binom.ppf(0.99, 400, 0.05) < rival


@pytest.mark.parametrize(
    ("rows", "kinds", "batch"),
    [(300, [(12, 0.0)], 10), (600, [(54, 3.0), (6, 0.0)], 30), (600, [(54, 3.0), (8, -5.0)], 30)],
    ids=["useless model", "unseen kind", "buried kind"],
)
def test_simulated_reviews_reach_the_recall(rows, kinds, batch):
    rng = np.random.default_rng(101)
    orders = [simulation.reading_order(rows, kinds, rng) for _ in range(150)]
    early = sum(simulation.stop(order, batch, rng).found.sum() < 0.95 * order.sum() for order in orders)
    assert early <= binom.ppf(0.99, 150, 0.05)


def test_the_models_picks_alone_never_prove_that_nothing_is_buried():
    assert hypergeometric.can_stop(np.arange(800) < 100, 400, 0.95)
    assert not can_stop(after_run(100, 700, 400, drawn=False))
    assert random_draws(after_run(100, 700, 400, drawn=False), 0.95, 30) == 30
    assert can_stop(after_run(100, 700, 400, drawn=True))


@pytest.mark.parametrize(("rows", "finds"), [(300, 5), (2000, 100), (1_000_000, 5000)])
def test_a_run_that_allows_a_stop_is_unlikely_but_not_needlessly_so(rows, finds):
    missed = int(finds / Fraction(95, 100)) + 1 - finds
    pool = rows - finds
    step = 1 + rows // 10_000
    run = next(run for run in count(0, step) if can_stop(after_run(finds, run, pool - run)))
    assert 0.04 < hypergeom.pmf(0, pool, np.arange(missed, min(20 * missed, pool)), run).sum() <= 0.05


def test_a_verdict_outlasts_a_stray_find_but_not_many():
    proof = (200, True, False), (600, False, True)
    assert can_stop(checks_of(*proof, (1, True, False), unchecked=999))
    assert not can_stop(checks_of(*proof, (6, True, False), unchecked=994))


def test_without_a_find_nearly_all_rows_must_be_read():
    status = assess_stopping(after_run(0, 940, 60), 0.5)
    assert (status.can_stop, status.recall_at_least, status.remaining) == (False, 0, None)
    assert assess_stopping(after_run(0, 960, 40), 0.95).can_stop


def test_the_start_and_the_end_of_a_review():
    start = assess_stopping(after_run(0, 0, 500), 0.95)
    assert (start.can_stop, start.remaining, start.recent_hit_rate, start.recent_checks) == (False, None, None, 0)
    assert (start.remaining_low, start.remaining_high) == (0, 500)
    assert random_draws(after_run(0, 0, 500), 0.95, 500) == 0
    for finds, run in [(0, 0), (0, 9), (9, 0), (3, 3)]:
        end = assess_stopping(after_run(finds, run, 0, drawn=False), 1.0)
        assert (end.can_stop, end.recall_at_least, end.remaining, end.remaining_high) == (True, 1, 0, 0)


@pytest.mark.parametrize("recall", [0, 95, float("nan")])
def test_a_recall_must_be_a_fraction(recall):
    with pytest.raises(InputError, match="recall"):
        assess_stopping(after_run(1, 1, 1), recall)
    with pytest.raises(InputError, match="recall"):
        random_draws(after_run(1, 1, 1), recall, 1)


@pytest.mark.parametrize(("asked", "checked"), [(1, 1), (30, 3), (30, 30)])
def test_draws_come_late_and_do_not_delay_the_stop(asked, checked):
    checks = after_run(100, 0, 1000)
    while not can_stop(checks):
        drawn = np.arange(checked) >= asked - random_draws(checks, 0.95, asked)
        found = np.append(checks.found, np.zeros(checked, bool))
        checks = Checks(found, np.append(checks.drawn, drawn), checks.unchecked - checked)
    shortest = next(run for run in count() if can_stop(after_run(100, run, 1000 - run)))
    assert 1000 - checks.unchecked < shortest + checked
    assert not checks.drawn[: 100 + shortest // 3].any()
    assert random_draws(checks, 0.95, asked) == 0


def test_a_large_batch_draws_nothing_while_finds_are_common():
    found = np.arange(20_000) % 4 == 0
    assert random_draws(Checks(found, np.zeros(20_000, bool), 30_000), 0.95, 5000) == 0


@pytest.mark.parametrize("recall", [0.5, 0.95, 1.0])
def test_the_figures_agree_with_each_other(recall):
    rng = np.random.default_rng(102)
    for kinds in [(1, 1.0)], [(60, 0.0)], [(60, 2.0)], [(250, 9.0)], [(40, 3.0), (20, -3.0)]:
        for checks in simulation.review(simulation.reading_order(300, kinds, rng), 7, rng, recall):
            status, finds = assess_stopping(checks, recall), checks.found.sum()
            assert 0 <= status.remaining_low <= (status.remaining or 0) <= status.remaining_high <= checks.unchecked
            worst = finds / (finds + status.remaining_high) if status.remaining_high else 1
            assert status.recall_at_least <= worst
            assert status.can_stop == (status.recall_at_least >= recall) == (worst >= recall)


@pytest.mark.parametrize("end", [200, 600, 1200])
@pytest.mark.parametrize("separation", [0.0, 1.5, 2.5])
def test_the_range_holds_and_the_estimate_closes_in(separation, end):
    rng = np.random.default_rng(103)
    orders = [simulation.reading_order(2000, [(200, separation)], rng) for _ in range(40)]
    truth = np.array([order[end:].sum() for order in orders])
    statuses = [assess_stopping(Checks(order[:end], np.zeros(end, bool), 2000 - end), 0.95) for order in orders]
    low, estimate, high = np.array([(s.remaining_low, s.remaining, s.remaining_high) for s in statuses], float).T
    assert np.mean((low <= truth) & (truth <= high)) >= 0.9
    # After a tenth of the table, the estimate is little more than its prior.
    if end > 200:
        assert np.median(high) < (2000 - end) / 5
        assert 0.5 < np.median((estimate + 1) / (truth + 1)) < 2


def test_random_finds_widen_the_range_when_the_model_buries_positives():
    def status(drawn):
        sample = [(16, False, drawn), (1, True, drawn)] * 3
        stretches = (100, True, False), (800, False, False), *sample, (300, False, False)
        return assess_stopping(checks_of(*stretches, unchecked=600), 0.95)

    # 3 of 51 random rows speak for about 50 positives among the 900 rows that were left, and the model found none.
    assert status(drawn=False).remaining_high < 20
    assert 40 < status(drawn=True).remaining < 70 < status(drawn=True).remaining_high


def test_the_rival_is_the_smallest_p_value_over_all_latest_stretches():
    rng = np.random.default_rng(104)
    order = simulation.reading_order(200, [(45, 2.5)], rng)
    verdicts = []
    for end in range(20, 200, 6):
        finds, lengths = int(order[:end].sum()), np.arange(1, end + 1)
        within = np.cumsum(order[:end][::-1])
        total = int(finds / Fraction(95, 100)) + 1
        p_values = hypergeom.cdf(within, 200 - end + lengths, total - finds + within, lengths)
        verdicts.append(hypergeometric.can_stop(order[:end], 200 - end, 0.95))
        assert verdicts[-1] == (total - finds > 200 - end or p_values.min() < 0.05)
    assert set(verdicts) == {False, True}
