"""What AutoRanker chose and why: the records behind `selection_`, and their sentences."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from aucrank._core.labels import GROUP_NAMES
from aucrank._core.records import record
from aucrank._reporting.compaction import Compaction

_NAMED_MEMBERS = 4


@record("blend_member")
class Member:
    family: str
    # Its share of the blend.
    weight: float
    # The held-out AUC of its best candidate. Being a best, it is a little optimistic.
    auc: float | None


@record("review")
class ReviewedLabels:
    """Labels that came from reviewing a list. Unless `declared`, `positives` counts those that may have."""

    declared: bool
    positives: int
    negatives: int

    def sentence(self) -> str:
        if self.declared:
            return (
                f"{self.positives:,} positive and {self.negatives:,} negative labels came from a review, so they are "
                "no random sample. The model learns from them. The figures do not: they count those rows as "
                "unlabeled, and describe the whole list as it would be without the review."
            )
        return (
            f"The {self.negatives:,} negatives score too high to be a random sample, as after reviewing the top of a "
            f"list. They count as unlabeled, and support no false discovery rate. {self.positives:,} positives that "
            "such a review may have found count for less and are left out of the figures, which therefore describe "
            "only the rest of the list. Declare which labels came from the review to get figures for all of it."
        )


@record("selection")
class Selection:
    """The families that were tried, the heaviest first, and the evidence that they were weighed on."""

    members: tuple[Member, ...]
    # 0 where too few distinct rows are labeled to hold any out.
    n_folds: int
    # The rows of P, N and U that were used, and that there are.
    sampled: tuple[int, ...]
    counts: tuple[int, ...]
    skipped: tuple[str, ...] = ()
    review: ReviewedLabels | None = None
    # Whether known positives far outnumber unlabeled rows at the top, as a review with no negatives would leave them.
    top_is_known: bool = False
    # None where no compact model was asked for.
    compaction: Compaction | None = None

    def sentences(self) -> list[str]:
        return [
            *blend_sentences(self.members),
            *self.details(),
            *self.notes(),
        ]

    def details(self) -> list[str]:
        compact = [self.compaction.sentence()] if self.compaction and self.compaction.delivered else []
        return [*compact, *filter(None, [sampling_note(self.sampled, self.counts)])]

    def notes(self) -> list[str]:
        """What every reader of the figures should know."""
        notes = [f"The time budget left no room for: {', '.join(self.skipped)}."] if self.skipped else []
        if self.compaction and not self.compaction.delivered:
            notes.append(self.compaction.sentence())
        if self.review and self.review.declared:
            notes.append(self.review.sentence())
        if self.top_is_known:
            notes.append(
                "The top of the ranking holds few unlabeled rows beside the known positives. Either most positives "
                "are known already, or some were found by reviewing a list. In that case the figures are too good: "
                "declare which labels came from the review."
            )
        return notes

    def warnings(self) -> list[str]:
        """What `fit` also warns of."""
        return [self.review.sentence()] if self.review and not self.review.declared else []

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def blend_sentences(members: Sequence[Member]) -> list[str]:
    return [_weights(members), _evidence(members)] if members else []


def _weights(members: Sequence[Member]) -> str:
    used = [member for member in members if member.weight > 0]
    named = [f"{member.family} {member.weight:.0%}" for member in used[:_NAMED_MEMBERS]]
    if rest := used[_NAMED_MEMBERS:]:
        named.append(f"{len(rest)} more {sum(member.weight for member in rest):.0%}")
    return f"The model blends {len(used)} of the {len(members)} families tried: {', '.join(named)}."


def _evidence(members: Sequence[Member]) -> str:
    if members[0].auc is None:
        return (
            "The weights are defaults and the quality is unknown: judging needs at least 2 distinct rows in each "
            "of two groups. Label more rows."
        )
    aucs = {member.family: member.auc for member in members if member.auc is not None}
    best, worst = max(aucs, key=aucs.__getitem__), min(aucs, key=aucs.__getitem__)
    others = f", against {aucs[worst]:.3f} for {worst}" if worst != best else ""
    return (
        f"Weights follow held-out scores (AUC {aucs[best]:.3f} for {best}{others}), and stay "
        "spread where the labels are too few to tell families apart."
    )


def sampling_note(sampled: Iterable[float], counts: Iterable[float]) -> str:
    """Says how many rows of P, N and U were used. It is empty if all were."""
    sizes = zip(sampled, counts, GROUP_NAMES, strict=True)
    cut = [f"{used:,.0f} of the {count:,.0f} {name} rows" for used, count, name in sizes if used < count]
    return f"Tuning and the figures used a uniform sample: {' and '.join(cut)}." if cut else ""
