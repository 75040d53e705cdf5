"""Public tables, as they were found and as people would save them again."""

import gzip
import io
import re
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from tests.cli.helpers import run, write_ids

TELCO = "--id customerID --ignore Churn --positives known.txt --method samult"
MONEY = ("MonthlyCharges", "TotalCharges")


@pytest.fixture
def telco(shared_data):
    path = shared_data / "tables" / "telco-churn.csv"
    table = pl.read_csv(path, infer_schema=False)
    write_ids(table.filter(Churn="Yes")["customerID"].sample(100, seed=0))
    return path, table


def test_telco_from_100_churners(telco):
    path, table = telco
    aucs = []
    for seed in range(5):
        write_ids(np.random.default_rng(seed).choice(table.filter(Churn="Yes")["customerID"], 100, replace=False))
        ranked = run(f"rank {path} {TELCO}").frame.join(table, on="customerID")
        aucs.append(roc_auc_score(ranked["Churn"] == "Yes", ranked["score"]))
    assert np.mean(aucs) >= 0.81


def resaved(table):
    """Each form's file name and bytes."""
    text = table.write_csv()
    typed = table.cast(dict.fromkeys((*MONEY, "tenure", "SeniorCitizen"), pl.Float64), strict=False)
    dollars = typed.with_columns(pl.Series(c, [x and f"${x:,.2f}" for x in typed[c]]) for c in MONEY)
    european = dollars.with_columns(pl.col(MONEY).str.replace_many({"$": "", ",": ".", ".": ","}) + " €")
    yield "tabs.tsv", table.write_csv(separator="\t").encode("utf-16")
    yield "pipes.txt", table.write_csv(separator="|", line_terminator="\r").encode("utf-8-sig")
    yield "dollars.csv.gz", gzip.compress(dollars.write_csv(quote_style="always").encode())
    yield "european.csv", european.write_csv(separator=";", line_terminator="\r\n").encode("cp1252")
    yield "titled.csv", f"Churn report\n\n{text.replace(chr(10) + '9', chr(10) * 2 + '9')}\n".encode()
    yield "cased.csv", text.replace("Month-to-month,Yes", " MONTH-TO-MONTH ,yes").encode()
    yield "broken.csv", text.replace("Fiber optic", '"Fiber\noptic"').encode()
    yield "lines.jsonl", typed.write_ndjson().encode()
    attributes = "".join(f"@attribute {name} string\n" for name in table.columns)
    rows = table.write_csv(include_header=False, quote_style="always")
    yield "weka.arff", f"@relation telco\n{attributes}@data\n{rows}".encode()
    for name, write in (("typed.parquet", typed.write_parquet), ("book.xlsx", typed.write_excel)):
        write(buffer := io.BytesIO())
        yield name, buffer.getvalue()


def test_resaving_telco_leaves_the_ranking_unchanged(telco, monkeypatch):
    table = telco[1].head(500)
    table.write_csv("clean.csv")
    known = table.filter(Churn="Yes").head(60)
    write_ids(known["customerID"])
    expected = run(f"rank clean.csv {TELCO} --save model.zip").out
    for name, content in resaved(table):
        Path(name).write_bytes(content)
        assert run(f"rank {name} {TELCO}").out == expected, name

    # Features are in the order of their names, which shows in the last digit. So the numbers must sort as the names do.
    number = dict(zip(sorted(table.columns), sorted(range(1, 22), key=str), strict=True))
    table[sorted(number, key=number.get)].write_csv("bare.csv", include_header=False)
    flags = f"--id {number['customerID']} --ignore {number['Churn']} --positives known.txt --method samult"
    assert run(f"rank bare.csv {flags}").out == expected.replace("customerID", str(number["customerID"]))
    known.write_excel("known.xlsx")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("clean.csv").read_bytes())))
    assert run(f"rank - {TELCO.replace('known.txt', 'known.xlsx')}").out == expected


def test_blanks_leave_total_charges_a_number(telco):
    reasons = run(f"rank {telco[0]} {TELCO} --ignore tenure --top 200 --reasons 9").out
    assert re.search(r"TotalCharges = [\d.]+ \(\d+ or less: ", reasons)


@pytest.mark.parametrize(
    ("name", "flags", "rows", "least"),
    [
        ("formats/heart_scale", "", 270, 0.87),
        ("formats/colic.arff", "--label surgical_lesion --positive yes --negative no", 368, 0.8),
    ],
)
def test_a_file_runs_as_it_is(shared_data, name, flags, rows, least):
    summary = run(f"rank {shared_data / name} {flags} --method samult --reasons 1 --top 5 -o top.csv --json").summary
    assert summary["positives"] + summary["negatives"] == rows
    assert summary["quality"]["auc_pn"]["value"] > least


def test_adult_train_scores_adult_test(shared_data):
    train, test = (shared_data / "tables" / f"adult-{part}.csv.gz" for part in ("train", "test"))
    run(f"fit {train} --label target --positive '>50K' --negative '<=50K' --method samult -o model.zip")
    summary = run(f"evaluate model.zip {test} --label target --positive '>50K.' --negative '<=50K.' --json").summary
    assert summary["quality"]["auc_pn"]["value"] > 0.88 and summary["warnings"] == []


def test_the_hotel_leak_is_named(shared_data):
    pl.read_csv(shared_data / "tables" / "hotel-bookings.csv.gz", infer_schema=False)[::60].write_csv("hotel.csv")
    result = run("fit hotel.csv --label is_canceled --positive 1 --negative 0 --method samult -o model.zip")
    assert "Column 'reservation_status' may leak" in result.err
