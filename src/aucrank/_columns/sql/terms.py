"""What each feature adds to the score of a linear or additive model."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from aucrank._columns.sql.query import Query, literal
from aucrank._core.types import Floats


class Ramp(NamedTuple):
    """Adds weight · clip((x − low) / (high − low), 0, 1) to the score, where x is the feature."""

    feature: int
    low: float
    high: float
    weight: float


class FeatureTerms:
    """Hands out the terms in the order of the features: each call uses up the next one or the next few."""

    def __init__(self, coefficients: Floats, ramps: Sequence[Ramp]) -> None:
        self._coefficients = coefficients
        self._features = iter(range(len(coefficients)))
        self._ramps: defaultdict[int, list[Ramp]] = defaultdict(list)
        for ramp in ramps:
            self._ramps[ramp.feature].append(ramp)

    def continuous(self, q: Query, x: str) -> list[str]:
        """The terms of one feature, whose value is `x`."""
        feature = next(self._features)
        terms = [f"{literal(self._coefficients[feature])} * {x}"]
        for _, low, high, weight in self._ramps[feature]:
            terms.append(f"{literal(weight)} * {q.clip(f'({x} - {literal(low)}) / {literal(high - low)}', 0, 1)}")
        return terms

    def indicators(self, count: int, value: float) -> tuple[float, list[float]]:
        """What a run of indicators adds to the score when none is set, and when each one is set to `value`."""
        features = [next(self._features) for _ in range(count)]
        none = sum(self._term(feature, 0) for feature in features)
        return none, [none + self._term(feature, value) - self._term(feature, 0) for feature in features]

    def _term(self, feature: int, x: float) -> float:
        ramps = (r.weight * min(max((x - r.low) / (r.high - r.low), 0), 1) for r in self._ramps[feature])
        return float(self._coefficients[feature] * x + sum(ramps))
