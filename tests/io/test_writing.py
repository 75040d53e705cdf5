import itertools

import numpy as np
import openpyxl
import polars as pl
import pytest

from aucrank._core.errors import InputError
from aucrank._io import limits, sorting
from aucrank._io.reading import open_table
from aucrank._io.writing import write_table
from aucrank._jobs.outputs import check_outputs

IDS = ["007", "=1+1", 'a,"b"', " é\nx", "<r>&</r>"]
FRAME = pl.DataFrame({"id": IDS, "score": [0.5, 0.25, 1.5, 2.5, 3.5]})


@pytest.mark.parametrize("kind", ["csv", "tsv", "csv.gz", "parquet", "jsonl", "xlsx"])
def test_ids_come_back_unchanged(tmp_path, kind):
    warnings = write_table(FRAME.iter_slices(2), tmp_path / f"out.{kind}")
    assert next(open_table(tmp_path / f"out.{kind}").blocks()).frame["id"].to_list() == IDS
    assert warnings == []


def test_formulas_get_an_apostrophe_and_numbers_do_not(capsys):
    risky, safe = ["=1+1", "@a", "+1-555", "-a", " =b", "'=c"], ["-5", "-1.5e-3", "+7 %", "-", "'a", "'-5", "a=b"]
    write_table([pl.DataFrame({"=h": risky + safe, "n": -1})], None)
    assert capsys.readouterr().out.splitlines() == ["'=h,n", *(f"'{t},-1" for t in risky), *(f"{t},-1" for t in safe)]
    (warning,) = write_table([pl.DataFrame({"h": risky})], None, escape_formulas=False)
    assert "'=1+1'" in warning
    assert capsys.readouterr().out.splitlines() == ["h", *risky]


@pytest.mark.parametrize("kind", ["csv", "tsv"])
def test_every_short_text_round_trips(tmp_path, kind):
    texts = ["".join(letters) for size in range(1, 5) for letters in itertools.product("'=-1 a\"", repeat=size)]
    frame = pl.DataFrame({"=id": texts, "'=id": texts, "score": 0.5})
    write_table([frame], tmp_path / f"out.{kind}")
    assert next(open_table(tmp_path / f"out.{kind}").blocks()).frame.equals(frame.cast(pl.String))


def test_xlsx_keeps_text_and_long_numbers_as_text(tmp_path):
    write_table([pl.DataFrame({"a": ["=1+1"], "b": [2**60 + 1]})], tmp_path / "o.xlsx")
    row = openpyxl.load_workbook(tmp_path / "o.xlsx").active[2]
    assert [(cell.value, cell.data_type) for cell in row] == [("=1+1", "s"), (str(2**60 + 1), "s")]


def test_a_refusal_leaves_the_old_file(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "XLSX_ROWS", limits.Limit(4, "rows", ""))
    (path := tmp_path / "o.xlsx").write_text("old")
    with pytest.raises(InputError, match="limit of 4"):
        write_table(FRAME.iter_slices(2), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_binary_ids_are_written_in_hex(capsys):
    write_table([pl.DataFrame({"id": [b"\x00\xff"]})], None)
    assert capsys.readouterr().out == "id\n00ff\n"


def test_standard_output(capsys):
    write_table([FRAME.head(1)], None)
    assert capsys.readouterr().out == "id,score\n007,0.5\n"


@pytest.mark.parametrize("name", ["o.pdf", "missing/o.csv", ""])
def test_bad_outputs_are_refused_early(tmp_path, name):
    with pytest.raises(InputError):
        check_outputs([], table=str(tmp_path / name))


@pytest.mark.parametrize("levels", [1, 7, 10**6])
def test_sorting_is_stable(monkeypatch, levels):
    monkeypatch.setattr(sorting, "RUN_BYTES", 1000)
    monkeypatch.setattr(sorting, "PIECES_PER_RUN", 3)
    scores = np.random.default_rng(0).integers(levels, size=700).astype(float)
    frames = pl.DataFrame({"row": range(700), "score": scores}).iter_slices(37)
    ranked = pl.concat(sorting.best_first(frames))
    assert ranked["row"].to_list() == sorted(range(700), key=lambda row: -scores[row])


def test_integers_too_wide_for_arrow_keep_their_digits(tmp_path):
    write_table([pl.DataFrame({"id": pl.Series([2**100], dtype=pl.Int128)})], tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet")["id"].to_list() == [str(2**100)]
