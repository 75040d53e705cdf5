"""Whether the evidence earns probabilities, and what they then assume. The wrapper and the commands share it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from aucrank._core.errors import InputError, warn
from aucrank._core.labels import GROUPS, N, P, U
from aucrank._core.types import Bools, Floats, Hashes, Ints
from aucrank._evaluation.calibration import Calibration, carry_over, fit_curve
from aucrank._evaluation.intervals import LEVEL, Estimate, ScoredGroup, auc_interval, share_bounds
from aucrank._evaluation.mixture import mixture_share
from aucrank._evaluation.quality import OutOfFold, assess
from aucrank._reporting.wording import percent, percent_range

# The level at which the labels are said to contradict what the user has stated.
_CHECK_LEVEL = 0.995
# An estimated share is used only if its interval keeps its odds within this factor.
_MOST_DOUBT = 2
_FEW_LABELS = 20
# Odds that are off by this factor move a probability by up to 0.035.
_NOTICEABLE = 1.15


@dataclass(frozen=True)
class Remedies:
    """How the caller's user states a share, declares the labels one random sample, and brings an audit."""

    share: str
    random_labels: str
    audit: str

    def refusal(self, cause: str, *, has_negatives: bool = False) -> InputError:
        declare = f"If the labeled rows are one random sample of all rows, pass {self.random_labels}. Otherwise give"
        first = declare if has_negatives else "Give"
        return InputError(
            f"Probabilities need the share of positives, and {cause}. {first} the share with {self.share}, label more "
            f"rows drawn at random, or {self.audit}."
        )


@dataclass(frozen=True)
class HeldOut:
    """Rows with scores from models that did not learn from them. Each group is a uniform sample of its kind."""

    groups: Ints
    scores: Floats
    weights: Floats
    # Equal for rows that count once as evidence.
    clusters: Hashes | None = None

    @staticmethod
    def of(found: OutOfFold | None) -> "HeldOut":
        if found is None:
            raise InputError(
                "Probabilities rest on held-out scores, which need at least 2 distinct rows in each of two groups. "
                "Label more rows."
            )
        weights = np.ones(len(found.scores)) if found.weights is None else found.weights
        return HeldOut(found.groups, found.scores, weights, found.clusters)

    @cached_property
    def sides(self) -> dict[int, ScoredGroup]:
        members = {group: self.member(group) for group in GROUPS if self.member(group).any()}
        return {
            group: ScoredGroup.of(
                self.scores[rows], self.weights[rows], None if self.clusters is None else self.clusters[rows]
            )
            for group, rows in members.items()
        }

    def member(self, group: int) -> Bools:
        return np.asarray((self.groups == group) & (self.weights > 0))

    def weighted(self, totals: dict[int, float]) -> Floats:
        """The rows' weights, scaled so that these groups have these totals. Other groups get none."""
        weights = np.zeros(len(self.groups))
        for group, total in totals.items():
            weights[self.member(group)] = total * self.sides[group].shares
        return weights


def require_evidence(counts: Floats, share: float | None, remedies: Remedies) -> None:
    """Refuse what the numbers of P, N and U already rule out, before any work."""
    if share is None and not (counts[P] and counts[N]):
        absent = "negative" if counts[P] else "positive"
        raise remedies.refusal(f"labels without a {absent} cannot show it")


def calibrate(
    held: HeldOut,
    final_scores: Floats,
    scale: tuple[float, float] | None,
    counts: Floats,
    *,
    share: float | None,
    random_labels: bool,
    remedies: Remedies,
) -> Calibration:
    """From out-of-fold scores.

    Args:
        final_scores: Of the same rows, by the model that has learned from all of them.
        scale: That model's mean and deviation on the rows on which each fold's were made 0 and 1. None for the blend,
            whose scores, and those of its compact model, differ from the held-out ones only by their mean.
        counts: The full sizes, or weights, of P, N and U.
    """
    sides = held.sides
    if counts[N] and (N not in sides or (U in sides and auc_interval(sides[N], sides[U], out_of_fold=True).low > 0.5)):
        raise InputError(
            "The known negatives score higher than random ones would, as those from a review do, so they cannot give "
            f"probabilities. Instead, {remedies.audit}."
        )
    share, basis, assumption = _share(held, counts, share, random_labels, remedies)
    # A model may have its rows by heart, and then their own scores say little of new rows.
    centre, spread = scale or (final_scores.mean(), 1)
    as_new = centre + spread * held.scores
    # The list is pictured by the unlabeled rows, unless they are the fewer and the labeled ones are worth more.
    mixed = 1 / (share**2 / sides[P].size + (1 - share) ** 2 / sides[N].size) if P in sides and N in sides else 0
    if U in sides and (counts[U] >= counts[P] + counts[N] or sides[U].size >= mixed):
        listed = held.weighted({U: 1})
    else:
        listed, final_scores = held.weighted({P: share, N: 1 - share}), as_new
    calibration = Calibration(*_fitted(held, listed, share, final_scores), share, basis, assumption)
    calibration = _noted(
        calibration,
        float(listed @ calibration.probabilities(as_new)),
        "The model has its own rows partly by heart, so the probabilities of other rows will average about {}.",
    )
    return calibration if basis == "labels" else with_note_on_new_rows(calibration, counts)


def with_note_on_new_rows(calibration: Calibration, counts: Floats) -> Calibration:
    """Known rows that were taken out of a table leave a list that is unlike the next table."""
    whole = float((counts[P] + calibration.positive_share * counts[U]) / counts.sum())
    fault = "low" if whole > calibration.positive_share else "high"
    note = "With the known rows, {} of the table is positive, so on new rows like it the probabilities are too "
    return _noted(calibration, whole, f"{note}{fault}.") if counts[U] else calibration


def _noted(calibration: Calibration, share: float, note: str) -> Calibration:
    """The `note` on another `share` joins the assumption, if that is far enough from the list's to matter."""
    if abs(special.logit(share) - special.logit(calibration.positive_share)) < np.log(_NOTICEABLE):
        return calibration
    return replace(calibration, assumption=f"{calibration.assumption} {note.format(percent(share))}")


def calibrate_on_audit(checked: HeldOut, share: Estimate | None = None) -> Calibration:
    """From the final model's scores of checked rows, each with the number of rows that it stands for as its weight."""
    if set(checked.sides) != {P, N}:
        raise InputError("Probabilities need both positives and negatives among the checked rows. Check more rows.")
    value = float(checked.weights[checked.groups == P].sum() / checked.weights.sum())
    shown = percent(value) if share is None else percent_range(Estimate(value, share.low, share.high))
    assumption = (
        f"The probabilities rest on an audit of {len(checked.groups):,} rows, by which {shown} of the list is "
        "positive. They assume that those rows were drawn at random and checked rightly."
    )
    listed = checked.weighted({P: value, N: 1 - value})
    return Calibration(*_fitted(checked, listed, value, checked.scores), value, "audit", assumption)


def _fitted(held: HeldOut, listed: Floats, share: float, final_scores: Floats) -> tuple[Floats, Floats, float, float]:
    sizes = {group: side.size for group, side in held.sides.items() if group != U}
    if round(scarcest := min(sizes.values())) < _FEW_LABELS:
        kind = "positive" if scarcest == sizes.get(P) else "negative"
        count = f"{scarcest:.0f} {kind}{'s' * (round(scarcest) != 1)}"
        warn(f"The probabilities are rough, since the labels count as only {count}. Label more rows.")
    return carry_over(*fit_curve(held.groups, held.scores, held.weighted(sizes), listed, share), final_scores, listed)


def _share(
    held: HeldOut, counts: Floats, stated: float | None, random_labels: bool, remedies: Remedies
) -> tuple[float, str, str]:
    """The share of positives among the rows to be scored, its basis, and the assumption in words."""
    sides = held.sides
    each_random = "the known positives and negatives are random samples of their kinds"
    if stated is not None:
        _check(held, stated, "The given share")
        if P not in sides or N not in sides:
            kind = "positives" if P in sides else "negatives"
            each_random = f"the known {kind} are a random sample of all {kind}"
        given = f"{percent(stated)} of the list is positive, as given"
        return stated, "share", f"The probabilities assume that {given}, and that {each_random}."
    if random_labels or U not in sides:
        share = float(counts[P] / (counts[P] + counts[N]))
        low, high = map(float, share_bounds(share, min(sides[P].size / share, sides[N].size / (1 - share))))
        _check(held, share, "The labeled rows' share", Estimate(share, low, high))
        return (
            share,
            "labels",
            "The probabilities assume that the labeled rows are one random sample of the rows to be scored, so that "
            f"{percent_range(Estimate(share, low, high))} of those are positive.",
        )
    found = mixture_share(sides[P], sides[N], sides[U], LEVEL)
    odds = special.logit([found.low, found.value, found.high])
    if found.low == 0 or found.high == 1 or np.diff(odds).max() > np.log(_MOST_DOUBT):
        cause = f"these labels put it anywhere from {percent(found.low)} to {percent(found.high)}"
        raise remedies.refusal(cause, has_negatives=True)
    return (
        found.value,
        "negatives",
        f"The probabilities assume that {each_random}. By where the unlabeled rows rank between them, "
        f"{percent_range(found)} of the list is positive, and the probabilities are as uncertain as that.",
    )


def _check(held: HeldOut, share: float, subject: str, own: Estimate | None = None) -> None:
    """Warn of a share that the unlabeled rows' ranks rule out. `own` is its interval, if it is not exact."""
    sides = held.sides
    if P not in sides or U not in sides:
        return
    if N in sides:
        found = mixture_share(sides[P], sides[N], sides[U], _CHECK_LEVEL)
        low, high = found.low, found.high
    else:
        low, high = 0, assess(held.groups, held.scores, weights=held.weights, clusters=held.clusters).share_bound or 1
    if (own.high if own else share) < low or (own.low if own else share) > high:
        warn(
            f"{subject} of positives is {percent(share)}, but the unlabeled rows' scores allow only {percent(low)} to "
            f"{percent(high)}. So that share is wrong or the labels are not random, and the probabilities are off. "
            "An audit would settle it."
        )
