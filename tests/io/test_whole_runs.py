"""Awkward tables through a whole run, against the same rows in a plain form."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
import rispy
from polars.testing import assert_frame_equal

import aucrank
from aucrank._io import held
from aucrank._io.reading import open_table
from aucrank._io.writing import write_table
from aucrank._matching.ids import label_by_ids
from tests.cli.helpers import refusal, run

pytestmark = pytest.mark.filterwarnings("ignore::aucrank.RankingWarning")


def table(rows=120):
    rng = np.random.default_rng(0)
    days = rng.integers(0, 300, rows)
    return pl.DataFrame(
        {
            "id": np.arange(1000, 1000 + rows),
            "x": rng.normal(size=rows).round(3),
            "day": [date(2024, 1, 1) + timedelta(int(n)) for n in days],
            "plan": rng.choice(["gold", "basic"], rows),
            "y": np.where((days > 200) & (rng.random(rows) < 0.5), "yes", ""),
        }
    )


def rank(data, **arguments):
    return aucrank.rank(data, **{"id": "id", "label": "y", "positive": "yes", "method": "samult", **arguments})


def blank(name):
    return pl.lit(None, pl.Float64).alias(name)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (pl.col("plan").cast(pl.Categorical), [blank("plan"), blank("day"), pl.col("id").cast(pl.Float64)]),
        (
            [pl.col("plan").cast(pl.Enum(["gold", "basic"])), pl.col("day").cast(pl.Datetime("ms", "UTC"))],
            [pl.col("plan").cast(pl.Enum(["basic", "gold"])), pl.col("day").cast(pl.Datetime("ns", "Asia/Tokyo"))],
        ),
        ([], [pl.col("day").dt.to_string("%d.%m.%Y"), pl.col("x").cast(pl.String).str.replace(r"\.", ",")]),
    ],
)
def test_parts_of_different_types_give_the_list_of_one_table(tmp_path, monkeypatch, first, second):
    monkeypatch.setattr(held, "SMALL_CELLS", 10)
    frame = table()
    parts = frame[:80].with_columns(first), frame[80:].with_columns(second)
    for number, part in enumerate(parts):
        part.write_parquet(tmp_path / f"{number}.parquet")
    blanked = [blank(cells.name).cast(frame[cells.name].dtype) for cells in parts[1] if not cells.count()]
    expected = rank(pl.concat([frame[:80], frame[80:].with_columns(blanked)]), top=60, reasons=1).list
    found = rank(tmp_path, top=60, reasons=1).list
    assert_frame_equal(found[:, :3].cast({"id": pl.Int64}), expected[:, :3])
    assert found["id"].cast(pl.String).str.contains(r"^\d+$").all()
    assert found["reason_1"].str.extract(r"(\w+)").equals(expected["reason_1"].str.extract(r"(\w+)"))


def test_a_duration_column_beside_known_rows_in_text(tmp_path):
    frame = table().select("id", "x", wait=pl.col("day") - date(2024, 1, 1))
    (tmp_path / "known.csv").write_text(
        "id,x,wait\n" + "".join(f"{i},0.{i},{290 - i} days 00:00:00\n" for i in range(9))
    )
    found = rank(frame, label=None, positive=None, positives=tmp_path / "known.csv")
    assert found.list.height == frame.height


def test_names_that_look_like_patterns(tmp_path):
    frame, path = table().with_columns(pl.format("={}", "id").alias("id")), tmp_path / "t.csv"
    named = frame.rename(lambda name: f"^{name}$")
    write_table([named], path)
    expected = rank(frame).list
    found = rank(path, id="^id$", label="^y$", reasons=2, keep="^plan$")
    assert found.list.columns[0] == "^id$"
    assert found.list[:, :3].rows() == expected.rows()
    found.report(tmp_path / "r.html")
    scores = found.model.score(named, reasons=1)
    for name in ("o.csv", "o.parquet", "o.jsonl"):
        write_table([scores], tmp_path / name)
    known = named.filter(named["^y$"] == "yes")
    for id in ("^id$", None):
        assert label_by_ids(open_table(named), id, known).counts[0] == len(known)


def test_only_shared_columns_are_learned_from(tmp_path):
    frame = table()
    frame[:60].write_csv(tmp_path / "0.csv")
    frame[60:].drop("plan").write_csv(tmp_path / "1.csv")
    assert {*rank(tmp_path).model.schema.names} == {"x", "day"}
    known, rest = frame.filter(y="yes").select("x", "day"), frame.filter(y="").drop("y")
    assert {*rank(rest, label=None, positive=None, positives=known).model.schema.names} == {"x", "day"}


def test_a_known_positive_stays_off_the_list_of_repeated_ids():
    frame = table()
    found = rank(pl.concat([frame, frame.with_columns(y=pl.lit(""))])).list
    assert set(found["id"]) == set(frame.filter(y="")["id"])


def test_a_total_is_not_ranked():
    frame = table().with_columns(pl.col("x").abs())
    total = frame.select(pl.col("x").sum())
    assert set(rank(pl.concat([total, frame], how="diagonal")).list["id"]) == set(frame.filter(y="")["id"])


def test_nominal_numbers_of_arff_are_categories(tmp_path):
    head = "@relation r\n@attribute id numeric\n@attribute c {10,20,30}\n@attribute y {0,1,2}\n@data\n"
    rows = (f"{i},{10 + i % 3 * 10},{1 if i % 6 == 1 else '?'}\n" for i in range(60))
    (tmp_path / "t.arff").write_text(head + "".join(rows))
    assert set(rank(tmp_path / "t.arff", positive=1).list["id"][:10].cast(int) % 3) == {1}


def test_a_model_of_the_first_release_reads_pandas_objects_as_text():
    frame = table().to_pandas()
    frame["wait"] = pd.Series([timedelta(days=2 if y else i % 3) for i, y in enumerate(frame["y"])], dtype=object)
    as_text = frame.assign(wait=frame["wait"].map(str))
    model = rank(as_text, types={"wait": "category"}).model
    assert replace(model, reading_version=1).score(frame).equals(model.score(as_text))


def test_a_ris_file_gives_its_records_in_ranked_order(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = np.random.default_rng(0).choice(["bone", "egg", "tail", "claw", "nest", "skull"], (60, 6))
    records = [
        {"type_of_reference": "JOUR", "id": str(i), "title": " ".join(title), "volume": "7", "label": "in" * (i < 9)}
        for i, title in enumerate(words)
    ]
    (tmp_path / "t.ris").write_text(rispy.dumps(records))
    command = "rank t.ris --id id --label label --positive in --method samult"
    run(f"{command} -o list.ris")
    assert rispy.load(tmp_path / "list.ris") == [records[int(i)] for i in run(command).frame["id"]]
    table().write_csv("t.csv")
    assert "not a RIS file" in refusal("rank t.csv --label y --positive yes -o other.ris")
