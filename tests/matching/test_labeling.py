import pickle

import polars as pl
import pytest

from aucrank._core.errors import InputError
from aucrank._core.labels import N, P, U
from aucrank._io.reading import ReadOptions, open_table
from aucrank._matching.ids import label_by_ids
from aucrank._matching.labeling import label_by_column


def table_of(**columns):
    return open_table(pl.DataFrame(columns))


def groups(labeling, table):
    return [int(code) for block in table.blocks() for code in pickle.loads(pickle.dumps(labeling)).groups(block)]


@pytest.mark.parametrize("cells", [[1, 0, None], [1.0, 0.0, float("nan")], [" 1.0", "0", " "], ["YES ", "no", "?"]])
def test_spellings_of_a_label(cells):
    table = table_of(y=cells)
    labeling = label_by_column(table, "Y", "yes" if "no" in cells else "1", [0, "No"], "?")
    assert groups(labeling, table) == [P, N, U]
    assert labeling.counts == (1, 1, 1)


@pytest.mark.parametrize(
    ("meanings", "message"),
    [((), "'-1'.*--positive"), ((1, 0), "accounts for '-1'"), ((2, [0, 1, -1]), "no row"), ((1, "1.0"), "both")],
)
def test_unclear_labels_are_refused(meanings, message):
    with pytest.raises(InputError, match=message):
        label_by_column(table_of(y=[1, 0, -1]), "y", *meanings)


def test_libsvm_needs_no_flags(tmp_path):
    (tmp_path / "t.svm").write_text("+1 1:1\n-1 1:2\n 1:3\n")
    table = open_table(tmp_path / "t.svm")
    assert groups(label_by_column(table, None), table) == [P, N, U]


@pytest.mark.parametrize("header", ["", "ID\n"])
def test_an_untidy_list(tmp_path, header):
    table = table_of(id=["A-1", "b-2", "007", "Doe, J", "x", "X"], v=range(6))
    (tmp_path / "p.txt").write_text(header + " a-1 \nA-1\n7\nDoe, J\nnobody\n\n")
    labeling = label_by_ids(table, "id", tmp_path / "p.txt", ["x"])
    assert groups(labeling, table) == [P, U, P, P, N, U]
    assert labeling.counts == (3, 1, 2)
    assert "only as numbers" in labeling.warnings[0]
    assert "1 of the 5" in labeling.warnings[1]


@pytest.mark.parametrize(
    ("lists", "message"), [((["a"], ["A "]), "Both"), ((["x "],), "could mean"), ((["q"],), "No ID")]
)
def test_unclear_lists_are_refused(lists, message):
    with pytest.raises(InputError, match=message):
        label_by_ids(table_of(id=["a", "x", "X"]), "id", *lists)


def test_repeated_whole_number_ids():
    table = table_of(id=[10, 20, 20, 0])
    labeling = label_by_ids(table, "id", [20.0, "00"])
    assert groups(labeling, table) == [U, P, P, P]
    assert labeling.counts == (3, 0, 1)


def test_positives_as_a_table_count_once():
    table, positives = table_of(id=["a", "b"], v=[1, 2]), pl.DataFrame({"V": [1, 3], "id": ["A", "c"]})
    labeling = label_by_ids(table, "id", positives)
    ((part, group, _),) = labeling.extra
    assert (labeling.counts, groups(labeling, table), group) == ((2, 0, 1), [P, U], P)
    assert next(part.blocks()).frame.rows() == [("c", 3)]


def test_without_ids_the_cells_show_which_rows_are_the_tables_own(tmp_path):
    table = table_of(v=[1.5, 2.0, 3.0, 3.0], c=["a", "b", None, None])
    (path := tmp_path / "p.csv").write_text("c,v\nA,1.50\nb,2\n")
    labeling = label_by_ids(table, None, path)
    assert (labeling.counts, groups(labeling, table)) == ((2, 0, 2), [P, P, U, U])
    assert [block for part, _, _ in labeling.extra for block in part.blocks()] == []
    for rows in ("A,1.50\nz,9\n", ",3\nb,2\n"):  # Half of them found, and one found too often: both may be chance.
        path.write_text("c,v\n" + rows)
        labeling = label_by_ids(table, None, path)
        assert (labeling.counts, groups(labeling, table)) == ((2, 0, 4), [U] * 4)
        assert "pass --id" in labeling.warnings[0]


def test_the_main_tables_options_settle_a_list(tmp_path):
    (main := tmp_path / "t.csv").write_text("id;x\nŁódź;1\nb,c;2\n", encoding="cp1250")
    table = open_table(main, ReadOptions(encoding="cp1250", separator=";"))
    for content in ("Łódź\n".encode("cp1250"), "Łódź\n".encode(), "id;a,b\nŁódź;c,d\n".encode()):
        (tmp_path / "p.txt").write_bytes(content)
        assert groups(label_by_ids(table, "id", tmp_path / "p.txt"), table) == [P, U]
    (tmp_path / "p.txt").write_text("id;a,b\nb,c;d\nx;y,z\n")
    with pytest.raises(InputError, match="--separator"):
        label_by_ids(open_table(main, ReadOptions(encoding="cp1250")), "id", tmp_path / "p.txt")


def test_a_first_id_is_not_the_heading_of_a_numbered_column(tmp_path):
    table = table_of(**{"1": ["1", "2", "3"], "2": [4, 5, 6]})
    (tmp_path / "p.txt").write_text("1\n3\n")
    assert groups(label_by_ids(table, "1", tmp_path / "p.txt"), table) == [P, U, P]


def test_accents_match_however_they_are_composed():
    table = table_of(id=["e\u0301", None])
    assert groups(label_by_ids(table, "id", ["\xe9"]), table) == [P, U]
    assert groups(label_by_column(table, "id", "\xe9"), table) == [P, U]
