"""Rows and cells that are layout and not data."""

import pytest

from aucrank._core.errors import InputError
from aucrank._io.reading import ReadOptions, open_table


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
