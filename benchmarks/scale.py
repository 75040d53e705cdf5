"""`aucrank rank --top 1000` on a Parquet table too large to be held, against one streaming pass that sums it.

Run as `python -m benchmarks.scale`. The tables, 8 GB in all, are written once under build/scale.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.speed.harness import report

WIDTH = 20
_FILE_ROWS = 1_000_000
_POSITIVE_SHARE, _KNOWN_IN_A_FILE = 0.01, 20
_SUM = "import sys, polars as pl; pl.scan_parquet(sys.argv[1]).sum().collect(engine='streaming')"


def write_files(folder: Path, n_files: int) -> None:
    """Float64 columns and a label that is blank but for a few positives. Even IDs are the true positives."""
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(n_files):
        if (path := folder / f"{number:03}.parquet").exists():
            continue
        random = np.random.default_rng(number)
        truth = random.random(_FILE_ROWS) < _POSITIVE_SHARE
        values = random.standard_normal((WIDTH, _FILE_ROWS))
        values[:9] += 0.7 * truth
        label = np.full(_FILE_ROWS, np.nan)
        label[random.choice(np.flatnonzero(truth), _KNOWN_IN_A_FILE, replace=False)] = 1
        ids = 2 * (number * _FILE_ROWS + np.arange(_FILE_ROWS)) + ~truth
        frame = pl.DataFrame(values, orient="col").with_columns(id=ids, known=pl.Series(label, nan_to_null=True))
        frame.write_parquet(unfinished := path.with_suffix(".part"))
        unfinished.replace(path)


def run(command: list) -> tuple[float, float]:
    """A new process's seconds and peak resident gigabytes."""
    started = time.perf_counter()
    process = subprocess.Popen(command, stderr=subprocess.PIPE)
    messages = process.stderr.read().decode()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(messages)
    return time.perf_counter() - started, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def measure(table: Path, methods: list[str], rounds: int) -> dict[str, tuple[float, float]]:
    """The median time and the largest peak of each command, over interleaved rounds."""
    rank = [
        Path(sys.executable).with_name("aucrank"),
        "rank",
        table,
        "--id",
        "id",
        "--label",
        "known",
        "--positive",
        "1",
    ]
    lists = {method: table.with_name(f"{table.name}-{method}.csv") for method in methods}
    commands = {"polars sum": [sys.executable, "-c", _SUM, table]}
    commands |= {method: [*rank, "--method", method, "--top", "1000", "-o", lists[method]] for method in methods}
    run(commands["polars sum"])  # Brings the files into the page cache for all alike.
    runs = [{name: run(command) for name, command in commands.items()} for _ in range(rounds)]
    results = {}
    for name in commands:
        seconds, peaks = zip(*(found[name] for found in runs), strict=True)
        results[name] = statistics.median(seconds), max(peaks)
        hits = f"{(pl.read_csv(lists[name])['id'] % 2 == 0).sum()} true positives on the list" if name in lists else ""
        print(f"  {name:<12}{results[name][0]:8.1f} s{results[name][1]:7.2f} GB  {hits}", flush=True)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--millions", type=int, default=50, help="the rows of the larger table")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--methods", nargs="+", default=["samult", "auto"])
    options = parser.parse_args()
    found = []
    for millions in (options.millions // 10, options.millions):
        write_files(table := Path("build", "scale", f"{millions}m"), millions)
        print(f"\n{millions:,},000,000 × {WIDTH}", flush=True)
        found.append(measure(table, options.methods, options.rounds))
    small, large = found
    if "samult" in large:
        report("samult's peak, GB", large["samult"][1], most=1.5)
        report("samult's peak / its peak on a tenth of the rows", large["samult"][1] / small["samult"][1], most=1.3)
        report("samult / polars sum", large["samult"][0] / large["polars sum"][0], most=5)
    if "auto" in large:
        report("auto's peak, GB", large["auto"][1], most=1.5)
        report("auto / polars sum", large["auto"][0] / large["polars sum"][0], most=5)


if __name__ == "__main__":
    main()
