"""The rows that a compact model learns from and is checked on. They are kept, since scoring them is the costly part."""

import numpy as np

from aucrank._blend.compact.examples import Examples
from aucrank._blend.compact.made_up_rows import cross_rows
from aucrank._blend.compact.pool import Pool
from aucrank._blend.compact.student import Shape, teach
from aucrank._blend.compact.teacher import Teacher
from aucrank._core.types import Floats
from aucrank._evaluation.auc import placements

# A rough model of this shape finds the rows that may be near the top.
_SCOUT = Shape(24, 32, 150)
# Fewer real rows than this are too few to check on, so made-up ones join them.
_LEAST_CHECKED = 60
# A row's weight goes as 1/√(depth + the first), and half of the parents are drawn as 1/(depth + the second).
# In a short list, neither falls below the share of so many rows.
_WEIGHT_DEPTH, _PARENT_DEPTH, _LEAST_TOP = 0.015, 0.003, 400
# The real rows that will head the list weigh so much more. They are about so many, or this share of a short list.
_HEAD_WEIGHT, _HEAD_ROWS, _HEAD_SHARE = 5, 300, 0.03


class TransferSet:
    def __init__(self, teacher: Teacher, pool: Pool, uniform: int, random: np.random.Generator) -> None:
        """It starts with about `uniform` rows of the pool, and its known positives."""
        self._teacher, self._pool, self._random = teacher, pool, random
        self._chances = pool.chances(uniform)
        self._rows = np.flatnonzero(pool.draws < self._chances)
        self._real = Examples.of(teacher, pool.take(self._rows))
        self._made_up = self._real.take(np.zeros(0, np.intp))

    def grow(self, uniform: int, more: int, made_up: int) -> None:
        """To about so many real rows drawn alike, so many `more` from the top, and so many made-up ones."""
        if made_up <= len(self._made_up):
            return
        pool, depths = self._pool, None
        if len(pool) > uniform + more:
            taught = self.taught()
            guesses = (
                teach(self._teacher, taught, self.weights(taught), _SCOUT, self._random)
                .scorer()
                .score(pool.X)[pool.rows]
            )
            depths = 1 - placements(guesses, guesses, pool.weights)
        chances = np.maximum(self._chances, pool.chances(uniform, more, depths))
        added = np.flatnonzero((self._chances <= pool.draws) & (pool.draws < chances))
        self._chances, self._rows = chances, np.append(self._rows, added)
        if len(added):
            self._real = self._real.joined(Examples.of(self._teacher, pool.take(added)))
        parents = self._real.take(np.flatnonzero(~pool.held_out[self._rows]))
        chances = 1 / (self._depths(parents) + max(_PARENT_DEPTH, _LEAST_TOP / len(pool)))
        self._made_up = self._made_up.joined(
            self._crossed(parents, chances + chances.mean(), made_up - len(self._made_up))
        )

    def taught(self) -> Examples:
        return self._real.take(np.flatnonzero(~self._pool.held_out[self._rows])).joined(self._made_up)

    def held_out(self) -> tuple[Examples, Floats]:
        """Rows that are neither taught nor parents of taught ones, and how many of the table's each stands for."""
        rows = np.flatnonzero(self._pool.held_out[self._rows])
        if len(rows) >= _LEAST_CHECKED:
            return self._real.take(rows), self._stands_for()[rows]
        examples = self._real.take(rows).joined(self._crossed(self._real, np.ones(len(self._real)), _LEAST_CHECKED))
        return examples, np.ones(len(examples))

    def weights(self, examples: Examples) -> Floats:
        """For the fit, which cares most about the top of the list."""
        depths, head = self._depths(examples), min(_HEAD_ROWS / len(self._pool), _HEAD_SHARE)
        extra = examples.is_real * _HEAD_WEIGHT / (1 + (depths / head) ** 2)
        return np.asarray((1 + extra) / np.sqrt(depths + max(_WEIGHT_DEPTH, _LEAST_TOP / len(self._pool))))

    def _stands_for(self) -> Floats:
        return np.asarray((self._pool.weights / self._chances)[self._rows])

    def _depths(self, examples: Examples) -> Floats:
        """The share of the table that the blend ranks higher."""
        return 1 - placements(examples.scores, self._real.scores, self._stands_for())

    def _crossed(self, parents: Examples, chances: Floats, count: int) -> Examples:
        return Examples.of(
            self._teacher, cross_rows(self._teacher, parents, chances, count, self._random), is_real=False
        )
