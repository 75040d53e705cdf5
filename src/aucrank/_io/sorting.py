"""Rows in order of score, in memory that does not grow with their number."""

import itertools
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from aucrank._core.errors import InputError

RUN_BYTES = 2**26
# How many runs are merged at once. Each is read in pieces of that share of a run.
FAN_IN = 32


def best_first(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """The rows by falling score, with ties in input order and NaN last."""
    batches = _sorted_batches(frames)
    start = list(itertools.islice(batches, 2))
    if len(start) < 2:
        yield from start
        return
    piece_rows = max(1, start[0].height // FAN_IN)
    with tempfile.TemporaryDirectory(prefix="aucrank-") as scratch:
        paths = (Path(scratch, f"{number}.arrow") for number in itertools.count())
        runs = [_spill([start.pop(0)], piece_rows, paths) for _ in range(2)]
        runs += (_spill([batch], piece_rows, paths) for batch in batches)
        while len(runs) > FAN_IN:
            groups = [runs[first : first + FAN_IN] for first in range(0, len(runs), FAN_IN)]
            runs = [_spill(_merged(group), piece_rows, paths) for group in groups]
        yield from _merged(runs)


def _key(frame: pl.DataFrame) -> pl.Series:
    return (-frame["score"].cast(pl.Float64)).fill_nan(None).fill_null(float("inf"))


def _sorted(frames: list[pl.DataFrame]) -> pl.DataFrame:
    frame = pl.concat(frames, how="vertical_relaxed", rechunk=True)
    return frame[_key(frame).to_numpy().argsort(kind="stable")]


def _sorted_batches(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    held, size = [], 0.0
    for frame in frames:
        held.append(frame)
        size += frame.estimated_size()
        if size >= RUN_BYTES:
            yield _sorted(held)
            held, size = [], 0
    if held:
        yield _sorted(held)


def _spill(frames: Iterable[pl.DataFrame], piece_rows: int, paths: Iterator[Path]) -> list[Path]:
    run = []
    for frame in frames:
        for piece in frame.iter_slices(piece_rows):
            run.append(next(paths))
            try:
                piece.write_ipc(run[-1], compression="lz4")
            except (OSError, pl.exceptions.ComputeError) as error:
                raise InputError(
                    f"Cannot sort in {run[-1].parent} ({error}). Free some space, set TMPDIR, or pass --top."
                ) from None
    return run


def _take(path: Path) -> pl.DataFrame:
    frame = pl.read_ipc(path.read_bytes())
    path.unlink()
    return frame


def _merged(runs: list[list[Path]]) -> Iterator[pl.DataFrame]:
    """Repeatedly give out the loaded rows that no row still on disk can precede."""
    runs = [run for run in runs if run]
    loaded = [_take(run.pop(0)) for run in runs]
    low = max((frame.height for frame in loaded), default=0)
    while any(runs):
        for i, run in enumerate(runs):
            if run and loaded[i].height < low:
                loaded[i] = pl.concat([loaded[i], _take(run.pop(0))])
        keys = [_key(frame).to_numpy() for frame in loaded]
        bound, owner = min(((keys[i][-1], i) for i, run in enumerate(runs) if run), default=(float("inf"), len(runs)))
        cuts = [int(key.searchsorted(bound, "right" if i <= owner else "left")) for i, key in enumerate(keys)]
        yield _sorted([frame.head(cut) for frame, cut in zip(loaded, cuts, strict=True)])
        loaded = [frame.slice(cut) for frame, cut in zip(loaded, cuts, strict=True)]
    if any(frame.height for frame in loaded):
        yield _sorted(loaded)
