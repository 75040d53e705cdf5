"""The figures in plain words, each with its assumption."""

import math

from aucrank._core.labels import N, P
from aucrank._evaluation.audit import Audit
from aucrank._evaluation.cuts import Cut
from aucrank._evaluation.intervals import Estimate
from aucrank._evaluation.quality import Quality

PAIR_WORDS = {
    "pu": "known positives against unlabeled rows",
    "pn": "known positives against known negatives",
    "un": "unlabeled rows against known negatives",
}
_CONTESTS = {
    "pu": "a known positive above an unlabeled row",
    "pn": "a known positive above a known negative",
    "un": "an unlabeled row above a known negative",
}


def percent(share: float) -> str:
    """Whole percents, with more digits where those would round to none or all."""
    if 0 < share < 0.0995:
        return f"{100 * share:.{min(1 - math.floor(math.log10(100 * share)), 6)}f}".rstrip("0").rstrip(".") + "%"
    return f"{math.floor(1000 * share) / 10}%" if 0.995 <= share < 1 else f"{share:.0%}"


def percent_range(figure: Estimate) -> str:
    return f"{percent(figure.value)} ({percent(figure.low)} to {percent(figure.high)})"


def auc_range(figure: Estimate) -> str:
    return f"{figure.value:.3f} ({figure.low:.3f} to {figure.high:.3f})"


def verdict(quality: Quality) -> str:
    """One sentence on whether the ranking works."""
    if quality.learned:
        name, auc, _ = next(figures for figures in quality.comparisons() if figures[1].low > 0.5)
        return f"The ranking puts {_CONTESTS[name]} {percent(auc.value)} of the time, where chance would manage 50%."
    if quality.auc.high < 0.5:
        return "Nothing was learned: on rows that it had not seen, the ranking did worse than chance."
    return "Nothing was learned: the ranking cannot be told apart from a random order."


def assumption(quality: Quality) -> str:
    if not quality.counts[P]:
        return "The figures assume that the known negatives are a random sample of all negatives."
    known = (
        "positives and negatives are random samples of their kinds"
        if quality.counts[N]
        else ("positives are a random sample of all positives")
    )
    return (
        f"The figures are for rows like the known ones: they assume that the known {known}. "
        "Positives of another kind may rank low, and only an audit would show it."
    )


def sentences(quality: Quality, positive_share: float | None = None) -> list[str]:
    """The whole account, for the terminal."""
    lines = [verdict(quality)]
    for name, auc, baseline in quality.comparisons():
        rival = f" Logistic regression: {auc_range(baseline)}." if baseline else ""
        lines.append(
            f"{'Out-of-fold AUC' if quality.out_of_fold else 'AUC'}, {PAIR_WORDS[name]}: {auc.value:.3f} "
            f"(95% interval {auc.low:.3f} to {auc.high:.3f}).{rival}"
        )
    return [*lines, *share_sentences(quality, positive_share), assumption(quality)]


def share_sentences(quality: Quality, positive_share: float | None = None) -> list[str]:
    """What is known of the positive share, and what follows from it."""
    if quality.share_bound is None or not quality.learned:
        return []
    lines = [
        f"At most {percent(quality.share_bound)} of the unlabeled rows are positive (95% confidence); "
        "the true share may be far lower."
        if quality.share_bound < 1
        else "The labels set no limit on the share of unlabeled rows that are positive."
    ]
    cases = [
        f"at {percent(share)} it is {auc_range(quality.true_auc(share))}" for share in quality.shares(positive_share)
    ]
    lines.append(f"The true AUC, against negatives only, depends on that share: {'; '.join(cases)}.")
    if positive_share is not None and positive_share > quality.share_bound:
        lines.append(
            f"The given share of {percent(positive_share)} is above that bound, so the figures that use it are too "
            "high. Either it is wrong, or the known positives are easier to find than the others."
        )
    return lines


def cut_sentences(quality: Quality, cut: Cut) -> list[str]:
    """What to expect above a cut."""
    lines = []
    if cut.fdr is not None:
        lines.append(
            f"On average at most {percent(cut.fdr)} of the top {cut.size:,} rows are negative, if the known negatives "
            "are a random sample of all negatives."
            if cut.size
            else f"No row can be listed at a false discovery rate of {percent(cut.fdr)}. Allow a higher rate, or "
            "label more negatives at random."
        )
    if cut.target_recall is not None and cut.size_range is not None:
        lines.append(
            f"Finding {percent(cut.target_recall)} of the positives takes about {cut.size:,} rows "
            f"(95% interval {cut.size_range[0]:,} to {cut.size_range[1]:,})."
        )
    if cut.recall is not None:
        lines.append(
            f"The top {cut.size:,} of {cut.rows:,} rows hold {percent_range(cut.recall)} of the positives that are "
            "like the known ones."
        )
        cases = "; ".join(
            f"at {percent(share)} it is {percent_range(figure)}"
            if figure.low < 1
            else f"{percent(share)} is too high a share to fit that recall"
            for share, figure in cut.precision.items()
        )
        lines.append(f"Their precision depends on the list's share of positives: {cases}.")
    return lines


def audit_sentences(audit: Audit) -> list[str]:
    """The result of an audit, for the terminal."""
    lines = [
        f"{audit.checked:,} rows were checked. Ranges are 95% intervals. They assume that the checks are right, and "
        "nothing about the known positives.",
        f"Precision: {percent_range(audit.precision)} of the top {audit.shortlist:,} rows are positive.",
    ]
    if audit.positive_share is None:
        lines.append(f"Recall and the positive share are unknown: no check covers {audit.unseen:,} rows of the list.")
    else:
        lines += [
            f"Recall: the top {audit.shortlist:,} rows hold {percent_range(audit.recall)} of the list's positives."
            if audit.recall
            else "Recall is unknown, because no checked row is positive.",
            f"Positive share: {percent_range(audit.positive_share)} of all {audit.rows:,} rows are positive.",
        ]
    if audit.missed:
        lines.append(
            f"Checked positives below the shortlist: {audit.missed:,}. See whether they have something in common."
        )
    if audit.skipped:
        lines.append(
            f"Rows skipped or removed: {audit.skipped:,}. The intervals allow for each being positive or negative; "
            "check them to narrow the intervals."
        )
    if audit.not_reached:
        lines.append(f"Rows left at the end of the sheet: {audit.not_reached:,}. They count as never drawn.")
    return lines
