"""Bad arguments, and endings that the user did not plan."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import polars as pl
import pytest

from aucrank._jobs import fitting
from tests.cli.helpers import FAST, KNOWN, attempt, customers, refusal, run, snapshot

COMMAND = [sys.executable, "-m", "aucrank"]
posix = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals, limits and devices")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("rank", "aucrank rank --help"),
        ("rnak table.csv", "rnak"),
        (f"rank table.csv {FAST} --top many", "many"),
        (f"rank table.csv {FAST} --top 0", "--top is 0"),
        (f"rank table.csv {FAST} --top 5 --recall 0.5", "one cut"),
        (f"rank table.csv {FAST} --recall 80", "Write 20% as 0.2"),
        (f"rank table.csv {FAST} --positive-share nan", "--positive-share is nan"),
        (f"rank table.csv {FAST} --fdr 0.1", "--fdr needs"),
        (f"rank table.csv {FAST} --reasons=-1", "--reasons is -1"),
        (f"rank table.csv {FAST} --seed=-1", "--seed is -1"),
        (f"rank table.csv {FAST} --jobs 0", "--jobs is 0"),
        (f"rank table.csv {FAST} --time-budget 5", "auto only"),
        (f"rank table.csv {KNOWN} --time-budget 0", "--time-budget is 0"),
        (f"rank table.csv {KNOWN} --method forest", "forest"),
        (f"rank table.csv {FAST} --json", "Add -o FILE"),
        (f"rank table.csv {FAST} --label truth", "two ways"),
        (f"rank table.csv {FAST} --type a", "COLUMN=TYPE"),
        (f"rank table.csv {FAST} --ignore d", "no column 'd'"),
        (f"rank table.csv {FAST} --ignore a --ignore b --ignore c", "no column to learn from"),
        (f"rank table.csv {FAST} --reviewed known.txt", "Every label came from a review"),
        ("rank table.csv --label truth --positive true --negative false --reviewed known.txt", "pass --id"),
        (f"rank table.csv {FAST} -o --strict", "looks like a flag"),
        ("rank table.csv", "No labels were given"),
        (f"rank missing.csv {FAST}", "missing.csv"),
        ("rank - --id id --positives -", "only once"),
        ("score table.csv table.csv", "not an aucrank model"),
        ("audit draw table.csv --top 5", "no column 'score'"),
        ("audit read table.csv", "no column 'positive'"),
    ],
)
def test_bad_input_gets_one_message(table, line, words):
    assert words in refusal(line)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("-o table.csv", "overwrite the input table.csv"),
        ("-o link.csv", "overwrite the input table.csv"),
        ("--save ./known.txt", "overwrite the input known.txt"),
        ("-o same.csv --report same.csv", "same file"),
        ("-o list.docx", "which format"),
        ("-o .", "folder"),
        ("--save ''", "folder"),
        ("-o list.csv --report nowhere/page.html", "nowhere/page.html"),
    ],
)
def test_outputs_are_checked_before_any_work(table, monkeypatch, flags, words):
    Path("link.csv").symlink_to("table.csv")
    monkeypatch.setattr(fitting, "open_to_learn", None)
    assert words in refusal(f"rank table.csv {FAST} {flags}")


@posix
@pytest.mark.parametrize("flags", ["-o /dev/full --save m.zip", "-o old.csv --save /dev/full", "--report /dev/full"])
def test_one_output_that_fails_stops_them_all(table, flags):
    Path("old.csv").write_text("old")
    assert "/dev/full: No space" in refusal(f"rank table.csv {FAST} {flags}")


def test_a_message_about_reviewed_rows_quotes_them_as_they_are(table):
    Path("checked.txt").write_text("--positives\n")
    message = refusal(f"rank table.csv {FAST} --reviewed checked.txt")
    assert "No ID of --reviewed" in message and "holds '--positives'" in message


def test_a_model_too_large_to_save_is_named_by_its_own_path(table, monkeypatch):
    monkeypatch.setattr("aucrank._storage.archive.MAX_JSON_BYTES", 10)
    assert "The model m.zip unpacks" in refusal(f"rank table.csv {FAST} --save m.zip")


def test_ctrl_c_leaves_the_old_output(table, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    Path("old.csv").write_text("old")
    before = snapshot()
    monkeypatch.setattr(os, "fsync", interrupted)
    assert attempt(f"rank table.csv {FAST} -o old.csv --report page.html").status == 130
    assert snapshot() == before


@posix
def test_a_kill_while_writing_leaves_nothing(model):
    customers(150_000).write_parquet("large.parquet")
    Path("scratch").mkdir()
    Path("old.xlsx").write_text("old")
    before, environment = snapshot(), os.environ | {"TMPDIR": str(Path("scratch").resolve())}
    line = [*COMMAND, "score", model, "large.parquet", "-o", "old.xlsx"]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True, env=environment) as process:
        # Until the sheet is under way. Python's XML parser drops an interruption that comes while it is imported.
        while process.poll() is None and not list(Path("scratch").glob(".*.partial/tmp*")):
            time.sleep(0.01)
        process.send_signal(signal.SIGTERM)
        assert (process.stderr.read(), process.wait()) == ("Error    Stopped.\n", 143)
    assert snapshot() == before


@posix
def test_a_closed_pipe_is_quiet_and_a_full_one_is_named(model):
    line = [*COMMAND, "score", model, "-"]
    reader, writer = os.pipe()
    os.close(reader)
    data = Path("table.csv").read_bytes()
    closed = subprocess.run(line, input=data, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (closed.returncode, closed.stderr) == (141, b"")
    with Path("/dev/full").open("wb") as device:
        full = subprocess.run(line, input=data, stdout=device, stderr=subprocess.PIPE)
    assert (full.returncode, full.stderr.count(b"\n")) == (2, 1) and b"No space" in full.stderr


def run_alone(*lines):
    """The output of commands in a new process, and the modules that it imported."""
    calls = "; ".join(f"assert main({line.split()!r}) == 0" for line in lines)
    script = f"import sys; from aucrank._cli.main import main; {calls}; print(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    return done.stdout, set(done.stderr.splitlines()[-1].split())


def test_help_imports_nothing_heavy():
    out, modules = run_alone("--help", "rank --help", "audit draw --help")
    assert "--positives" in out
    assert modules.isdisjoint({"numpy", "polars", "pyarrow", "sklearn"})


def test_a_new_process_scores_alike_without_scikit_learn(model):
    run(f"fit table.csv {KNOWN} --method k-hyperplane -o curved.zip")
    lines = [f"score {path} table.csv --reasons 1" for path in (model, "curved.zip")]
    out, modules = run_alone(*lines)
    assert out == "".join(run(line).out for line in lines)
    assert modules.isdisjoint({"sklearn", "lightgbm", "dask", "pandas"})


def test_the_default_needs_neither_estimator_classes_nor_those_of_lightgbm(table):
    _, modules = run_alone(f"rank table.csv {KNOWN} --top 5")
    assert "lightgbm" in modules and modules.isdisjoint({"aucrank._estimators.base", "dask"})


def test_the_numbers_of_a_file_of_cases_are_not_taken_for_their_customers():
    pl.DataFrame({"id": range(50), "spend": range(50, 100)}).write_csv("customers.csv")
    pl.DataFrame({"id": [1, 2, 3], "customer_id": [40, 45, 49]}).write_csv("cases.csv")
    assert "those of its column 'customer_id'" in refusal("rank customers.csv --id id --positives cases.csv")
    pl.DataFrame({"id": [40, 45, 49], "customer": ["Ada", "Bo", "Cy"]}).write_csv("named.csv")
    listed = run("rank customers.csv --id id --positives named.csv --method samult").frame["id"]
    assert set(map(int, listed)) == set(range(50)) - {40, 45, 49}
