"""Pair risks: which sets of rows should outrank which, and how much each comparison counts.

A risk is Σ weight·R(upper, lower), where R is the mean loss over all pairs. Both sides are sets of cells. A cell is one
group's rows in one slot, and slots make up the folds and SAMPURA's buckets.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from aucrank._core.errors import InputError
from aucrank._core.labels import GROUPS, N, P, U
from aucrank._core.types import Bools, Floats, Ints


@dataclass(frozen=True)
class Term:
    """weight·R(upper, lower). Each side is a mask over the cells."""

    weight: float
    upper: Bools
    lower: Bools


@dataclass(frozen=True)
class Side:
    """The rows on one side of a comparison, and each one's share of that side's weight."""

    rows: Ints
    shares: Floats


@dataclass(frozen=True)
class Pairs:
    """A term of a risk, spelled out for some rows: every upper row is paired with every lower one."""

    weight: float
    upper: Side
    lower: Side


def pairs_of(terms: Sequence[Term], cells: Ints, weights: Floats | None = None) -> list[Pairs]:
    """Spell out a risk's terms for rows with these cell numbers. Without slots, a row's cell is its group."""

    def side(chosen: Bools) -> Side:
        member = chosen[cells]
        rows = np.flatnonzero(member if weights is None else member & (weights > 0))
        shares = np.ones(len(rows)) if weights is None else weights[rows]
        return Side(rows, shares / shares.sum())

    return [Pairs(term.weight, side(term.upper), side(term.lower)) for term in terms]


class Risk(Protocol):
    @property
    def splits_unlabeled(self) -> bool:
        """Whether it needs U cut into slots even without folds."""

    def members(self, filled: Bools) -> list[list[Term]]:
        """The objectives whose minimizers are averaged, given a mask of the cells that hold training rows."""


def cell_of(groups: Ints, slots: Ints) -> Ints:
    return (slots * len(GROUPS) + groups).astype(np.int16)


def group_cells(filled: Bools) -> list[Bools]:
    """The filled cells of P, N and U."""
    groups = np.arange(len(filled)) % len(GROUPS)
    return [filled & (groups == group) for group in GROUPS]


@dataclass(frozen=True)
class PairWeights:
    """pn·R(P,N) + pu·R(P,U) + un·R(U,N). With two groups only, the risk is their one R at weight 1."""

    pn: float
    pu: float
    un: float
    splits_unlabeled = False

    @classmethod
    def from_gamma(cls, gamma: float) -> "PairWeights":
        return cls(gamma, 1 - gamma, 1 - gamma)

    def members(self, filled: Bools) -> list[list[Term]]:
        cells = group_cells(filled)
        pairs = ((self.pn, P, N), (self.pu, P, U), (self.un, U, N))
        terms = [Term(weight, cells[a], cells[b]) for weight, a, b in pairs if cells[a].any() and cells[b].any()]
        if len(terms) == 1:
            return [[Term(1.0, terms[0].upper, terms[0].lower)]]
        return [[term for term in terms if term.weight > 0]]


@dataclass(frozen=True)
class RandomHalves:
    """SAMPURA: R(P ∪ U⁺, N) + R(P, N ∪ U⁻), where each member deals half of U's slots to each side."""

    n_members: int
    seed: int
    splits_unlabeled = True

    def members(self, filled: Bools) -> list[list[Term]]:
        positive, negative, unlabeled = group_cells(filled)
        slots = np.flatnonzero(unlabeled)
        if len(slots) == 0:
            return PairWeights(1, 0, 0).members(filled)
        random = np.random.default_rng(self.seed)
        members = []
        for _ in range(self.n_members):
            # An odd slot goes to the side whose term would otherwise be empty.
            n_raised = (len(slots) + (not positive.any())) // 2
            raised = np.zeros_like(filled)
            raised[random.permutation(slots)[:n_raised]] = True
            sides = ((positive | raised, negative), (positive, negative | (unlabeled & ~raised)))
            members.append([Term(1.0, upper, lower) for upper, lower in sides if upper.any() and lower.any()])
        return members


def read_pair_weights(gamma: object, *, tunable: bool = True) -> PairWeights:
    """The risk that a fixed `gamma` argument stands for."""
    try:
        values = np.asarray(gamma)
    except ValueError:
        values = np.asarray(None)
    if values.dtype.kind in "iuf" and np.isfinite(values).all() and (values >= 0).all():
        if values.shape == () and values <= 1:
            return PairWeights.from_gamma(float(values))
        if values.shape == (3,) and values.any():
            return PairWeights(*map(float, values))
    or_cv = ' "cv",' * tunable
    raise InputError(
        f"gamma is {gamma!r}. Give a number from 0 to 1,{or_cv} or three weights for the P-N, P-U and U-N pairs, "
        "none negative and not all zero."
    )
