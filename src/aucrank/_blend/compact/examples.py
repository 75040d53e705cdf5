"""Rows that the teacher has scored."""

from dataclasses import dataclass

import numpy as np

from aucrank._blend.compact.teacher import Teacher
from aucrank._core.matrices import dense, stack_rows, take_rows
from aucrank._core.types import Bools, Floats, Ints, Matrix
from aucrank._features.composed import SumScorer

# The blend's scores have a spread near 1. Rounding them keeps the training from magnifying noise in their last digits.
_STEP = 2.0**-10


@dataclass(frozen=True)
class Examples:
    X: Matrix
    # In the teacher's columns.
    values: Floats
    # The scores of the part to imitate, and of the whole blend.
    targets: Floats
    scores: Floats
    is_real: Bools

    @staticmethod
    def of(teacher: Teacher, X: Matrix, *, is_real: bool = True) -> "Examples":
        targets = np.rint(teacher.rest.score(X) / _STEP) * _STEP
        scores = targets + SumScorer(teacher.linear).score(X)
        return Examples(X, dense(X[:, teacher.columns]), targets, scores, np.full(len(scores), is_real))

    def __len__(self) -> int:
        return len(self.scores)

    def take(self, rows: Ints) -> "Examples":
        return Examples(*(take_rows(field, rows) for field in vars(self).values()))

    def joined(self, other: "Examples") -> "Examples":
        return Examples(*map(stack_rows, zip(vars(self).values(), vars(other).values(), strict=True)))
