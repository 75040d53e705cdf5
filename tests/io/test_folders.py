"""Folders as jobs and table formats leave them."""

import gzip
import sys

import polars as pl
import pytest

from aucrank._core.errors import InputError
from aucrank._io.reading import open_table, text


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


def rows(source):
    return [row for block in open_table(source).blocks() for row in block.frame.rows()]


@pytest.mark.parametrize("pattern", ["", "/*", "/**", "/**/*.csv*"])
def test_markers_and_empty_parts_are_passed_over(tmp_path, pattern):
    junk = ("_SUCCESS", "_temporary/0/part-0.csv", ".part-0.csv.crc", "desktop.ini", "Thumbs.db", "out_$folder$")
    parts = {"part-0.csv": "", "part-1.csv": "a,b\n1,2\n", "part-2.csv": "a,b\n", "part-3.csv.gz": gzip.compress(b"")}
    write(tmp_path / "_out", dict.fromkeys(junk, "a,b\n8,9\n") | parts)
    assert rows(f"{tmp_path}/_out{pattern}") == [("1", "2")]
    assert rows(f"{tmp_path}/_out/_temp*") == [("8", "9")]


def test_json_parts_omit_blank_keys(tmp_path):
    write(tmp_path, {"0.json": '{"a": 1}\n', "1.json": '{"b": 3, "a": 2}\n'})
    assert (rows(tmp_path), open_table(tmp_path).not_features) == ([("1", None), ("2", "3")], ())


def test_a_column_that_only_some_files_have(tmp_path):
    write(tmp_path, {"0.csv": "a,b\n1,2\n", "1.csv": "b,c,a\n4,5,3\n"})
    table = open_table(tmp_path)
    assert (rows(tmp_path), table.not_features) == ([("1", "2", None), ("3", "4", "5")], ("c",))
    assert "only some files have 'c'" in table.guesses[0]


@pytest.mark.parametrize("plain_rows", [0, 1200])
def test_backslash_escapes(tmp_path, monkeypatch, plain_rows):
    monkeypatch.setattr(text, "CHUNK_BYTES", 2000)
    last = ['1,"say \\"hi\\", C:\\\\"', '2,"5\\""', "3,C:\\new", '4,""', '5,"a\n\\"b"']
    write(tmp_path, {"0.csv": "\n".join(["n,t", *["0,x"] * plain_rows, *last]), "1.csv": 'n,t\n6,"C:\\"\n7,"\\""a"\n'})
    cells = [cell for _, cell in rows(tmp_path)[plain_rows:]]
    assert cells == ['say "hi", C:\\', '5"', "C:\\new", None, 'a\n"b', "C:\\", '\\"a']


def test_an_escaped_quote_is_no_sign_of_padding(tmp_path):
    write(tmp_path, {"0.csv": 'a,b\n"\\"x\\": 1, ","y\\": ,"\n'})
    assert rows(tmp_path) == [('"x": 1, ', 'y": ,')]


def test_a_delta_table_gives_its_live_rows(tmp_path, monkeypatch):
    deltalake = pytest.importorskip("deltalake")
    frame = pl.DataFrame({"n": [1, 2, 3], "city": ["São Paulo", "a/b", "a/b"]})
    for _ in range(2):
        deltalake.write_deltalake(tmp_path, frame.to_arrow(), mode="overwrite", partition_by="city")
    deltalake.DeltaTable(tmp_path).delete("n = 2")
    assert sorted(rows(tmp_path)) == sorted(rows(f"{tmp_path}/*/*.parquet")) == [(1, "São Paulo"), (3, "a/b")]
    deltalake.DeltaTable(tmp_path).alter.set_table_properties({"delta.enableDeletionVectors": "true"})
    with pytest.raises(InputError, match="deletion vectors"):
        open_table(tmp_path)
    monkeypatch.setitem(sys.modules, "deltalake", None)
    with pytest.raises(InputError, match=r"Delta table.*aucrank\[delta\]"):
        open_table(tmp_path)


@pytest.mark.parametrize(("log", "name"), [("metadata/v1.metadata.json", "Iceberg"), (".hoodie/x.commit", "Hudi")])
def test_other_table_formats_are_named(tmp_path, log, name):
    write(tmp_path, {log: "{}", "data/0.parquet": "PAR1"})
    for source in (tmp_path, f"{tmp_path}/data/*.parquet"):
        with pytest.raises(InputError, match=name):
            open_table(source)


@pytest.mark.parametrize(
    ("ending", "save"), [("parquet", pl.DataFrame.write_parquet), ("xlsx", pl.DataFrame.write_excel)]
)
def test_codes_that_one_file_stores_as_numbers(tmp_path, ending, save):
    for number, codes in enumerate(([17, 18], ["K17", "18"])):
        save(pl.DataFrame({"n": [1, 2], "code": codes}), tmp_path / f"{number}.{ending}")
    assert rows(tmp_path) == [(1, "17"), (2, "18"), (1, "K17"), (2, "18")]


def test_parts_that_databricks_has_overwritten_are_passed_over(tmp_path):
    markers = {"_committed_1": '{"added": ["0.csv"], "removed": []}', "_committed_2": '{"removed": ["0.csv"]}'}
    write(tmp_path, {"0.csv": "a,b\n8,9\n", "1.csv": "a,b\n1,2\n", "_committed_3": "", **markers})
    assert rows(tmp_path) == [("1", "2")]
