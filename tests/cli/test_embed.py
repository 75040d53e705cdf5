"""--embed, from the table to the saved model."""

import json
import shutil
import socket
import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from huggingface_hub import constants

import aucrank
from aucrank._columns.embedding.encoder import Encoder
from tests.cli.helpers import FAST, KNOWN, Stream, refusal, run, scores_by_id, write_job
from tests.cli.test_streaming import assert_same, stream
from tests.columns.tiny_encoder import WORDS, write_encoder

RANK = f"rank table.csv {FAST} --embed"


@pytest.fixture(autouse=True)
def notes(_in_empty_folder, tmp_path_factory, monkeypatch):
    """table.csv, in which only the embedding can tell "Refund" from "refund", and the model in the folder tiny."""
    monkeypatch.setenv("AUCRANK_CACHE", str(tmp_path_factory.mktemp("cache")))
    write_encoder(Path("tiny"))
    rng = np.random.default_rng(0)
    truth = rng.random(200) < 0.3
    texts = [" ".join([*rng.choice(WORDS[1:-2], 3), *["Refund" if flag else "refund"] * 2]) for flag in truth]
    table = pl.DataFrame({"id": [f"C{row}" for row in range(200)], "note": [*texts[:-1], None], "truth": truth})
    write_job(table.with_columns(size=rng.normal(size=200)), known=20)
    return table


@pytest.fixture(autouse=True)
def hub(tmp_path_factory, monkeypatch):
    """A Hugging Face that has no model, and an empty folder of downloads. Yields the paths that were asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(404)
            self.send_header("X-Error-Code", "RepoNotFound")
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setattr(constants, "ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path_factory.mktemp("hub")))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        yield asked
        server.shutdown()


@pytest.fixture
def saved():
    """The scores of the list, whose model is in model.zip."""
    return scores_by_id(run(f"{RANK} tiny --save model.zip").frame)


@pytest.mark.parametrize("method", ["samult", "auto"])
def test_the_model_learns_from_the_embedding(notes, method):
    def precision(flags):
        top = run(f"rank table.csv {KNOWN} --method {method} --top 25 {flags}").frame
        return top.join(notes, on="id")["truth"].mean()

    assert precision("--embed tiny") > 0.9 > 0.6 > precision("")


def test_reasons_and_the_report_embed_no_variant(notes, monkeypatch):
    made, vector = [], Encoder.vector
    monkeypatch.setattr(Encoder, "vector", lambda self, text: made.append(text) or vector(self, text))
    notes = notes.with_columns(note=pl.col("note").str.replace_all("Refund", "late"))
    write_job(notes, known=20)
    top = run(f"{RANK} tiny --reasons 1 --report page.html --save model.zip").frame.head(10)
    assert top["reason_1"].str.starts_with('note has "late"').all()
    notes.rename(str.upper).write_csv("capitals.csv")
    assert 'NOTE has ""late""' in run("score model.zip capitals.csv --reasons 1").out
    assert sorted(made) == sorted({*notes["note"].drop_nulls(), "text"})  # The last shows the vectors' width.


def test_streaming_and_a_cluster_change_nothing(cluster, monkeypatch):
    expected = run(f"{RANK} tiny --reasons 1").frame.sort("id")
    assert_same(run(f"{RANK} tiny --reasons 1 --scheduler {cluster.address}").frame.sort("id"), expected)
    stream(monkeypatch, 5000)
    assert_same(run(f"{RANK} tiny --reasons 1").frame.sort("id"), expected)


def test_a_saved_model_follows_its_embedding_model_and_refuses_another(saved):
    assert saved.items() <= scores_by_id(run("score model.zip table.csv").frame).items()
    shutil.move("tiny", "moved")
    assert "not on this machine. Pass --embed with the folder" in refusal("score model.zip table.csv")
    assert saved.items() <= scores_by_id(run("score model.zip table.csv --embed moved").frame).items()
    model, evaluate = aucrank.load("model.zip"), "evaluate model.zip table.csv --positives known.txt"
    assert saved.items() <= scores_by_id(model.score("table.csv", embed=Path("moved"))).items()
    run(f"{evaluate} --embed moved")

    write_encoder(Path("tiny"), seed=1)
    assert "its files have changed since" in refusal(evaluate)
    with pytest.raises(aucrank.InputError, match="its files have changed since"):
        model.score("table.csv")
    write_encoder(Path("shorter"), length=3)
    assert "shorter has other files" in refusal("score model.zip table.csv --embed shorter")


def test_a_saved_model_downloads_only_when_asked(saved, hub, monkeypatch):
    with zipfile.ZipFile("model.zip") as old, zipfile.ZipFile("named.zip", "w") as new:
        index = json.loads(old.read("model.json"))
        del index["checksum"]  # Such a file is even tried out as it loads.
        text = json.dumps(index).replace(json.dumps(str(Path("tiny").resolve())), '"some/model"')
        for name in old.namelist():
            edited = text.replace('"revision": null', f'"revision": "{"a" * 40}"')
            new.writestr(name, edited if name == "model.json" else old.read(name))
    aucrank.load("named.zip")
    assert "Pass --embed some/model to download it" in refusal("score named.zip table.csv")
    assert not hub
    assert "offers no model of that name at revision" in refusal("score named.zip table.csv --embed some/model")
    assert any(f"some/model/tree/{'a' * 40}" in path for path in hub)


@pytest.mark.parametrize("path", ["tinny", "./tinny", "tiny/typo", "/no/such", "~/no/such", "~none-such/a", "a/b.onnx"])
def test_a_mistyped_path_goes_to_no_server(hub, path):
    assert f"there is no folder {path!r}" in refusal(f"{RANK} {path}")
    assert not hub


def test_an_unknown_name_and_no_network_are_told_apart(monkeypatch):
    assert "offers no model of that name. Check the spelling" in refusal(f"{RANK} some/model")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setattr(constants, "ENDPOINT", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        assert "Cannot download some/model from Hugging Face" in refusal(f"{RANK} some/model")


@pytest.mark.parametrize("name", ["model.onnx", "tokenizer.json"])
def test_a_broken_or_absent_file_is_named(name, capfd):
    path = Path("tiny", name)
    path.write_bytes(path.read_bytes()[:50])
    assert f"because of its {name}" in refusal(f"{RANK} tiny")
    path.unlink()
    assert f"{name}. --embed needs a model in ONNX form" in refusal(f"{RANK} tiny")
    assert capfd.readouterr() == ("", "")


def test_what_cannot_be_done_is_refused(saved, hub, monkeypatch):
    assert "needs a column of free text" in refusal(f"{RANK} some/model --ignore note")
    assert not hub
    assert "is a file" in refusal(f"{RANK} tiny/model.onnx")
    assert "with an embedding, which SQL cannot" in refusal("export model.zip --sql duckdb")
    write_encoder(Path("classifier"), output="logits")
    assert "it gives logits" in refusal(f"{RANK} classifier")
    write_encoder(Path("odd"), pooling={"pooling_mode": "median"})
    assert "unknown pooling 'median'" in refusal(f"{RANK} odd")
    run(f"fit table.csv {FAST} -o plain.zip")
    assert "fitted without embeddings" in refusal("score plain.zip table.csv --embed tiny")
    with pytest.raises(aucrank.InputError, match="embed is True"):
        aucrank.rank("table.csv", id="id", positives="known.txt", embed=True)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    for line in (f"{RANK} tiny", "score model.zip table.csv"):
        assert "pip install 'aucrank[embed]'" in refusal(line)


def test_loading_a_model_imports_none_of_the_extra(saved):
    code = "import aucrank, sys; aucrank.load('model.zip'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout.split()
    assert "aucrank._columns.embedding" in loaded
    assert not {"huggingface_hub", "onnxruntime", "tokenizers"} & set(loaded)


@pytest.mark.parametrize("terminal", [True, False])
def test_python_shows_a_bar_only_on_a_terminal(monkeypatch, terminal):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", shown := Stream(terminal))
    aucrank.rank("table.csv", id="id", positives="known.txt", ignore="truth", method="samult", embed="tiny")
    assert "Embedding the texts" in shown.text() if terminal else not shown.text()
