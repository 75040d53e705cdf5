"""The summaries are those of a plain group-by, however the events are cut, ordered or spelled."""

import math
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from aucrank import InputError
from aucrank._io.reading import typed
from tests.related.helpers import shop, summarize

TABLE, ORDERS, _ = shop(60)
AS_OF, END = "2024-05-31", datetime(2024, 6, 1)
PLACED = pl.col("placed")


@pytest.fixture(scope="module")
def plain():
    return summarize(TABLE, ORDERS, as_of=AS_OF)[0]


def by_hand(orders):
    """Of one customer's orders, in plain Python."""
    aged = [((END - timedelta(seconds=1) - order["placed"]).days, order) for order in orders if order["placed"] < END]
    last, first = (pick((age for age, _ in aged), default=None) for pick in (min, max))
    found = {"days since last": last, "days since first": first, "span in days": first - last if aged else None}
    for days, suffix in ((math.inf, ""), (90, ", last 90 days"), (30, ", last 30 days")):
        own = [order for age, order in aged if age < days]
        amounts = [order["amount"] for order in own if order["amount"] is not None]
        window = {
            "count": len(own),
            "active days": len({age for age, _ in aged if age < days}),
            "total amount": math.fsum(amounts),
            "mean amount": math.fsum(amounts) / len(amounts) if amounts else None,
            "lowest amount": min(amounts, default=None),
            "highest amount": max(amounts, default=None),
        }
        for column, value in (("channel", "web"), ("channel", "shop"), ("channel", "phone"), ("gift", True)):
            share = sum(order[column] == value for order in own) / len(own) if own else None
            window[f"share of {column} = {'yes' if value is True else value}"] = share
        found |= {name + suffix: value for name, value in window.items()}
    return {f"orders: {name}": value for name, value in found.items()}


def assert_same(found, expected):
    assert_frame_equal(found, expected, check_exact=True)


def test_the_summaries_equal_a_plain_group_by(plain):
    expected = pl.DataFrame([by_hand(ORDERS.filter(customer=name).to_dicts()) for name in TABLE["customer"]])
    assert expected["orders: count"][-1] == 0
    found = plain.drop(TABLE.columns)
    assert_frame_equal(found, expected, check_column_order=False, check_dtypes=False, rel_tol=1e-12, abs_tol=0)


def test_neither_blocks_nor_order_change_a_bit(monkeypatch):
    orders = ORDERS.with_columns(amount=pl.col("amount") ** 3 / 7 - 1000)
    whole, _ = summarize(TABLE, orders)
    monkeypatch.setattr(typed, "BLOCK_CELLS", 500)
    assert_same(summarize(TABLE, orders.sort("amount"))[0], whole)


def test_later_events_change_nothing():
    later = ORDERS.filter(PLACED >= END).with_columns(
        amount=pl.col("amount") * 1e6, channel=pl.lit("refund"), customer=pl.col("customer").replace("C003", "new")
    )
    before = ORDERS.filter(PLACED < END)
    assert_same(summarize(None, pl.concat([later, before]), as_of=AS_OF)[0], summarize(None, before, as_of=AS_OF)[0])


@pytest.mark.parametrize(
    ("as_of", "count"),
    [("2024-05-31", 3), ("31/05/2024", 3), (datetime(2024, 5, 31, 12), 2), ("2024-05-31 12:00+01:00", 1)],
)
def test_a_cut_off_includes_its_own_day_or_second(as_of, count):
    times = ["2024-05-01 09:00", "2024-05-31 12:00:00", "2024-05-31 23:59:59", "2024-05-31 20:00-04:00"]
    frame, _ = summarize(None, pl.DataFrame({"customer": "a", "placed": times}), as_of=as_of)
    assert frame["orders: count"].to_list() == [count]


@pytest.mark.parametrize(
    "spelled",
    [
        PLACED.dt.to_string("%d.%m.%Y %H:%M:%S"),
        PLACED.dt.replace_time_zone("UTC").dt.convert_time_zone("America/New_York").dt.to_string("%+"),
        PLACED.dt.replace_time_zone("UTC").dt.convert_time_zone("Asia/Tokyo"),
        PLACED.dt.epoch("ms"),
        PLACED.dt.to_string("%Y%m%d").cast(int),
    ],
    ids=["day first", "offsets", "zone", "unix", "digits"],
)
def test_every_spelling_of_a_time_gives_the_same(plain, spelled):
    assert_same(summarize(TABLE, ORDERS.with_columns(spelled), as_of=AS_OF, related_time="placed")[0], plain)


def test_a_dirty_file_gives_the_same(plain, tmp_path):
    dirty = ORDERS.with_columns(
        pl.col("customer").str.to_lowercase() + " ",
        amount=("€" + pl.col("amount").cast(pl.String).str.replace(".", ",", literal=True)).fill_null("pending"),
        gift=pl.col("gift").replace_strict({True: "Y", False: "N"}),
    )
    strays = dirty.head(3).with_columns(customer=pl.Series(["C999", "", None]))
    undated = dirty.head(2).with_columns(placed=pl.Series(["soon", None]))
    frames = (frame.with_columns(PLACED.cast(pl.String)) for frame in (strays, dirty, undated))
    pl.concat(frames).rename({"customer": "CUSTOMER"}).write_csv(path := tmp_path / "orders.csv", separator=";")
    frame, joined = summarize(TABLE, path, as_of=AS_OF)
    assert_same(frame, plain)
    said = " ".join(joined.warnings)
    assert "'soon'" in said
    assert f"2 of the {ORDERS.height + 5} events have no date" in said
    assert "'pending'" in said
    assert any("are spelled otherwise, such as 'c000 ' for 'C000'" in guess for guess in joined.guesses)


def test_ids_that_lost_their_zeros_match_with_a_warning(plain):
    digits = pl.col("customer").str.slice(1)
    frame, joined = summarize(TABLE.with_columns(digits), ORDERS.with_columns(digits.cast(int)), as_of=AS_OF)
    assert_same(frame.drop("customer"), plain.drop("customer"))
    assert "match only as numbers, such as '0' for '000'" in joined.warnings[0]


def test_ids_that_differ_in_case_stay_apart():
    table, orders = pl.DataFrame({"customer": ["aB", "ab", None, "aB"]}), pl.DataFrame({"customer": ["aB", "aB", "ab"]})
    assert summarize(table, orders)[0]["orders: count"].to_list() == [2, 1, 0, 2]
    with pytest.raises(InputError, match=r"'AB' of .* could mean 'aB', 'ab'"):
        summarize(table, pl.DataFrame({"customer": ["AB"]}))


def test_codes_and_the_calendar_are_not_added_up(plain):
    n = pl.int_range(pl.len())
    orders = ORDERS.with_columns(
        order_no=n,
        refunded=pl.when("gift").then(PLACED.dt.epoch("s") + 9e6 + 0.5),
        item=500_000 + n * 7919 % 1000,
        store_id=n % 3,
        week=PLACED.dt.week(),
        month=PLACED.dt.to_string("%b"),
    )
    frame, _ = summarize(TABLE, orders, as_of=AS_OF)
    assert {name.split(" = ")[0] for name in {*frame.columns} - {*plain.columns}} == {"orders: share of store_id"}
    frame, _ = summarize(TABLE, orders, types={"orders.item": "number"}, ignore=["amount"])
    assert "orders: mean item" in frame.columns
    assert not any("amount" in name for name in frame.columns)


def test_a_stray_date_does_not_move_the_cut_off():
    stray = ORDERS.head(1).with_columns(placed=datetime(2042, 3, 1))
    frame, joined = summarize(TABLE, pl.concat([ORDERS, stray]))
    assert_same(frame, summarize(TABLE, ORDERS)[0])
    assert "up to 2042-03-01, lie long after all others" in joined.warnings[0]


@pytest.mark.parametrize("placeholder", ["9999-12-31", "1900-01-01", "1970-01-01", "1899-12-30"])
def test_a_placeholder_is_no_date(plain, placeholder):
    undated = ORDERS.head(50).with_columns(placed=datetime.fromisoformat(placeholder))
    frame, joined = summarize(TABLE, pl.concat([ORDERS.filter(PLACED < END), undated]))
    assert_same(frame, plain)
    assert "50 of the" in joined.warnings[0] and "placeholder" in joined.warnings[0]


def test_a_cut_off_within_a_day_cannot_split_dates_without_times():
    orders = ORDERS.with_columns(PLACED.dt.date())
    (warning,) = summarize(TABLE, orders, as_of="2024-05-31 23:59:59-04:00")[1].warnings
    assert "all events of 2024-06-01 count" in warning
    assert summarize(TABLE, orders, as_of=datetime(2024, 5, 31))[1].warnings == ()


def test_events_that_end_long_before_the_cut_off_are_noticed():
    assert "every row looks inactive" in summarize(TABLE, ORDERS, as_of="2024-09-30")[1].warnings[0]


def test_of_several_dates_the_user_names_one(plain):
    orders = ORDERS.with_columns(shipped=PLACED + timedelta(3), returned=pl.when("gift").then(PLACED + timedelta(9)))
    with pytest.raises(InputError, match=r"several columns of dates: 'placed', 'shipped'\. .* --related-time"):
        summarize(TABLE, orders)
    assert_same(summarize(TABLE, orders, as_of=AS_OF, related_time="placed")[0], plain)
    assert_same(summarize(TABLE, orders.drop("shipped"), as_of=AS_OF)[0], plain)
    orders = ORDERS.with_columns(returned_at=pl.when("gift").then(PLACED.dt.epoch("s") + 10**7).otherwise(0))
    assert_same(summarize(TABLE, orders, as_of=AS_OF, related_time="placed")[0], plain)


def test_an_events_own_number_is_not_taken_for_its_owner(tmp_path):
    table, orders = pl.DataFrame({"id": [1, 2, 3]}), pl.DataFrame({"id": [1, 2, 3], "company_id": [3, 3, 1]})
    for name in ("company_id", "buyer"):
        with pytest.raises(InputError, match=f"may number the events themselves.* one of '{name}'"):
            summarize(table, orders.rename({"company_id": name}), id="id")
    table.write_csv(path := tmp_path / "companies_2024.csv")
    for frame, _ in (summarize(table, orders, id="id", related_id="company_id"), summarize(path, orders, id="id")):
        assert frame["orders: count"].to_list() == [1, 0, 2]


def test_without_a_main_table_the_rows_are_the_ids_of_all_events():
    related = {"orders": pl.DataFrame({"customer": [10, 9, 10, None]}), "calls": pl.DataFrame({"customer": [9, 100]})}
    assert summarize(None, related)[0].rows() == [(9, 1, 1), (10, 2, 0), (100, 0, 1)]


def test_a_long_history_counts_active_days_in_its_last_two_years():
    days = np.datetime64("2020-01-01") + np.array([0, 500, 500, 900, 1000, 1000])
    frame, _ = summarize(None, pl.DataFrame({"customer": list("aaaaab"), "placed": days}))
    assert frame["orders: count", "orders: active days"].rows() == [(5, 3), (1, 1)]


@pytest.mark.parametrize(
    ("orders", "options", "message"),
    [
        (ORDERS.clear(), {}, "has no rows"),
        (ORDERS.rename({"customer": "buyer"}), {}, "has no column 'customer'.* --related-id"),
        (ORDERS, {"related_id": "buyer"}, "no table of events has a column 'buyer'"),
        (ORDERS.with_columns("X" + pl.col("customer")), {"related_id": "channel"}, "No event belongs to a row"),
        (ORDERS, {"related_time": "amount"}, "'amount' .* holds no dates"),
        (ORDERS.drop("placed"), {"as_of": AS_OF}, "--as-of needs the events' dates"),
        (ORDERS, {"as_of": "2023-12-31"}, "its first is of 2024-01-01"),
        (ORDERS, {"as_of": "01/05/2024"}, "day or the month first"),
        (ORDERS, {"as_of": "2024-05"}, "not a whole date"),
        (ORDERS, {"as_of": "yesterday"}, "not a whole date"),
        (ORDERS, {"ignore": ["colour"]}, "has no column 'colour'"),
        (ORDERS, {"id": None}, "--id"),
    ],
)
def test_a_refusal_names_its_cause(orders, options, message):
    with pytest.raises(InputError, match=message):
        summarize(TABLE, orders, **options)
