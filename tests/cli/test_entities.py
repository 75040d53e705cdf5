"""Tables with several rows for each customer, copies, or few distinct rows."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from aucrank._io import held
from aucrank._jobs import segments
from tests.cli.helpers import FAST, KNOWN, customers, refusal, run, scores_by_id, true_auc, write_ids, write_job

QUICK = "-o list.csv --json"


def visits(people=150, each=6):
    """Rows that tell people apart, though not so closely as to pass for near copies."""
    random, person = np.random.default_rng(0), np.arange(people).repeat(each)
    X = random.normal(size=(people, 6))[person] + 0.45 * random.normal(size=(len(person), 6))
    return pl.DataFrame(X).with_columns(id=person, visit=np.arange(len(person)), home=person // 2)


def bills(table, each=4):
    noise = np.random.default_rng(1).normal(size=(2, each * table.height))
    return pl.concat([table] * each).with_columns(a=pl.col("a") + 3 * noise[0], b=pl.col("b") + 0.3 * noise[1])


def holds_chance(summary):
    return summary["quality"]["auc_pu"]["low"] < 0.5 < summary["quality"]["auc_pu"]["high"]


def test_random_people_are_not_learnable_from_their_own_rows():
    visits().drop("visit", "home").write_csv("table.csv")
    write_ids(range(30))
    summary = run(f"rank table.csv --id id --positives known.txt {QUICK}").summary
    assert holds_chance(summary)
    assert summary["verdict"]["kind"] != "useful"
    assert (summary["positives"], summary["entities"]) == (180, {"column": "id", "positives": 30, "negatives": 0})


@pytest.mark.parametrize("id_column", ["visit", "id"])
def test_a_group_is_held_out_whole_and_not_learned_from(id_column):
    table = visits().select(pl.exclude({"visit", "id"} - {id_column}))
    table.write_csv("table.csv")
    write_ids(table.filter(pl.col("home") < 20)[id_column].unique())
    line = f"rank table.csv --id {id_column} --positives known.txt {QUICK}"
    grouped = run(f"{line} --group home").summary
    assert holds_chance(grouped)
    assert grouped["entities"]["positives"] == 20
    if id_column == "visit":
        assert not holds_chance(run(f"{line} --ignore home").summary)


def test_groups_that_cut_across_the_ids_are_a_doubt():
    visits().with_columns(home=pl.col("visit") % 67).drop("visit").write_csv("table.csv")
    write_ids(range(30))
    verdict = run(f"rank table.csv --id id --group home --positives known.txt --method samult {QUICK}").summary[
        "verdict"
    ]
    assert "could not all be held out together" in verdict["doubts"][0]


def test_one_per_id_gives_each_customer_the_mean_of_its_rows():
    table = customers()
    write_job(table)
    once = true_auc(run(f"rank table.csv {FAST}").frame, table)
    bills(table).write_csv("table.csv")
    rows, result = run(f"rank table.csv {FAST}").frame, run(f"rank table.csv {FAST} --one-per-id --keep a --reasons 1")
    means = rows.group_by("id").agg(pl.col("score").mean())
    assert scores_by_id(result.frame) == pytest.approx(scores_by_id(means))
    assert result.frame.height == 560
    assert result.frame["score"].is_sorted(descending=True)
    assert true_auc(result.frame, table) == pytest.approx(once, abs=0.02)
    assert "The top 56 of 560 should hold" in result.err
    assert run(f"rank table.csv {FAST} --one-per-id --keep a --reasons 1 --top 25").frame.equals(result.frame[:25])
    assert "Pass --id or --group" in refusal("rank table.csv --label truth --positive true --one-per-id")


def test_one_per_id_lists_groups_where_no_id_repeats():
    visits().drop("id").write_csv("table.csv")
    write_ids([0, 12, 24, 36])
    listed = run("rank table.csv --id visit --group home --positives known.txt --method samult --one-per-id").frame
    assert sorted(map(int, listed["home"])) == list(range(4, 75))


def test_entities_and_time_stream_and_run_on_a_cluster(monkeypatch, cluster):
    table = customers(300)
    write_job(table)
    table = bills(table).with_columns(month=pl.int_range(1200) // 100)
    Path("parts").mkdir()
    for index, part in enumerate(table.iter_slices(500)):
        part.write_parquet(f"parts/{index}.parquet")
    line = f"rank parts {FAST} --one-per-id --time month --keep c --top 50"
    expected, remote = run(line), run(f"{line} --scheduler {cluster.address}")
    monkeypatch.setattr(held, "SMALL_CELLS", 0)
    monkeypatch.setattr(segments, "_BATCH_NUMBERS", 900)
    for found in (run(line), remote):
        assert scores_by_id(found.frame) == pytest.approx(scores_by_id(expected.frame), abs=1e-9)
        assert found.err == expected.err


def test_texts_that_come_twice_are_named_and_teach_nothing():
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("abcdefghijklmnop"), 6)) for _ in range(1500)]
    texts = [" ".join(random.choice(words, 25)) for _ in range(120)]
    pl.DataFrame({"id": range(240), "text": texts + [f"{text} (reposted)" for text in texts]}).write_csv("table.csv")
    write_ids([*range(20), *range(120, 140)])
    result = run(f"rank table.csv --id id --positives known.txt --method samult {QUICK}")
    assert holds_chance(result.summary)
    assert (
        "40 labeled rows are copies or near copies of each other, and count as 20 (for example 0 and 120" in result.err
    )


@pytest.mark.parametrize("columns", [["plan"], ["plan", "autopay"]])
def test_a_table_of_categories_is_measured_closely(columns):
    random = np.random.default_rng(0)
    table = pl.DataFrame(
        {"plan": random.choice(["month", "year", "life"], 3000), "autopay": random.choice(["a", "b"], 3000)}
    )
    table = table.with_columns(
        id=pl.int_range(3000).cast(str), truth=random.random(3000) < np.where(table["plan"] == "month", 0.3, 0.01)
    )
    write_job(table.select("id", "truth", *columns), 150)
    result = run(f"rank table.csv {KNOWN} {QUICK} --time-budget 0.001 --save model.zip")
    auc, listed = result.summary["quality"]["auc_pu"], pl.read_csv("list.csv", schema_overrides={"id": pl.String})
    share = (table["truth"].sum() - 150) / 2850
    assert auc["low"] < (1 - share) * true_auc(listed, table) + share / 2 < auc["high"] < auc["low"] + 0.1
    assert (result.summary["verdict"]["kind"], result.summary["warnings"]) == ("useful", [])
    judged = run("evaluate model.zip table.csv --label truth --positive true --negative false --json").summary
    assert judged["quality"]["auc_pn"]["high"] - judged["quality"]["auc_pn"]["low"] < 0.1


def test_evaluate_counts_each_customer_once(table, model):
    fresh = customers(seed=1)
    fresh.write_csv("once.csv")
    bills(fresh, each=9).write_csv("bills.csv")
    line = "--label truth --positive true --negative false --json"
    once, often = (
        run(f"evaluate {model} {name}.csv {line}").summary["quality"]["auc_pn"] for name in ("once", "bills")
    )
    assert often["high"] - often["low"] > 0.8 * (once["high"] - once["low"])


def test_kept_columns_reach_the_list_the_report_the_sheet_and_the_scores(table):
    table.with_columns(name=pl.format("<b>{}</b>", "id"), score=pl.col("a")).write_csv("table.csv")
    keep = "--ignore name --ignore score --keep name --keep score --keep id"
    run(f"rank table.csv {FAST} {keep} --reasons 1 -o list.csv --report page.html --save model.zip")
    listed = pl.read_csv("list.csv")
    assert listed.columns == ["id", "score", "rank", "name", "score_kept", "reason_1"]
    assert (listed["name"] == "<b>" + listed["id"] + "</b>").all()
    assert f"&lt;b&gt;{listed['id'][0]}" in Path("page.html").read_text(encoding="utf-8")
    run("audit draw list.csv --top 50 -o sheet.csv")
    assert "name" in pl.read_csv("sheet.csv").columns
    assert run("score model.zip table.csv --keep name").frame.columns == ["id", "score", "name"]
    assert "--keep" in refusal(f"rank table.csv {FAST} --keep nothing")


def test_the_figures_for_entities_of_a_large_table_use_all_their_rows():
    random, person = np.random.default_rng(0), np.arange(3000).repeat(30)
    table = pl.DataFrame({"id": person, "a": random.normal(size=len(person)) + 0.4 * (person < 300)})
    table.write_csv("table.csv")
    write_ids(range(200))
    auc = run(f"rank table.csv --id id --positives known.txt --method samult --one-per-id {QUICK}").summary["quality"]
    means = table.group_by("id").mean()
    assert auc["auc_pu"]["value"] == pytest.approx(roc_auc_score(means["id"] < 200, means["a"]), abs=0.02)


def test_few_groups_are_named_as_the_cause():
    visits().drop("visit").with_columns(home=pl.col("id") // 10).write_csv("table.csv")
    write_ids(range(30))
    line = "rank table.csv --id id --positives known.txt --method samult"
    assert "180 known cases have only 3 values of 'home'" in run(f"{line} --group home").err
    visits().write_csv("table.csv")
    write_ids(range(0, 900, 6))
    assert "Every value of 'home' already" in refusal(f"{line.replace('id id', 'id visit')} --group home --one-per-id")
