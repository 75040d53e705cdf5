"""The account of a ranking's quality, from scores that the model gave to rows it had not seen."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from aucrank._core.arguments import require_fraction
from aucrank._core.errors import InputError
from aucrank._core.labels import GROUPS, N, P, U, group_totals, judged_pair, require_two_groups
from aucrank._core.records import record
from aucrank._core.types import Floats, Hashes, Ints
from aucrank._evaluation.auc import Scores, true_auc
from aucrank._evaluation.checks import read_scores
from aucrank._evaluation.curve import Curve, positive_share_bound, trace
from aucrank._evaluation.cuts import Cut, CutTarget
from aucrank._evaluation.intervals import LEVEL, Estimate, ScoredGroup, auc_interval

PAIRS = {"pu": (P, U), "pn": (P, N), "un": (U, N)}

_ROUND_SHARES = (0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5)


@record("quality")
class Quality:
    """How good a ranking is. Every figure assumes that the labeled rows are a random sample of their kind.

    `auc_pu` is positives against unlabeled rows, `auc_pn` positives against negatives, and `auc_un`, given only
    without positives, unlabeled rows against negatives. Each has a `value` and a 95% interval from `low` to `high`,
    or is None. The `baseline_` figures are the same for a logistic regression. `share_bound` is a 95% upper bound on
    the share of positives among the unlabeled rows. With --time, `auc_forward` is the headline figure for a model of
    the earlier labels, on the later ones.
    """

    counts: tuple[float, ...]
    curve: Curve
    out_of_fold: bool
    auc_pu: Estimate | None = None
    auc_pn: Estimate | None = None
    auc_un: Estimate | None = None
    baseline_pu: Estimate | None = None
    baseline_pn: Estimate | None = None
    baseline_un: Estimate | None = None
    share_bound: float | None = None
    auc_forward: Estimate | None = None

    def __repr__(self) -> str:
        figures = (f"auc_{name}={auc.value:.3f} [{auc.low:.3f}, {auc.high:.3f}]" for name, auc, _ in self.comparisons())
        return f"Quality({', '.join(figures)}, learned={self.learned})"

    def comparisons(self) -> list[tuple[str, Estimate, Estimate | None]]:
        """Each measured pair's name, AUC and baseline AUC, the headline first."""
        pairs = [
            ("pu", self.auc_pu, self.baseline_pu),
            ("pn", self.auc_pn, self.baseline_pn),
            ("un", self.auc_un, self.baseline_un),
        ]
        return [(name, auc, baseline) for name, auc, baseline in pairs if auc is not None]

    @property
    def auc(self) -> Estimate:
        """The headline figure: P against U, else P against N, else U against N."""
        return self.comparisons()[0][1]

    @property
    def pair(self) -> tuple[int, int]:
        """The groups that the headline figure compares."""
        return judged_pair(self.counts)

    @property
    def learned(self) -> bool:
        """Whether the ranking is measurably better than chance."""
        return any(auc.low > 0.5 for _, auc, _ in self.comparisons())

    @property
    def fades_with_time(self) -> bool:
        """Whether the later labels contradict the headline figure."""
        forward = self.auc_forward
        return forward is not None and self.learned and (forward.high < self.auc.low or forward.value < 0.5)

    @property
    def rests_on_negatives(self) -> bool:
        """Whether the positives beat the known negatives, but not the rows that are to be ranked."""
        pu, pn = self.auc_pu, self.auc_pn
        return pu is not None and pn is not None and pu.low <= 0.5 < pn.low and pu.high < pn.value

    def true_auc(self, positive_share: float) -> Estimate:
        """The AUC of positives against negatives, if this share of the unlabeled rows is positive."""
        require_fraction("The positive share", positive_share, zero=True)
        if self.auc_pu is None:
            raise InputError("A positive share applies only with both positive and unlabeled rows. Leave it out.")
        return self.auc_pu.mapped(lambda auc: true_auc(auc, positive_share))

    def cut(
        self,
        *,
        top: int | None = None,
        recall: float | None = None,
        fdr: float | None = None,
        positive_share: float | None = None,
    ) -> Cut:
        """Where to cut the list of the unlabeled training rows, or of all rows if none is unlabeled.

        Give one of `top`, `recall` and `fdr`. The result has the `size` to take, its `recall`, and its `precision` for
        each of a few positive shares, or for the one given.
        """
        target = CutTarget(top, recall, fdr, positive_share, from_flags=False)
        if (cut := target.cut(self, round(self.counts[U] or sum(self.counts)))) is None:
            raise InputError("A cut needs a target. Give one of top, recall and fdr.")
        return cut

    def shares(self, positive_share: float | None = None) -> list[float]:
        """The positive shares worth showing: the given one, or a few round ones that the bound allows."""
        if self.share_bound is None:
            return []
        if positive_share is not None:
            return [positive_share]
        return [share for share in _ROUND_SHARES if share <= self.share_bound][-4:] or [self.share_bound]

    def as_dict(self, positive_share: float | None = None) -> dict[str, Any]:
        """The figures as plain values, ready for JSON."""
        names = [f"{kind}_{pair}" for kind in ("auc", "baseline") for pair in PAIRS]
        return {
            "learned": self.learned,
            "out_of_fold": self.out_of_fold,
            "confidence": LEVEL,
            **{name: figure and figure.as_dict() for name in names for figure in [getattr(self, name)]},
            "auc_forward": self.auc_forward and self.auc_forward.as_dict(),
            "share_bound": self.share_bound,
            "by_share": [
                {"positive_share": share, "true_auc": self.true_auc(share).as_dict()}
                for share in self.shares(positive_share)
            ],
        }


@record("out_of_fold")
class OutOfFold:
    """The scores behind `quality_`, one for each sampled row that it counts."""

    # Each row's position in the training data. Model files of the first release hold None for Dask input.
    rows: Ints | None
    # 0 for positive, 1 for negative, 2 for unlabeled or reviewed.
    groups: Ints
    scores: Floats
    baseline_scores: Floats
    weights: Floats | None
    # Equal for rows that share a fold, and count once as evidence.
    clusters: Hashes


def assess(
    groups: Ints,
    scores: Scores,
    *,
    weights: Floats | None = None,
    clusters: Hashes | None = None,
    baseline_scores: Scores | None = None,
    counts: ArrayLike | None = None,
    out_of_fold: bool = True,
) -> Quality:
    """Judge held-out scores. Pass `out_of_fold=False` when one model made them all.

    Each group must be a uniform sample of its kind, so rows labeled by reviewing a shortlist belong in U. `counts`
    gives the full sizes of P, N and U where the rows are a sample. Rows with equal `clusters` count once as evidence.
    """
    scores = read_scores(scores, len(groups))
    totals = group_totals(groups, weights)
    require_two_groups(totals)
    members = {
        group: np.flatnonzero((groups == group) & (True if weights is None else weights > 0))
        for group in GROUPS
        if totals[group] > 0
    }
    pairs = {name: pair for name, pair in PAIRS.items() if set(pair) <= members.keys()}
    if P in members:
        pairs.pop("un", None)

    def sides_of(values: Scores) -> dict[int, ScoredGroup]:
        return {
            group: ScoredGroup.of(
                values[rows], None if weights is None else weights[rows], None if clusters is None else clusters[rows]
            )
            for group, rows in members.items()
        }

    def measure(sides: dict[int, ScoredGroup], kind: str) -> dict[str, Estimate]:
        return {
            f"{kind}_{name}": auc_interval(sides[upper], sides[lower], out_of_fold=out_of_fold)
            for name, (upper, lower) in pairs.items()
        }

    sides = sides_of(scores)
    figures = measure(sides, "auc")
    if baseline_scores is not None:
        figures |= measure(sides_of(read_scores(baseline_scores, len(groups))), "baseline")
    curve = trace(groups, scores, weights, np.array([sides[group].size if group in sides else 0.0 for group in GROUPS]))
    full = np.where(totals > 0, totals if counts is None else np.asarray(counts, dtype=np.float64), 0.0)
    bound = positive_share_bound(curve) if "pu" in pairs else None
    return Quality(tuple(full.tolist()), curve, out_of_fold, share_bound=bound, **figures)
