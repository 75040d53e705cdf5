"""Sentences on the labels: their entities, copies, periods and reviews."""

from collections.abc import Sequence

from aucrank._evaluation.quality import Quality
from aucrank._reporting.wording import auc_range, percent

_NAMED_SETS, _NAMED_ROWS = 3, 3

FADES_WITH_TIME = (
    "A model of the earlier labels does clearly worse on the later ones, so what marks a positive changes with time. "
    "Add recent labels."
)
RESTS_ON_NEGATIVES = (
    "The known positives rank above the known negatives, but not measurably above the unlabeled rows. Either those "
    "negatives are unlike the rest of the table, or most of the table is positive."
)


def unproven_in_other_times(outside: float) -> str:
    return (
        f"{percent(outside)} of the list is not from the known cases' period, and the later labels do not show "
        "that the ranking carries over. Add labels from other times."
    )


def ids_span_groups(group_column: str, id_column: str) -> str:
    return (
        f"The rows of one {id_column!r} have many values of {group_column!r}, so they could not all be held out "
        "together. Leave out --group, or give it a column that each ID has one value of."
    )


def copies(sets: Sequence[Sequence[str]]) -> list[str]:
    if not sets:
        return []
    shown = "; ".join(" and ".join(name[:40] for name in names[:_NAMED_ROWS]) for names in sets[:_NAMED_SETS])
    n_rows = sum(map(len, sets))
    lead = "for example " if len(sets) > _NAMED_SETS or max(map(len, sets)) > _NAMED_ROWS else ""
    return [
        f"{n_rows:,} labeled rows are copies or near copies of each other, and count as {len(sets):,} ({lead}{shown})."
    ]


def review_not_learned(n_rows: int) -> str:
    return (
        f"The {n_rows:,} reviewed rows are no random sample, so this method learns and is judged as if they were "
        "unlabeled. They stay off the list. --method auto can use their labels."
    )


def reviewed_without_label(count: int, *, hides_misses: bool) -> str:
    rate = "no hit rate can be given" if hides_misses else "do not count as checked"
    return (
        f"{count:,} reviewed IDs have no label, so they stay on the list, and {rate}. "
        "Label those that you found not to be positive as negatives."
    )


def review_falls_short(found: int, promised: float) -> str:
    return (
        f"By the figures, the review should have found at least about {promised:,.0f} positives, but it found "
        f"{found:,}. Either the list is poor, or few positives are left in it."
    )


def few_entities(column: str, rows: int, entities: int) -> str:
    return (
        f"The {rows:,} known cases have only {entities:,} {'value' if entities == 1 else 'values'} of {column!r} "
        "between them, and each counts once. Only labels for other values would help, or else a finer grouping."
    )


def rows_lack_group(column: str) -> str:
    return (
        f"Some labeled rows come without {column!r}, so they could not be held out together with their groups. "
        "Add that column to the list of labeled rows."
    )


def period_sentences(span: tuple[str, str], outside: float, quality: Quality | None) -> list[str]:
    """`outside` is the share of the unlabeled rows that lie outside the labeled periods."""
    lines = [f"The known cases, from {span[0]} to {span[1]}, were compared with rows of the same period."]
    if outside >= 0.1:
        lines[0] += f" The figures do not cover the {percent(outside)} of the list that is not from that period."
    if quality and quality.auc_forward:
        lines.append(
            f"Learning from the earlier labels, the AUC on the later ones is {auc_range(quality.auc_forward)}."
        )
    elif quality:
        lines.append("The labels are too few, or too close in time, to learn from the earlier and test on the later.")
    return lines
