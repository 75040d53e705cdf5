"""The verdict, and the summary and report around it."""

import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from tests.cli.helpers import FAST, KNOWN, customers, run, write_ids, write_job

JSON = "-o list.csv --json"


def review(table, known, checked):
    """Label the checked IDs by the truth, and return the flags that say so."""
    rows = table.filter(pl.col("id").is_in(list(checked)))
    write_ids([*known, *rows.filter("truth")["id"]])
    write_ids(rows.remove("truth")["id"], "no.txt")
    write_ids(rows["id"], "checked.txt")
    return "--negatives no.txt --reviewed checked.txt"


def test_the_summary_is_short_and_the_rest_is_behind_verbose(table):
    short, long = (run(f"rank table.csv {KNOWN} {JSON} --time-budget 0.001 {flag}") for flag in ("", "--verbose"))
    headings = re.findall(r"^\w+", short.err, re.MULTILINE)
    assert (headings[:2], headings[-1]) == (["Verdict", "Expect"], "Next")
    assert short.err.count("\n") <= 8
    for words in ("families tried", "The true AUC", "Logistic regression"):
        assert (words in short.err, words in long.err, words in str(short.summary)) == (False, True, True)
    assert not re.search(r"\(0% to 100%\)", long.err)


@pytest.mark.parametrize("count", [3, 5])
def test_a_handful_of_labels_is_too_few_to_measure(count):
    write_job(customers(), count)
    result = run(f"rank table.csv {FAST} {JSON}")
    assert result.summary["verdict"]["kind"] == "too_few_labels"
    assert result.summary["quality"]["auc_pu"]["value"] > 0.75
    assert "Do not act" not in result.err


@pytest.mark.parametrize("method", ["samult", "auto"])
def test_a_review_that_finds_positives_makes_the_list_useful(method):
    table = customers()
    known, line = write_job(table, 3), f"rank table.csv {KNOWN} --method {method}"
    checked = run(f"{line} --top 200").frame["id"]
    result = run(f"{line} {review(table, known, checked)} {JSON}")
    found = table.filter(pl.col("id").is_in(checked.to_list()))["truth"].sum()
    assert result.summary["verdict"]["kind"] == "useful"
    assert result.summary["review"]["hit_rate"]["value"] == pytest.approx(found / 200)
    assert f"found {found} positives in 200 checks" in result.err


def test_a_review_that_hits_less_than_chance_overrules_the_labels():
    table = customers(1000)
    known = write_job(table, 100)
    misses = run(f"rank table.csv {FAST}").frame.join(table.remove("truth"), "id", maintain_order="left")["id"][:300]
    verdict = run(f"rank table.csv {FAST} {review(table, known, misses)} {JSON}").summary["verdict"]
    assert verdict["kind"] == "doubtful"
    assert "hit less often than the 10%" in verdict["text"]


def test_a_recall_that_the_labels_cannot_support_says_how_many_could():
    write_job(customers(), 10)
    said = run(f"rank table.csv {FAST} --recall 0.95").err
    assert "10 known positives cannot support a recall of 95%, so every row is listed. That takes at least 19." in said
    assert "takes about" not in said


def test_a_doubtful_report_qualifies_its_tiles_and_names_no_flag(table):
    table.with_columns(
        refunded=pl.col("truth") & (pl.int_range(600) < 330), size=pl.col("a").cast(str) + " kg"
    ).write_csv("table.csv")
    result = run(f"rank table.csv {FAST} --report page.html")
    assert "--ignore refunded" in result.err
    page = Path("page.html").read_text(encoding="utf-8").partition("<body>")[2]
    assert page.index("Doubtful.") < page.index("may leak the label") < page.index("picking at random")
    assert re.search(r'picking at random \(<span[^>]*>[\d.]+ to [\d.]+</span>\) <span class="doubt">', page)
    assert page.count("may leak the label") == 1
    assert not re.search(r"--[a-z]", page)


@pytest.mark.parametrize(
    ("sign", "kind", "words"), [(1, "useful", "when picking at random"), (-1, "no_better_than_chance", "worse than")]
)
def test_an_audit_gives_a_verdict(sign, kind, words):
    random = np.random.default_rng(0)
    score = random.normal(size=2000)
    truth = pl.Series(sign * score + random.normal(size=2000) > 0.7)
    pl.DataFrame({"id": range(2000), "score": score}).write_csv("list.csv")
    run("audit draw list.csv --top 400 -o sheet.csv")
    sheet = pl.read_csv("sheet.csv")
    sheet.with_columns(positive=truth.gather(sheet["id"])).write_csv("sheet.csv")
    verdict = run("audit read sheet.csv --json").summary["verdict"]
    assert verdict["kind"] == kind
    assert words in verdict["text"]
