"""Events in rank, fit, score, evaluate and the review."""

import re
from datetime import timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import aucrank
from tests.cli.helpers import refusal, run, scores_by_id, write_ids
from tests.related.helpers import START, ranked, shop

TABLE, ORDERS, KEEN = shop()
KNOWN, PLACED = KEEN[::2], pl.col("placed")
LABELS = "--id customer --positives known.txt"
FLAGS = f"{LABELS} --method samult"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.write_csv("customers.csv")
    ORDERS.write_csv("orders.csv")
    write_ids(KNOWN)


@pytest.fixture(scope="module")
def result():
    return ranked(TABLE, ORDERS, KNOWN, reasons=3, keep="orders: count, last 90 days")


def test_reasons_are_plain_and_true(result):
    assert result.summary.warnings == ()
    counts, checked = result.list["orders: count, last 90 days"], 0
    typical = sorted(ORDERS.filter(START + timedelta(90) <= PLACED, customer=name).height for name in TABLE["customer"])
    for count, reasons in zip(counts, result.list.select("^reason_.$").rows(), strict=True):
        for reason in filter(re.compile(r"\d+ orders in the last 90").match, filter(None, reasons)):
            assert reason.startswith(f"{count} orders in the last 90 days, typical {typical[99]} (")
            checked += 1
    assert checked


def test_a_saved_model_scores_as_rank_did(result):
    run(f"fit customers.csv --related orders.csv {FLAGS} -o model.zip")
    ORDERS.select(reversed(ORDERS.columns)).rename(str.upper).write_parquet("export.parquet")
    scores = scores_by_id(run("score model.zip customers.csv --related export.parquet --strict").frame)
    assert scores_by_id(result.list).items() <= scores.items()
    write_ids(KEEN[1::2], "later.txt")
    summary = run("evaluate model.zip customers.csv --related orders.csv --positives later.txt --json").summary
    assert summary["quality"]["auc_pu"]["value"] > 0.7
    assert "--related" in refusal("score model.zip customers.csv")
    assert "summarizes events" in refusal("export model.zip --sql sqlite")
    assert "overwrite the input" in refusal("score model.zip customers.csv --related orders.csv -o orders.csv")


def test_next_month_is_summarized_over_as_many_days(result):
    moved = ORDERS.with_columns(PLACED + timedelta(35))
    older = ORDERS.filter(START + timedelta(35) > PLACED)
    expected = result.model.score(TABLE, related=ORDERS, strict=True)
    assert_frame_equal(
        result.model.score(TABLE, related=pl.concat([older, moved]), strict=True), expected, check_exact=True
    )
    assert_frame_equal(result.model.score(TABLE[7], related=ORDERS), expected[7], check_exact=True)


def test_next_months_changes_are_named(result):
    renamed = ORDERS.with_columns(pl.col("channel").replace("phone", "app"))
    with pytest.raises(aucrank.InputError, match=r"orders: Column 'channel' has categories .* 'app'"):
        result.model.score(TABLE, related=renamed, strict=True)
    result.model.score(TABLE, related=renamed, strict=True, allow_drift="channel")
    with pytest.raises(aucrank.InputError, match=r"lacks a column .* 'amount'"):
        result.model.score(TABLE, related=ORDERS.drop("amount"))
    with pytest.raises(aucrank.InputError, match=r"cover 30 days, .* but the model's summaries cover 180"):
        result.model.score(TABLE, related=ORDERS.filter(START + timedelta(150) <= PLACED), strict=True)


def test_a_history_that_a_stray_date_stretched_does_not_grow_unnoticed():
    orders = pl.concat([ORDERS, ORDERS.head(1).with_columns(placed=START - timedelta(7000))])["customer", "placed"]
    model = ranked(TABLE, {"orders": orders, "calls": orders.head(500)}, KNOWN).model
    longer = pl.concat([orders, orders.head(300).with_columns(PLACED + timedelta(180))])
    with pytest.raises(aucrank.InputError, match=r"summaries cover 180\. Counts and totals come out too high"):
        model.score(TABLE, related={"orders": longer, "calls": longer}, strict=True)
    with pytest.raises(aucrank.InputError, match="All events are older than the model's 180 days"):
        model.score(TABLE, related={"orders": longer, "calls": orders.head(500)})
    aucrank.save(model, "model.zip")
    orders.head(500).write_csv("phone.csv")
    assert (
        "calls: Read from phone.csv"
        in run("score model.zip customers.csv --related phone.csv --related orders.csv").err
    )


def test_known_rows_from_outside_the_table_get_their_events(result):
    inside, outside = (TABLE.filter(pl.col("customer").is_in(KNOWN) == side) for side in (False, True))
    apart = ranked(inside, ORDERS, outside)
    assert np.corrcoef(*(r.list.sort("customer")["score"] for r in (apart, result)))[0, 1] > 0.95
    with pytest.raises(aucrank.InputError, match="cannot be given their events"):
        ranked(inside.with_columns(rich=True), ORDERS, outside.drop("customer").with_columns(rich=False))


def test_customers_without_events_are_not_copies_of_each_other():
    idle = [f"I{number:03}" for number in range(300)]
    table = pl.DataFrame({"customer": [*TABLE["customer"], *idle], "plan": np.resize(["a", "b", "c"], 500)})
    result = ranked(table, ORDERS, [*KNOWN, *idle[:6]])
    assert (result.summary.verdict, result.summary.notes) == ("useful", ())
    aucrank.save(result.model, "model.zip")
    table.write_csv("all.csv")
    write_ids([*KEEN[1::2], *idle[6:13]], "later.txt")
    summary = run("evaluate model.zip all.csv --related orders.csv --positives later.txt --json").summary
    assert (summary["verdict"]["kind"], summary["warnings"]) == ("useful", [])


def test_pandas_events_give_pandas_results():
    orders = ORDERS.to_pandas()
    listed = ranked(None, orders, KNOWN).list
    assert listed.equals(ranked(None, ORDERS, KNOWN).list.to_pandas())
    with aucrank.Review(id="customer", positives=KNOWN, related=orders, keep="events: count") as review:
        row = review.next(3).iloc[0]
    assert row["events: count"] == (orders["customer"] == row["customer"]).sum()


def test_a_label_that_the_events_repeat_is_not_learned():
    label = {"keen": pl.when(pl.col("customer").is_in(KNOWN)).then(1)}
    table, orders = TABLE.with_columns(**label), ORDERS.with_columns(**label)
    model = ranked(table, orders, None, label="keen", positive=1).model
    assert not any("keen" in name for name in model.schema.names)


def test_a_frozen_accounts_silence_is_noticed_until_as_of_precedes_it():
    frozen = ORDERS.filter(~pl.col("customer").is_in(KNOWN) | (START + timedelta(110) > PLACED))
    summary = ranked(TABLE, frozen, KNOWN).summary
    assert summary.verdict == "doubtful"
    (warning,) = summary.warnings
    assert re.search(r"'orders' may give the label away: they stop abruptly .* --as-of", warning)
    assert ranked(TABLE, frozen, KNOWN, as_of=(START + timedelta(109)).date()).summary.warnings == ()


def test_events_that_only_known_cases_have_are_noticed():
    disputes = ORDERS.filter(pl.col("customer").is_in([*KNOWN, "C001", "C002"]))["customer", "placed"]
    (warning,) = ranked(TABLE, {"orders": ORDERS, "disputes": disputes}, KNOWN).summary.warnings
    assert "The 'disputes' may give the label away: by itself, 'disputes: count' picks out 20 of 20" in warning


def test_a_review_remembers_its_events():
    run(f"batch next --related orders.csv --as-of 2024-05-31 {LABELS} --project p.review --size 5 -o sheet.csv")
    sheet = pl.read_csv("sheet.csv")
    before = ORDERS.filter(PLACED.dt.month() < 6)
    assert sheet["orders: count"].to_list() == [before.filter(customer=name).height for name in sheet["customer"]]
    assert not any("lowest" in name for name in sheet.columns)
    Path("moved").mkdir()
    for name in ("p.review", "orders.csv"):
        Path(name).rename(Path("moved", name))
    with aucrank.Review(project="moved/p.review") as review:
        assert review.next(5)["customer"].to_list() == sheet["customer"].to_list()
        review.record({name: name in KEEN for name in sheet["customer"]})
        scores = scores_by_id(review.model.score(None, related=ORDERS, as_of="2024-05-31"))
        remaining = review.remaining()
        assert remaining["score"].to_list() == pytest.approx([scores[name] for name in remaining["customer"]], abs=1e-4)


def test_a_review_of_frames_asks_for_its_events_again():
    inside, outside = (TABLE.filter(pl.col("customer").is_in(KNOWN) == side) for side in (False, True))
    with aucrank.Review(inside, id="customer", positives=outside, related=ORDERS, project="p.review") as review:
        first = review.next(10)
    assert first["customer"].is_in(KEEN).sum() >= 4
    with pytest.raises(aucrank.InputError, match="pass them again"):
        aucrank.Review(inside, project="p.review")
    with aucrank.Review(inside, related=ORDERS, project="p.review", strict=True) as review:
        assert_frame_equal(review.next(10), first)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"rank {FLAGS}", "No table was given"),
        (f"rank customers.csv --as-of 2024-05-31 {FLAGS}", "Name one with --related"),
        (f"rank --related orders.csv --related orders.csv {FLAGS}", "two tables of 'orders'"),
        (f"rank customers.csv --related sqlite:///shop.db {FLAGS}", "the database that TABLE names"),
        ("rank --related orders.csv --id customer --label gift --positive true", "List the known IDs"),
    ],
)
def test_flags_that_do_not_fit_are_refused(line, message):
    assert message in refusal(line)
