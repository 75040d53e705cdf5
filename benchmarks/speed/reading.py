"""How the time of a whole `aucrank.rank` grows with the shape of its CSV files."""

import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import aucrank
from benchmarks.speed.harness import Contender, race, report
from benchmarks.speed.tasks import gaussians

# SAMULT learns so quickly that its time is mostly reading. The default is what users wait for.
_METHODS = ("samult", "auto")


def many_columns() -> None:
    with tempfile.TemporaryDirectory() as folder:
        paths = {f"{width:,} columns": Path(folder, f"{width}.csv") for width in (500, 5000)}
        for width, path in zip((500, 5000), paths.values(), strict=True):
            _table(300, width, labeled_share=0.5).write_csv(path)
        _compare("300 rows of CSV", paths, most=12)


def many_files() -> None:
    table = _table(100_000, 20, labeled_share=0.01)
    with tempfile.TemporaryDirectory() as folder:
        whole, parts = Path(folder, "whole.csv"), Path(folder, "parts")
        table.write_csv(whole)
        parts.mkdir()
        for number, part in enumerate(table.iter_slices(200)):
            part.write_csv(parts / f"{number:03}.csv")
        _compare("100,000 × 20 of CSV", {"one file": whole, "500 files": parts}, most=4)


def _table(n_rows: int, n_columns: int, labeled_share: float) -> pl.DataFrame:
    task = gaussians(n_rows, n_columns, labeled_share, n_test=0)
    return pl.DataFrame(task.X.round(4)).with_columns(label=np.where(task.y == 1, "yes", ""))


def _compare(title: str, paths: dict[str, Path], most: float) -> None:
    for method in _METHODS:
        contenders = [Contender(name, partial(_rank, path, method)) for name, path in paths.items()]
        first, second = race(f"{title}, method {method}", contenders, rounds=3)
        report(" / ".join(reversed(paths)), second.seconds / first.seconds, most=most)


def _rank(path: Path, method: str) -> None:
    with warnings.catch_warnings(action="ignore", category=aucrank.RankingWarning):
        aucrank.rank(path, label="label", positive="yes", method=method)
