"""IDs of any type, lists as people paste them, and known rows with only some of the columns."""

from datetime import UTC, date, datetime
from decimal import Decimal
from uuid import UUID

import pandas as pd
import polars as pl
import pytest

from aucrank._core.errors import InputError
from aucrank._core.labels import N, P, U
from aucrank._io.reading import open_table
from aucrank._jobs.model import collected
from aucrank._matching.ids import label_by_ids
from aucrank._matching.labeling import label_by_column
from aucrank._matching.repeated_ids import with_shared_ids

UUIDS = [UUID(int=2**100 + n) for n in range(3)]


def groups(labeling, table):
    return [int(code) for block in table.blocks() for code in labeling.groups(block)]


def positives(tmp_path, ids, text, name="p.txt"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    table = open_table(pl.DataFrame({"id": ids, "x": 1}))
    labeling = label_by_ids(table, "id", tmp_path / name)
    return [value for value, group in zip(ids, groups(labeling, table), strict=True) if group == P], labeling


@pytest.mark.parametrize("prefix", ["", "C-"])
@pytest.mark.parametrize(
    "form",
    [
        *(
            "A,B,C",
            "A, B,\nC\n",
            "A B C",
            "A; B; C;",
            "A\tB\tC",
            "A|B|C",
            "id\nA, B, C",
            '"A","B","C"',
            "'A'\n'B'\n'C'",
        ),
        *(
            "['A', 'B', 'C']",
            "(A, B, C)",
            'c("A", "B", "C")',
            '[1] "A" "B"\n[3] "C"',
            "- A\n- B\n- C",
            "1. A\n2. B\n3. C",
        ),
    ],
)
def test_a_pasted_list(tmp_path, prefix, form):
    ids = [f"{prefix}{n}" for n in (11, 12, 13, 1, 2, 3)]
    found, labeling = positives(tmp_path, ids, form.translate(dict(zip(b"ABC", ids, strict=False))))
    assert (found, labeling.warnings) == (ids[:3], ())


@pytest.mark.parametrize("prefix", ["", "C-"])
@pytest.mark.parametrize("form", ["1,A\n2,B\n3,C", ",0\n0,A\n1,B\n2,C", '"","x"\n"1","A"\n"2","B"\n"3","C"'])
def test_row_numbers_are_no_ids(tmp_path, prefix, form):
    ids = [f"{prefix}{n}" for n in (11, 12, 13, 0, 1, 2, 3)]
    assert positives(tmp_path, ids, form.translate(dict(zip(b"ABC", ids, strict=False))))[0] == ids[:3]


def test_two_numbers_on_every_line_may_be_an_id_and_a_count(tmp_path):
    with pytest.raises(InputError, match="several IDs or a table's row"):
        positives(tmp_path, range(50), "41,7\n32,9\n45,3\n28,12\n")


def test_separators_inside_ids(tmp_path):
    ids = ["Doe, J", "Ann Lee", "Bo Li", "Doe", "J"]
    assert positives(tmp_path, ids, "Doe, J\nRoe, J\n")[0] == ids[:1]
    assert positives(tmp_path, ids, "Ann Lee, Bo Li\nDoe, J\n")[0] == ids[:3]
    assert positives(tmp_path, ids, '[\n  "Doe, J",\n  "Ann Lee"\n]', "p.json")[0] == ids[:2]


def test_a_table_without_a_header_is_not_split_into_ids(tmp_path):
    with pytest.raises(InputError, match="header that names the ID column"):
        positives(tmp_path, list(range(20)), "17,1\n12,1\n9,1\n")


@pytest.mark.parametrize(
    ("ids", "written"),
    [
        ([datetime(2024, 5, 1, 9, 30), datetime(2024, 5, 1)], "2024-05-01T09:30"),
        ([datetime(2024, 5, 1), datetime(2024, 5, 1, 9)], "2024-05-01"),
        ([datetime(2024, 5, 1, hour, tzinfo=UTC) for hour in (4, 9)], "2024-05-01 09:30:00+05:30"),
        ([date(2024, 5, 1), date(2024, 5, 2)], "2024-05-01 00:00:00"),
        ([value.bytes for value in UUIDS], str(UUIDS[0]).upper()),
        ([Decimal("1.50"), Decimal("15.00")], "1.5"),
    ],
)
def test_typed_ids_match_their_spellings_and_themselves(tmp_path, ids, written):
    assert positives(tmp_path, ids, written)[0] == ids[:1]
    table = open_table(pl.DataFrame({"id": ids, "x": 1}))
    assert groups(label_by_ids(table, "id", ids[:1]), table)[:2] == [P, U]


def test_a_time_without_a_zone_matches_none_with_one(tmp_path):
    with pytest.raises(InputError, match="No ID"):
        positives(tmp_path, [datetime(2024, 5, 1, 9, tzinfo=UTC)], "2024-05-01 09:00")


@pytest.mark.parametrize(
    "ids",
    [
        pd.Categorical([30, 10, 20]),
        UUIDS,
        [date(2024, 5, day) for day in (1, 2, 3)],
        [Decimal(n) / 4 for n in range(3)],
        [b"a", b"\xff", b"c"],
        [2**70, 1, "x"],
        pd.date_range("2024-05-01", periods=3, tz="Asia/Kolkata"),
    ],
)
def test_pandas_ids_match_and_keep_their_type(ids):
    frame = pd.DataFrame({"id": ids, "x": 1.5}, index=[7, 8, 9])
    table = open_table(frame)
    assert groups(label_by_ids(table, "id", frame["id"].iloc[1:2]), table) == [U, P, U]
    listed = collected([next(table.blocks()).frame[[2, 0]]], like=frame)
    pd.testing.assert_frame_equal(listed, frame.iloc[[2, 0]].reset_index(drop=True))


def test_an_unlabeled_row_with_the_id_of_a_positive_is_known():
    cells = {"id": ["a", "a", "a", "b", "b", None, None], "y": ["1", None, "0", "0", None, "1", None]}
    table = open_table(pl.DataFrame(cells))
    labeling = with_shared_ids(label_by_column(table, "y", 1, 0), table, "id", map)
    assert (groups(labeling, table), labeling.counts) == ([P, P, N, N, U, P, U], (3, 2, 2))
    assert "'a'" in labeling.warnings[0]


def test_known_rows_with_some_of_the_columns():
    table = open_table(pl.DataFrame({"id": list("abc"), "x": [1, 2, 3], "y": [4, 5, 6], "z": 7}))
    for id_column in ("id", None):
        labeling = label_by_ids(table, id_column, pl.DataFrame({"X": [8], "y": [9], "other": [0]}))
        assert (labeling.counts, labeling.lacking[-1]) == ((1, 0, 3), "z")
        assert next(labeling.extra[0][0].blocks(table.columns)).frame.rows() == [(None, 8, 9, None)]
        assert "'z'" in labeling.warnings[0]
    # Rows that are mostly the table's own are a list of IDs, and cost no column.
    inside, outside = (label_by_ids(table, "id", pl.DataFrame({"id": list(ids), "x": 1})) for ids in ("abq", "apq"))
    assert (inside.counts, inside.lacking) == ((2, 0, 1), ())
    assert (outside.counts, outside.lacking) == ((3, 0, 2), ("y", "z"))
