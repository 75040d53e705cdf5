"""Small inputs of the kinds that break other tools, each with its right result."""

import re
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pytest

from tests.cli.helpers import FAST, KNOWN, attempt, customers, refusal, run, true_auc, write_ids, write_job


def test_three_label_values_need_a_declaration():
    x, label = np.arange(60) ** 1.1, np.repeat([0, -1, 1], 20)
    pl.DataFrame({"x": x, "y": label}).write_csv("coded.csv")
    pl.DataFrame({"x": x, "y": [None if value < 0 else value for value in label.tolist()]}).write_csv("blank.csv")
    flags = "--label y --positive 1 --negative 0 --method samult"
    assert "No flag accounts for '-1'" in refusal(f"rank coded.csv {flags}")
    declared = run(f"rank coded.csv {flags} --unlabeled -1")
    assert declared.out == run(f"rank blank.csv {flags}").out
    assert "20 positive, 20 negative, 20 unlabeled" in declared.err
    assert "No flag accounts for '0'" in refusal("rank blank.csv --label y --positive 1")


def test_named_labels_need_to_be_told_apart():
    pl.DataFrame({"x": np.arange(60) / 3, "y": ["ok", None] * 25 + ["fraud"] * 10}).write_csv("t.csv")
    message = refusal("rank t.csv --label y")
    assert "'fraud'" in message and "'ok'" in message
    summary = run("rank t.csv --label y --positive fraud --negative ok --method samult -o out.csv --json").summary
    assert summary["quality"]["auc_pn"]["value"] == 1


def test_a_constant_model_says_so():
    pl.DataFrame({"x": [0.5, 1.5] * 30, "y": [1] * 10 + [None] * 50}).write_csv("t.csv")
    summary = run("rank t.csv --label y --positive 1 --method samult -o out.csv --json").summary
    assert any("same score" in warning for warning in summary["warnings"])


def test_no_probability_is_claimed_without_a_share():
    write_job(customers(1000), 20)
    result = run(f"rank table.csv {FAST} --top 100 --verbose")
    assert result.frame.columns == ["id", "score", "rank"]
    assert "probability" not in result.err
    assert "if the whole list is" in result.err


@pytest.mark.parametrize("flags", ["--id id", ""])
def test_positives_in_a_table_of_their_own(flags):
    unlabeled = customers(500)
    unlabeled.drop("truth").write_parquet("u.parquet")
    customers(seed=1).filter("truth").head(30).select("c", "b", "a", "id").write_csv("p.csv")
    result = run(f"rank u.parquet --positives p.csv {flags} --method samult")
    ranked = result.frame
    if not flags:
        ranked = ranked.with_columns(id=unlabeled["id"].gather(ranked["row"].cast(int) - 1))
    assert ranked.height == 500 and true_auc(ranked, unlabeled) > 0.9
    assert "30 positive" in result.err


def test_one_class_is_an_error():
    pl.DataFrame({"x": [1.5, 2, 4], "y": [1, 1, 1]}).write_csv("t.csv")
    assert "only one class" in refusal("rank t.csv --label y --positive 1")


@pytest.mark.parametrize("copies", [1, 2])
def test_noise_teaches_nothing(copies):
    noise = pl.DataFrame(np.random.default_rng(0).normal(size=(2030, 200)))
    pl.concat([noise.with_columns(y=pl.Series([1] * 30 + [None] * 2000))] * copies).write_parquet("t.parquet")
    result = run("rank t.parquet --label y --positive 1 --method samult -o out.csv --json")
    auc = result.summary["quality"]["auc_pu"]
    assert auc["low"] < 0.5 < auc["high"]
    assert "No better than chance" in result.err


def test_an_audit_shows_the_kind_of_positive_that_the_labels_missed():
    x1, x2 = np.random.default_rng(0).normal(size=(2, 3000))
    table = pl.DataFrame({"id": np.arange(3000), "x1": x1, "x2": x2, "truth": (x1 > 1) | (x2 > 1)})
    table.write_csv("table.csv")
    write_ids(np.flatnonzero(x1 > 1)[:60])
    result = run(f"rank table.csv {FAST} --recall 0.9 -o top.csv --json")
    assert "Positives of another kind may rank low" in result.err
    run(f"rank table.csv {FAST} -o list.csv")
    run(f"audit draw list.csv --top {result.summary['cut']['size']} -o sheet.csv")
    sheet = pl.read_csv("sheet.csv")
    sheet.with_columns(positive=table["truth"].gather(sheet["id"])).write_csv("sheet.csv")
    audit = run("audit read sheet.csv --json").summary["audit"]
    assert audit["recall"]["high"] < 0.8 and audit["missed"] > 5


@pytest.mark.parametrize("count", [1, 2, 3, 5])
def test_very_few_positives(count):
    write_job(customers(120), count)
    for seed, method in enumerate(["auto" if count < 3 else "additive", "samult"]):
        result = run(f"rank table.csv {KNOWN} --method {method} --seed {seed}")
        assert result.frame.height == 120 - count
        assert ("The quality is unknown" in result.err) == (count == 1)
        assert result.err.startswith("Verdict  Too few labels to measure.")


def test_identical_positives_are_ranked_but_cannot_be_judged():
    x = [1] * 10 + [0] * 49 + [1]
    pl.DataFrame({"x": x, "same": x, "constant": 5, "y": [1] * 10 + [None] * 50}).write_csv("t.csv")
    line = "rank t.csv --label y --positive 1 --method samult"
    assert run(f"{line} --top 1").frame["row"].to_list() == ["60"]
    assert "at least 2 distinct rows" in refusal(f"{line} --recall 0.5")
    run(f"{line} --report page.html")
    assert "Too few labels to measure" in Path("page.html").read_text(encoding="utf-8")


def test_a_huge_libsvm_index_is_refused_with_its_line():
    Path("t.svm").write_text("-1 1:1\n1 5000000000:1\n")
    message = refusal("rank t.svm")
    assert "line 2" in message and "16,777,216" in message


def test_an_untidy_list_loses_no_id(table):
    clean, ids = run(f"rank table.csv {FAST}").out, Path("known.txt").read_text().split()
    write_ids([f" {ids[0]} ", ids[1].lower(), *ids[2:], ids[5], "C-NOBODY"])
    result = run(f"rank table.csv {FAST}")
    assert result.out == clean
    assert "1 of the 41 IDs" in result.err and "C-NOBODY" in result.err
    write_ids([ids[7]], "no.txt")
    assert ids[7] in refusal(f"rank table.csv {FAST} --negatives no.txt")


def test_a_late_fraction_is_kept_and_a_ragged_row_is_refused():
    lines = ["x,y", *(f"{i % 5},{'1' if i % 500 == 4 else ''}" for i in range(49_999)), "2.5,"]
    Path("t.csv").write_text("\n".join(lines))
    run("fit t.csv --label y --positive 1 --method samult -o model.zip")
    scores = run("score model.zip t.csv").frame["score"]
    assert scores[-1] == pytest.approx((scores[2] + scores[3]) / 2) and scores[2] < scores[3]
    Path("t.csv").write_text("\n".join([*lines, "1,,extra"]))
    assert "line 50002" in refusal("rank t.csv --label y --positive 1").replace(",", "")
    assert "line 50002" in refusal("score model.zip t.csv").replace(",", "")


def test_row_numbers_are_left_out_and_a_leak_is_named():
    table = customers().sort("truth", descending=True).with_row_index("n")
    write_job(table.with_columns(was_reviewed=pl.col("n") < 45))
    summary = run(f"rank table.csv {FAST} -o out.csv --json").summary
    assert any("'n' is left out" in guess for guess in summary["guesses"])
    assert any("'was_reviewed' may leak" in warning for warning in summary["warnings"])
    assert "may leak" in refusal(f"rank table.csv {FAST} --strict -o new.csv --save model.zip")


def test_columns_are_matched_by_name(table, model):
    table.select("c", "a", "b", "id", extra=1).write_csv("shuffled.csv")
    assert run(f"score {model} shuffled.csv --strict").out == run(f"score {model} table.csv").out
    table.rename(str.upper).write_csv("upper.csv")
    assert run(f"score {model} upper.csv --strict").out[2:] == run(f"score {model} table.csv").out[2:]
    table.select("id", "a", "b").write_csv("short.csv")
    assert "'c'" in refusal(f"score {model} short.csv")


def test_rows_around_the_table_can_be_named_or_are_warned_of(table):
    clean, text = run(f"rank table.csv {FAST}").out, Path("table.csv").read_text()
    Path("table.csv").write_text(text + ",30000,2.5,,\n")
    assert "1 row without an ID" in run(f"rank table.csv {FAST}").err
    Path("table.csv").write_text(text.replace("\n", "\n1,2,3,4,5\n", 1) + ",30000,2.5,,\n")
    assert run(f"rank table.csv {FAST} --header-rows 2 --skip-footer 1").out == clean


def test_next_month(table, model):
    table.with_columns(pl.col("c").str.to_lowercase()).write_csv("lower.csv")
    assert run(f"score {model} lower.csv --strict").out == run(f"score {model} table.csv").out
    table.with_columns(pl.col("a") * 100, b=None).write_csv("changed.csv")
    warnings = run(f"score {model} changed.csv -o out.csv --json").summary["warnings"]
    assert [warning[:20] for warning in warnings] == ["Column 'a' has shift", "Column 'b' is empty "]
    assert "Column 'a' has shifted" in refusal(f"score {model} changed.csv --strict")


def test_text_stays_text():
    table = customers().with_columns(c=pl.when("truth").then(pl.lit("<script>")).otherwise("c"))
    write_job(table.with_columns(pl.col("id").replace(table.filter("truth")["id"][-1], "=1+1")))
    assert "\n'=1+1," in run(f"rank table.csv {FAST} --report page.html").out
    assert "\n=1+1," in run(f"rank table.csv {FAST} --no-escape-formulas").out
    assert "c = &lt;script&gt;" in Path("page.html").read_text()
    run(f"rank table.csv {FAST} -o list.xlsx")
    assert [cell.data_type for cell in openpyxl.load_workbook("list.xlsx").active["A"] if cell.value == "=1+1"] == ["s"]


def test_text_is_inert_in_a_terminal():
    active = "\x1b]0;title\x07[/bold][red]\u202e"
    table = customers(200).with_columns(pl.col("id") + active, pl.lit(1).alias(active))
    write_job(table, 20)
    for line in (f"rank table.csv {FAST} --top 3", f"rank table.csv {FAST} '--x{active}'", f"rank 'no{active}' {FAST}"):
        result = attempt(line, terminal=True)
        shown = result.out + result.err
        assert "[/bold][red]" in shown
        assert not any(part in shown for part in ("\x1b]", "\x07", "\u202e"))
    assert active in run(f"rank table.csv {FAST} --top 3").out


def test_every_flag_that_a_message_or_the_manual_names_exists(monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    commands = ("rank", "score", "export", "audit draw", "review", "simulate", "batch next", "batch export", "demo")
    shown = "".join(run(f"{command} --help").out for command in commands)
    root, flag = Path(__file__).parents[2], r"(?<![\w-])--[a-z][a-z-]+"
    sources = [
        *(root / "src/aucrank").rglob("*.py"),
        *(root / f"docs/{page}.md" for page in ("cli", "input", "columns")),
    ]
    named = {found for path in sources for found in re.findall(flag, path.read_text(encoding="utf-8"))}
    assert named - set(re.findall(flag, shown)) <= {"--help", "--version"}
