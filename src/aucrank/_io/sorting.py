"""An external merge sort by score. polars' own sort keeps gigabytes in memory before it turns to the disk."""

import math
import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import polars as pl

from aucrank._core.errors import InputError
from aucrank._io.batching import batched_by_size
from aucrank._io.frame_store import FrameStore

# A run is as much as is sorted at once. The merge holds about one piece of each run.
RUN_BYTES = 2**26
PIECES_PER_RUN = 256
_KEY, _POSITION = _ORDER = ("sort key", "input position")


def best_first(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """The rows by falling score, with ties in input order and NaN last."""
    batches = batched_by_size(_keyed(frames), pl.DataFrame.estimated_size, RUN_BYTES)
    runs = (_sorted(batch, in_order=True) for batch in batches)
    first = list(islice(runs, 2))
    merged = first if len(first) < 2 else _merged(chain((first.pop(0) for _ in range(2)), runs))
    yield from (frame.drop(_ORDER) for frame in merged)


def _keyed(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    key, start = (-pl.col("score")).fill_nan(None).fill_null(math.inf).alias(_KEY), 0
    for frame in frames:
        yield frame.with_columns(key, pl.int_range(start, start + frame.height).alias(_POSITION))
        start += frame.height


def _sorted(frames: list[pl.DataFrame], *, in_order: bool = False) -> pl.DataFrame:
    """Rows that are `in_order` of position need only the one key, which is faster."""
    return pl.concat(frames, how="vertical_relaxed", rechunk=True).sort(
        _KEY if in_order else _ORDER, maintain_order=in_order
    )


def _merged(runs: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Load the runs' pieces in the order of their first rows. All rows before the next piece's first are final."""
    try:
        store = FrameStore()
        cut = (piece for run in runs for piece in run.iter_slices(run.height // PIECES_PER_RUN + 1))
        pieces = sorted((piece[_KEY][0], piece[_POSITION][0], store.put(piece)) for piece in cut)
    except OSError as error:
        raise InputError(
            f"Cannot sort in {tempfile.gettempdir()} ({error}). Free some space, set TMPDIR, or pass --top."
        ) from None
    waiting: list[pl.DataFrame] = []
    step = (PIECES_PER_RUN + len(pieces) // PIECES_PER_RUN) // 2
    pieces_then_end = [*pieces, (math.inf, math.inf, range(0))]
    for start in range(0, len(pieces), step):
        loaded = _sorted([*waiting, *(store.get(stored) for _, _, stored in pieces[start : start + step])])
        key, position, _ = pieces_then_end[min(start + step, len(pieces))]
        final = (loaded[_KEY] < key) | ((loaded[_KEY] == key) & (loaded[_POSITION] < position))
        yield loaded.filter(final)
        # A round trip through Arrow's format frees the text buffers of the rows that have left.
        waiting = [pl.read_ipc(loaded.filter(~final).write_ipc(None).getvalue())]
