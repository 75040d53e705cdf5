"""Kill a process that is recording decisions, at random moments, and see what its project still holds.

python -m benchmarks.quality.crashes FOLDER
"""

import json
import sqlite3
import subprocess
import sys
import time
import warnings
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl

from aucrank import InputError, RankingWarning, Review

_ROWS = 2000
# Each project is killed so many times, so that some kills hit its creation.
_KILLS_A_PROJECT = 5
# The shares of kills that are timed from the start of opening, and of writers that also ask for rows.
_EARLY, _ASKING = 0.3, 0.3
_OPENING_SECONDS, _RECORDING_SECONDS = 0.15, 0.25


def measure(folder: Path, kills: int = 100, seed: int = 0) -> dict:
    """A decision is lost if its call returned and the history lacks it. A call is torn if it is there in part."""
    random, totals = np.random.default_rng(seed), dict.fromkeys(("acknowledged", "lost", "torn", "damaged"), 0)
    folder = Path(folder).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    table, in_writing, kept = folder / "table.csv", 0, []
    for kill in range(kills):
        project = folder / f"{kill // _KILLS_A_PROJECT}.review"
        if not kill % _KILLS_A_PROJECT:
            project.unlink(missing_ok=True)
            kept = []
        _write_table(table, _ROWS + kill // 2)  # It grows, so that some kills hit the taking in of new rows.
        begun, acknowledged = _killed(table, project, random)
        in_writing += Path(f"{project}-journal").exists()
        totals["acknowledged"] += sum(map(len, acknowledged))
        if (steps := _steps_in(table, project)) is None:
            totals["damaged"] += 1
            continue
        promised = kept + acknowledged
        totals["lost"] += sum(len(step) for place, step in enumerate(promised) if steps[place : place + 1] != [step])
        totals["torn"] += steps[len(promised) :] not in ([], begun[len(acknowledged) :])
        kept = steps
    return {"kills": kills, "in_a_transaction": in_writing, **totals}


def _write_table(path: Path, rows: int) -> None:
    pl.DataFrame(np.random.default_rng(0).normal(size=(rows, 3)), orient="row").with_row_index("id").write_csv(path)


def _open(table: Path, project: Path) -> Review:
    with warnings.catch_warnings(action="ignore", category=RankingWarning):
        return Review(table, id="id", positives=[0], project=project)


def _killed(table: Path, project: Path, random: np.random.Generator) -> tuple[list, list]:
    """The steps that a writer began, and those that it saw acknowledged, before it was killed."""
    command = [sys.executable, "-m", "benchmarks.quality.crashes", table, project, str(random.integers(2**31))]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=Path(__file__).parents[2]) as writer:
        try:
            is_early = random.random() < _EARLY
            lines = [writer.stdout.readline() for _ in range(1 if is_early else 3)]
            time.sleep(random.uniform(0, _OPENING_SECONDS if is_early else _RECORDING_SECONDS))
            if writer.poll() is not None:
                raise RuntimeError("The writer ended by itself.")
        finally:
            writer.kill()
        lines = [line for line in (*lines, *writer.stdout) if line.endswith("\n")]
    begun = [json.loads(line) for line in lines if line.startswith("[")]
    return begun, begun[: lines.count("done\n")]


def _steps_in(table: Path, project: Path) -> list | None:
    """None if the project cannot be opened, or SQLite finds a fault in it."""
    try:
        with _open(table, project) as review, closing(sqlite3.connect(project)) as database:
            if database.execute("PRAGMA integrity_check").fetchall() != [("ok",)]:
                return None
            steps = review.history().partition_by("step", maintain_order=True)
    except (InputError, sqlite3.Error):
        return None
    return [[[int(name), answer] for name, answer in step.select("id", "answer").rows()] for step in steps]


def _write_for_ever(table: Path, project: Path, seed: int) -> None:
    random = np.random.default_rng(seed)
    print("ready", flush=True)
    review, asks, step = _open(table, project), random.random() < _ASKING, []
    while True:
        if step and step[0][1] != "undo" and random.random() < 0.2:
            print(json.dumps(step := [[name, "undo"] for name, _ in step]), flush=True)
            review.undo()
        else:
            size = int(random.integers(1, 20))
            ids = review.next(size)["id"] if asks else random.choice(np.arange(1, _ROWS), size, replace=False)
            step = [[int(name), "yes" if random.random() < 0.1 else "no"] for name in ids]
            print(json.dumps(step), flush=True)
            review.record({name: answer == "yes" for name, answer in step})
        print("done", flush=True)


if __name__ == "__main__":
    if len(sys.argv) == 2:
        print(json.dumps(measure(Path(sys.argv[1])), indent=2))
    else:
        _write_for_ever(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))
