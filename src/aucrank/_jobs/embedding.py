"""The pass that embeds a table's texts. The later passes then find every vector in the cache."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from aucrank._columns import Inference, Schema
from aucrank._columns.embedding import embedded_columns, with_embeddings
from aucrank._core.threads import one_blas_thread, spans
from aucrank._jobs.progress import Progress, progress_bar
from aucrank._jobs.running import Runner
from aucrank._jobs.segments import Segment

# Between two moves of the progress bar.
_ROWS_PER_THREAD = 16


def embedded(runner: Runner, segments: Sequence[Segment], inference: Inference, model_name: str | None) -> Inference:
    """What --embed makes of a table's columns."""
    if model_name is not None:
        with _with_bar(runner) as shown:
            shown.progress.begin("Getting the embedding model")
            inference = with_embeddings(inference, model_name)
            embed_texts(shown, segments, inference.schema)
    return inference


def embed_texts(runner: Runner, segments: Sequence[Segment], schema: Schema) -> None:
    """Any pass embeds what the cache lacks, but this one shows its progress, uses every core and stops at Ctrl-C."""
    if not embedded_columns(schema):
        return
    segments = [replace(segment, tick=None) for segment in segments]
    with _with_bar(runner) as shown:
        follow = shown.follow("Embedding the texts", list(runner.executor.map(_count_rows, segments)))
        list(runner.executor.map(partial(_embed_segment, schema, shown.tick), segments, follow))


def _count_rows(segment: Segment) -> int:
    return sum(map(len, segment.batches())) if segment.size is None else segment.size


def _embed_segment(schema: Schema, tick: Callable[[int], None] | None, segment: Segment) -> None:
    texts = replace(schema, columns=(columns := tuple(embedded_columns(schema))))
    with one_blas_thread() as threads:
        step = threads * _ROWS_PER_THREAD
    for batch in segment.batches():
        read = texts.read(batch.block)
        for rows in spans(len(batch), step):
            for column, cells in zip(columns, read, strict=True):
                column.vectors(cells[rows])
            if tick is not None:
                tick(rows.stop - rows.start)


@contextmanager
def _with_bar(runner: Runner) -> Iterator[Runner]:
    """A call from Python shows no other progress, but this step can take hours."""
    if type(runner.progress) is not Progress:
        yield runner
        return
    with progress_bar() as progress:
        yield replace(runner, progress=progress)
