"""Two one-thread workers against one on the moments of a 200-column table, and the bytes that a fit sends.

Run as `python -m benchmarks.distributed`. Bytes are those over the loopback interface, so a value that the scheduler
relays counts twice, and other local traffic counts too.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import psutil

import aucrank
from aucrank._core.labels import N, P, U, group_totals
from aucrank._core.rows import Rows
from aucrank._distributed.connecting import connect
from aucrank._distributed.executors import Executor
from aucrank._distributed.source import PartitionedSource
from aucrank._training.moment_route import gather_moments
from benchmarks.cluster import running_cluster

WIDTH = 200


def write_table(folder: Path, n_parts: int, part_rows: int) -> tuple[list[partial[Iterator[Rows]]], np.ndarray]:
    """Parquet files of float32 with 0.1% P and 0.1% N. Returns a reader for each, and the groups' sizes."""

    def read(path: Path, start: int) -> Iterator[Rows]:  # Nested, so that it is sent to the workers by value.
        frame = pl.read_parquet(path)
        yield Rows(frame.drop("group").to_numpy(order="c"), frame["group"].to_numpy(), start=start)

    random, parts, counts = np.random.default_rng(0), [], np.zeros(3)
    for part in range(n_parts):
        groups = random.choice(np.array([P, N, U], dtype=np.int8), part_rows, p=[0.001, 0.001, 0.998])
        values = random.standard_normal((WIDTH, part_rows), dtype=np.float32)
        values[:10] += 0.5 * ((groups == P) | ((groups == U) & (random.random(part_rows) < 0.1)))
        path = folder / f"part-{part}.parquet"
        pl.DataFrame(values, orient="col").with_columns(group=groups).write_parquet(path, compression="uncompressed")
        parts.append(partial(read, path, part * part_rows))
        counts += group_totals(groups)
    return parts, counts


def time_moments(source: PartitionedSource, repeats: int) -> list[float]:
    """Seconds for each pass, after one that warms the workers up."""
    seconds = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        gather_moments(source, None, lambda rows: rows.groups)
        seconds.append(time.perf_counter() - start)
    return seconds[1:]


def loopback_bytes() -> int:
    return sum(card.bytes_sent for name, card in psutil.net_io_counters(pernic=True).items() if name.startswith("lo"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", type=int, default=16)
    parser.add_argument("--part-rows", type=int, default=50_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, running_cluster(0) as cluster:
        parts, counts = write_table(Path(folder), options.parts, options.part_rows)
        print(f"{counts.sum():,.0f} × {WIDTH} float32 in {len(parts)} parts, {counts.sum() * WIDTH * 4 / 1e6:,.0f} MB")

        def source(executor: Executor) -> PartitionedSource:
            return PartitionedSource(parts, counts, WIDTH, executor=executor)

        medians = []
        for n_workers in (1, 2):
            cluster.add_workers(1)
            with connect(cluster.address) as executor:
                seconds = time_moments(source(executor), options.repeats)
            medians.append(np.median(seconds))
            print(f"moments, {n_workers} worker(s): median {medians[-1]:.2f} s of {np.round(seconds, 2)}")
        print(f"speed-up: {medians[0] / medians[1]:.2f}")

        with connect(cluster.address) as executor:
            for model in (aucrank.SAMULT(alpha=1.0, gamma=0.5), aucrank.SAMULT(), aucrank.RankSVM(alpha=0.01)):
                sent, start = loopback_bytes(), time.perf_counter()
                model._fit_source(source(executor))
                print(f"{model!r}: {(loopback_bytes() - sent) / 1e6:,.0f} MB sent, {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    main()
