"""One compact model in training: the rows that the blend has scored for it, and the fit to them."""

from dataclasses import dataclass, replace

import numpy as np

from aucrank._blend.compact.network import Network, Planes, Targets
from aucrank._blend.compact.teacher import Teacher
from aucrank._core.matrices import dense, map_rows, stack_rows, take_rows
from aucrank._core.types import Floats, Ints, Matrix
from aucrank._features.compact_scorer import MOST_WEIGHT, CompactScorer
from aucrank._features.composed import SumScorer
from aucrank._features.ramps import Ramps


@dataclass(frozen=True)
class Examples:
    """Rows with their values in the teacher's columns, and its scores: of the part to imitate, and in all."""

    X: Matrix
    values: Floats
    targets: Floats
    scores: Floats

    @staticmethod
    def of(teacher: Teacher, X: Matrix) -> "Examples":
        targets = teacher.rest.score(X)
        return Examples(X, dense(X[:, teacher.columns]), targets, targets + SumScorer(teacher.linear).score(X))

    def __len__(self) -> int:
        return len(self.scores)

    def take(self, rows: Ints) -> "Examples":
        return Examples(take_rows(self.X, rows), self.values[rows], self.targets[rows], self.scores[rows])

    def joined(self, other: "Examples") -> "Examples":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Examples(*(stack_rows(pair) for pair in pairs))


def features_of(ramps: Ramps, values: Floats) -> Floats:
    return np.asarray(map_rows(ramps.transform, values, width=ramps.width, tail=(ramps.width,), dtype=np.float32))


def targets_of(ramps: Ramps, examples: Examples, weights: Floats) -> Targets:
    return Targets(features_of(ramps, examples.values), examples.targets, weights / weights.sum())


def frozen(teacher: Teacher, ramps: Ramps, network: Network) -> CompactScorer:
    """With its weights rounded to whole numbers of a unit, which is a power of two."""
    weights = np.column_stack([network.weights * ramps.height, network.offsets])
    # Rounding can at most double a weight.
    unit = 2.0 ** np.ceil(np.log2(2 * (np.abs(weights).sum() or 1.0) / MOST_WEIGHT))
    whole = np.rint(weights / unit).astype(np.int32)
    used = whole[1:].any(axis=1)
    whole, signs = whole[np.append(True, used)], network.signs[used].astype(np.int8)
    columns = teacher.columns[ramps.columns]
    return CompactScorer(columns, ramps.low, ramps.high, whole[:, :-1].copy(), whole[:, -1].copy(), signs, float(unit), teacher.linear)


def only_linear(teacher: Teacher) -> CompactScorer:
    """For a teacher that reads no other column."""
    none, weights = np.zeros(0, np.int32), np.zeros((1, 0), np.int32)
    return CompactScorer(none, np.zeros(0), np.zeros(0), weights, np.zeros(1, np.int32), none, 1.0, teacher.linear)
