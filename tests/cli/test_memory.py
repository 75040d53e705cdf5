"""The peak memory of ranking a streamed table does not grow with its rows.

It is the peak of a fresh process, as the kernel counts it, because tracemalloc sees neither polars nor Arrow.
"""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

COLUMNS = 40
FEW_ROWS, MANY_ROWS = 50_000, 350_000

# Small blocks let a small table stand for a large one. VmHWM starts anew in a child, which ru_maxrss does not.
RANK_AND_PRINT_PEAK = """
import re, sys
from pathlib import Path

from aucrank._cli.main import main
from aucrank._io import held
from aucrank._io.reading import typed

held.SMALL_CELLS = 0
typed.BLOCK_CELLS = 200_000
assert main(sys.argv[1:]) == 0
print(re.search(r"VmHWM:\\s*(\\d+) kB", Path("/proc/self/status").read_text())[1])
"""


def peak_bytes_of_ranking(n_rows):
    random = np.random.default_rng(0)
    table = pl.DataFrame(random.standard_normal((n_rows, COLUMNS)))
    known = (pl.col("column_0") > 1) & (pl.int_range(pl.len()) < 1000)
    table = table.with_columns(known=pl.when(known).then(1))
    table.write_parquet("table.parquet", row_group_size=5000, compression="uncompressed")

    arguments = "rank table.parquet --label known --positive 1 --method samult --top 100 -o top.csv"
    # Each thread holds a block, so one thread makes the peak the same on every machine.
    one_thread = dict.fromkeys(("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    command = [sys.executable, "-c", RANK_AND_PRINT_PEAK, *arguments.split()]
    done = subprocess.run(command, env=os.environ | one_thread, capture_output=True, text=True)
    Path("table.parquet").unlink()
    assert done.returncode == 0, done.stderr
    assert pl.read_csv("top.csv").height == 100
    return 1024 * int(done.stdout.split()[-1])


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_seven_times_the_rows_take_no_more_memory():
    added_bytes = 8 * COLUMNS * (MANY_ROWS - FEW_ROWS)
    assert peak_bytes_of_ranking(MANY_ROWS) - peak_bytes_of_ranking(FEW_ROWS) < added_bytes / 4
