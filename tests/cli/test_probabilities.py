import json
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import aucrank
from tests.cli.helpers import FAST, customers, refusal, run, write_ids, write_job
from tests.storage.samples import orders

RANK = f"rank table.csv {FAST} --probability"


@pytest.fixture
def table():
    frame = customers(3000)
    write_job(frame, known=100)
    return frame


def calibration_error(listed, table):
    joined = listed.join(table, on="id").cast({"probability": float})
    found, truth = joined["probability"].to_numpy(), joined["truth"].to_numpy()
    return np.abs(np.bincount((10 * found).astype(int), found - truth)).sum() / len(found)


def checked_sheet(table, ranked="list.csv", key="id"):
    sheet = pl.read_csv(run(f"audit draw {ranked} --top 400 --within 150 --below 250").out.encode())
    truth = dict(zip(table[key], table["truth"], strict=True))
    sheet = sheet.with_columns(positive=pl.Series(["yes" if truth[value] else "no" for value in sheet[key]]))
    sheet.write_csv("sheet.csv")
    return sheet


def test_a_stated_share_gives_probabilities_that_the_saved_model_repeats(table):
    share = (table["truth"].sum() - 100) / (table.height - 100)
    asked = f"{RANK} --positive-share {share}"
    summary = run(f"{asked} --reasons 1 --save model.zip --report page.html -o list.csv --json").summary
    listed = pl.read_csv("list.csv")
    assert listed.columns == ["id", "score", "rank", "probability", "reason_1"]
    assert listed["probability"].is_sorted(descending=True) and calibration_error(listed, table) < 0.03
    said = summary["probability"]
    assert (said["basis"], said["positive_share"]) == ("share", share)
    assert "known positives are a random sample" in said["assumption"] in Path("page.html").read_text()

    scored = run("score model.zip table.csv")
    assert "The probabilities assume" in scored.err
    both = listed.join(scored.frame.cast({"probability": float}), on="id")
    assert (both["probability"] == both["probability_right"]).all()
    np.testing.assert_array_equal(run(f"{asked} --top 5").frame["probability"].cast(float), listed["probability"][:5])
    assert "probability" not in checked_sheet(table).columns
    assert "scores, not probabilities" in run("export model.zip --sql sqlite").err
    model, row = aucrank.load("model.zip"), table.filter(id=listed["id"][0])
    assert model.score_one(row.row(0, named=True)) == pytest.approx(listed["score"][0])
    assert model.score(row, strict=True)["probability"].item() == pytest.approx(listed["probability"][0])
    with pytest.warns(aucrank.RankingWarning, match="no rows"):
        assert model.score(table.clear()).columns == ["id", "score", "probability"]


def test_random_labels_give_probabilities_from_python(table):
    frame = table.with_columns(label=pl.when(pl.int_range(pl.len()) < 500).then("truth")).drop("truth").to_pandas()
    labels = {"label": "label", "positive": "true", "negative": "false"}
    result = aucrank.rank(frame, id="id", **labels, method="samult", probability=True, random_labels=True)
    assert calibration_error(pl.from_pandas(result.list), table) < 0.03
    assert result.summary.as_dict()["probability"]["positive_share"] == pytest.approx(table["truth"][:500].mean())


def test_outliers_do_not_shift_the_probabilities_of_a_labeled_table(table):
    frame = table.select("b", "truth", a=((pl.col("a") - 50) / 4).exp())
    for seed in range(2):
        result = aucrank.rank(
            frame, label="truth", positive=True, negative=False, method="samult", probability=True, seed=seed
        )
        assert result.list["probability"].mean() == pytest.approx(table["truth"].mean(), abs=0.005)


def test_an_audit_calibrates_a_list_whose_known_positives_are_the_easy_ones(table):
    write_ids(table.filter("truth").sort("a", descending=True)["id"][:100])
    run(f"rank table.csv {FAST} -o list.csv")
    sheet = checked_sheet(table)
    result = run(f"{RANK} --audit sheet.csv")
    assert re.search(
        "an audit of 400 rows.* on new rows like it the probabilities are too low", " ".join(result.err.split())
    )
    assert calibration_error(result.frame, table) < 0.04
    assert "would overwrite the input" in refusal(f"{RANK} --audit sheet.csv -o sheet.csv")

    sheet.with_columns(positive=pl.when(pl.col("audit_order") != 3).then("positive")).write_csv("gaps.csv")
    assert "skipped" in refusal(f"{RANK} --audit gaps.csv")
    sheet.with_columns(id=pl.col("id").str.replace("C0", "C9")).write_csv("other.csv")
    assert "IDs that no unlabeled row has" in refusal(f"{RANK} --audit other.csv")
    write_ids(table.filter("truth")["id"][:101])
    assert "a list of 2,900 rows, but 2,899" in refusal(f"{RANK} --audit sheet.csv")


def test_an_audit_finds_rows_by_number_and_refuses_shared_ids(table):
    known = pl.col("truth") & (pl.int_range(pl.len()) < 600)
    frame = table.with_columns(known=pl.when(known).then(1), id=pl.int_range(pl.len()) // 2)
    frame.write_csv("table.csv")
    job = "rank table.csv --label known --positive 1 --ignore truth --method samult"
    run(f"{job} --ignore id -o list.csv")
    checked_sheet(frame.with_row_index("row", 1), key="row")
    listed = run(f"{job} --ignore id --probability --audit sheet.csv").frame.select(id="row", probability="probability")
    assert calibration_error(listed, table.with_columns(id=(pl.int_range(pl.len()) + 1).cast(str))) < 0.04
    run(f"{job} --id id -o list.csv")
    checked_sheet(frame)
    assert "Several rows have the IDs" in refusal(f"{job} --id id --probability --audit sheet.csv")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--probability", "Give the share with --positive-share, label more rows drawn at random, or check a sheet"),
        ("--random-labels", "serves only --probability"),
        ("--audit known.txt", "serves only --probability"),
        ("--probability --audit known.txt", "must keep its columns"),
        ("--probability --positive-share 0.1 --reviewed known.txt", "After a review"),
        ("--probability --positive-share 0.1 --time a", "With --time"),
        ("--probability --positive-share 0.1 --one-per-id", "--one-per-id"),
    ],
)
def test_a_refusal_names_the_remedy(table, flags, message):
    assert message in refusal(f"rank table.csv {FAST} {flags}")


def test_importances_are_the_shares_of_a_linear_models_terms(table):
    frame = table.select("id", "a", "b", noise=np.random.default_rng(1).normal(size=table.height), same=1)
    model = aucrank.rank(frame, id="id", positives="known.txt", method="ranksvm").model
    numbers = frame.select("a", "b", "noise").to_numpy()
    slopes = np.linalg.lstsq(np.column_stack([numbers, np.ones(len(numbers))]), model.score(frame)["score"])[0][:3]
    terms = np.abs((numbers - np.median(numbers, axis=0)) * slopes).mean(axis=0)
    found = model.importances(frame.to_pandas())
    assert found["importance"].is_monotonic_decreasing
    expected = dict(zip(("a", "b", "noise", "same"), (*terms / terms.sum(), 0), strict=True))
    assert dict(found.to_numpy()) == pytest.approx(expected, abs=0.02)

    aucrank.save(model, "model.zip")
    frame.write_csv("rows.csv")
    assert pl.read_csv(run("importances model.zip rows.csv").out.encode())["column"].to_list() == list(found["column"])
    frame.clear().write_csv("none.csv")
    assert "has no rows" in refusal("importances model.zip none.csv")


@pytest.mark.parametrize("name", ["table-auto", "table-kinds", "table-libsvm", "table-related"])
def test_a_model_of_an_earlier_release_has_importances(name):
    path = Path(__file__).parents[1] / "storage" / "format_1" / f"{name}.zip"
    rows = json.loads(path.with_suffix(".json").read_text())["rows"]
    if isinstance(rows, str):
        Path("rows.svm").write_text(rows)
    model, data = aucrank.load(path), "rows.svm" if isinstance(rows, str) else pl.DataFrame(rows)
    found = model.importances(data, related=orders() if model.related else None)
    assert found["importance"].sum() == pytest.approx(1) and (found["importance"] > 0).sum() >= 3
