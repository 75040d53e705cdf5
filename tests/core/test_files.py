import subprocess
import sys

import pytest

from aucrank import InputError
from aucrank._core import scratch
from aucrank._core.files import replacing


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    target = tmp_path / "out.csv"
    target.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(target) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.csv", "old")]


def test_a_link_keeps_pointing_at_the_new_content(tmp_path):
    (tmp_path / "real").write_text("old")
    (tmp_path / "link").symlink_to(tmp_path / "real")
    with replacing(tmp_path / "link") as temporary:
        temporary.write_text("new")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_text() == "new"


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(InputError, match=r"nowhere.*folder exists"), replacing(tmp_path / "nowhere" / "out.csv"):
        pass


HOLDER = """
import sys
from pathlib import Path
from aucrank._core.files import replacing
from aucrank._core.scratch import scratch_folder

with replacing("out.csv") as partial, scratch_folder(Path.cwd()) as folder:
    (folder / "scores").write_text("1")
    print("ready", flush=True)
    sys.stdin.read()
"""


def test_what_a_killed_run_left_is_cleared_and_a_live_runs_is_not(tmp_path):
    def after_another_run():
        with scratch.scratch_folder(tmp_path):
            pass
        return set(tmp_path.rglob("*"))

    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", HOLDER], cwd=tmp_path, stdin=pipe, stdout=pipe) as holder:
        assert holder.stdout.readline().strip() == b"ready"
        held = set(tmp_path.rglob("*"))
        assert len(held) == 5 and after_another_run() == held
        holder.kill()
    assert after_another_run() == set()


def test_only_our_own_dead_files_are_cleared(tmp_path):
    ours, other_machines = scratch._PREFIX, f".aucrank-{'f' * 8}-"
    for stem in ("notes", ".aucrank-notes", f"{ours}notes", f"{other_machines}{'0' * 16}"):
        (tmp_path / f"{stem}.partial").touch()
        (tmp_path / f"{stem}.lock").touch()
    (tmp_path / f"{ours}{'1' * 16}.partial").touch()  # With no lock, nothing shows that its run has ended.
    before = set(tmp_path.iterdir())
    with replacing(tmp_path / "a") as first, replacing(tmp_path / "b"):
        assert first.exists()
    assert set(tmp_path.iterdir()) == before | {tmp_path / "a", tmp_path / "b"}


def test_a_disk_without_locks_can_be_written_to(tmp_path, monkeypatch):
    def refuse(path, timeout):
        path.touch()
        raise OSError("No locks available")

    monkeypatch.setattr(scratch, "lock_file", refuse)
    with replacing(tmp_path / "out.csv") as temporary:
        assert list(tmp_path.iterdir()) == [temporary]
