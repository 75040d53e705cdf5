"""What each feature adds to the score, and to the hyperplanes of a compact model."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from aucrank._columns.sql.features import Indicators, SqlFeatures
from aucrank._columns.sql.query import Query, literal
from aucrank._core.types import Floats, Ints


class Ramp(NamedTuple):
    """Adds weight · clip((x − low) / (high − low), 0, 1) to the score, where x is the feature."""

    feature: int
    low: float
    high: float
    weight: float


class Hyperplanes(NamedTuple):
    """Each adds factor · max(weights · ramps + offset, 0) to the score, where a ramp is from 0 to 1."""

    weights: Ints
    offsets: Ints
    factors: Floats


class ScoreTerms:
    """Collects the terms of the score, from one column after another."""

    def __init__(self, q: Query, coefficients: Floats, ramps: Sequence[Ramp], planes: Hyperplanes | None) -> None:
        self._q, self._coefficients, self._ramps = q, coefficients, ramps
        self._planes = planes or Hyperplanes(np.zeros((0, len(ramps)), int), np.zeros(0, int), np.zeros(0))
        self._features = iter(range(len(coefficients)))
        self._ramps_of: defaultdict[int, list[int]] = defaultdict(list)
        for place, ramp in enumerate(ramps):
            self._ramps_of[ramp.feature].append(place)
        self._columns: list[str] = []
        self._heights = [[_number(offset)] for offset in self._planes.offsets]

    def add(self, features: SqlFeatures) -> None:
        terms = [self._single(part) if isinstance(part, str) else self._run(part) for part in features.parts]
        total = self._q.total([term for some in terms for term in some] or ["0"])
        self._columns.append(
            self._q.let(f"CASE WHEN {features.readable} THEN {total} END" if features.readable else total)
        )

    def terms(self) -> list[str]:
        q, planes = self._q, zip(self._planes.factors, self._heights, strict=True)
        rectified = [f"{literal(factor)} * {q.dialect.greatest}({q.total(terms)}, 0)" for factor, terms in planes]
        return [*self._columns, *rectified]

    def _single(self, x: str) -> list[str]:
        feature, q = next(self._features), self._q
        terms = [f"{literal(self._coefficients[feature])} * {x}"] if self._coefficients[feature] else []
        for place in self._ramps_of[feature]:
            _, low, high, weight = self._ramps[place]
            rise = q.clip(f"({x} - {literal(low)}) / {literal(high - low)}", 0, 1)
            rise = q.let(rise) if self._heights else rise
            terms.append(f"{literal(weight)} * {rise}")
            for height, factor in zip(self._heights, self._planes.weights[:, place], strict=True):
                height += [f"{_number(factor)} * {rise}"] if factor else []
        return terms

    def _run(self, run: Indicators) -> list[str]:
        """Each sum gets one CASE, however many indicators there are."""
        features = [next(self._features) for _ in range(run.width)]
        # A row for the score, and one for each hyperplane.
        none, steps = np.zeros(1 + len(self._heights)), np.zeros((1 + len(self._heights), run.width))
        steps[0] = self._coefficients[features] * run.value
        for code, feature in enumerate(features):
            for place in self._ramps_of[feature]:
                _, low, high, weight = self._ramps[place]
                unset, when_set = np.clip((np.array([0, run.value]) - low) / (high - low), 0, 1)
                weights = np.append(weight, self._planes.weights[:, place])
                none += unset * weights
                steps[:, code] += (when_set - unset) * weights
        term, *others = (_case(run.code, base, rises) for base, rises in zip(none, steps, strict=True))
        for height, other in zip(self._heights, others, strict=True):
            height.append(other)
        return [term]


def _case(code: str, base: float, steps: Floats) -> str:
    cases = " ".join(f"WHEN {place} THEN {_number(base + steps[place])}" for place in np.flatnonzero(steps))
    return f"CASE {code} {cases} ELSE {_number(base)} END" if cases else _number(base)


def _number(value: float) -> str:
    """A hyperplane's weights are whole numbers, which are written short."""
    if value % 1 or abs(value) > 2**25:
        return literal(value)
    return f"({value:.0f})" if value < 0 else f"{abs(value):.0f}"
