import bz2
import csv
import datetime
import gzip
import io
import json
import pickle
import random
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from sklearn.datasets import dump_svmlight_file

from aucrank._core.errors import InputError
from aucrank._io import held
from aucrank._io.reading import ReadOptions, delimited, find_column, open_table, text, typed

CLEAN = "id,city,amount\n007,Köln,1.5\n008,Graz,\n009,Bern,3\n"
ROWS = [("007", "Köln", "1.5"), ("008", "Graz", None), ("009", "Bern", "3")]
ARFF = (
    "% note\n@RELATION r\n@attribute 'a b' real\n@attribute c {x,'y, z'}\n@data\n"
    "1.5,'y, z' % note\n?,x\n{1 'y, z'}\n{0 2}\n"
)
JSONL = '{"id": 123456789012345678901234, "a": {"b": true}}\n\n{"id": 2, "late": 1.50}\n'


@pytest.fixture
def saved(tmp_path):
    def save(content, name="t.csv", **options):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return open_table(path, ReadOptions(**options))

    return save


def rows(table, columns=None):
    return [row for block in table.blocks(columns) for row in block.frame.rows()]


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.replace(",", mark) for mark in ",;\t|"),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\n\n", ",,\n")),
        *(CLEAN.encode(name) for name in ("utf-8-sig", "cp1252", "utf-16", "utf-16-be")),
        gzip.compress(CLEAN.encode(), mtime=0),
        CLEAN.rstrip(),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Sales report\nMay, 2024\n\n" + CLEAN,
        "Sales report,,\n,,\n" + CLEAN + ",,\nTotal,,4.5\n",
        CLEAN + "(3 rows)\n",
        CLEAN + "Subtotal (3),-,4.5\nAverage,,2.25\n",
        CLEAN.replace(",", "|").replace("\n", "\n---+----+------\n", 1),
        CLEAN.replace("\n", "\n,,(EUR)\n", 1),
    ],
)
def test_every_form_gives_the_clean_rows(saved, content):
    table = saved(content)
    assert table.columns == ("id", "city", "amount")
    assert rows(table) == ROWS


@pytest.mark.parametrize(
    ("encoding", "cell"),
    [
        *(("utf-8", cell) for cell in ("é", "½", "5€", "20°C")),
        *(
            ("cp1252", cell)
            for cell in ("Größe", "Muñoz", "½", "5€", "São João", "it’s", "Ærø", "€€€", "«\xa0À propos\xa0»", "5°±½")
        ),
        *((encoding, "東京") for encoding in ("utf-16", "utf-16-le", "utf-32")),
        ("cp1251", "Заказ доставлен клиенту вовремя"),
        ("cp932", "ご注文の商品はすでに発送されました"),
    ],
)
def test_encodings(saved, encoding, cell):
    table = saved(f"id,note\n1,{cell}\n2,{cell}\n".encode(encoding))
    assert rows(table) == [("1", cell), ("2", cell)]
    assert bool(table.guesses) == (encoding != "utf-8")


def test_padding_and_spare_separators(saved):
    assert rows(saved('a, b\n1, "x,  y"\n2, 5" pipe\n')) == [("1", "x,  y"), ("2", '5" pipe')]
    assert rows(saved("a,b,\n1,2\n3,4,\n5,6\n")) == [("1", "2"), ("3", "4"), ("5", "6")]


def test_headers(saved):
    assert saved("1,a\n2,b\n").columns == ("1", "2")
    assert saved("id,2023\n" + "".join(f"C{i},{i}\n" for i in range(20))).columns == ("id", "2023")
    assert saved("Report\nid;x").columns == ("id", "x")
    assert saved("1,a\n2,b\n", header=True).columns == ("1", "a")
    table = saved("*,^a$,a,a,\n1,2,3,4,5\n")
    assert table.columns == ("*", "^a$", "a", "a_2", "5")
    assert rows(table, ["^a$", "*"]) == [("2", "1")]
    assert find_column(table, " A_2", "--id") == "a_2"
    with pytest.raises(InputError, match="Its columns are"):
        find_column(table, "b", "--id")


@pytest.mark.parametrize(
    ("last", "message"),
    [
        (b"1,2,3,4", "4 cells"),
        (b"1,2", "2 cells"),
        (b"1", "1 cells"),
        (b'1,"2,3', "quote"),
        (b'1,2,"3\n4,5,6', "quote"),
        (b'1,"2,3\n4,"5,6', "quote"),
        (b"1,\xe9,3", "--encoding"),
    ],
)
def test_a_late_fault_names_its_line(saved, monkeypatch, last, message):
    monkeypatch.setattr(text, "CHUNK_BYTES", 500)
    with pytest.raises(InputError, match=f"line 1502 .*{message}"):
        rows(saved(b"a,b,c\n" + "1,é,3\n".encode() * 1500 + last + b"\n"))


@pytest.mark.parametrize("seed", range(12))
def test_round_trip_over_chunks_and_parts(saved, monkeypatch, seed):
    for module, name, value in (
        (text, "CHUNK_BYTES", 200),
        (delimited, "CHUNK_BYTES", 200),
        (delimited, "PART_BYTES", 900),
    ):
        monkeypatch.setattr(module, name, value)
    rng = random.Random(seed)
    letters = 'ab ,;"é' + "\n" * (seed % 2)
    data = [(str(i), *("".join(rng.choices(letters, k=rng.randrange(5))) for _ in range(2))) for i in range(200)]
    out = io.StringIO()
    csv.writer(out).writerows([("id", "a", "b"), *data])
    table = pickle.loads(pickle.dumps(saved(out.getvalue())))
    assert len(table.parts) > 1
    assert rows(table) == [tuple(cell or None for cell in row) for row in data]
    last = list(table.blocks())[-1]
    line = out.getvalue().count("\n") - "".join(data[-1]).count("\n")
    assert last.locate(last.frame.height - 1).endswith(f"line {line}")


def test_what_is_left_out_is_said_and_can_be_kept(saved, monkeypatch):
    monkeypatch.setattr(text, "CHUNK_BYTES", 3000)
    content = "a,b\n,kg\n" + "x,1\n" * 1500 + ',\n"y\nz",2\nTotal,1502\n'
    table = saved(content)
    assert rows(table) == [("x", "1")] * 1500 + [("y\nz", "2")]
    assert all(map(str.__contains__, table.guesses, ["line 1506", "line 2 as a row of units", "1 row whose"]))
    assert len(table.guesses) == 3
    assert len(rows(saved(content, skip_footer=0, header_rows=1))) == 1503
    assert rows(saved("a,b\nc,d\n1,2\n3,4\n\n5,6\n", skip_footer=2, header_rows=2)) == [("1", "2")]


@pytest.mark.parametrize("first", ["x,unknown", "A0,none", "z,pending", "A0,low"])
def test_a_first_row_with_a_stray_word_is_data(saved, first):
    assert len(rows(saved(f"a,b\n{first}\nx,1\nA1,2\nA2,3\n"))) == 4


@pytest.mark.parametrize("indent", [None, 1])
def test_a_json_array(saved, monkeypatch, indent):
    monkeypatch.setattr(text, "CHUNK_BYTES", 50)
    content = json.dumps([{"a": i, "b": {"c": "}]"}} for i in range(20)], indent=indent)
    assert rows(saved(content, "t.json")) == [(str(i), "}]") for i in range(20)]
    for damaged in (content[:-1], content[:-9], content + "{}", "[1]"):
        with pytest.raises(InputError, match="not a JSON object"):
            saved(damaged, "t.json")


def test_parquet_parts(tmp_path, monkeypatch):
    monkeypatch.setattr(typed, "PART_CELLS", 60)
    pl.DataFrame({"*": range(100), "^a$": [[1, 2]] * 100}).write_parquet(tmp_path / "t[1].parquet")
    table = open_table(tmp_path / "t[1].parquet")
    assert len(table.parts) == 4
    assert rows(table, ["^a$", "*"]) == [([1, 2], i) for i in range(100)]


def test_folders(saved, tmp_path):
    saved("a,b\n1,2\n", "y=1/p.csv")
    saved("b,a\n4,3\n", "y=2/p.csv")
    (tmp_path / "_SUCCESS").touch()
    assert rows(open_table(tmp_path)) == rows(open_table(f"{tmp_path}/*/*.csv")) == [("1", "2", "1"), ("3", "4", "2")]
    assert rows(open_table(tmp_path), ["y"]) == [("1",), ("2",)]
    saved("a,c\n1,2\n", "y=3/p.csv")
    with pytest.raises(InputError, match=r"y=3.*disagree"):
        open_table(tmp_path)
    (tmp_path / "bad.parquet").write_bytes(b"PAR1 cut off")
    with pytest.raises(InputError, match=r"bad\.parquet"):
        open_table(tmp_path)


def test_small_files_share_a_block_and_keep_their_lines(saved, tmp_path):
    for number in range(3):
        saved(f"a,b\nx,{number}\n\ny,{number}\n", f"{number}.csv")
    (block,) = pickle.loads(pickle.dumps(open_table(tmp_path))).blocks()
    assert block.frame["b"].to_list() == list("001122")
    assert block.locate(2).endswith("1.csv, line 2") and block.locate(5).endswith("2.csv, line 4")


@pytest.mark.parametrize(("disk_share", "parses"), [(0.25, 1), (0, 3)])
def test_a_large_csv_is_parsed_once_if_the_disk_has_room(saved, monkeypatch, disk_share, parses):
    parsed, blocks = [], delimited.DelimitedPart.blocks

    def counted(*arguments):
        for block in blocks(*arguments):
            parsed.append(block.frame)
            yield block

    monkeypatch.setattr(delimited.DelimitedPart, "blocks", counted)
    monkeypatch.setattr(text, "CHUNK_BYTES", 200)
    monkeypatch.setattr(held, "SMALL_CELLS", 100)
    monkeypatch.setattr(held, "DISK_SHARE", disk_share)
    expected = [(f"C{i}", str(i)) for i in range(300)]
    table = held.held_if_small(saved("id,x\n" + "".join(f"{name},{x}\n" for name, x in expected)))
    assert rows(table, ["x"]) == [(x,) for _, x in expected]
    assert rows(table) == expected
    assert list(table.blocks())[-1].locate(-1).endswith("line 301")
    assert sum(map(len, parsed)) == 300 * parses


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    table = open_table("-")
    assert rows(table) == rows(table) == ROWS


def test_xlsx(tmp_path):
    book, day = openpyxl.Workbook(), datetime.datetime(2024, 5, 1)
    data = [[12, 1.23456789012e-7, day, 0.1234567890123, "007"], [13, "n/a", day, None, "008"]]
    for row in ([], ["Title"], [], ["id", "mixed", "day", "x", "code"], data[0], [], data[1]):
        book.active.append(row)
    for note in ("Made in May", "Ask the office"):
        (book["Read me"] if "Read me" in book else book.create_sheet("Read me")).append([note])
    book.save(tmp_path / "t.xlsx")
    table = open_table(tmp_path / "t.xlsx")
    assert rows(table) == [(12, "1.23456789012e-7", day, 0.1234567890123, "007"), (13, "n/a", day, None, "008")]
    block = next(table.blocks())
    assert block.frame["id"].dtype == pl.Int64
    assert block.locate(1).endswith("row 7")


def test_a_time_in_xlsx_has_no_date(tmp_path):
    frame = pl.DataFrame({"at": [datetime.time(9, 30), datetime.time(23, 5)]})
    frame.write_excel(tmp_path / "t.xlsx")
    assert rows(open_table(tmp_path / "t.xlsx")) == frame.rows()


def test_foreign_files_and_idle_flags_are_named(saved):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("t.csv", CLEAN)
    for content, word in ((packed.getvalue(), "Unpack"), (bz2.compress(b"a"), "bzip2"), ("<html><table>", "HTML")):
        with pytest.raises(InputError, match=word):
            saved(content)
    assert "--skip-rows has no effect" in saved(JSONL, "j", skip_rows=1, encoding="utf-8").guesses[0]
    assert saved(CLEAN, skip_rows=0, header=True, separator=",").guesses == ()


def test_pandas():
    columns = {"a": [1.5, np.nan], "b": ["x", None], "c": pd.array([2**60 + 1, None]), 0: pd.Categorical([1, 2])}
    table = open_table(pd.DataFrame(columns).rename_axis("id"))
    assert rows(table) == [(0, 1.5, "x", 2**60 + 1, "1"), (1, None, None, None, "2")]


def test_json_lines_and_arff(saved):
    assert rows(saved(JSONL, "j")) == [("123456789012345678901234", "true", None), ("2", None, "1.50")]
    assert rows(saved(ARFF, "a")) == [("1.5", "y, z"), (None, "x"), ("0", "y, z"), ("2", "x")]


def test_libsvm(saved):
    rng, out = np.random.default_rng(0), io.BytesIO()
    x = rng.normal(size=(30, 6)) * (rng.random((30, 6)) < 0.3)
    dump_svmlight_file(x, np.arange(30) % 2, out, comment="note")
    (block,) = saved(out.getvalue(), "data").blocks()
    np.testing.assert_allclose(block.sparse.toarray(), x)
    assert block.frame["label"].to_list() == ["0", "1"] * 15
    for line in ("1 5000000000:1", "1 1:1 1:2", "1 1:x", "1 2"):
        with pytest.raises(InputError, match="line 2"):
            rows(saved(f"1 1:1\n{line}\n", "t.svm"))


@pytest.mark.parametrize(
    ("name", "count"), [("tables/sms-spam.tsv", 5574), ("formats/colic.arff", 368), ("formats/heart_scale", 270)]
)
def test_public_files(shared_data, name, count):
    assert len(rows(open_table(shared_data / name))) == count


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"id,x\n" + b"1,\xe9\n" * 150 + b"2,\0\n", "line 152 holds a zero byte"),
        (("id,x\n" + "1,a\n" * 50).encode("utf-16") + b"\x00\xd8a\x00\n\x00", "line 52 is not valid utf-16"),
    ],
    ids=["zero byte", "half a pair"],
)
def test_damage_does_not_change_the_encoding(saved, content, words):
    with pytest.raises(InputError, match=words):
        rows(saved(content))
