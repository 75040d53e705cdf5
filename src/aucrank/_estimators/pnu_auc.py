"""PU-AUC and PNU-AUC (Sakai, Niu and Sugiyama): the squared pair loss, corrected by the share of positives in U."""

import numbers
from dataclasses import KW_ONLY, dataclass
from typing import Any

from aucrank._core.errors import InputError
from aucrank._core.risks import PairWeights, Risk, Term, group_cells
from aucrank._core.types import Bools
from aucrank._estimators.inputs import is_cv
from aucrank._estimators.pairwise import PairwiseRanker
from aucrank._training.recipe import Fit

# The first candidate wins a tie, and stands where nothing can be held out.
_ETAS = (0.0, 0.25, -0.25, 0.5, -0.5, 0.75, -0.75, 1.0, -1.0)


@dataclass(frozen=True)
class CorrectedRisk:
    """(1 − |η|)·R(P,N) + |η|·(an estimate of R(P,N) from U and one labeled group).

    A share θ of the P-U pairs are really P-P pairs, so that estimate is (R(P,U) − θ·R(P,P)) / (1 − θ) for η > 0. For
    η < 0 it is (R(U,N) − (1 − θ)·R(N,N)) / θ. With two groups only, the one estimate that they allow has weight 1.
    """

    eta: float
    share: float
    splits_unlabeled = False

    def members(self, filled: Bools) -> list[list[Term]]:
        positive, negative, unlabeled = group_cells(filled)
        if not unlabeled.any():
            return PairWeights(1, 0, 0).members(filled)
        eta = 1.0 if not negative.any() else -1.0 if not positive.any() else self.eta
        if eta > 0:
            mixed, alike, share = (positive, unlabeled), positive, self.share
        else:
            mixed, alike, share = (unlabeled, negative), negative, 1 - self.share
        weight = abs(eta) / (1 - share)
        terms = [Term(1 - abs(eta), positive, negative), Term(weight, *mixed), Term(-weight * share, alike, alike)]
        return [[term for term in terms if term.weight != 0]]


@dataclass(repr=False, eq=False)
class PUAUC(PairwiseRanker):
    """Rank from P and U, given the share θ of positives in U.

    Minimizes (R(P,U) − θ·R(P,P)) / (1 − θ) + alpha·‖w‖² in closed form, where R is the mean of (1 − wᵀ(x − x'))² over
    all pairs. This is `PNUAUC` with η = 1. Where alpha is too small for the risk to have a minimum, its negative
    curvature is taken as zero.

    Args:
        positive_share: θ, above 0 and below 1.
        alpha, standardize, n_folds, random_state: As for `SAMULT`.
    """

    positive_share: float
    _: KW_ONLY
    alpha: float | str = "cv"
    standardize: bool = True
    n_folds: int = 5
    random_state: Any = 0

    def _risks(self, seed: int) -> tuple[Risk, ...]:
        return (CorrectedRisk(1.0, _read_share(self.positive_share)),)


@dataclass(repr=False, eq=False)
class PNUAUC(PairwiseRanker):
    """Mix the supervised risk with `PUAUC`'s, or with its mirror image on U and N.

    Args:
        positive_share: θ, the share of positives in U: above 0 and below 1.
        eta: η from −1 to 1, or "cv" to tune it. 0 uses P and N alone, 1 uses P and U, and −1 uses U and N.
        alpha, standardize, n_folds, random_state: As for `SAMULT`.

    Attributes:
        eta_: The `eta` used. It plays no part where `y` holds two groups only.
    """

    positive_share: float
    _: KW_ONLY
    eta: float | str = "cv"
    alpha: float | str = "cv"
    standardize: bool = True
    n_folds: int = 5
    random_state: Any = 0

    def _risks(self, seed: int) -> tuple[Risk, ...]:
        share = _read_share(self.positive_share)
        if not (is_cv(self.eta) or abs(_as_number(self.eta)) <= 1):
            raise InputError(f'eta is {self.eta!r}. Give a number from -1 to 1, or "cv" to tune it.')
        return tuple(CorrectedRisk(eta, share) for eta in (_ETAS if is_cv(self.eta) else [float(self.eta)]))

    def _describe(self, fit: Fit) -> None:
        super()._describe(fit)
        assert isinstance(fit.choice.risk, CorrectedRisk)
        self.eta_ = fit.choice.risk.eta


def _read_share(value: Any) -> float:
    if not 0 < _as_number(value) < 1:
        raise InputError(
            f"positive_share is {value!r}. Give the share of positives among the unlabeled rows, above 0 and below 1, "
            "or use aucrank.SAMULT, which needs none."
        )
    return float(value)


def _as_number(value: Any) -> float:
    return float(value) if isinstance(value, numbers.Real) and not isinstance(value, bool) else float("nan")
