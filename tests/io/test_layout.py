"""Rows and cells that are layout and not data."""

from datetime import timedelta
from functools import partial
from itertools import product

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from aucrank._core.errors import InputError
from aucrank._io.held import held_if_small
from aucrank._io.reading import ReadOptions, open_table
from aucrank._jobs.totals import find_totals, without_totals


def rows(table):
    return [row for block in table.blocks() for row in block.frame.rows()]


@pytest.mark.parametrize(("separator", "quote"), [(" ", '"'), ("\t", ""), (" ", ""), (",", '"'), (";", "")])
def test_a_header_without_the_column_of_row_names(tmp_path, separator, quote):
    content = '"plan"|"x"\n"1"|"gold"|1.5\n"2"|"basic"|NA\n"3"|"gold"|2\n'
    (tmp_path / "t.txt").write_text(content.replace("|", separator).replace('"', quote))
    table = open_table(tmp_path / "t.txt")
    assert table.columns == ("1", "plan", "x")
    assert rows(table) == [("1", "gold", "1.5"), ("2", "basic", "NA"), ("3", "gold", "2")]
    assert "row names" in table.guesses[0]


def test_a_stray_decimal_comma_is_not_a_row_name(tmp_path):
    (tmp_path / "t.csv").write_text("id,x\n1,2,50\n2,3,75\n3,1,10\n")
    with pytest.raises(InputError, match="line 2 has 3 cells"):
        rows(open_table(tmp_path / "t.csv"))


@pytest.mark.parametrize("end", ["\n", ",,\n"])
def test_too_many_titles_name_the_limit(tmp_path, end):
    (tmp_path / "t.csv").write_text(f"A remark{end}" * 35 + "a,b,c\n" + "1,2,3\n" * 40)
    with pytest.raises(InputError, match=r"limit of 30.*--skip-rows 35"):
        open_table(tmp_path / "t.csv")
    assert open_table(tmp_path / "t.csv", ReadOptions(skip_rows=35)).columns == ("a", "b", "c")


def sales(groups=4, size=6):
    rng = np.random.default_rng(0)
    return [np.c_[rng.lognormal(3, 1, size).round(2), rng.integers(3, 15, size)] for _ in range(groups)]


def with_totals(groups, levels=1):
    """The rows of a report, and which of them are totals."""
    pieces = [[*((row, False) for row in group), (group.sum(axis=0), True)] for group in groups]
    marked = [row for piece in pieces for row in piece] + [(np.vstack(groups).sum(axis=0), True)] * (levels - 1)
    return np.array([row for row, _ in marked]), np.array([is_total for _, is_total in marked])


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("columns", [[0], [1], [0, 1]])
@pytest.mark.parametrize(("groups", "levels"), [(sales(1, 50), 1), (sales(), 1), (sales(), 2), (sales(30, 3), 2)])
def test_totals_are_found_by_their_sums(groups, levels, columns, direction):
    values, is_total = with_totals(groups, levels)
    found = find_totals(values[::direction, columns])
    assert found.tolist() == np.flatnonzero(is_total[::direction]).tolist()


def test_ordinary_numbers_hold_no_totals():
    rng = np.random.default_rng(0)
    draws = (rng.normal, rng.lognormal, rng.standard_cauchy, partial(rng.poisson, 0.3), partial(rng.integers, -3, 4))
    for draw, height, width in product(draws, (12, 40, 400), (3,)):
        values = draw(size=(height, width)).astype(float)
        for arranged in (values, values.round(), np.sort(values, axis=0), values.repeat(2, axis=0)):
            assert not len(find_totals(arranged))


@pytest.mark.parametrize(("name", "at"), [("Total général", 40), ("", 40), ("合計", 0)])
def test_a_total_is_left_out_or_named(tmp_path, name, at):
    (values,) = sales(1, 40)
    lines = [f"C{i};{amount:.2f};{count:.0f};1" for i, (amount, count) in enumerate(values)]
    lines.insert(at, f"{name};{values[:, 0].sum():_.2f};{values[:, 1].mean():.1f};")
    (path := tmp_path / "t.csv").write_text(
        "\n".join(["id;a;b;c", *lines]).replace(".", ",").replace("_", "."), "utf-8"
    )
    table, warnings = without_totals(held_if_small(open_table(path)), "id")
    assert ([row[0] for row in rows(table)], warnings) == ([f"C{i}" for i in range(40)], ())
    assert f"line {at + 2}" in table.guesses[-1]
    table, warnings = without_totals(held_if_small(open_table(path)), None)
    assert (len(rows(table)), len(warnings)) == ((40, 0) if at else (41, 1))
    assert len(rows(without_totals(held_if_small(open_table(path, ReadOptions(skip_footer=0))), "id")[0])) == 41


@pytest.mark.parametrize("corner", [0, 2])
def test_merged_cells_are_filled(tmp_path, corner):
    frame = pd.DataFrame({"region": list("aaabb"), "year": [1, 1, 2, 1, 2], "id": range(5), "x": [1.5, None, 2, 3, 4]})
    frame.set_index(["region", "year", "id"]).to_excel(tmp_path / "t.xlsx", startrow=corner, startcol=corner)
    table = open_table(tmp_path / "t.xlsx")
    assert rows(table) == pl.from_pandas(frame).rows()
    assert "merged cells of 'region', 'year'" in table.guesses[0]


def test_error_cells_and_words_among_durations_are_blank(tmp_path):
    book = openpyxl.Workbook()
    for row in (
        ["id", "x", "wait"],
        [1, 1.5, timedelta(hours=50)],
        [2, "#NAME?", "-"],
        [3, "#SPILL!", timedelta(0, 9)],
    ):
        book.active.append(row)
    book.active["B4"].data_type = "e"
    book.save(tmp_path / "t.xlsx")
    table = open_table(tmp_path / "t.xlsx")
    assert rows(table) == [(1, 1.5, timedelta(hours=50)), (2, None, None), (3, None, timedelta(0, 9))]
    assert "3 cells as blank: '#NAME?', '#SPILL!', '-'" in table.guesses[0]


def test_a_formula_that_gave_an_error_is_blank(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["id", 1, 2])
        sheet.write(0, 1, "x")
        sheet.write_formula(1, 1, "=NO(1<2)", None, "#NAME?")
        sheet.write_formula(2, 1, '="#1"', None, "#1")
    assert rows(open_table(tmp_path / "t.xlsx")) == [(1, None), (2, "#1")]


def test_a_total_of_a_late_column_with_other_statistics_below_it(tmp_path):
    amounts = sales(1, 20)[0][:, 0]
    below = [amounts.sum(), amounts.mean(), amounts.max(), amounts.min()]
    frame = pl.DataFrame({"id": [f"r{i}" for i in range(64)], "x": [*[None] * 40, *amounts, *below]})
    frame.write_csv(tmp_path / "t.csv")
    table, (warning,) = without_totals(held_if_small(open_table(tmp_path / "t.csv")), "id")
    assert "r60" not in dict(rows(table)) and "--skip-footer 4" in warning
