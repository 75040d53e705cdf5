"""`aucrank rank` as a process, from CSV to the whole list, against a short script with polars and LightGBM."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from aucrank.metrics import auc
from benchmarks.mixed_table import MONEY, as_exported, customers
from benchmarks.speed.harness import Contender, race, report

_ROWS, _KNOWN = 1_000_000, 100


def command() -> None:
    table, truth = customers(_ROWS)
    _compare("plain CSV", table, truth)


def command_on_export() -> None:
    table, truth = customers(_ROWS)
    _compare(
        "CSV with UUIDs, money, times and NA", as_exported(table), truth, MONEY, null_value="NA", line_terminator="\r\n"
    )


def _compare(title: str, table: pl.DataFrame, truth: np.ndarray, money: tuple[str, ...] = (), **spelling: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path, known, output = (Path(folder, f"{name}.csv") for name in ("table", "known", "ranked"))
        table.write_csv(path, **spelling)
        table.select("id")[np.random.default_rng(0).choice(np.flatnonzero(truth), _KNOWN, replace=False)].write_csv(
            known
        )

        def judge(_: object) -> str:
            ranked = pl.read_csv(output).join(table.select("id", truth=truth), "id")
            return f"true AUC {auc(ranked['truth'], ranked['score']):.4f} over {ranked.height:,} rows"

        commands = {
            "aucrank rank": [
                Path(sys.executable).with_name("aucrank"),
                "rank",
                path,
                "--id",
                "id",
                "--positives",
                known,
                "-o",
                output,
            ],
            "polars and LightGBM": [
                sys.executable,
                Path(__file__).with_name("lightgbm_script.py"),
                path,
                known,
                output,
                *money,
            ],
        }
        contenders = [
            Contender(name, lambda words=words: subprocess.run(words, check=True, capture_output=True), judge)
            for name, words in commands.items()
        ]
        mine, rival = race(f"{table.height:,} × {table.width - 1}, {title}", contenders, rounds=3)
    report("aucrank rank / the script", mine.seconds / rival.seconds, most=1)
