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


def percent(share: float) -> str:
    """Whole percents, with more digits where those would round to none or all."""
    if 0 < share < 0.0995:
        return f"{100 * share:.{min(1 - math.floor(math.log10(100 * share)), 6)}f}".rstrip("0").rstrip(".") + "%"
    return f"{math.floor(1000 * share) / 10}%" if 0.995 <= share < 1 else f"{share:.0%}"


def percent_range(figure: Estimate) -> str:
    return f"{percent(figure.value)} ({percent(figure.low)} to {percent(figure.high)})"


def auc_range(figure: Estimate) -> str:
    return f"{figure.value:.3f} ({figure.low:.3f} to {figure.high:.3f})"


def assumption(quality: Quality) -> str:
    if not quality.counts[P]:
        return "The figures assume that the known negatives are a random sample of all negatives."
    known = (
        "positives and negatives are random samples of their kinds"
        if quality.counts[N]
        else "positives are a random sample of all positives"
    )
    return f"The figures assume that the known {known}. Positives of another kind may rank low."


def auc_sentences(quality: Quality) -> list[str]:
    return [
        f"{'Out-of-fold AUC' if quality.out_of_fold else 'AUC'}, {PAIR_WORDS[name]}: {auc.value:.3f} "
        f"(95% interval {auc.low:.3f} to {auc.high:.3f})."
        for name, auc, _ in quality.comparisons()
    ]


def baseline_sentences(quality: Quality) -> list[str]:
    rivals = [(PAIR_WORDS[name], baseline) for name, _, baseline in quality.comparisons() if baseline]
    return [f"Logistic regression, {pair}: {auc_range(baseline)}." for pair, baseline in rivals]


def says_something(share: Estimate) -> bool:
    return share.high - share.low < 0.9


def lift(recall: Estimate, top: float) -> Estimate:
    """How many times more positives the top share of a list holds than as many random rows."""
    return recall.mapped(lambda found: found / top)


def share_sentences(quality: Quality, positive_share: float | None = None) -> list[str]:
    """What is known of the positive share, and what follows from it."""
    if quality.share_bound is None:
        return []
    bound = f"At most {percent(quality.share_bound)} of the unlabeled rows are positive (95% confidence)"
    lines = [f"{bound}; the true share may be far lower."] if quality.share_bound < 0.9 else []
    cases = [
        f"at {percent(share)} it is {auc_range(quality.true_auc(share))}" for share in quality.shares(positive_share)
    ]
    lines.append(f"The true AUC, against negatives only, depends on the share of positives: {'; '.join(cases)}.")
    return lines


def share_caution(quality: Quality, positive_share: float | None) -> list[str]:
    if positive_share is None or quality.share_bound is None or positive_share <= quality.share_bound:
        return []
    return [
        f"The given share of {percent(positive_share)} is above the bound of {percent(quality.share_bound)} that the "
        "labels allow, so the figures that use it are too high. Either it is wrong, or the known positives are easier "
        "to find than the others."
    ]


def target_sentences(quality: Quality, cut: Cut) -> list[str]:
    """What came of asking for a recall or a false discovery rate."""
    lines = []
    if cut.fdr is not None:
        lines.append(
            f"On average at most {percent(cut.fdr)} of the top {cut.size:,} rows are negative, if the known negatives "
            "are a random sample of all negatives."
            if cut.size
            else f"No row can be listed at a false discovery rate of {percent(cut.fdr)}. Allow a higher rate, or "
            "label more negatives at random."
        )
    if cut.target_recall is None or cut.size_range is None:
        return lines
    recall, known = cut.target_recall, quality.curve.sizes[P]
    if recall * (known + 1) > known + 1e-9:
        needed = (
            "No number could" if recall == 1 else f"That takes at least {math.ceil(recall / (1 - recall) - 1e-9):,}"
        )
        cause = f"{known:,.0f} known positives cannot support a recall of {percent(recall)}"
        return [f"{cause}, so every row is listed. {needed}."]
    return [
        f"Finding {percent(recall)} of the positives takes about {cut.size:,} rows "
        f"(95% interval {cut.size_range[0]:,} to {cut.size_range[1]:,})."
    ]


def recall_sentences(cut: Cut) -> list[str]:
    if cut.recall is None or cut.size == cut.rows or not says_something(cut.recall):
        return []
    times = lift(cut.recall, cut.size / cut.rows)
    return [
        f"The top {cut.size:,} of {cut.rows:,} should hold {percent_range(cut.recall)} of the positives: "
        f"{times.value:.1f} times ({times.low:.1f} to {times.high:.1f}) as many as picking at random."
    ]


def precision_sentences(cut: Cut) -> list[str]:
    # At a precision whose lowest value is 1, the top could not hold that many positives.
    cases = {share: figure for share, figure in cut.precision.items() if figure.low < 1 and says_something(figure)}
    if not cases or cut.size == cut.rows:
        return []
    listed = "; ".join(
        f"{percent_range(figure)} if the whole list is {percent(share)} positive" for share, figure in cases.items()
    )
    return [f"The share of positives among them is {listed}."]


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
            if audit.recall and says_something(audit.recall)
            else f"Recall is unknown, because {'too few' if audit.recall else 'none'} of the checks are positive.",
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
