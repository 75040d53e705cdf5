"""Labels that flatter a list: each must cost the verdict "useful", and name its cause."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from tests.cli.helpers import refusal, run, write_ids

LINEAR = "--id id --method samult -o list.csv --json"
KNOWN = f"rank table.csv --positives known.txt {LINEAR}"


def noise(n=2000):
    """Rows in the order of `day`, in which nothing marks a positive."""
    random = np.random.default_rng(0)
    days = pl.Series([date(2024, 1, 1) + timedelta(365 * row // n) for row in range(n)])
    table = pl.DataFrame({"id": range(n), "a": random.normal(size=n), "b": random.normal(size=n)})
    return table.with_columns(day=days, born=days.shuffle(0) - timedelta(9000))


def doubts(line):
    verdict = run(line).summary["verdict"]
    assert verdict["kind"] == "doubtful"
    return " ".join(verdict["doubts"])


def test_easy_negatives_do_not_make_a_random_list_useful():
    table = noise().drop("day", "born").with_columns(b=pl.col("b") - 2.5 * (pl.col("id") >= 1900))
    table.write_csv("table.csv")
    write_ids(range(60))
    write_ids(range(1900, 2000), "no.txt")
    assert "not measurably above the unlabeled rows" in doubts(f"{KNOWN} --negatives no.txt")


@pytest.mark.parametrize("flags", ["", "--time born"])
def test_a_few_late_labels_or_another_date_do_not_hide_a_crowded_period(flags):
    noise().write_csv("table.csv")
    write_ids([*range(0, 320, 4), *range(400, 2000, 80)])
    assert "Pass --time day" in doubts(f"{KNOWN} {flags}")


def test_a_date_that_follows_the_matched_time_is_no_doubt():
    delay = pl.duration(days=pl.Series(np.random.default_rng(1).integers(30, size=2000)))
    noise().with_columns(shipped=pl.col("day") + delay).write_csv("table.csv")
    write_ids([*range(0, 320, 4), *range(400, 2000, 80)])
    assert not run(f"{KNOWN} --time day").summary["verdict"]["doubts"]


def test_known_negatives_can_crowd_too():
    noise().write_csv("table.csv")
    write_ids(range(0, 300, 3))
    assert "negatives crowd into one period" in doubts(f"rank table.csv --negatives known.txt {LINEAR}")


def test_a_leak_on_the_labeled_row_of_each_id_is_found():
    is_case = (pl.col("id") % 4 == 3) & (pl.col("id") < 240)
    table = noise().select(
        "a", "b", id=pl.col("id") // 4, refund=is_case, outcome=pl.when(is_case).then(pl.lit("fraud"))
    )
    table.write_csv("table.csv")
    assert "--ignore refund" in doubts(f"rank table.csv --label outcome --positive fraud --one-per-id {LINEAR}")


@pytest.fixture
def checked():
    """The top of a list whose known positives are unlike any other."""
    noise().drop("day", "born").with_columns(b=pl.col("b") + 2 * (pl.col("id") < 15)).write_csv("table.csv")
    write_ids(range(15))
    run(KNOWN)
    write_ids(top := pl.read_csv("list.csv")["id"][:300], "checked.txt")
    return top


def test_a_review_without_a_find_is_a_doubt(checked):
    assert "but it found 0" in doubts(f"{KNOWN} --negatives checked.txt --reviewed checked.txt")


def test_a_review_without_its_misses_has_no_hit_rate(checked):
    write_ids([*range(15), *checked[:2]])
    summary = run(f"{KNOWN} --reviewed checked.txt").summary
    assert summary["review"] is None
    assert any("298 reviewed IDs have no label" in warning for warning in summary["warnings"])


def test_evaluate_knows_other_rows_of_the_known_cases():
    random = np.random.default_rng(0)
    people = random.normal(size=(300, 60))
    for name in ("table", "next"):
        pl.DataFrame(people + 0.05 * random.normal(size=people.shape)).with_row_index("id").write_csv(f"{name}.csv")
    write_ids(range(30))
    run("fit table.csv --id id --positives known.txt --method samult -o model.aucrank")
    line = "evaluate model.aucrank next.csv --positives known.txt --json"
    assert "100% of the positive rows have a value of 'id'" in doubts(line)
    write_ids(range(27, 60))
    assert not run(line).summary["verdict"]["doubts"]


def test_evaluate_finds_a_crowded_period():
    noise().write_csv("table.csv")
    write_ids(range(0, 300, 6))
    run("fit table.csv --id id --positives known.txt --method samult -o model.aucrank")
    write_ids(range(3, 300, 6))
    assert "rows of that period alone" in doubts("evaluate model.aucrank table.csv --positives known.txt --json")


def test_labeled_rows_need_the_time_and_the_group():
    table = noise().with_columns(home=pl.col("id") // 3, b=pl.col("b") + 1.5 * (pl.col("id") % 40 == 0))
    table.filter(pl.col("id") % 40 != 0).write_csv("table.csv")
    table.filter(pl.col("id") % 40 == 0).drop("day", "home").write_csv("known.csv")
    line = f"rank table.csv --positives known.csv {LINEAR}"
    assert "--time needs the column 'day'" in refusal(f"{line} --time day")
    assert "come without 'home'" in doubts(f"{line} --group home")
