"""Known positives that come from one period."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from aucrank._validation.periods import labeled_periods
from tests.cli.helpers import FAST, refusal, run, true_auc, write_ids


def year(known_until=90, turns_over=False, n=3000):
    """Prices fall through the year, and only `risk` marks a positive."""
    random = np.random.default_rng(0)
    day, risk = np.sort(random.integers(365, size=n)), random.normal(size=n)
    truth = np.where(turns_over & (day > 200), -risk, risk) + 0.9 * random.normal(size=n) > 1.3
    days = [date(2024, 1, 1) + timedelta(int(number)) for number in day]
    price = 5 - day / 60 + 0.3 * random.normal(size=n)
    table = pl.DataFrame(
        {"id": [f"C{i}" for i in range(n)], "opened": days, "price": price, "risk": risk, "truth": truth}
    )
    table.write_csv("table.csv")
    write_ids(table.filter(truth & (day < known_until))["id"].sample(60, seed=0))
    return table


def test_a_crowded_period_is_a_doubt_that_names_the_flag():
    year()
    result = run(f"rank table.csv {FAST} -o list.csv --json")
    assert result.summary["verdict"]["kind"] == "doubtful"
    assert "Pass --time opened" in result.summary["verdict"]["doubts"][0]
    assert "--ignore opened" not in result.err
    assert all(
        line.startswith("(Doubtful)") for line in result.summary["account"] if "AUC" in line or "At most" in line
    )


def test_positives_of_all_times_raise_no_doubt():
    year(known_until=365)
    assert run(f"rank table.csv {FAST} -o list.csv --json").summary["warnings"] == []


@pytest.mark.parametrize("method", ["samult", "auto"])
def test_time_compares_like_with_like_and_ranks_every_row(method):
    table = year()
    plain = true_auc(run(f"rank table.csv {FAST}").frame, table)
    result = run(f"rank table.csv {FAST} --time opened -o list.csv --json".replace("samult", method))
    listed, quality = pl.read_csv("list.csv"), result.summary["quality"]
    assert listed.height == 2940
    assert true_auc(listed, table) > max(plain + 0.05, 0.85)
    assert quality["auc_forward"]["low"] < quality["auc_pu"]["value"] < quality["auc_forward"]["high"]
    assert (result.summary["verdict"]["kind"], result.summary["warnings"]) == ("useful", [])
    assert "of the list that is not from that period" in result.err


def test_a_model_of_time_does_not_need_the_column():
    year().drop("opened").write_csv("new.csv")
    run(f"fit table.csv {FAST} --time opened -o model.zip")
    assert run("score model.zip new.csv").frame.height == 3000


def test_a_signal_that_turns_over_is_doubtful():
    table = year(known_until=365, turns_over=True)
    early, late = (
        table.filter("truth", side)["id"]
        for side in (pl.col("opened") < date(2024, 7, 1), pl.col("opened") > date(2024, 8, 1))
    )
    write_ids([*early[::2][:85], *late[:35]])
    verdict = run(f"rank table.csv {FAST} --time opened -o list.csv --json").summary["verdict"]
    assert verdict["kind"] == "doubtful"
    assert "changes with time" in verdict["doubts"][0]


def test_times_that_cannot_be_used_are_refused():
    table = year()
    assert "Give a column of dates or numbers" in refusal(f"rank table.csv {FAST} --time id")
    last_year = table.filter("truth")[:30].with_columns(pl.col("opened").dt.offset_by("-1y"), id="old " + pl.col("id"))
    last_year.write_csv("old.csv")
    line = "rank table.csv --id id --ignore truth --positives old.csv --time opened"
    assert "Add unlabeled rows from that period" in refusal(line)


def test_the_weights_spread_the_unlabeled_rows_as_the_positives_are():
    random = np.random.default_rng(0)
    known = np.concatenate([random.uniform(0, 1, 90), random.uniform(8, 9, 30)])
    times, groups = np.append(known, random.uniform(0, 10, 5000)), np.repeat([0, 2], [120, 5000])
    weights = labeled_periods(times, groups).weights_of(times, groups)
    np.testing.assert_allclose(weights[:120], 1)
    shares = np.histogram(times[120:], [0, 1.1, 7.9, 9.1, 10], weights=weights[120:])[0] / weights[120:].sum()
    np.testing.assert_allclose(shares, [0.75, 0, 0.25, 0], atol=0.04)


def test_meaningless_labels_that_thin_out_over_time_are_not_useful():
    table = year()
    write_ids(table["id"].gather(np.unique((3000 * np.random.default_rng(0).random(100) ** 3).astype(int))))
    assert run(f"rank table.csv {FAST} -o list.csv --json").summary["quality"]["auc_pu"]["low"] > 0.5
    assert run(f"rank table.csv {FAST} --time opened -o list.csv --json").summary["verdict"]["kind"] != "useful"


def test_columns_that_restate_the_time_are_left_out_too():
    opened = pl.col("opened").dt
    year().with_columns(month=opened.strftime("%b"), day=opened.day()).write_csv("table.csv")
    assert "are left out too: 'day', 'month'." in run(f"rank table.csv {FAST} --time opened").err


def test_labels_of_one_day_say_nothing_of_other_times():
    year().with_columns(pl.col("opened").dt.truncate("3mo")).write_csv("table.csv")
    verdict = run(f"rank table.csv {FAST} --time opened -o list.csv --json").summary["verdict"]
    assert verdict["kind"] == "doubtful"
    assert "do not show that the ranking carries over" in verdict["doubts"][0]
