"""`aucrank.Review` in memory."""

import inspect
import json
import uuid
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import aucrank
from aucrank import InputError, Review
from aucrank._io import limits
from tests.review.helpers import DATA, NEGATIVES, POSITIVES, START, TABLE, TRUTH, answer, decisions, warned
from tests.review.helpers import in_empty_folder as in_empty_folder


def test_from_one_positive_it_finds_the_others_and_offers_each_row_once():
    review, seen = Review(DATA, **START), []
    while ids := answer(review, 25):
        seen += ids
    assert sorted(seen) == sorted(set(TRUTH) - {POSITIVES[0]})
    assert roc_auc_score([TRUTH[name] for name in seen], -np.arange(len(seen))) > 0.8
    status = review.status()
    assert (status.checked, status.found, status.unchecked, status.can_stop) == (199, len(POSITIVES) - 1, 0, True)
    assert "You can stop" in repr(status)
    assert json.loads(json.dumps(status.as_dict(), allow_nan=False))["found"] == status.found
    assert review.remaining().columns == review.next(5).columns == ["id", "score", "rank"]


def test_a_batch_stays_until_something_is_recorded():
    review = Review(DATA, **START, keep="c", reasons=1)
    five, ten = review.next(5), review.next(10)
    assert ten.columns == ["id", "score", "rank", "c", "reason_1"]
    assert ten.head(5).equals(five) and review.next(10).equals(ten)
    assert ten["id"].equals(review.remaining()["id"][:10])
    assert ten["c"].to_list() == [DATA.row(by_predicate=pl.col("id") == name)[3] for name in ten["id"]]
    review.record({five["id"][0]: True})
    assert five["id"][0] not in review.next(200)["id"]


def test_it_takes_every_argument_of_rank():
    theirs, ours = (inspect.signature(function).parameters for function in (aucrank.rank, Review))
    assert all(ours[name].default == theirs[name].default for name in list(theirs)[1:])
    unused = {"fdr": 0.1, "positive_share": 0.2, "time_budget": 5, "scheduler": "nowhere", "probability": True}
    for name, value in unused.items():
        warned(f"--{name.replace('_', '-')} has no use", DATA, **START, **{name: value})
    assert Review(DATA, **START, top=7).remaining().height == 7


def test_pandas_gives_pandas_with_the_users_own_ids():
    frame = DATA.to_pandas().assign(id=[uuid.UUID(int=row) for row in range(200)]).set_index("id")
    review = Review(frame, id="id", positives=[frame.index[3]])
    frame.index = range(200)
    batch = review.next(3)
    review.record(pd.Series([True, False, False], batch["id"]))
    assert isinstance(batch["id"][0], uuid.UUID)
    assert review.history()["id"].tolist() == batch["id"].tolist()


def test_ids_match_as_in_lists_and_answers_as_booleans():
    review = Review(DATA.with_columns(id=pl.int_range(200).cast(pl.String).str.zfill(4)), id="id", positives=["0003"])
    review.record({"0010": np.True_, 11: 0, np.int64(12): 1, 13.0: False, " 0014 ": np.int8(0)})
    assert decisions(review) == {"0010": True, "0011": False, "0012": True, "0013": False, "0014": False}


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        *(({NEGATIVES[1]: value}, "Give True or False") for value in ("no", None, 2, -1, 0.5, np.nan, [1], pd.NA)),
        ({"C9": True}, "No value of 'id' matches 'C9'"),
        ({None: True}, "No value"),
        ({"row 5": True}, "No value"),
        ({NEGATIVES[0].lower(): True}, "both True and False"),
    ],
)
def test_one_bad_decision_refuses_all(bad, message, review=Review(DATA, **START)):  # noqa: B008
    with pytest.raises(InputError, match=message):
        review.record({NEGATIVES[0]: False} | bad)
    assert review.history().is_empty()


def test_changes_and_undos_are_added_to_the_history():
    review, (a, b), known = Review(DATA, **START), NEGATIVES[:2], POSITIVES[0]
    began = datetime.now(UTC).replace(microsecond=0)
    review.record({a: True, b: False}, note="first'; --")
    review.record({a: False, known: False})
    assert decisions(review) == {a: False, b: False, known: False}
    assert (review.status().checked, review.status().found) == (2, 0)
    with pytest.raises(InputError, match="no positive to learn from"):
        review.next(1)
    assert review.undo()["id"].to_list() == [a, known]
    assert dict(review.labels().select("id", "positive").rows()) == {known: True, a: True, b: False}
    review.undo()
    history = review.history()
    assert history["answer"].to_list() == ["yes", "no", "no", "no", *["undo"] * 4]
    assert history["note"].to_list()[:3] == ["first'; --", "first'; --", None]
    assert began <= history["time"].min() <= history["time"].max() <= datetime.now(UTC)
    assert review.next(200).height == 199
    with pytest.raises(InputError, match="no decision to undo"):
        review.undo()


@pytest.mark.parametrize("method", ["auto", "samult"])
def test_the_model_is_saved_and_claims_no_quality(method):
    review = Review(DATA, **START, method=method)
    answer(review, 60)
    aucrank.save(review.model, "model.zip")
    model = aucrank.load("model.zip")
    assert (model.quality, model.method) == (None, method.replace("auto", "review"))
    assert roc_auc_score(TABLE["truth"], model.score(DATA, reasons=1)["score"]) > 0.85
    if method == "auto":
        both = review.remaining().join(model.score(DATA), on="id", maintain_order="left")
        np.testing.assert_allclose(both["score"], both["score_right"], atol=1e-3)
        review.report("report.html")
        page = Path("report.html").read_text(encoding="utf-8")
        assert "No AUC is given" in page and "60 rows checked" in page and both["id"][0] in page


def test_it_starts_from_a_description_or_from_nothing():
    random, topics = np.random.default_rng(0), (["statin", "heart", "cholesterol"], ["cats", "garden", "weather"])
    words = ["study", "of", "the", "new", "results", "in", "a", "large", "small", "trial", "report"]
    texts = [" ".join([*random.choice(words, 6), *random.choice(topics[row % 10 > 0], 2)]) for row in range(100)]
    papers = pl.DataFrame({"text": texts, "year": random.integers(1990, 2020, 100)})
    assert (Review(papers, describe="Statins for the heart and cholesterol").next(8)["row"] % 10 == 1).all()
    with pytest.raises(InputError, match="needs a column of free text"):
        Review(DATA, id="id", describe="those who leave")
    with pytest.raises(InputError, match="shares no word"):
        Review(papers, describe="量子力学")
    with pytest.raises(InputError, match="cannot learn from a description"):
        aucrank.save(Review(papers, describe="statin", method="samult").model, "model.zip")
    review = Review(papers, positives=[])
    with pytest.raises(InputError, match="Record one that you know"):
        review.next(5)
    review.record({1: True})
    assert review.next(5).height == 5


def test_positives_may_be_rows_from_outside():
    outside = DATA.filter(pl.col("id").is_in(POSITIVES[:10]))
    review = Review(DATA.join(outside, on="id", how="anti"), id="id", positives=outside, reasons=1)
    assert np.mean([TRUTH[name] for name in answer(review)]) >= 0.7
    assert (review.status().unchecked, review.remaining().height) == (180, 180)


def test_a_decision_covers_every_row_of_its_id_and_a_blank_id_goes_by_its_number():
    ids = [None, " ", *(f"P{row // 2}" for row in range(2, 200))]
    review = Review(DATA.with_columns(id=pl.Series(ids)), id="id")
    review.record({"P1": True})
    assert sorted(review.next(200)["id"]) == sorted(["row 1", "row 2", *(f"P{pair}" for pair in range(2, 100))])
    review.record({"row 2": False, "P2": False})
    assert (review.status().checked, review.status().unchecked, review.remaining().height) == (3, 98, 98)


def test_a_negative_in_a_column_leaves_the_other_rows_of_its_id_open():
    frame = DATA.with_columns(id=pl.int_range(200) // 2, y=pl.Series([1, 1, 0, None, 0, 0, *[None] * 194]))
    review = Review(frame, id="id", label="y", positive=1, negative=0, keep="a")
    batch = review.next(200)
    assert sorted(batch["id"]) == [1, *range(3, 100)]
    assert batch.filter(id=1)["a"].item() == DATA["a"][3]


def test_one_per_id_lists_groups_by_their_mean_score():
    frame = DATA.with_columns(house=pl.format("H{}", pl.int_range(200) // 4))
    review = Review(frame, **START, group="house", one_per_id=True)
    batch, scores = review.next(100), frame.join(review.model.score(frame), on="id")
    means = batch.join(scores.group_by("house").agg(mean=pl.col("score").mean()), on="house")
    assert batch.columns == ["house", "score", "rank", "id"] and batch.height == 49
    np.testing.assert_allclose(means["score"], means["mean"], atol=1e-3)
    assert batch["house"].equals(review.remaining()["house"])
    review.record({batch["house"][0]: True})
    assert review.status().unchecked == 48


@pytest.mark.parametrize("positives", [POSITIVES[:1], POSITIVES[:15], None])
def test_time_is_no_feature_and_keeps_no_row_from_being_offered(positives):
    review = Review(DATA.with_columns(day=pl.int_range(200) // 5), id="id", positives=positives, time="day")
    review.record({POSITIVES[-1]: True, NEGATIVES[-1]: False})
    assert review.next(200).height == 198 - len(positives or ())
    assert "day" not in review.model.schema.names


def test_one_positive_is_enough_where_no_two_times_are_equal():
    review = Review(DATA.with_columns(moment=pl.int_range(200)), **START, time="moment")
    assert review.next(200).height == 199 and "moment" not in review.model.schema.names


def test_a_named_method_learns_from_decisions_outside_the_starting_period():
    review = Review(
        DATA.with_columns(day=pl.int_range(200)), id="id", positives=POSITIVES[:8], time="day", method="samult"
    )
    scores = []
    for is_positive in True, False:
        review.record(dict.fromkeys(POSITIVES[-10:], is_positive))
        scores.append(review.model.score(DATA)["score"].sort())
    assert not np.allclose(*scores)


def test_a_leak_is_a_warning_and_under_strict_an_error_that_makes_no_project():
    leaky = {"data": DATA.with_columns(closed=pl.col("id").is_in(POSITIVES[:20])), "positives": POSITIVES[:20]}
    warned("'closed' may leak", id="id", **leaky)
    with pytest.raises(InputError, match="may leak"):
        Review(id="id", **leaky, strict=True, project="study.review")
    assert not list(Path().iterdir())


@pytest.mark.parametrize("name", ["REVIEW_CELLS", "REVIEW_BYTES", "REVIEW_FEATURES"])
def test_a_table_past_the_memory_limit_is_refused(name, monkeypatch):
    monkeypatch.setattr(limits, name, limits.Limit(500, "its size", "Shorten it."))
    with pytest.raises(InputError, match="over the limit of 500"):
        Review(DATA, **START)
