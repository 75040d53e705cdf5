"""The commands under `aucrank batch`."""

from pathlib import Path

import openpyxl
import polars as pl
import pytest

import aucrank
from tests.cli.helpers import refusal, run, write_ids
from tests.review.helpers import DATA, POSITIVES, TRUTH, decisions
from tests.review.helpers import in_empty_folder as in_empty_folder

FIRST = "batch next table.csv --id id --positives known.txt --project p"
RECORD = "batch record sheet.csv --project p"


def start(table=DATA, known=POSITIVES[:1], command=FIRST):
    table.write_csv("table.csv")
    write_ids(known)
    run(f"{command} --size 6 -o sheet.csv")
    return pl.read_csv("sheet.csv", infer_schema=False)


def filled(sheet, answers=("yes", " No ", "Y", "0", None, "skip")):
    return sheet.with_columns(positive=pl.Series(answers))


def recorded():
    with aucrank.Review(project="p") as review:
        return decisions(review)


def test_a_workbook_goes_out_and_comes_back():
    start()
    run("batch next --project p --size 10 -o sheet.xlsx")
    header, *rows = (book := openpyxl.load_workbook("sheet.xlsx")).active.rows
    assert [cell.value for cell in header] == ["id", "positive", "note", "a", "b", "c", "row_key"]
    for name, positive, note, *_ in rows[:8]:
        positive.value, note.value = TRUTH[name.value], "n/a"
    book.save("sheet.xlsx")
    assert "holds answers that are not recorded" in refusal("batch next --project p -o sheet.xlsx")
    expected = {row[0].value: TRUTH[row[0].value] for row in rows[:8]}
    assert "Recorded 8 new answers. Left blank: 2." in run("batch record sheet.xlsx --project p").out
    again = run("batch record sheet.xlsx --project p --json").summary
    assert (again["checked"], again["found"], again["can_stop"]) == (8, sum(expected.values()), False)
    assert recorded() == expected

    run("batch export --project p --labels l.csv --history h.csv -o r.csv --reasons 1 --save m.zip --report r.html")
    assert pl.read_csv("h.csv")["note"].to_list() == ["n/a"] * 8
    assert dict(pl.read_csv("l.csv").select("id", "positive").rows()) == expected | {POSITIVES[0]: True}
    assert set(pl.read_csv("r.csv")["id"]) == TRUTH.keys() - {*expected, POSITIVES[0]}
    assert run("score m.zip table.csv").frame.height == 200
    assert "Took back" in run("batch undo --project p").out
    assert run("batch status --project p --recall 0.8 --json").summary["checked"] == 0


def test_an_edited_sheet_changes_only_what_differs():
    sheet = filled(start())
    sheet.write_csv("sheet.csv")
    assert run(f"{RECORD} --json").summary["skipped"] == 1
    filled(sheet, ("no", "no", "yes", "no", "yes", "skip")).write_csv("sheet.csv")
    said = run(RECORD).out
    assert "Recorded 2 new answers" in said and f"changes the earlier decision on '{sheet['id'][0]}'" in said
    assert recorded() == dict(zip(sheet["id"], (False, False, True, False, True), strict=False))


def test_mangled_ids_match_or_are_refused():
    ids = [f"{10**17 + 100 * row:020}" for row in range(200)]
    sheet = filled(start(DATA.with_columns(id=pl.Series(ids)), ids[:1]))
    expected = dict(zip(sheet["id"], (True, False, True, False), strict=False))
    sheet.with_columns(id=pl.lit("1E+17")).drop("row_key").write_csv("sheet.csv")
    assert "line 2: cannot tell which row '1E+17' is" in refusal(RECORD)
    sheet.with_columns(id=pl.lit(str(10**17 + 1000))).drop("row_key").write_csv("sheet.csv")
    assert "A spreadsheet may have changed it" in refusal(RECORD)
    sheet.with_columns(id=pl.lit("1E+17")).write_csv("sheet.csv")
    run(RECORD)
    assert recorded() == expected


def test_a_faulty_sheet_records_nothing():
    sheet = filled(start())
    faults = {
        "line 4: column 'positive' holds 'maybe'": filled(sheet, ["yes", "no", "maybe", "no", "no", "no"]),
        "only some columns were sorted": sheet.with_columns(pl.col("id").reverse()),
        "the sheet is from this project": sheet.with_columns(row_key=pl.lit("k" + "1" * 16)),
        "another answer": pl.concat([sheet, sheet[:1].with_columns(positive=pl.lit("no"))]),
        "must keep its column of answers": sheet.drop("positive"),
        "must name its rows": sheet.drop("id", "row_key"),
    }
    for message, faulty in faults.items():
        faulty.write_csv("sheet.csv")
        assert message in refusal(RECORD)
    sheet.select(pl.col("id").str.to_lowercase().alias("ID"), "positive").write_csv("sheet.csv", separator=";")
    assert run(f"{RECORD} --json").summary["checked"] == 4


def test_a_sheet_of_numbered_rows_outlasts_a_change_of_the_table():
    table = DATA.select("a", "b", note="c", y=pl.when(id=POSITIVES[0]).then(1))
    sheet = filled(start(table, command="batch next table.csv --label y --positive 1 --project p"))
    assert sheet.columns == ["row", "positive", "note", "a", "b", "note_kept", "row_key"]
    table.reverse().write_csv("table.csv")
    sheet.drop("row_key").write_csv("sheet.csv")
    with pytest.raises(AssertionError, match="must name its rows"):
        run(RECORD)
    sheet.write_csv("sheet.csv")
    run(RECORD)
    assert recorded() == {201 - int(row): found for row, found in zip(sheet["row"], (1, 0, 1, 0), strict=False)}


def test_citations_are_exported_as_citations():
    titles = [f"A {('cat', 'dog')[row % 2]} study of size {row}" for row in range(20)]
    Path("table.ris").write_text(
        "".join(f"TY  - JOUR\nID  - {i}\nTI  - {title}\nER  - \n\n" for i, title in enumerate(titles))
    )
    assert "ris" not in run("batch next table.ris --id id --describe 'a cat study' --project p").out.split("\n")[0]
    run("batch export --project p -o left.ris --top 10")
    assert Path("left.ris").read_text().count("TI  - A cat study") == 10


def test_no_input_or_project_is_overwritten():
    DATA.write_csv("table.csv")
    assert "something to start from" in refusal("batch next table.csv --project p")
    assert "no project at" in refusal("batch status --project p")
    start()
    for command in ("next --project p -o table.csv", "next --project p -o p", "export --project p --save p"):
        assert "would overwrite the input" in refusal(f"batch {command}")
    assert "not a review project" in refusal("batch next table.csv --describe x --project known.txt")
    assert "no decision to undo" in refusal("batch undo --project p")
    assert "Say what to export" in refusal("batch export --project p")


def test_a_sheet_is_overwritten_only_if_all_that_it_says_is_recorded():
    sheet, again = filled(start()), "batch next --project p -o sheet.csv"
    sheet.write_csv("sheet.csv")
    run(RECORD)
    unrecorded = (
        filled(sheet, ("yes", "no", "yes", "no", None, "yes")),
        filled(sheet, ("no", "no", "yes", "no", None, "skip")).drop("row_key"),
        filled(sheet, ("yes", "no", "yes", "no", None, "maybe")),
        sheet.with_columns(note=pl.lit("seen twice")),
        sheet.rename({"positive": "include"}),
    )
    for edited in unrecorded:
        edited.write_csv("sheet.csv")
        assert "answers that are not recorded" in refusal(again)
    for harmless in sheet.reverse().write_csv(), "", "a,b\n1,2\n":
        Path("sheet.csv").write_text(harmless)
        run(again)


def test_numbered_rows_that_were_sorted_without_their_keys_are_refused():
    table = DATA.select("a", "b", y=pl.when(id=POSITIVES[0]).then(1))
    sheet = filled(start(table, command="batch next table.csv --label y --positive 1 --project p"))
    sheet.with_columns(pl.exclude("row_key").reverse()).write_csv("sheet.csv")
    assert "only some columns were sorted" in refusal(RECORD)


def test_labels_and_sheets_with_both_answers_do_not_pass_for_a_list():
    filled(start()).write_csv("sheet.csv")
    run(RECORD)
    run("batch export --project p --labels labels.xlsx")
    for lists in "--positives labels.xlsx", "--positives sheet.csv", "--positives known.txt --negatives labels.xlsx":
        assert "Keep only the rows that say" in refusal(f"rank table.csv --id id {lists}")
    labels = aucrank.Review(project="p").labels()
    with pytest.raises(aucrank.InputError, match="does not say yes for all"):
        aucrank.Review(DATA, id="id", positives=labels)
    review = aucrank.Review(DATA, id="id", positives=labels.filter("positive"), negatives=labels.filter(positive=False))
    assert review.labels()["positive"].sort().to_list() == [False] * 2 + [True] * 3
