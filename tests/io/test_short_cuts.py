"""The fast ways through text give what the careful ones give."""

import random

import polars as pl
import pytest

from aucrank import InputError
from aucrank._io.reading import delimited, text
from aucrank._io.reading.dialect import Dialect
from aucrank._io.reading.opening import open_table
from aucrank._io.reading.regular import read_regular
from aucrank._io.texts import rewritten, without_repeats

CELLS = ["1", "2.5", "x^", "", "é", '"a,b"', '""', '"q""r"', " ", "#c", '" "', "'=1", "\ufeff"]
FAULTS = ['"', ",", "\n", "\r", '"\n"', "", "\x1c", "\na,b,c\n", "\n,,\n", '\n"", ,\n']


def outcome(path):
    try:
        table = open_table(path)
        return [(row, block.locate(i)) for block in table.blocks() for i, row in enumerate(block.frame.rows())]
    except InputError as error:
        return str(error)


def test_regular_chunks_are_read_as_any_other(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "CHUNK_BYTES", 320)
    rng, path, refused = random.Random(0), tmp_path / "t.csv", 0
    for _ in range(60):
        content = "a,b,c\n" + "".join(f"{i}," + ",".join(rng.choices(CELLS, k=2)) + "\n" for i in range(60))
        for place in rng.sample(range(200, len(content) - 1), rng.randrange(3)):
            content = content[:place] + rng.choice(FAULTS) + content[place + rng.randrange(2) :]
        path.write_bytes(content.encode())
        fast = outcome(path)
        with monkeypatch.context() as careful:
            careful.setattr(delimited, "read_regular", lambda *_: None)
            assert fast == outcome(path)
        refused += isinstance(fast, str)
    assert 10 < refused < 50


@pytest.mark.parametrize(
    "chunk", ["1,2,\n3\n", "1\n2,3,\n", '1,"2\n3",4\n', '1,2"\n3,"4\n', '"1"x,2\n', "1,2\n\n", '1,2\n" ",\x1c\n']
)
def test_a_chunk_with_anything_odd_is_not_regular(chunk):
    assert read_regular(chunk, Dialect(",", '"'), 2) is None


def test_a_regular_chunk():
    frame = read_regular('\ufeffx^,"a,""b"""\n"",2\n', Dialect(",", '"'), 2)
    assert frame.rows() == [("\ufeffx^", 'a,"b"'), (None, "2")]


@pytest.mark.parametrize("distinct", [3, 3000, 10**9])
def test_texts_come_back_from_their_places(distinct):
    rng = random.Random(0)
    texts = pl.Series([None, "", *(f"text number {rng.randrange(distinct)}" for _ in range(30_000)), None])
    fewer, places = without_repeats(texts)
    assert fewer.gather(places).equals(texts)
    assert len(fewer) <= 1.05 * texts.n_unique()


def test_texts_with_one_hash_stay_apart(monkeypatch):
    monkeypatch.setattr(pl.Series, "hash", lambda texts: pl.zeros(len(texts), pl.UInt64, eager=True))
    texts = pl.Series(["a", None, "b"] * 500)
    fewer, places = without_repeats(texts)
    assert fewer.gather(places).equals(texts)


def test_only_texts_with_the_pattern_are_rewritten():
    texts = pl.Series(["ab", None, "b", "a"])
    assert rewritten(texts, "a", lambda some: some + "!").to_list() == ["ab!", None, "b", "a!"]
    assert texts.to_list() == ["ab", None, "b", "a"]
