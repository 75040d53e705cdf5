"""What the page needs of the loop, and the random draws behind the stopping rule."""

import threading
from unittest.mock import Mock

import numpy as np
import polars as pl
import pytest
from scipy.stats import chisquare

from aucrank import Review
from aucrank._evaluation.stopping import certified_recall
from aucrank._review.decisions import Decision
from aucrank._review.ledger import Ledger
from aucrank._review.offers import draw_units, hiding_places
from aucrank._review.picking import Picker
from aucrank._review.project import Entry
from tests.review.helpers import DATA, answer, open_loop, warned
from tests.review.helpers import in_empty_folder as in_empty_folder

# The first 60 rows are positive, and one column shows it.
EASY = pl.DataFrame({"id": range(500), "x": np.random.default_rng(0).normal(size=500) + 9 * (np.arange(500) < 60)})
IS_POSITIVE = dict(enumerate(np.arange(600) < 60))


def offered(loop, size):
    return loop.table.units.keys_at(loop.next(size).rows)


def with_all_found(**arguments):
    review = Review(EASY, id="id", positives=[0], **arguments)
    review.record(dict.fromkeys(range(1, 60), True))
    return review


def until_it_draws(**arguments):
    review = with_all_found(**arguments)
    while "The next batch holds rows drawn at random" not in repr(review.status()):
        answer(review, 60, IS_POSITIVE)
    return review


def test_a_skipped_row_stays_unchecked_and_comes_last():
    loop = open_loop(DATA[:30])
    first, second = offered(loop, 2)
    loop.record([Decision(second, "skip", "unsure")])
    loop.record([Decision(first, "skip")])
    assert (loop.status().checked, loop.status().unchecked, loop.status().skipped) == (0, 29, 2)
    others = offered(loop, 30)
    assert len(others) == 27 and not {first, second} & {*others}
    loop.record([Decision(key, "no") for key in others])
    assert offered(loop, 30) == [second, first] and not loop.status().can_stop
    assert loop.current()[second].note == "unsure"
    assert loop.table.units.keys_at(np.array([loop.position(first)])) == [first] and loop.position("k1") is None


def test_a_retry_with_the_same_token_records_nothing_twice():
    loop, other = open_loop(project="p"), open_loop(project="p")
    a, b = loop.table.units.keys_at(np.array([10, 11]))
    entries = loop.record([Decision(a, "yes")], "one")
    loop.record([Decision(b, "no")], "two")
    assert other.record([Decision(a, "yes")], "one") == entries
    assert loop.undo("three") == other.undo("three")
    assert [entry.answer for entry in loop.history()] == ["yes", "no", "undo"] and list(other.current()) == [a]


def test_recording_does_not_wait_for_a_refit(monkeypatch):
    loop, fitting, release, learn = open_loop(), threading.Event(), threading.Event(), Picker.learn

    def slow(self, groups):
        fitting.set()
        was_released.append(release.wait(30))
        learn(self, groups)

    was_released = []
    monkeypatch.setattr(Picker, "learn", slow)
    (thread := threading.Thread(target=loop.next, args=(200,))).start()
    assert fitting.wait(30)
    (key,) = loop.table.units.keys_at(np.array([10]))
    loop.record([Decision(key, "no")])
    assert (loop.status().checked, len(loop.history()), len(loop.checks().found)) == (1, 1, 1)
    release.set()
    thread.join()
    assert key not in offered(loop, 200) and all(was_released)


def test_an_interrupted_call_leaves_no_half_read_history(monkeypatch):
    loop = open_loop()
    loop.record([Decision(key, "no") for key in loop.table.units.keys_at(np.array([10, 11]))])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Ledger, "_set", Mock(side_effect=KeyboardInterrupt))
        loop.status()
    assert (loop.status().checked, loop.status().unchecked) == (2, 197)


def test_draws_are_uniform_and_take_any_place_in_a_batch():
    draws = [draw_units(np.arange(12) >= 2, 3, [seed]) for seed in range(1500)]
    assert {len({*drawn} - {0, 1}) for drawn in draws} == {3}
    assert chisquare(np.bincount([drawn[0] for drawn in draws])[2:]).pvalue > 0.001
    batches = [np.insert(np.zeros(5), hiding_places(5, 2, [seed]), [1, 2]) for seed in range(1500)]
    assert all(batch[batch > 0].tolist() == [1, 2] for batch in batches)
    assert chisquare((np.array(batches) > 0).sum(axis=0)).pvalue > 0.001


def test_draws_are_remembered_and_evidence_does_not_cover_new_rows():
    with until_it_draws(project="p") as review:
        batch, drawn = review.next(40)["id"], review.status().drawn
    with Review(EASY, project="p") as review:
        assert review.next(40)["id"].equals(batch)
    review = Review(EASY, project="p")
    review.record(dict.fromkeys(batch, False))
    assert review.status().drawn > drawn + 10
    while not review.status().can_stop:
        answer(review, 60, IS_POSITIVE)
    assert review.status().unchecked > 50 and not review.status(recall=1).can_stop and review.status(0.95).can_stop

    grown = warned(
        "1 row added.*only the checks from now on",
        pl.concat([EASY, EASY[:1].with_columns(id=pl.lit(500, pl.Int64))]),
        project="p",
    )
    assert not grown.status().can_stop and grown.status().checked == review.status().checked
    assert not review.status().can_stop and "Open the project again" in repr(review.status())


def test_rows_that_the_user_chose_are_no_evidence():
    review = Review(EASY, id="id", positives=[0])
    review.record(dict.fromkeys(range(1, 60), True) | dict.fromkeys(range(60, 400), False))
    assert "Random" not in dict(review.status().sections())
    assert review.status().recall_at_least == pytest.approx(59 / (59 + 100))


@pytest.mark.parametrize("is_drawn", [False, True])
def test_a_skipped_row_comes_back_once_only_it_is_in_the_way_of_stopping(is_drawn):
    review = until_it_draws() if is_drawn else with_all_found()
    answer(review, 20, IS_POSITIVE)
    (skipped,) = review.next(1)["id"]
    review._loop.record([Decision(offered(review._loop, 1)[0], "skip")])
    assert "skipped rows need an answer" in repr(review.status())
    while "Nearly: answer the skipped rows" not in repr(review.status()):
        assert skipped not in answer(review, 60, IS_POSITIVE) and not review.status().can_stop
    assert review.next(4)["id"][0] == skipped and review.status().unchecked > 50 and not review.status().can_stop
    review.record({skipped: False})
    assert review.status().can_stop and "skipped" not in repr(review.status())


def test_a_review_can_stop_if_the_target_holds_whatever_the_rows_left_are():
    review = with_all_found()
    review.record(dict.fromkeys(range(60, 497), False))
    review._loop.record([Decision(key, "skip") for key in offered(review._loop, 3)])
    assert review.status().can_stop and review.status().recall_at_least == 59 / 62


def test_the_order_of_the_answers_does_not_lengthen_a_run():
    def evidence(in_order):
        loop = with_all_found()._loop
        *others, last = offered(loop, 100)
        steps = [[Decision(key, "no") for key in others], [Decision(last, "yes")]]
        for step in steps if in_order else steps[::-1]:
            loop.record(step)
        loop.version()
        return loop._ledger.evidence(340, []).found.tolist()

    assert evidence(in_order=False) == evidence(in_order=True) == [1] * 59 + [0] * 99 + [1]


def ledger_of(picked, drawn, answers):
    ledger = Ledger(1)
    for number, key in enumerate([*drawn, *picked], 1):
        ledger.add_offer(number, 1, key, key in drawn)
    for number, (key, found) in enumerate(answers.items(), 1):
        ledger.add_step([Entry(number, number, "", key, key, "yes" if found else "no", None, False, None)])
    return ledger


def test_draws_count_from_when_they_were_drawn_and_up_to_the_first_without_an_answer():
    evidence = ledger_of("p", "abcde", {"d": 1, "p": 0, "a": 0, "c": 0}).evidence(100, [])
    assert evidence.found.tolist() == [0, 0, 1, 0] and evidence.drawn.tolist() == [1, 1, 1, 0]
    assert evidence.settled == 1


def test_a_verdict_outlasts_a_draw_that_is_passed_over_later():
    finds, misses = [f"f{row}" for row in range(100)], [f"m{row}" for row in range(600)]
    answers = dict.fromkeys(finds, 1) | dict.fromkeys(misses, 0)
    for drawn, can_stop in ([*finds, *misses[:-1], "open", misses[-1]], True), ([*finds, "open", *misses], False):
        assert (certified_recall(ledger_of("", drawn, answers).evidence(400, []))[0] >= 0.95) == can_stop


def test_a_pick_counts_from_its_latest_offer():
    assert ledger_of("abca", "", {"b": 0, "c": 0, "a": 1}).evidence(100, []).found.tolist() == [0, 0, 1]


def test_draws_before_a_mass_exclusion_do_not_speak_for_the_few_rows_left():
    ledger = ledger_of("", "abc", {"a": 0, "b": 0} | {f"x{row}": 0 for row in range(50)} | {"c": 0})
    assert len(ledger.evidence(10, []).found) == 1 and len(ledger.evidence(10_000, []).found) == 3


def test_a_find_that_comes_back_under_another_key_counts_once():
    with_all_found(project="p").close()
    renamed = EASY.with_columns(id=pl.when(pl.col("id").is_between(1, 59)).then(pl.col("id") + 1000).otherwise("id"))
    review = warned("59 rows added; 59 rows gone", renamed, project="p")
    review.record(dict.fromkeys(range(1001, 1060), True) | dict.fromkeys(range(60, 495), False))
    assert review.status().recall_at_least == 59 / 64 and not review.status().can_stop
