"""The base class of the column kinds. All other code reaches a kind through it."""

import shlex
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable
from itertools import compress
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from aucrank._columns.cells import Cells, DistinctKeys, as_written, keys_of, shorten
from aucrank._columns.column_drift import ColumnDrift
from aucrank._columns.evidence import ColumnSurvey, ParsedKeys, SurveyedColumn
from aucrank._columns.parsed import ParsedColumn
from aucrank._columns.sql.features import SqlFeatures
from aucrank._columns.sql.query import Query
from aucrank._columns.traits import Facet, Finding
from aucrank._core.errors import InputError
from aucrank._core.layout import TextFeatures
from aucrank._core.threads import spans
from aucrank._core.types import Bools, Floats, Ints, Matrix

# How much lower some of the rows under explanation score with other cells in a column.
ScoreDrop: TypeAlias = Callable[[Ints, Cells], Floats]
# A cell's features that may not be zero: the place of each among the column's, and its value.
Entries: TypeAlias = list[tuple[int, float]]

# The value of a category's or a missing cell's indicator, beside numbers of unit variance. Saved models rely on it.
INDICATOR = 1.0
# The number of the facet that every kind has. A kind's own count from 0.
MISSING_FACET = -1
CLASS_OF_COLUMN_KIND: dict[str, type["Column"]] = {}


class Column(ABC):
    """A kind is a subclass that sets `kind` and `precedence`. Its instances are the fitted columns of a schema.

    They are saved with the model, so the subclass is a `record`, or else a `Quantity`.
    """

    name: str
    # The rows without a value in the table that the model was fitted on.
    missing: int
    # The kind's name, in --type and in messages.
    kind: str
    __dataclass_fields__: ClassVar[dict[str, Any]]
    # Kinds parse the cells, and are then offered the column, from the lowest precedence to the highest.
    precedence: ClassVar[int]
    # Whether --type can ask for the kind.
    selectable: ClassVar[bool] = True
    # Whether the features keep the order of the values.
    ordered: ClassVar[bool] = False
    # Whether a value is a moment, so that a range of values is a period.
    is_time: ClassVar[bool] = False
    # A pattern of keys that are meant as this kind but cannot be read, and the way to write them.
    near_miss: ClassVar[tuple[str, str] | None] = None
    # The field of `ColumnOptions` in which the user states the style.
    style_option: ClassVar[str] = ""
    # Nonzero features for each byte of a cell, which limits the rows that are encoded at once.
    features_per_byte: ClassVar[int] = 0
    # Whether a reason can say how common a cell is. If not, `explain` gives the reasons.
    has_traits: ClassVar[bool] = True
    # Whether it summarizes a table of events.
    is_summary: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls) and CLASS_OF_COLUMN_KIND.setdefault(cls.kind, cls) is not cls:
            raise TypeError(f"Two column kinds are named {cls.kind!r}.")

    @classmethod
    def survey_native(cls, series: pl.Series, sample: Ints | None) -> ColumnSurvey | None:
        """The survey of a block's column, if its data type is this kind's own. Other columns are parsed as text."""
        return None

    @classmethod
    def parse(cls, cells: DistinctKeys, forced: bool) -> ParsedKeys:
        """Judge each key by itself. The keys may come from several columns."""
        return ParsedKeys()

    @classmethod
    def sums(cls, keys: pl.Series, counts: Ints) -> dict[str, NDArray[Any]]:
        """Arrays to add up over the blocks, from the keys that one column has of this kind and the rows of each."""
        return {}

    @classmethod
    def sketches(cls, keys: pl.Series, counts: Ints) -> dict[str, Any]:
        """As `sums`, for summaries that have a method `merge`."""
        return {}

    @classmethod
    @abstractmethod
    def accepts(cls, survey: ColumnSurvey) -> bool:
        """Whether a column is of this kind, given that no earlier kind took it."""

    @classmethod
    def styles_shown(cls, survey: ColumnSurvey) -> set[str]:
        """The styles that a column's cells point to, which settle the table's other columns of this kind."""
        return set()

    @classmethod
    def is_identifier(cls, column: SurveyedColumn) -> bool:
        return False

    @classmethod
    @abstractmethod
    def fit(cls, column: SurveyedColumn) -> Self | str:
        """The fitted column, or the reason for leaving it out."""

    @classmethod
    def fit_last_resort(cls, column: SurveyedColumn) -> Self | str | None:
        """A second try at a column that was left out, when all of them were."""
        return None

    @property
    @abstractmethod
    def width(self) -> int:
        """The number of features."""

    def suffixes(self) -> list[str]:
        """What follows the column's name in the name of each feature."""
        return [f"_{place}" for place in range(self.width)]

    def with_missing(self, suffixes: Iterable[str]) -> list[str]:
        """These suffixes, and then that of the indicator of missing, if there is one."""
        return [*suffixes, *["_missing"] * (self.missing > 0)]

    @property
    def joint_features(self) -> int:
        """How many of the first features are one vector, which a model must neither cut short nor scale apart."""
        return 0

    def text_features(self, start: int) -> TextFeatures | None:
        """Where a text lies, given the column's first feature."""
        return None

    @property
    def reading_rules(self) -> Hashable:
        """All that `read` depends on. Columns that agree in it are read together."""
        return self.kind

    def restyled(self, style: str) -> Self:
        return self

    def read(self, series: pl.Series) -> Cells:
        return Cells(keys_of(series))

    def recall(self, parsed: ParsedColumn) -> Cells | None:
        """The values that `read` would give the texts, if the survey has found them already."""
        return None

    @abstractmethod
    def encode(self, cells: Cells, out: Floats | None = None) -> list[Matrix]:
        """The features in pieces, each a vector or a matrix. To save a copy, the first vector may be `out`."""

    def encode_one(self, cell: Any) -> Entries | None:
        """A short cut to what `read` and `encode` make of a Python value, to the last bit. None takes the long way."""
        return None

    def drift_flags(self, cells: Cells) -> Iterable[tuple[str, Bools]]:
        """The rows to count, by cause. For "unreadable" and "unseen", the first such cell is also kept, to quote."""
        return cells.flags.items()

    def misreadings(self, new: ColumnDrift, table_causes: set[str]) -> Iterable[str]:
        """Sentences that continue "Column 'x' ...". `table_causes` are the causes that any column has counted."""
        return ()

    def changes(self, new: ColumnDrift, fitted: int) -> Iterable[str]:
        """Sentences on how the new values differ from the `fitted` ones."""
        return ()

    def leak_rules(self, cells: Cells, positive: Bools) -> Iterable[Bools]:
        """Simple sets of rows, each drawn tightly around the positives."""
        return ()

    @abstractmethod
    def usual(self, rows: int) -> tuple[Cells, list[int]]:
        """Values that stand for the `rows` that the model was fitted on, and how many rows each stands for."""

    def facets(self, cells: Cells) -> list[Facet]:
        """The ways to look at cells for what known positives have in common. Saved models rely on their order."""
        return [Facet.of_labels(cells.values)]

    def all_facets(self, cells: Cells) -> dict[int, Facet]:
        missing = Facet.of_numbers(np.where(cells.missing, 0, np.nan), ordered=False)
        return dict(enumerate([missing, *self.facets(cells)], MISSING_FACET)) if self.has_traits else {}

    def argue(self, series: pl.Series, findings: list[list[Finding]], drop: ScoreDrop) -> list[str]:
        """The reason that each cell gives, from the traits that it has, of which the first is the strongest."""
        return [
            f"{self.name} is missing ({found.shares})"
            if found.facet == MISSING_FACET
            else f"{self.name} = {shorten(' '.join(cell.split()))} ({found.remark(self.describe(found, cell))})"
            for cell, (found, *_) in zip(as_written(series), findings, strict=True)
        ]

    def describe(self, found: Finding, cell: str) -> str:
        """Which values a trait stands for, if not just the cell's own."""
        return ""

    def explain(self, series: pl.Series, rows: int, drop: ScoreDrop) -> list[str]:
        """The reason that each cell gives in a model that has no traits."""
        return [
            f"{self.name} is missing ({as_in_rows(self.missing, rows)})"
            if key is None
            else f"{self.name} = {shorten(' '.join(cell.split()))} ({self.contrast(key, rows)})"
            for cell, key in zip(as_written(series), keys_of(series), strict=True)
        ]

    def contrast(self, key: str, rows: int) -> str:
        """What `explain` says of a cell, in brackets."""
        return "unlike the usual value"

    def sql_features(self, q: Query) -> SqlFeatures:
        """What `encode` gives, in SQL."""
        raise self.sql_refusal(f"is of the kind {self.kind}")

    def sql_refusal(self, cause: str) -> InputError:
        return InputError(
            f"Column {self.name!r} {cause}, which SQL cannot reproduce. "
            f"Fit again with --ignore {shlex.quote(self.name)}."
        )


def as_in_rows(count: int, rows: int) -> str:
    return f"as in {min(count / rows, 0.99):.0%} of rows" if 100 * count >= rows else "as in under 1% of rows"


def has_labels(name: str, keys: pl.Series, findings: list[list[Finding]], drop: ScoreDrop) -> list[str]:
    """Reasons that name a cell's two strongest traits, such as words, whose removal lowers the score."""
    texts, named = keys.fill_null("").to_list(), [list[Finding]() for _ in findings]
    trials = [(row, found) for row, own in enumerate(findings) for found in own if found.label]
    for batch in spans(len(trials), 2048):
        without = pl.Series([texts[row].replace(found.label, "") for row, found in trials[batch]])
        drops = drop(np.array([row for row, _ in trials[batch]]), Cells(without))
        for row, found in compress(trials[batch], drops > 0):
            named[row].append(found)
    # The strongest is named in any case, since words may matter only together.
    return [
        f"{name} is missing ({first.shares})"
        if first.facet == MISSING_FACET
        else f"{name} has " + " and ".join(f'"{shorten(found.label)}" ({found.shares})' for found in own[:2] or [first])
        for own, (first, *_) in zip(named, findings, strict=True)
    ]


def one_hot(codes: Ints, width: int, value: float) -> Matrix:
    """A CSR array with `value` at each row's code, and nothing where the code is negative."""
    hot = codes >= 0
    starts = np.concatenate([[0], np.cumsum(hot)]).astype(np.int32)
    return sparse.csr_array((np.full(starts[-1], value), codes[hot].astype(np.int32), starts), (len(codes), width))


def shared_with_a_positive(codes: Ints, positive: Bools) -> Bools:
    """The rows whose value another positive has. If a positive counted itself, any column of many values would leak."""
    return np.bincount(codes, positive)[codes] - positive > 0
