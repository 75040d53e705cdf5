"""What a matrix of features does not show: which of its columns belong together."""

from dataclasses import dataclass

from aucrank._core.types import Ints


@dataclass(frozen=True, eq=False)
class TextFeatures:
    """The columns that one text fills."""

    terms: range
    # For each of those columns, a number that is the same for the same term in any other text.
    term_ids: Ints
    embedding: range = range(0)
    # The indicator of a missing text, if there is one.
    missing: int | None = None


@dataclass(frozen=True)
class Layout:
    # Runs of columns that are each one vector, such as an embedding.
    vectors: tuple[range, ...] = ()
    texts: tuple[TextFeatures, ...] = ()
    # The columns that summarize events. They vary together: all rows without events are alike in every one.
    summaries: tuple[int, ...] = ()
