"""A compact model in training, and the scorer that it becomes."""

from dataclasses import dataclass, replace

import numpy as np

from aucrank._blend.compact.bends import fit_bends
from aucrank._blend.compact.examples import Examples
from aucrank._blend.compact.network import Planes, Targets
from aucrank._blend.compact.teacher import Teacher
from aucrank._core.matrices import map_rows
from aucrank._core.types import Floats
from aucrank._features.compact_scorer import MOST_WEIGHT, CompactScorer
from aucrank._features.ramps import Ramps


@dataclass(frozen=True)
class Shape:
    hyperplanes: int
    # The ramps beyond one for each column.
    bends: int
    steps: int


@dataclass(frozen=True)
class Student:
    teacher: Teacher
    ramps: Ramps
    planes: Planes
    targets: Targets

    def also_taught(self, examples: Examples, weights: Floats) -> "Student":
        """The hyperplanes stay where they are, and only their weights learn from these rows."""
        both = zip(vars(self.targets).values(), vars(_targets(self.ramps, examples, weights)).values(), strict=True)
        return replace(self, targets=Targets(*map(np.concatenate, both)))

    def scorer(self) -> CompactScorer:
        """Its weights are rounded to whole numbers of a unit, which is a power of two."""
        ramps, network = self.ramps, self.targets.weigh(self.planes)
        weights = np.column_stack([network.weights * ramps.height, network.offsets])
        # Rounding can at most double a weight.
        unit = float(2.0 ** np.ceil(np.log2(2 * (np.abs(weights).sum() or 1.0) / MOST_WEIGHT)))
        whole = np.rint(weights / unit).astype(np.int32)
        used = whole[1:].any(axis=1)
        whole, signs = whole[np.append(True, used)], network.signs[used].astype(np.int8)
        columns, linear = self.teacher.columns[ramps.columns], self.teacher.linear
        return CompactScorer(
            columns, ramps.low, ramps.high, whole[:, :-1].copy(), whole[:, -1].copy(), signs, unit, linear
        )


def teach(teacher: Teacher, examples: Examples, weights: Floats, shape: Shape, random: np.random.Generator) -> Student:
    ramps = fit_bends(examples.values, teacher.curves, examples.targets, weights, shape.bends)
    targets = _targets(ramps, examples, weights)
    return Student(teacher, ramps, targets.place_planes(shape.hyperplanes, shape.steps, random), targets)


def only_linear(teacher: Teacher) -> CompactScorer:
    """For a teacher that reads no column but through its linear scores."""
    none, weights = np.zeros(0, np.int32), np.zeros((1, 0), np.int32)
    return CompactScorer(none, np.zeros(0), np.zeros(0), weights, np.zeros(1, np.int32), none, 1.0, teacher.linear)


def _targets(ramps: Ramps, examples: Examples, weights: Floats) -> Targets:
    features = map_rows(ramps.transform, examples.values, width=ramps.width, tail=(ramps.width,), dtype=np.float32)
    return Targets(features, examples.targets, weights)
