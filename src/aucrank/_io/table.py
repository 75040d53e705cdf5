"""A table as the rest of aucrank sees it: named columns, read in blocks, from parts that stand alone."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

import polars as pl

from aucrank._core.types import Ints, Matrix
from aucrank._io.read_options import ReadOptions


@dataclass(frozen=True)
class Block:
    """Consecutive rows of a table.

    Cells of a text format are strings exactly as written; typed formats keep their types.
    """

    frame: pl.DataFrame
    # Where the block's i-th row stands in its file, for messages: "sales.csv, line 12".
    locate: Callable[[int], str]
    # The features of a LIBSVM file, as CSR that ends at the block's last feature. The frame holds only the label.
    sparse: Matrix | None = None
    # What the file itself suggests as the decimal mark, for columns whose own values leave it open.
    decimal_hint: str | None = None

    def column(self, name: str) -> pl.Series:
        return without_pattern(self.frame.get_column(name))


def without_pattern(column: pl.Series) -> pl.Series:
    """The column under a name that is safe to compute with. polars takes a name such as ^x$ for a pattern."""
    return column.alias(f"{column.name} ") if column.name.startswith("^") and column.name.endswith("$") else column


def locator(place: str, numbers: Sequence[int] | pl.Series) -> Callable[[int], str]:
    """A `Block.locate` for rows with these numbers in a place such as "sales.csv, line". It pickles."""
    return partial(_located, place, numbers)


def _located(place: str, numbers: Sequence[int] | pl.Series, row: int) -> str:
    return f"{place} {numbers[int(row)]}"


def kept_locator(locate: Callable[[int], str], kept: Ints | pl.Series) -> Callable[[int], str]:
    """A `Block.locate` for these rows of another block."""
    return partial(_located_kept, locate, kept)


def _located_kept(locate: Callable[[int], str], kept: Ints | pl.Series, row: int) -> str:
    return locate(int(kept[int(row)]))


def reading_threads() -> int:
    """How many blocks to parse at once. More would only wait for the one thread that fetches them."""
    return min(pl.thread_pool_size(), 3)


class Part(Protocol):
    """A piece of a table that any process can read by itself. It pickles small."""

    def blocks(self, columns: Sequence[str] | None = None) -> Iterator[Block]:
        """The part's rows in order, a bounded number at a time. Can be called again."""


@dataclass(frozen=True)
class Table:
    name: str
    columns: tuple[str, ...]
    parts: tuple[Part, ...]
    # What the reader had to guess, as sentences for the user.
    guesses: tuple[str, ...] = ()
    # The column that the format itself marks as the label.
    label_column: str | None = None
    # What the user said about the file. It also settles an ambiguous list of IDs.
    options: ReadOptions = field(default_factory=ReadOptions)
    # The number of cells, where the format states it. Text formats do not, and they are the slow ones to read again.
    cells: int | None = None
    # Columns that are there to be named, as IDs or labels, and that a fit does not learn from.
    not_features: tuple[str, ...] = ()
    # Columns of digits that the file declares to be categories.
    categories: tuple[str, ...] = ()
    # In a typed file, the columns of whole numbers, and all those that are not text.
    whole: frozenset[str] = frozenset()
    typed: frozenset[str] = frozenset()
    # Whether the format leaves out a column that has no value, so that its absence means blank cells.
    omits_blank_columns: bool = False
    # The job's other inputs that came from the same snapshot of a database, by the name or query that asked for them.
    siblings: Mapping[str, "Table"] = field(default_factory=dict)
    # What its rows are called, as its name suggests.
    noun: str | None = None

    def blocks(self, columns: Sequence[str] | None = None) -> Iterator[Block]:
        for part in self.parts:
            yield from part.blocks(columns)
