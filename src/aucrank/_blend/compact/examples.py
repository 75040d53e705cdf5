"""Rows that the teacher has scored."""

from dataclasses import dataclass

from aucrank._blend.compact.teacher import Teacher
from aucrank._core.matrices import dense, stack_rows, take_rows
from aucrank._core.types import Floats, Ints, Matrix
from aucrank._features.composed import SumScorer


@dataclass(frozen=True)
class Examples:
    X: Matrix
    # In the teacher's columns.
    values: Floats
    # The scores of the part to imitate, and of the whole blend.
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
        return Examples(*map(stack_rows, zip(vars(self).values(), vars(other).values(), strict=True)))
