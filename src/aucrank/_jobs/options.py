"""What a user can ask of a job. Each field is the flag, and the argument of `aucrank.rank`, of the same name."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any

from aucrank._columns import ColumnOptions
from aucrank._core.errors import InputError
from aucrank._evaluation.cuts import Cut, cut_at_fdr, cut_at_recall, cut_at_top
from aucrank._evaluation.inputs import require_fraction
from aucrank._evaluation.quality import Quality
from aucrank._io.reading import ReadOptions

METHODS = ("auto", "samult", "sampura", "ranksvm", "k-hyperplane", "kernel", "boosted", "additive")
MOST_REASONS = 100
UNJUDGED = (
    "The quality is unknown: judging it needs at least 2 distinct rows, not from a review, in each of two groups. "
    "Label more rows."
)


@dataclass(frozen=True)
class Input:
    """A path or a data frame, and how to read its cells."""

    data: Any
    id: str | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)
    styles: ColumnOptions = field(default_factory=ColumnOptions)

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
    def from_lists(self) -> bool:
        return self.positives is not None or self.negatives is not None


@dataclass(frozen=True)
class Learning:
    method: str = "auto"
    ignore: Sequence[str] = ()
    types: Mapping[str, str] = field(default_factory=dict)
    seed: int = 0
    time_budget: float | None = None

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise InputError(f"--method is {self.method!r}. Give one of {', '.join(METHODS)}.")
        require_seed(self.seed)
        ColumnOptions(types=self.types)
        if self.time_budget is not None and self.method != "auto":
            raise InputError(f"--time-budget applies to --method auto only, not to {self.method}. Leave one out.")
        if self.time_budget is not None and not (
            isinstance(self.time_budget, Real) and 0 < self.time_budget < math.inf
        ):
            raise InputError(f"--time-budget is {self.time_budget!r}. Give a number of seconds above 0.")


@dataclass(frozen=True)
class Cutting:
    top: int | None = None
    recall: float | None = None
    fdr: float | None = None
    positive_share: float | None = None

    def __post_init__(self) -> None:
        if sum(value is not None for value in (self.top, self.recall, self.fdr)) > 1:
            raise InputError("A list has one cut. Give only one of --top, --recall and --fdr.")
        if self.top is not None:
            require_whole("--top", self.top, 1)
        for flag, value in (("--recall", self.recall), ("--fdr", self.fdr), ("--positive-share", self.positive_share)):
            if value is not None:
                require_fraction(flag, value, one=flag == "--recall")

    def require(self, counts: Sequence[float]) -> None:
        """Refuse before the work what these numbers of P, N and U cannot give."""
        positives, negatives, unlabeled = counts
        if self.recall is not None and not positives:
            raise InputError("--recall needs known positives. Label some, or use --top.")
        if self.fdr is not None and not (negatives and unlabeled):
            raise InputError(
                "--fdr needs unlabeled rows, and known negatives that were drawn at random. "
                "Label a random sample, or use --recall or --top."
            )
        if self.positive_share is not None and not (positives and unlabeled):
            raise InputError(
                "--positive-share applies only with both known positives and unlabeled rows. Leave it out."
            )

    def cut(self, quality: Quality | None, rows: int) -> Cut | None:
        if quality is None:
            if self.recall is not None or self.fdr is not None:
                raise InputError(f"--recall and --fdr rest on the quality. {UNJUDGED} Or use --top.")
            return None if self.top is None else Cut(min(int(self.top), rows), rows, None, {})
        if self.recall is not None:
            return cut_at_recall(quality, self.recall, rows, self.positive_share)
        if self.fdr is not None:
            return cut_at_fdr(quality, self.fdr, rows, self.positive_share)
        return None if self.top is None else cut_at_top(quality, int(self.top), rows, self.positive_share)


def require_seed(seed: object) -> None:
    require_whole("--seed", seed, 0, 2**31 - 1)


def require_reasons(count: object) -> None:
    require_whole("--reasons", count, 0, MOST_REASONS)


def require_whole(flag: str, value: Any, least: int, most: int | None = None) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= (most or math.inf):
        allowed = f"of at least {least}" if most is None else f"from {least} to {most:,}"
        raise InputError(f"{flag} is {value!r}. Give a whole number {allowed}.")
