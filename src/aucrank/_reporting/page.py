"""What a report shows. All text is plain text: the template escapes it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from aucrank._evaluation.cuts import Cut
from aucrank._evaluation.quality import Quality


@dataclass(frozen=True)
class Choice:
    """A model that was tried, its share of the final score and its own held-out AUC."""

    name: str
    weight: float
    auc: float | None = None


@dataclass(frozen=True)
class TopRow:
    id: str
    score: float
    reasons: Sequence[str] = ()


@dataclass(frozen=True)
class Page:
    title: str
    positives: int
    negatives: int
    unlabeled: int
    quality: Quality
    method: str
    # Sentences on what the method chose and why.
    method_notes: Sequence[str] = ()
    choices: Sequence[Choice] = ()
    # Each column's effect on the score, on any common scale that is not negative.
    importances: Mapping[str, float] = field(default_factory=dict)
    id_column: str = "row"
    # Best first.
    top_rows: Sequence[TopRow] = ()
    warnings: Sequence[str] = ()
    guesses: Sequence[str] = ()
    # The share of positives among the unlabeled rows, if the user gave one.
    positive_share: float | None = None
    # The cut that the user asked for, where the slider starts.
    cut: Cut | None = None

    @property
    def listed(self) -> int:
        """The length of the ranked list."""
        return self.unlabeled or self.positives + self.negatives
