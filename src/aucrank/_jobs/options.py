"""What a user can ask of a job. Each field is the flag, and the argument of `aucrank.rank`, of the same name."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from aucrank._columns import ColumnOptions
from aucrank._core.arguments import read_count, read_flag, read_number, read_option
from aucrank._core.errors import InputError
from aucrank._io.databases.urls import is_url
from aucrank._io.reading import ReadOptions
from aucrank._io.writing import output_format
from aucrank._jobs.methods import METHODS
from aucrank._related.sources import RelatedOptions, as_of_text, named_sources

MOST_REASONS = 100


@dataclass(frozen=True)
class Input:
    """A path, a data frame or a database, and how to read its cells."""

    data: Any
    id: str | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)
    styles: ColumnOptions = field(default_factory=ColumnOptions)
    # Columns to copy into the list.
    keep: tuple[str, ...] = ()
    # Whether the list is written as RIS, which needs the whole records.
    as_ris: bool = False
    related: RelatedOptions = field(default_factory=RelatedOptions)

    @property
    def like(self) -> Any:
        """What decides the type of a result: the table, or else the first table of events, without its cells."""
        if self.data is not None:
            return self.data
        first = next(iter(self.related.sources.values()), None)
        return first.iloc[:0, :0] if first is not None and hasattr(first, "iloc") else None

    def keeping(self, keep: Any, output: str | None = None) -> "Input":
        as_ris = output is not None and not is_url(output) and output_format(output) == "ris"
        return replace(self, keep=column_names(keep), as_ris=as_ris)

    def with_events(self, related: Any, as_of: Any, ids: Any, times: Any) -> "Input":
        asked = RelatedOptions(named_sources(related), as_of_text(as_of), column_names(ids), column_names(times))
        return replace(self, related=asked)

    @staticmethod
    def of(
        data: Any, id: Any = None, decimal: str | None = None, date_order: str | None = None, **reading: Any
    ) -> "Input":
        if unknown := reading.keys() - {option.name for option in fields(ReadOptions)}:
            raise TypeError(f"Unexpected keyword argument {min(unknown)!r}.")
        styles = ColumnOptions(decimal=decimal, date_order=date_order)
        return Input(data, None if id is None else str(id), ReadOptions(**reading), styles)


@dataclass(frozen=True)
class LabelOptions:
    label: str | None = None
    positive: Any = None
    negative: Any = None
    unlabeled: Any = None
    positives: Any = None
    negatives: Any = None
    reviewed: Any = None

    def __post_init__(self) -> None:
        values = (self.label, self.positive, self.negative, self.unlabeled)
        if self.from_lists and any(value is not None for value in values):
            raise InputError(
                "The labels are given in two ways. Use either --label with --positive, --negative and --unlabeled, "
                "or the lists --positives and --negatives."
            )

    @property
    def is_given(self) -> bool:
        return any(value is not None for value in vars(self).values())

    @property
    def lists(self) -> list[tuple[str, Any]]:
        """Each with its flag."""
        return [("--positives", self.positives), ("--negatives", self.negatives), ("--reviewed", self.reviewed)]

    @property
    def from_lists(self) -> bool:
        return self.positives is not None or self.negatives is not None


@dataclass(frozen=True)
class Learning:
    method: str = "auto"
    ignore: Sequence[str] = ()
    types: Mapping[str, str] = field(default_factory=dict)
    seed: int = 0
    time_budget: float | None = None
    group: str | None = None
    time: str | None = None
    one_per_id: bool = False
    embed: str | None = None
    compact: bool = True

    def __post_init__(self) -> None:
        read_flag("compact", self.compact)
        read_option("--method", self.method, METHODS)
        require_seed(self.seed)
        ColumnOptions(types=self.types)
        if self.time_budget is not None and self.method != "auto":
            raise InputError(f"--time-budget applies to --method auto only, not to {self.method}. Leave one out.")
        if self.time_budget is not None:
            read_number("--time-budget", self.time_budget, also=", in seconds")


def column_names(names: Any) -> tuple[str, ...]:
    """One name, several, or None for none."""
    return () if names is None else tuple(map(str, [names] if isinstance(names, str | int) else names))


def embedding_name(embed: object) -> str | None:
    """A path object becomes absolute, so that it is never taken for a name on Hugging Face."""
    if isinstance(embed, os.PathLike):
        return str(Path(embed).expanduser().absolute())
    if embed is None or isinstance(embed, str):
        return embed
    raise InputError(f"embed is {embed!r:.60}. Give a model's folder, or a name such as 'Xenova/all-MiniLM-L6-v2'.")


def require_seed(seed: object) -> None:
    read_count("--seed", seed, least=0, most=2**31 - 1)


def require_reasons(count: object) -> None:
    read_count("--reasons", count, least=0, most=MOST_REASONS)
