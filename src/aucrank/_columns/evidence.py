"""What a survey learns of one column. Each kind parses the cells, and the outcome is summed over the blocks."""

import re
import shlex
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Protocol, Self, TypeVar

from numpy.typing import NDArray

from aucrank._columns.sketches import Tally, ValueHistogram
from aucrank._core.types import Bools, Floats

EXAMPLES = 3
_IDENTIFIER_NAME = re.compile(
    r"(?i:(^|[\W_])(id|key|index|idx|row|no|nr|number|rownum|rowid|rownumber)$|^id[\W_]|^unnamed|^$)|[a-z](ID|Id|Key|No)$"
)


class _Mergeable(Protocol):
    def merge(self, other: Self) -> Self: ...


M = TypeVar("M", bound=_Mergeable)


def merge_by_name(left: dict[str, M], right: dict[str, M]) -> dict[str, M]:
    return left | {name: left[name].merge(item) if name in left else item for name, item in right.items()}


def is_named_like_identifier(name: str) -> bool:
    return _IDENTIFIER_NAME.search(name) is not None


@dataclass(frozen=True)
class ParsedKeys:
    """What one kind makes of some keys. Every array has an entry for each key."""

    # Facts to count. Keys that have the trait "claimed" are of this kind, and later kinds do not see them.
    # Those that are "shared" are read as this kind too, but later kinds do see them.
    traits: dict[str, Bools] = field(default_factory=dict)
    # The values under each style, such as a decimal mark or a date order, with NaN where it does not fit.
    readings: dict[str, Floats] = field(default_factory=dict)


@dataclass(frozen=True)
class Evidence:
    """One kind's `ParsedKeys` of one column, summed over its rows."""

    counts: Counter[str] = field(default_factory=Counter)
    # By style. Cells that the file itself types need no style, and are under "native".
    histograms: dict[str, ValueHistogram] = field(default_factory=dict)
    # The alphabetically first keys that are "claimed" and that are "ambiguous", for messages.
    examples: dict[str, list[str]] = field(default_factory=dict)
    # Whatever else the kind adds up, from `Column.sums`.
    sums: dict[str, NDArray[Any]] = field(default_factory=dict)
    # And whatever it merges, from `Column.sketches`.
    sketches: dict[str, Any] = field(default_factory=dict)

    def merge(self, other: "Evidence") -> "Evidence":
        examples = {
            trait: sorted({*self.examples.get(trait, ()), *other.examples.get(trait, ())})[:EXAMPLES]
            for trait in self.examples | other.examples
        }
        sums = self.sums | {name: total + self.sums.get(name, 0) for name, total in other.sums.items()}
        histograms = merge_by_name(self.histograms, other.histograms)
        sketches = merge_by_name(self.sketches, other.sketches)
        return Evidence(self.counts + other.counts, histograms, examples, sums, sketches)

    def values(self, style: str | None = None) -> ValueHistogram:
        """The natively typed values, together with the text as read in `style`."""
        native = self.histograms.get("native") or ValueHistogram()
        return self.histograms[style].merge(native) if style in self.histograms else native


@dataclass(frozen=True)
class ColumnSurvey:
    filled: int
    # By kind. Keys that no kind claims are under "other".
    evidence: dict[str, Evidence]
    tally: Tally = field(default_factory=Tally)

    def merge(self, other: "ColumnSurvey") -> "ColumnSurvey":
        evidence = merge_by_name(self.evidence, other.evidence)
        return ColumnSurvey(self.filled + other.filled, evidence, self.tally.merge(other.tally))

    def of(self, kind: str) -> Evidence:
        return self.evidence.get(kind) or Evidence()

    def strays(self, kind: str) -> tuple[int, list[str]]:
        """How many cells of text are not of this kind, and the first few of them."""
        others = [evidence for name, evidence in self.evidence.items() if name != kind]
        examples = sorted(key for evidence in others for key in evidence.examples.get("claimed", ()))
        return sum(evidence.counts["claimed"] for evidence in others), examples[:EXAMPLES]

    def is_unique(self) -> bool:
        """Whether each row has a key of its own. Pairs count too, since a table may hold every row twice."""
        if self.filled >= 30 and self.tally.share_seen_at_most(2) > 0.95:
            return True
        return self.filled >= 5 and self.tally.share_seen_at_most(1) == 1


@dataclass(frozen=True)
class SurveyedColumn:
    """All that a kind fits a column from, and the lists to which it adds what the user should hear."""

    name: str
    survey: ColumnSurvey
    rows: int
    # Whether --type chose the kind.
    forced: bool
    # The user's style, the styles that the table's columns of this kind show, and the file's own decimal marks.
    stated_style: str | None
    table_styles: set[str]
    decimal_hints: frozenset[str]
    # A guess continues "Column 'x' ...", and a warning is whole sentences.
    guesses: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def missing(self) -> int:
        return self.rows - self.survey.filled

    def type_flag(self, kind: str) -> str:
        return f"--type {shlex.quote(f'{self.name}={kind}')}"
