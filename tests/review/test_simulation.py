"""`aucrank simulate`."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from aucrank import Review
from aucrank._reporting.replay import Replay
from tests.cli.helpers import refusal, run, write_ids
from tests.review.helpers import DATA, POSITIVES, TABLE, TRUTH, answer
from tests.review.helpers import in_empty_folder as in_empty_folder

BY_COLUMN = "simulate table.csv --id id --label truth --positive true"


def test_its_figures_are_those_of_a_real_review_from_the_same_start():
    TABLE.write_csv("table.csv")
    found = run(f"{BY_COLUMN} --size 25 --recall 0.8 --seed 100 --json --curve curve.csv").summary
    known = POSITIVES[np.random.default_rng(100).choice(len(POSITIVES), 1, replace=False)[0]]
    DATA.write_csv("data.csv")
    review, order, stops = Review("data.csv", id="id", positives=[known], recall=0.8, seed=100), [], []
    while ids := answer(review, 25):
        order += [TRUTH[name] for name in ids]
        stops += [len(order)] * review.status().can_stop
    recall = np.cumsum(order) / sum(order)
    assert found["loss"] == pytest.approx(1 - roc_auc_score(order, -np.arange(199)))
    assert found["work_saved"] == pytest.approx((recall >= 0.95)[:-1].sum() / 199 - 0.05)
    assert (found["stop"]["checked"], found["stop"]["recall"]) == (stops[0], recall[stops[0] - 1])
    for curve in (pl.read_csv("curve.csv")[1:], pl.DataFrame(found["curve"])):
        np.testing.assert_allclose(curve["recall"], recall[curve["checked"] - 1])


def test_a_list_of_positives_makes_the_rest_negative_and_a_leak_is_named():
    TABLE.write_csv("table.csv")
    write_ids(POSITIVES)
    said = run(
        "simulate table.csv --id id --positives known.txt --start-positives 2 --start-negatives 3 --size 100"
    ).out
    assert f"195 to check, {len(POSITIVES) - 2} of them positive" in said
    assert "counts as negative" in said and "'truth' may leak" in said


def test_a_table_that_is_not_fully_labeled_is_refused():
    labels = ["?", None, *TABLE["truth"].cast(pl.String)[2:]]
    TABLE.with_columns(truth=pl.Series(labels)).write_csv("table.csv")
    assert "not fully labeled: 2 of its rows" in refusal(BY_COLUMN)
    TABLE.write_csv("table.csv")
    assert "would leave none" in refusal(f"{BY_COLUMN} --start-positives {len(POSITIVES)}")
    assert "needs every row's true label" in refusal("simulate table.csv")


def test_a_recall_just_below_the_target_is_not_rounded_up_to_it():
    finds = np.append(np.arange(1, 38), [90, 95])
    said = repr(Replay(100, finds, (1, 0), 10, 0.95, (50, 5), (), ()))
    assert "The true recall there is 94.8%" in said and "94.8% after 50 checks" in said
