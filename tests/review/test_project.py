"""A review's project file: resuming, a changed table, several writers, crashes, and files that are no project."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest

from aucrank import InputError, Review
from benchmarks.quality.crashes import measure
from tests.review.helpers import DATA, NEGATIVES, POSITIVES, START, TRUTH, answer, decisions, warned
from tests.review.helpers import in_empty_folder as in_empty_folder

pytestmark = pytest.mark.filterwarnings("error::aucrank.RankingWarning")
PROJECT = Path("study.review")


@pytest.fixture
def checked():
    """The IDs that were checked in a project on table.csv."""
    DATA.write_csv("table.csv")
    with Review("table.csv", **START, ignore="c", project=PROJECT) as review:
        return answer(review)


def test_it_resumes_where_it_stopped_after_its_folder_has_moved(tmp_path, monkeypatch):
    Path("a/data").mkdir(parents=True)
    DATA.write_csv("a/data/table.csv", separator="|")
    DATA[:5].with_columns(id="new " + pl.col("id")).write_csv("rows.csv")
    with Review("a/data/table.csv", id="id", positives="rows.csv", keep="b", recall=0.8, project="a/p") as review:
        answer(review)
        batch, status = review.next(10), review.status()
    with pytest.raises(InputError, match="is closed"):
        review.record({POSITIVES[0]: True})
    Path("rows.csv").unlink()
    Path("a").rename("b")
    monkeypatch.chdir("b/data")
    with Review(project="../p") as review:
        monkeypatch.chdir(tmp_path)
        assert review.next(10).equals(batch)
        assert review.remaining()["id"][0] == batch["id"][0]
        assert review.status() == status and status.recall == 0.8
        review.status(recall=0.9)
    assert sorted(path.name for path in Path("b").iterdir()) == ["data", "p"]
    Path("b/p").rename("p")
    Review(project="p").close()
    Path("b").rename("c")
    with pytest.raises(InputError, match="no longer at"):
        Review(project="p")
    assert Review("c/data/table.csv", project="p").status().recall == 0.9


def test_the_same_call_resumes_and_another_is_not_ignored(checked):
    assert Review("table.csv", **START, ignore="c", project=PROJECT).status().checked == 10
    assert Review(DATA, project=PROJECT).model.schema.names == ("a", "b")
    assert "c" in warned("--ignore was", DATA, **START, project=PROJECT).model.schema.names
    more = [name for name in POSITIVES if name not in checked][:3]
    warned("starting labels have changed.*2 rows", positives=more, project=PROJECT)
    assert Review(project=PROJECT).labels().filter(source="start")["id"].to_list() == more
    with pytest.raises(InputError, match="started with --id 'id'"):
        Review(DATA, id="a", project=PROJECT)
    with pytest.raises(InputError, match="none of the 200 rows"):
        Review(DATA.with_columns(id="other " + pl.col("id")), project=PROJECT)


def test_a_frame_must_be_passed_again_and_a_missing_project_is_not_made():
    with pytest.raises(InputError, match="no project at"):
        Review(project=PROJECT)
    assert not PROJECT.exists()
    Review(DATA, **START, project=PROJECT).close()
    with pytest.raises(InputError, match="pass it again"):
        Review(project=PROJECT)


def test_a_changed_table_is_taken_in(checked):
    edited = DATA.with_columns(a=pl.when(id=checked[1]).then(0).otherwise("a"), d=1)
    pl.concat(
        [edited.filter(pl.col("id") != checked[0]), edited[:2].with_columns(id=pl.Series(["X", "Y"]))]
    ).reverse().write_csv("table.csv")
    review = warned("2 rows added; 1 row gone; 1 row edited; new column 'd'", project=PROJECT)
    assert decisions(review) == {name: TRUTH[name] for name in checked}
    assert set(review.remaining()["id"]) == {*TRUTH, "X", "Y"} - {*checked, POSITIVES[0]}
    DATA.write_csv("table.csv")
    assert checked[0] not in warned("1 row added; 2 rows gone", project=PROJECT).remaining()["id"]


def test_rows_without_ids_are_known_by_their_cells():
    rows = pl.concat([DATA, DATA[:1]]).drop("id")
    with Review(rows, project=PROJECT) as review:
        review.record({1: True, 7: False, 9: True})
    rows.reverse().select("c", "b", "a").write_csv("table.csv", float_precision=4)
    with warned("", "table.csv", project=PROJECT, seed=1) as review:
        assert decisions(review) == {1: True, 195: False, 193: True}
    with warned(
        "1 row gone", rows.with_row_index().filter(pl.col("index") != 6).drop("index"), project=PROJECT
    ) as review:
        assert decisions(review) == {1: True, None: False, 8: True}
    with pytest.raises(InputError, match="no longer has 'b'"):
        Review(rows.drop("b"), project=PROJECT)


def test_labels_in_a_column_are_read_again_and_earlier_reviews_are_remembered():
    frame = DATA.with_columns(y=pl.col("id").replace_strict(dict.fromkeys(POSITIVES[:4], "yes"), default=None))
    Review(frame, id="id", label="y", positive="yes", reviewed=POSITIVES[:2], project=PROJECT).close()
    assert Review(frame, project=PROJECT).status().unchecked == 196
    frame = frame.with_columns(y=pl.when(id=POSITIVES[9]).then(pl.lit("yes")).otherwise("y"))
    assert (
        warned(f"1 row has another label, such as '{POSITIVES[9]}'", frame, project=PROJECT).status().unchecked == 195
    )


def test_a_libsvm_file_resumes_with_its_rows_from_outside():
    lines = [f"{int(TRUTH[name])} 1:{a} {2 + row % 3}:{b}\n" for row, (name, a, b, _) in enumerate(DATA.rows())]
    Path("table.svm").write_text("".join(lines[10:]))
    Path("known.svm").write_text("".join(line for line in lines[:10] if line[0] == "1"))
    with Review("table.svm", positives="known.svm", project=PROJECT) as review:
        review.record({5: False})
        scores = review.remaining().sort("row")["score"]
    review = Review(project=PROJECT, reasons=1)
    assert review.remaining().sort("row")["score"].equals(scores) and review.next(200).height == 189


def test_two_processes_lose_nothing_and_see_each_other(checked):
    left = [name for name in NEGATIVES if name not in checked]
    script = "import aucrank, sys; r = aucrank.Review(project=sys.argv[1]); print(flush=True)\n"
    script += "for name in sys.argv[2:]: r.record({name: False})"
    review = Review(project=PROJECT)
    with subprocess.Popen([sys.executable, "-c", script, PROJECT, *left[:40]], stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        for name in left[40:80]:
            review.record({name: False})
    assert other.returncode == 0
    assert set(decisions(review)) == {*checked, *left[:80]}
    assert not set(review.next(200)["id"]) & set(left[:80])


def test_a_killed_process_loses_no_acknowledged_decision(tmp_path):
    found = measure(tmp_path, kills=2, seed=101)
    assert found["acknowledged"] > 0
    assert (found["lost"], found["torn"], found["damaged"]) == (0, 0, 0)


def run_sql(statement):
    with closing(sqlite3.connect(PROJECT)) as database, database:
        database.execute(statement)


def flip_a_key():
    data = bytearray(PROJECT.read_bytes())
    data[data.index(b"row_keys.npy") + 300] ^= 1
    PROJECT.write_bytes(data)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda: PROJECT.write_text("id,a\n1,2\n" * 100), "not a review project"),
        (lambda: PROJECT.write_text("x"), "not a review project"),
        (lambda: run_sql("PRAGMA application_id = 7"), "not a review project"),
        (lambda: run_sql("PRAGMA user_version = 2"), "format 2.*Upgrade"),
        (lambda: PROJECT.write_bytes(PROJECT.read_bytes()[:9000]), "damaged"),
        (lambda: run_sql("DELETE FROM history WHERE number = 3"), "damaged"),
        (lambda: run_sql("DELETE FROM settings WHERE name = 'recall'"), "damaged"),
        (lambda: run_sql("DROP TABLE offers"), "damaged"),
        (flip_a_key, "damaged"),
    ],
)
def test_a_foreign_newer_or_damaged_file_is_refused_and_left_alone(spoil, message):
    with Review(DATA, **START, project=PROJECT) as review:
        review.record(dict.fromkeys(NEGATIVES[:5], False))
    spoil()
    before = PROJECT.read_bytes()
    with pytest.raises(InputError, match=message):
        Review(DATA[:-1], **START, project=PROJECT)
    assert PROJECT.read_bytes() == before and list(Path().iterdir()) == [PROJECT]
