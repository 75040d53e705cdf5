"""A table in memory, streamed in blocks, and spread over a cluster gives the same results."""

import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from aucrank._io import held
from aucrank._io.reading import typed
from aucrank._jobs import preparing, ranking, segments
from tests.cli.helpers import FAST, KNOWN, customers, refusal, run, scores_by_id, write_ids, write_job


@pytest.fixture
def folder(monkeypatch):
    """table.csv also as a folder of four files, one of them without rows. It is larger than the sample."""
    monkeypatch.setattr(preparing, "SAMPLE_ROWS", 300)
    table = customers(900)
    write_job(table)
    Path("parts").mkdir()
    for index, part in enumerate([table[:100], table[:0], table[100:650], table[650:]]):
        part.write_parquet(f"parts/{index}.parquet")
    return table


def stream(monkeypatch, numbers):
    monkeypatch.setattr(held, "SMALL_CELLS", 0)
    monkeypatch.setattr(segments, "_BATCH_NUMBERS", numbers)
    monkeypatch.setattr(typed, "BLOCK_CELLS", numbers)


def assert_same(first, second, tolerance=1e-9):
    assert first.drop("score").equals(second.drop("score"))
    np.testing.assert_allclose(first["score"], second["score"], atol=tolerance, rtol=0)


@pytest.mark.parametrize("flags", ["sampura", "samult --top 70 --reasons 2", "auto --top 70"])
def test_streaming_changes_nothing(folder, monkeypatch, flags):
    expected = run(f"rank table.csv {KNOWN} --method {flags}").frame
    stream(monkeypatch, 500)
    assert_same(run(f"rank parts {KNOWN} --method {flags}").frame, expected)


def test_a_long_shortlist_goes_through_the_disk(folder, monkeypatch):
    expected = run(f"rank table.csv {FAST} --top 333").out
    monkeypatch.setattr(ranking, "_SHORTLIST_CELLS", 10)
    assert run(f"rank table.csv {FAST} --top 333").out == expected


def test_three_positives_in_a_sorted_table_read_in_chunks(monkeypatch):
    table = customers(25_000).sort("truth", descending=True)
    write_job(table, 3)
    table.write_parquet("table.parquet")
    expected = run(f"rank table.parquet {FAST} --top 200 --verbose")
    stream(monkeypatch, 1500)
    streamed = run(f"rank table.parquet {FAST} --top 200 --verbose")
    assert_same(streamed.frame, expected.frame)
    assert streamed.err == expected.err
    assert re.search(r"uniform sample: (19,99.|20,00.) of the 24,997 unlabeled", streamed.err)


@pytest.mark.parametrize(("small", "passes"), [(True, 1), (False, 3)])
def test_the_number_of_passes_over_all_columns(folder, monkeypatch, small, passes):
    rows, blocks = [], typed.ParquetPart.blocks

    def counted(self, columns=None):
        for block in blocks(self, columns):
            rows.append(block.frame.height * (block.frame.width > 1))
            yield block

    monkeypatch.setattr(typed.ParquetPart, "blocks", counted)
    if not small:
        monkeypatch.setattr(held, "SMALL_CELLS", 0)
    run(f"rank parts {FAST} --top 10 --reasons 2 --report page.html")
    assert sum(rows) // 900 == passes


def test_ids_of_two_types_become_text(model):
    Path("mixed").mkdir()
    customers(5).with_columns(id=pl.int_range(5)).write_parquet("mixed/a.parquet")
    customers(2).write_csv("mixed/b.csv")
    run(f"score {model} mixed -o out.parquet")
    assert pl.read_parquet("out.parquet")["id"].to_list() == [*"01234", "C0-00000", "C0-00001"]


def test_a_table_without_rows_gives_a_header(table, model):
    table[:0].write_parquet("none.parquet")
    assert run(f"score {model} none.parquet").out == "id,score\n"


def test_a_cluster_gives_the_same_results(folder, cluster):
    on_cluster = f"--scheduler {cluster.address}"
    write_ids(folder.filter(~pl.col("truth"))["id"][:50], "no.txt")
    for flags in ("samult --negatives no.txt --top 70 --reasons 1", "ranksvm"):
        line = f"rank parts {KNOWN} --method {flags}"
        there, here = (run(f"{line} {where}").frame for where in (on_cluster, "--save model.zip"))
        assert scores_by_id(there) == pytest.approx(scores_by_id(here), abs=1e-9 if "samult" in flags else 1e-4)
    run(f"score model.zip parts -o scores.csv {on_cluster}")
    assert Path("scores.csv").read_text() == run("score model.zip table.csv").out
    line = "evaluate model.zip parts --label truth --positive true --negative false"
    assert run(f"{line} {on_cluster}").out == run(line).out
    assert not list(Path().glob(".aucrank*"))


@pytest.mark.parametrize("remote", [False, True])
def test_a_faulty_partition_is_named(folder, request, remote):
    line = f"rank parts {FAST} -o out.csv" + (
        f" --scheduler {request.getfixturevalue('cluster').address}" if remote else ""
    )
    whole = Path("parts/2.parquet").read_bytes()
    Path("parts/2.parquet").write_bytes(whole[:4] + bytes(3000) + whole[3004:])
    assert "2.parquet" in refusal(line)
    folder.drop("b").write_parquet("parts/2.parquet")
    assert "2.parquet" in run(line).err


@pytest.mark.parametrize("kind", ["text", "libsvm"])
def test_sparse_features_stream_too(monkeypatch, kind):
    table = customers(300).with_columns(truth=pl.when("truth").then(1))
    if kind == "text":
        table.with_columns(c=pl.format("plan {} for about {} dollars", "c", "a")).write_csv("table")
    else:
        rows = table.select("truth", "a", "b").rows()
        Path("table").write_text("".join(f"{y or -1} 1:{a} 2:{b} {i + 3}:1\n" for i, (y, a, b) in enumerate(rows)))
    line = "rank table --method samult --top 20 --reasons 1" + " --id id --label truth --positive 1" * (kind == "text")
    expected = run(line).frame
    stream(monkeypatch, 400)
    assert_same(run(line).frame, expected, 1e-6)
