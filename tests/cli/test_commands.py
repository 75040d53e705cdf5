import json
import re
import sqlite3
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import aucrank
from aucrank._jobs.methods import METHODS
from tests.cli.helpers import FAST, KNOWN, customers, refusal, run, scores_by_id, true_auc, write_ids, write_job


@pytest.mark.parametrize("method", METHODS)
def test_every_method_ranks_explains_and_scores_alike(method):
    table = customers(130)
    known = write_job(table, 15)
    ranked = run(f"rank table.csv {KNOWN} --method {method} --reasons 1 --save model.zip").frame
    assert ranked.columns == ["id", "score", "rank", "reason_1"]
    assert set(ranked["id"]) == set(table["id"]) - set(known)
    assert ranked["score"].is_sorted(descending=True)
    assert ranked["rank"].cast(int).to_list() == list(range(1, 116))
    assert true_auc(ranked, table) > 0.8
    assert re.search(r"\d+% of known, \d+% of all\)$", ranked["reason_1"][0])

    others = pl.concat([customers(33, seed=1), table.reverse()])
    for rows in (others, others[40:41], others[50:57]):
        rows.write_csv("next.csv")
        scored = run("score model.zip next.csv").frame
        assert scored["id"].to_list() == rows["id"].to_list()
        both = scored.join(ranked, on="id")
        assert both.height and both["score"].to_list() == both["score_right"].to_list()


def test_fit_saves_the_model_that_rank_uses(model):
    run(f"rank table.csv {FAST} --save same.zip")
    assert Path(model).read_bytes() == Path("same.zip").read_bytes()


def test_both_ways_of_giving_labels_agree(table):
    positives, negatives = table.filter("truth")["id"][:40], table.filter(~pl.col("truth"))["id"][:60]
    write_ids(negatives, "no.txt")
    label = pl.when(pl.col("id").is_in(positives.implode())).then(1).when(pl.col("id").is_in(negatives.implode()))
    table.with_columns(truth=label.then(-1)).write_csv("labeled.csv")
    by_column = run("rank labeled.csv --id id --label truth --positive 1 --negative -1 --method samult")
    assert by_column.out == run(f"rank table.csv {FAST} --negatives no.txt").out
    assert "40 positive, 60 negative, 500 unlabeled" in by_column.err


def test_json_holds_the_whole_account(table):
    summary = run(f"rank table.csv {KNOWN} -o list.parquet --json --top 50 --positive-share 0.2").summary
    keys = "positives negatives unlabeled method choices quality cut audit account notes guesses warnings"
    assert set(summary) == {*keys.split(), "verdict", "entities", "review", "probability"}
    assert [summary[key] for key in keys.split()[:4]] == [40, 0, 560, "auto"]
    assert sum(choice["weight"] for choice in summary["choices"]) == pytest.approx(1)
    assert summary["quality"]["baseline_pu"]["low"] > 0.5
    assert [case["positive_share"] for case in summary["cut"]["precision"]] == [0.2]
    assert pl.read_parquet("list.parquet").height == summary["cut"]["size"] == 50


@pytest.mark.parametrize("cut", ["--top 17", "--top 100000", "--recall 0.7", "--fdr 0.3"])
def test_a_cut_is_the_top_of_the_whole_list(table, cut):
    write_ids(table.filter(~pl.col("truth"))["id"][:150], "no.txt")
    line = f"rank table.csv {FAST} --negatives no.txt --reasons 2"
    size = run(f"{line} {cut} -o top.csv --json").summary["cut"]["size"]
    assert size > 0
    assert Path("top.csv").read_text().splitlines() == run(line).out.splitlines()[: size + 1]


def test_a_cut_that_no_row_passes_leaves_the_header(table):
    write_ids(table.filter(~pl.col("truth"))["id"][:5], "no.txt")
    result = run(f"rank table.csv {FAST} --negatives no.txt --fdr 0.001 --reasons 1 --report page.html")
    assert result.out == "id,score,rank,reason_1\n"
    assert "No row can be listed" in result.err


def test_a_fully_labeled_table_is_listed_whole_and_numbered_from_one(table):
    result = run("rank table.csv --label truth --positive true --negative false --method samult")
    assert sorted(result.frame["row"].cast(int)) == list(range(1, 601))
    assert table["truth"].gather(result.frame["row"].cast(int)[:20] - 1).all()
    assert "every row is ranked" in result.err


@pytest.mark.parametrize("method", ["samult", "auto"])
def test_reviewed_labels_leave_the_list_and_do_not_inflate_the_figures(table, method):
    line = f"rank table.csv {KNOWN} --method {method} --json"
    before = run(f"{line} --top 80 -o top.csv").summary
    seen = pl.read_csv("top.csv").join(table, on="id")
    write_ids([*Path("known.txt").read_text().split(), *seen.filter("truth")["id"]])
    write_ids(seen.filter(~pl.col("truth"))["id"], "no.txt")
    after = run(f"{line} --negatives no.txt --reviewed top.csv -o next.csv").summary
    assert (after["positives"] + after["negatives"], after["unlabeled"]) == (120, 480)
    assert after["quality"]["auc_pu"]["value"] == pytest.approx(before["quality"]["auc_pu"]["value"], abs=0.02)
    assert set(pl.read_csv("next.csv")["id"]).isdisjoint(seen["id"])
    assert "no random sample" in " ".join(after["notes"])


def test_evaluate_gives_the_auc_of_the_scores(model):
    fresh = customers(seed=1)
    fresh.write_csv("fresh.csv")
    summary = run(f"evaluate {model} fresh.csv --label truth --positive true --negative false --top 50 --json").summary
    scores = run(f"score {model} fresh.csv").frame["score"]
    assert summary["quality"]["auc_pn"]["value"] == pytest.approx(roc_auc_score(fresh["truth"], scores), abs=1e-12)
    assert (summary["quality"]["out_of_fold"], summary["warnings"], summary["cut"]["size"]) == (False, [], 50)


def test_evaluate_warns_of_the_rows_that_the_model_learned_from(model):
    assert "100% of the positive rows equal rows" in run(f"evaluate {model} table.csv --positives known.txt").out


def test_an_audit_of_every_row_gives_the_truth(table):
    run(f"rank table.csv {FAST} --reasons 1 -o list.csv")
    run("audit draw list.csv --top 60 --below 500 -o sheet.xlsx")
    sheet = pl.read_excel("sheet.xlsx")
    assert sheet.columns[:2] == ["id", "positive"]
    assert "No row of the shortlist" in refusal("audit read sheet.xlsx")
    truth = dict(table.select("id", "truth").rows())
    sheet.with_columns(positive=pl.Series([" Yes" if truth[i] else "n" for i in sheet["id"]])).write_csv("checked.csv")
    audit = run("audit read checked.csv --json").summary["audit"]
    listed = np.array([truth[i] for i in pl.read_csv("list.csv")["id"]])
    assert audit["precision"]["value"] == pytest.approx(listed[:60].mean())
    assert audit["recall"]["value"] == pytest.approx(listed[:60].sum() / listed.sum())
    sheet.with_columns(positive=pl.lit("maybe")).write_csv("checked.csv")
    assert "line 2: column 'positive' holds 'maybe'" in refusal("audit read checked.csv")


@pytest.mark.parametrize("method", ["samult", "additive"])
def test_exported_sql_gives_the_scores(method):
    table = customers().with_columns(
        a=pl.when(pl.col("b") < 1.5).then("a"), order=pl.col("c").replace("Gold", "O'Neil")
    )
    write_job(table)
    run(f"fit table.csv {KNOWN} --method {method} -o model.zip")
    expected = scores_by_id(run("score model.zip table.csv").frame)
    for dialect, database in (("sqlite", sqlite3.connect(":memory:")), ("duckdb", duckdb.connect())):
        database.execute('CREATE TABLE people (id TEXT, a DOUBLE, b DOUBLE, c TEXT, "order" TEXT)')
        database.executemany("INSERT INTO people VALUES (?, ?, ?, ?, ?)", table.drop("truth").rows())
        query = run(f"export model.zip --sql {dialect} --table people").out
        assert dict(database.execute(query).fetchall()) == pytest.approx(expected, abs=1e-9)
        database.close()


def test_export_names_the_methods_that_it_takes(table):
    run(f"fit table.csv {KNOWN} --method k-hyperplane -o model.zip")
    assert "additive, samult" in refusal("export model.zip --sql sqlite -o query.sql")


def test_score_numbers_the_rows_of_a_table_without_the_ids(table, model):
    table.drop("id").write_csv("bare.csv")
    result = run(f"score {model} bare.csv")
    assert result.frame["row"].cast(int).to_list() == list(range(1, 601))
    assert "no column 'id'" in result.err


def test_an_id_column_named_score_is_kept_apart(table):
    table.rename({"id": "score"}).write_csv("table.csv")
    line = "rank table.csv --id score --ignore truth --positives known.txt --method samult"
    assert run(line).frame.columns == ["score_id", "score", "rank"]


def test_reading_flags_reach_the_reader(table):
    expected = run(f"rank table.csv {FAST}").out
    text = "a title\n" + table.write_csv(separator="#", decimal_comma=True)
    Path("odd.dat").write_text(text, encoding="utf-16-le")
    flags = "--format csv --separator '#' --encoding utf-16-le --skip-rows 1 --header --quote none --decimal ,"
    assert run(f"rank odd.dat {FAST} {flags} --type c=category --date-order dmy --jobs 1").out == expected


def test_an_estimator_file_is_no_table_model(table):
    aucrank.save(aucrank.SAMULT().fit(table.select("a", "b"), table["truth"]), "plain.zip")
    assert "knows no columns" in refusal("score plain.zip table.csv")


def test_fit_writes_a_report_and_a_summary(table):
    result = run(f"fit table.csv {FAST} -o model.zip --report page.html --json")
    assert json.loads(result.out)["positives"] == 40
    assert run(f"rank table.csv {FAST} --top 1").frame["id"][0] in Path("page.html").read_text()


def test_the_demo_finds_the_hidden_positives():
    out = run("demo --report demo.html").out
    assert float(out.partition("that were hidden, is ")[2][:5]) > 0.93
    assert "What drives the score" in Path("demo.html").read_text()
