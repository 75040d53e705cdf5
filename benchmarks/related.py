"""The time and memory of `aucrank rank --related`, for some events and for ten times as many of the same customers.

Run as `python -m benchmarks.related`. The tables are written once under build/related.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.speed.harness import report

_FILE_ROWS, _KNOWN = 250_000, 100
_YEAR_2024, _YEAR = 1_704_067_200, 366 * 86_400


def write_events(path: Path, events: int, customers: int) -> None:
    """One CSV file of purchases. Customers with a low number buy more."""
    with (unfinished := path.with_suffix(".part")).open("wb") as file:
        for start in range(0, events, _FILE_ROWS):
            random, rows = np.random.default_rng(start), min(_FILE_ROWS, events - start)
            columns = {
                "customer": "C" + pl.Series((customers * random.random(rows) ** 1.5).astype(int)).cast(pl.String),
                "bought": (_YEAR_2024 + random.integers(0, _YEAR, rows)).astype("M8[s]").astype(str),
                "product_id": random.integers(10**6, 10**6 + 50_000, rows),
                "amount": random.lognormal(3, 1, rows).round(2),
                "quantity": random.geometric(0.6, rows),
                "department": random.choice(["food", "drink", "home", "garden", "toys"], rows),
            }
            pl.DataFrame(columns).write_csv(file, include_header=not start)
    unfinished.replace(path)


def run(command: list) -> tuple[float, float]:
    """A new process's processor seconds and peak resident gigabytes."""
    process = subprocess.Popen(command, stderr=subprocess.PIPE)
    messages = process.stderr.read().decode()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(messages)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=1_000_000, help="in the smaller table")
    parser.add_argument("--customers", type=int, default=50_000)
    options = parser.parse_args()
    (folder := Path("build", "related", str(options.customers))).mkdir(parents=True, exist_ok=True)
    (folder / "known.txt").write_text("".join(f"C{number}\n" for number in range(0, 20 * _KNOWN, 20)))
    found = []
    for events in (options.events, 10 * options.events):
        if not (path := folder / f"purchases-{events}.csv").exists():
            write_events(path, events, options.customers)
        rank = [sys.executable, "-m", "aucrank", "rank", "--related", path, "--id", "customer", "--method", "samult"]
        found.append(run([*rank, "--positives", folder / "known.txt", "-o", folder / "list.csv"]))
        print(f"  {events:>12,} events{found[-1][0]:8.1f} s{found[-1][1]:7.2f} GB", flush=True)
    (small_time, small_peak), (large_time, large_peak) = found
    report("processor time, ten times the events", large_time / small_time, most=12)
    report("peak memory, ten times the events", large_peak / small_peak, most=1.5)


if __name__ == "__main__":
    main()
