import gzip
import zipfile
from dataclasses import replace

import numpy as np
import openpyxl
import polars as pl
import pytest

import aucrank
from aucrank import InputError
from aucrank._io import limits
from aucrank._io.reading import open_table, text
from aucrank._io.writing import write_table
from aucrank._storage import archive

ROWS = "a,b\n" + "1,2\n" * 40


def read(path):
    return list(open_table(path).blocks())


def lower(monkeypatch, name, most):
    monkeypatch.setattr(limits, name, replace(getattr(limits, name), most=most))


@pytest.mark.parametrize(
    ("limit", "name", "make"),
    [
        ("COLUMNS", "t.csv", lambda n: "".join(",".join(f"{v}{i}" for i in range(n)) + "\n" for v in "c1")),
        ("COLUMNS", "t.jsonl", lambda n: "".join(f'{{"c{i}": 1}}\n' for i in range(n))),
        ("COLUMNS", "t.arff", lambda n: "".join(f"@attribute c{i} real\n" for i in range(n)) + "@data\n"),
        ("LINE_LENGTH", "t.csv", lambda n: ROWS + "1," + "x" * (n - 2) + "\n"),
        ("LINE_LENGTH", "t.jsonl", lambda n: '{"a": "' + "x" * (n - 9) + '"}\n'),
        ("CELL_LENGTH", "t.csv", lambda n: ROWS + "1," + "x" * n + "\n"),
        ("LIBSVM_INDEX", "t.svm", lambda n: f"1 {n}:1\n"),
    ],
)
def test_a_limit_is_reached_and_not_passed(tmp_path, monkeypatch, limit, name, make):
    lower(monkeypatch, limit, 100)
    monkeypatch.setattr(text, "CHUNK_BYTES", 64)
    (path := tmp_path / name).write_text(make(100))
    read(path)
    path.write_text(make(101))
    with pytest.raises(InputError, match="is 101, over the limit of 100"):
        read(path)


def test_an_open_quote_is_refused_before_the_end(tmp_path, monkeypatch):
    lower(monkeypatch, "CELL_LENGTH", 100)
    monkeypatch.setattr(text, "CHUNK_BYTES", 64)
    (tmp_path / "t.csv").write_text(ROWS + '1,"x\n' + "1,2\n" * 999)
    with pytest.raises(InputError, match=r"line 42: the length of a cell is 1\d\d,.*--quote none"):
        read(tmp_path / "t.csv")


def test_a_gzip_bomb(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "GZIP_FREE_BYTES", 1000)
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"a,b\n" + b"1,2\n" * 50_000))
    with pytest.raises(InputError, match="ratio"):
        read(tmp_path / "t.csv.gz")


def test_workbooks(tmp_path, monkeypatch):
    book, path = openpyxl.Workbook(), tmp_path / "t.xlsx"
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(path)
    with pytest.raises(InputError, match="17,179,869,184"):
        read(path)
    lower(monkeypatch, "XLSX_BYTES", 1000)
    with pytest.raises(InputError, match="unpacked size"):
        read(path)
    with pytest.raises(InputError, match=r"row 2.*32,768"):
        write_table([pl.DataFrame({"a": ["x" * 32_768]})], path)


@pytest.mark.parametrize(
    ("member", "size"), [("model.json", archive.MAX_JSON_BYTES), ("a", archive.MAX_UNPACKED_BYTES)]
)
def test_model_files(tmp_path, member, size):
    with zipfile.ZipFile(tmp_path / "m", "w") as packed:
        for name in ("model.json", "a"):
            packed.writestr(name, "{}")
        packed.getinfo(member).file_size = size + 1
    with pytest.raises(InputError, match="past the limit"):
        aucrank.load(tmp_path / "m")


def test_kernels(monkeypatch):
    X, y = np.random.default_rng(0).normal(size=(12_001, 3)), np.arange(12_001) % 2
    with pytest.raises(InputError, match="12,000"):
        aucrank.KernelRankSVM(n_landmarks=None).fit(X, y)
    monkeypatch.setattr("aucrank._features.kernel.MAX_LANDMARK_CELLS", 29)
    with pytest.raises(InputError, match="29 cells"):
        aucrank.KernelRankSVM(n_landmarks=10).fit(X[:50], y[:50])
