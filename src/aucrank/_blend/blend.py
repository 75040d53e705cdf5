"""Cross-fit every family, weigh the candidates, and freeze the blend."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from aucrank._blend.context import Context
from aucrank._blend.family import AGAINST_UNLABELED, Family
from aucrank._blend.views import View
from aucrank._core.discovery import modules_of
from aucrank._core.labels import N
from aucrank._core.protocols import Scorer
from aucrank._core.threads import in_threads
from aucrank._core.types import Bools, Floats
from aucrank._features.composed import ScaledScorer, SumScorer, WeightedScorer
from aucrank._reporting.selection import Member
from aucrank._training.sample import TrainingSample
from aucrank._validation.cross_fitting import inverse_spread
from aucrank._validation.weighted_labels import WeightedLabels
from aucrank._validation.weighting import blend_weights, nested_blend

T = TypeVar("T")
R = TypeVar("R")

# A family with less weight than this changes no ranking that anyone could measure, and would slow the scoring.
_LEAST_WEIGHT = 0.02


@dataclass(frozen=True)
class Blend:
    sample: TrainingSample
    families: list[Family]
    # Each family's out-of-fold scores, one column for each candidate. Empty where the sample has no folds.
    scores: list[Floats]
    # The families that the time budget left out.
    skipped: tuple[str, ...] = ()

    @cached_property
    def weights(self) -> list[Floats]:
        """For each family, its candidates' shares of the blend."""
        weights = self._priors / self._priors.sum()
        if self.scores:
            weights = blend_weights(self.sample.labels, np.hstack(self.scores), self._priors, self._untaught)
        parts = np.split(weights, np.cumsum([len(family.candidate_risks) for family in self.families])[:-1])
        parts = [part * (part.sum() >= _LEAST_WEIGHT) for part in parts]
        return [part / sum(map(np.sum, parts)) for part in parts]

    @cached_property
    def out_of_fold_scores(self) -> Floats:
        """Neither the models nor the weights that score a row have seen it."""
        labels, folds = self.sample.labels, self.sample.folds.held_out
        return nested_blend(labels, np.hstack(self.scores), self._priors, folds, self._untaught)

    def scores_without_negatives(self) -> Floats:
        """Out-of-fold scores from a blend of the candidates that learned from P against U alone."""
        chosen = np.array([risk == AGAINST_UNLABELED for family in self.families for risk in family.candidate_risks])
        labels, scores = self.sample.labels, np.hstack(self.scores)[:, chosen]
        return scores @ blend_weights(labels.without(labels.groups == N), scores, self._priors[chosen])

    def members(self) -> tuple[Member, ...]:
        members = []
        for index, (family, weights) in enumerate(zip(self.families, self.weights, strict=True)):
            best = max(map(self.sample.labels.merit.of, self.scores[index].T)) if self.scores else None
            members.append(Member(family.name, float(weights.sum()), best))
        return tuple(sorted(members, key=lambda member: -member.weight))

    def freeze(self, labels: WeightedLabels) -> Scorer:
        """Train the families that carry weight on all rows, and add up their standardized scores."""
        return self._frozen(self._used, labels)

    def change_by_chance(self, labels: WeightedLabels) -> Scorer:
        """How the frozen blend's scores move when its forests and its graph make other random choices."""
        found = [(family, other, weights) for family, weights in self._used if (other := family.redrawn())]
        old = self._frozen([(family, weights) for family, _, weights in found], labels)
        new = self._frozen([(other, weights) for _, other, weights in found], labels)
        return SumScorer((new, WeightedScorer(-1.0, old)))

    def _frozen(self, used: list[tuple[Family, Floats]], labels: WeightedLabels) -> Scorer:
        def frozen(part: tuple[Family, Floats]) -> Scorer:
            family, weights = part
            candidates = family.fit(labels)
            return family.frozen(candidates, weights * inverse_spread(candidates.scores(self.sample.folds.reference)))

        by_view: dict[View | None, list[Scorer]] = {}
        families = [family for family, _ in used]
        _side_by_side(families, frozen, used, lambda part, scorer: by_view.setdefault(part[0].view, []).append(scorer))
        on_input = by_view.pop(None, [])
        scaled = [ScaledScorer(view.scaling, SumScorer(tuple(scorers))) for view, scorers in by_view.items() if view]
        return SumScorer((*scaled, *on_input))

    @property
    def _used(self) -> list[tuple[Family, Floats]]:
        return [(family, weights) for family, weights in zip(self.families, self.weights, strict=True) if weights.any()]

    @cached_property
    def _priors(self) -> Floats:
        return np.concatenate([family.candidate_priors for family in self.families])

    @cached_property
    def _untaught(self) -> Bools:
        return np.array([not family.reads_labels for family in self.families for _ in family.candidate_risks])


def suitable_families(context: Context) -> list[Family]:
    found = (family for module in modules_of("aucrank._blend.families") for family in module.families(context))
    return sorted(found, key=lambda family: family.order)


def cross_fit_families(context: Context) -> Blend:
    """The first family always runs. No other starts after the deadline."""
    families, ran, scores, skipped = suitable_families(context), list[Family](), list[Floats](), list[str]()

    def run(family: Family) -> list[Floats] | None:
        if family is not families[0] and time.monotonic() > context.deadline:
            return None
        return [family.out_of_fold_scores()] if context.sample.folds else []

    def keep(family: Family, found: list[Floats] | None) -> None:
        if found is None:
            skipped.append(family.name)
        else:
            ran.append(family)
            scores.extend(found)

    _side_by_side(families, run, families, keep)
    return Blend(context.sample, ran, scores, tuple(skipped))


def _side_by_side(
    families: list[Family], work: Callable[[T], R], items: list[T], keep: Callable[[T, R], object]
) -> None:
    """On all cores, unless one of the families uses them all by itself."""
    if not any(family.has_own_threads for family in families):
        return in_threads(work, items, keep)
    for item in items:
        keep(item, work(item))
    return None
