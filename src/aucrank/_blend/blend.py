"""Cross-fit every family, weigh the candidates, and freeze the blend."""

import time
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aucrank._blend.context import Context
from aucrank._blend.family import AGAINST_UNLABELED, Family
from aucrank._core.discovery import modules_of
from aucrank._core.labels import N
from aucrank._core.protocols import Scorer
from aucrank._core.types import Floats
from aucrank._features.composed import ScaledScorer, SumScorer
from aucrank._reporting.selection import Member
from aucrank._training.sample import TrainingSample
from aucrank._validation.cross_fitting import inverse_spread
from aucrank._validation.weighted_labels import WeightedLabels
from aucrank._validation.weighting import blend_weights, nested_blend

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
            weights = blend_weights(self.sample.labels, np.hstack(self.scores), self._priors)
        parts = np.split(weights, np.cumsum([len(family.candidate_risks) for family in self.families])[:-1])
        parts = [part * (part.sum() >= _LEAST_WEIGHT) for part in parts]
        return [part / sum(map(np.sum, parts)) for part in parts]

    @cached_property
    def out_of_fold_scores(self) -> Floats:
        """Neither the models nor the weights that score a row have seen it."""
        return nested_blend(self.sample.labels, np.hstack(self.scores), self._priors, self.sample.folds.held_out)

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
        on_scaled: list[Scorer] = []
        on_input: list[Scorer] = []
        for family, weights in zip(self.families, self.weights, strict=True):
            if weights.any():
                candidates = family.fit(labels)
                mix = weights * inverse_spread(candidates.scores(self.sample.folds.reference))
                (on_scaled if family.reads_scaled else on_input).append(family.frozen(candidates, mix))
        scaled = [ScaledScorer(self.sample.scaling, SumScorer(tuple(on_scaled)))] if on_scaled else []
        return SumScorer((*scaled, *on_input))

    @cached_property
    def _priors(self) -> Floats:
        return np.concatenate([family.candidate_priors for family in self.families])


def suitable_families(context: Context) -> list[Family]:
    found = (family for module in modules_of("aucrank._blend.families") for family in module.families(context))
    return sorted(found, key=lambda family: family.order)


def cross_fit_families(context: Context) -> Blend:
    """The first family always runs. No other starts after the deadline."""
    families = suitable_families(context)
    scores: list[Floats] = []
    for index, family in enumerate(families):
        if index and time.monotonic() > context.deadline:
            return Blend(context.sample, families[:index], scores, tuple(late.name for late in families[index:]))
        if context.sample.folds:
            scores.append(family.out_of_fold_scores())
    return Blend(context.sample, families, scores)
