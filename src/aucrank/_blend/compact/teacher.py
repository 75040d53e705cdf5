"""The blend as a teacher: the linear scores that a compact model takes over as they are, and the rest to imitate."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from aucrank._core.matrices import as_knots
from aucrank._core.protocols import Scorer
from aucrank._core.types import Floats, Ints, Matrix
from aucrank._features.composed import ScaledScorer, SumScorer, WeightedScorer
from aucrank._features.robust_scaling import RobustScaling
from aucrank._features.scorers import LinearScorer
from aucrank._features.text_scorer import DocumentScorer

# A curve rises by at most this share of its height beyond each end of the sample.
_BEYOND = 0.1


class Curve(NamedTuple):
    """How the robust scaling bends one column."""

    knots: Floats
    levels: Floats


@dataclass(frozen=True)
class Teacher:
    linear: tuple[LinearScorer | DocumentScorer, ...]
    rest: Scorer
    # The columns that the rest is taken to read, and the curve of each. Any that it reads besides fail the check.
    columns: Ints
    curves: list[Curve]


def teacher_of(blend: Scorer, scaling: RobustScaling, X: Matrix) -> Teacher:
    """`scaling` is the sample's, and X holds every row on offer."""
    coefs, documents, rest, scalings = [], [], [], []
    for weight, term in _terms(blend, 1.0):
        if isinstance(term, LinearScorer):
            coefs.append(weight * term.coef)
        elif isinstance(term, DocumentScorer):
            documents.append(replace(term, linear=LinearScorer(weight * term.linear.coef)))
        else:
            rest.append(WeightedScorer(weight, term))
            own = term.view if isinstance(term, ScaledScorer) else None
            scalings.append(own if isinstance(own, RobustScaling) else scaling)
    curves = {
        column: _without_twins(view.knots[start:stop], view.levels[start:stop])
        for view in dict.fromkeys(scalings)
        for column, start, stop in zip(view.columns.tolist(), view.starts, view.starts[1:], strict=False)
        if stop - start > 1
    }
    columns = np.array(list(curves), dtype=np.intp)
    ends = (as_knots(end).ravel()[columns] for end in (X.min(axis=0), X.max(axis=0)))
    summed = [LinearScorer(np.sum(coefs, axis=0))] if coefs else []
    return Teacher((*summed, *documents), SumScorer(tuple(rest)), columns, [*map(_extended, curves.values(), *ends)])


def _extended(curve: Curve, lowest: float, highest: float) -> Curve:
    """Rows beyond the sample's range may be the very top of the list, so the curve goes on to them."""
    knots, levels = curve
    reaches = np.array([knots[0] - lowest, highest - knots[-1]]) / np.ptp(knots)
    below, above = np.minimum(reaches, _BEYOND) * np.ptp(levels)
    kept = np.array([reaches[0] > 1e-6, *[True] * len(knots), reaches[1] > 1e-6])
    longer = np.array([[lowest, *knots, highest], [levels[0] - below, *levels, levels[-1] + above]])
    return Curve(*longer[:, kept])


def _without_twins(knots: Floats, levels: Floats) -> Curve:
    """A ramp from 0.3 to 0.30000000000000004 would turn a database's rounding into another score."""
    gaps = np.diff(knots)
    beside = np.maximum(np.append(gaps[1:], 0), np.append(0, gaps[:-1]))
    kept = np.append(True, gaps > np.minimum(1e-7 * beside, 1e-9 * np.abs(knots[1:]).clip(1)))
    return Curve(knots[kept], levels[kept])


def _terms(scorer: Scorer, weight: float) -> Iterator[tuple[float, Scorer]]:
    if isinstance(scorer, SumScorer):
        for member in scorer.members:
            yield from _terms(member, weight)
    elif isinstance(scorer, WeightedScorer):
        yield from _terms(scorer.inner, weight * scorer.weight)
    else:
        yield weight, scorer
