"""The verdict, its evidence and the next step, in words that a manager can act on."""

from aucrank._evaluation.audit import Audit
from aucrank._evaluation.quality import Quality
from aucrank._evaluation.verdict import ReviewRecord, Verdict, measured_by_labels, n_labels
from aucrank._reporting.wording import percent, percent_range

TITLES = {
    Verdict.USEFUL: "Useful",
    Verdict.TOO_FEW_LABELS: "Too few labels to measure",
    Verdict.NO_BETTER_THAN_CHANCE: "No better than chance",
    Verdict.DOUBTFUL: "Doubtful",
}
_FEED_BACK = "label both the finds and the misses, and name those rows with --reviewed."
NEXT_STEPS = {
    Verdict.USEFUL: f"Check the list from the top, {_FEED_BACK}",
    Verdict.TOO_FEW_LABELS: f"Check the first rows, {_FEED_BACK}",
    Verdict.NO_BETTER_THAN_CHANCE: "Add more telling columns or more known positives, and run again.",
    Verdict.DOUBTFUL: "Settle the doubt and run again, or measure the list with `aucrank audit draw` before you act.",
}
_UNJUDGED = "The quality is unknown: judging needs at least 2 separate cases, not from a review, on each side."
BEFORE_REVIEW = "That is for the list before the review. What is left of it holds fewer positives near the top."
_CONTESTS = {
    "pu": "a known positive above an unlabeled row",
    "pn": "a known positive above a known negative",
    "un": "an unlabeled row above a known negative",
}


def grounds(verdict: Verdict, quality: Quality | None, review: ReviewRecord | None) -> str:
    """Why a list gets this verdict."""
    if review and review.is_below_chance:
        cause = (
            f"The review hit less often than the {percent(review.chance)} that picking at random should"
            if review.hit_rate.high < review.chance
            else "Among the reviewed rows, the positives ranked below the others"
        )
        return f"{cause}. Either the list is poor, or few positives are left in it."
    if verdict is Verdict.DOUBTFUL:
        return "The figures may be far too good, so do not rely on them."
    if quality is None:
        return "The review's finds ranked above its misses." if verdict is Verdict.USEFUL else _UNJUDGED
    if verdict is Verdict.TOO_FEW_LABELS:
        return f"{n_labels(quality):,} known cases cannot show whether the list works. It may still be good."
    if verdict is Verdict.NO_BETTER_THAN_CHANCE:
        how = "did worse than" if quality.auc.high < 0.5 else "could not be told apart from"
        return f"On rows that it had not seen, the ranking {how} a random order. Do not act on it."
    if not measured_by_labels(quality):
        return "The known cases alone could not show it, but together with the review they do."
    name, auc, _ = next(figures for figures in quality.comparisons() if figures[1].low > 0.5)
    return f"The ranking puts {_CONTESTS[name]} {percent(auc.value)} of the time, where chance would manage 50%."


def audit_grounds(verdict: Verdict, audit: Audit) -> str:
    hits = f"{percent(audit.precision.value)} of the top {audit.shortlist:,} rows are positive"
    if audit.recall is None or audit.positive_share is None or audit.shortlist == audit.rows:
        return f"About {hits}, but the checks cannot say what picking at random would give."
    chance = f"About {hits}, against {percent(audit.positive_share.value)} when picking at random"
    if verdict is Verdict.TOO_FEW_LABELS:
        return f"{chance}. More checks are needed to tell whether those differ."
    if audit.recall.high < audit.shortlist / audit.rows:
        return f"{chance}, so the list is worse than a random order. Do not act on it."
    return f"{chance}." if verdict is Verdict.USEFUL else f"{chance}. Do not act on this list."


def review_sentence(review: ReviewRecord) -> str:
    hit_rate = percent_range(review.hit_rate)
    return f"The review found {review.found:,} positives in {review.checked:,} checks, a hit rate of {hit_rate}."
