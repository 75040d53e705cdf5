"""`aucrank rank` from a database's table back into it, against the same from and to Parquet, at two sizes.

Run as `.ci/run python -m benchmarks.databases`. Without a server in AUCRANK_TEST_POSTGRES, PostgreSQL is left out.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from aucrank._io.destination import checked_destination
from aucrank._io.read_options import ReadOptions
from aucrank._io.writing import write_table
from benchmarks.speed.harness import report

WIDTH, _CHUNK = 20, 50_000
# VmHWM starts anew in a child, which ru_maxrss does not.
_RANK = """
import re, sys, time
from pathlib import Path
from aucrank._cli.main import main
assert main(sys.argv[1:]) == 0
print(time.process_time(), re.search(r"VmHWM:\\s*(\\d+) kB", Path("/proc/self/status").read_text())[1])
"""


def frames(rows: int) -> Iterator[pl.DataFrame]:
    random = np.random.default_rng(0)
    for start in range(0, rows, _CHUNK):
        frame = pl.DataFrame(random.standard_normal((_CHUNK, WIDTH)).round(6))
        known = (pl.col("column_0") > 1) & (pl.col("id") < 1000)
        yield frame.with_columns(id=start + np.arange(_CHUNK)).with_columns(known=pl.when(known).then(1))


def measure(place: str, rows: int) -> tuple[float, float]:
    """The processor seconds and peak gigabytes of a new process. A server's own work is not counted."""
    if place.endswith(".parquet"):
        write_table(frames(rows), place)
        flags = ["-o", f"{place}.ranked.parquet"]
    else:
        checked_destination(place, "aucrank_bench", True, None, ReadOptions()).write(frames(rows))
        flags = ["--table", "aucrank_bench", "-o", place, "--into", "aucrank_bench_ranked", "--replace"]
    arguments = ["rank", place, "--id", "id", "--label", "known", "--positive", "1", "--method", "samult", *flags]
    done = subprocess.run([sys.executable, "-c", _RANK, *arguments], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    seconds, kilobytes = map(float, done.stdout.split())
    return seconds, kilobytes * 1024 / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2_000_000, help="of the larger table; a multiple of 500,000")
    parser.add_argument("--only", nargs="+", default=["Parquet", "SQLite", "DuckDB", "PostgreSQL"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        places = {
            "Parquet": str(Path(folder, "table.parquet")),
            "SQLite": f"sqlite:///{folder}/table.sqlite",
            "DuckDB": f"duckdb:///{folder}/table.duckdb",
            "PostgreSQL": os.environ.get("AUCRANK_TEST_POSTGRES"),
        }
        found = {}
        for name in filter(places.get, options.only):
            small, found[name] = (measure(places[name], rows) for rows in (options.rows // 10, options.rows))
            print(f"{name}: {small[0]:.1f} s, {small[1]:.2f} GB, then {found[name][0]:.1f} s, {found[name][1]:.2f} GB")
            report("peak / the peak on a tenth of the rows", found[name][1] / small[1], most=1.5)
            report("time / the time on a tenth of the rows", found[name][0] / small[0], most=12)
            if name != "Parquet" and "Parquet" in found:
                print(f"  time / Parquet's time: {found[name][0] / found['Parquet'][0]:.1f}", flush=True)


if __name__ == "__main__":
    main()
