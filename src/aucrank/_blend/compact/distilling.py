"""From the blend to a compact model: teach one, check it, and let it grow or keep the blend."""

import time
from dataclasses import dataclass, replace

import numpy as np

from aucrank._blend.compact.bends import fit_bends
from aucrank._blend.compact.fidelity import Fidelity, Standard
from aucrank._blend.compact.made_up_rows import cross_rows
from aucrank._blend.compact.pool import Pool, pool_of
from aucrank._blend.compact.student import Examples, features_of, frozen, only_linear, targets_of
from aucrank._blend.compact.teacher import Teacher, teacher_of
from aucrank._core.matrices import take_rows
from aucrank._core.protocols import Scorer
from aucrank._core.rows import Rows
from aucrank._core.threads import one_blas_thread
from aucrank._core.types import Floats
from aucrank._evaluation.auc import placements
from aucrank._features.compact_scorer import CompactScorer
from aucrank._reporting.compaction import Compaction
from aucrank._training.sample import TrainingSample


@dataclass(frozen=True)
class _Size:
    hyperplanes: int
    bends: int
    steps: int
    # The real rows that are drawn alike, those added from the top of the list, and the made-up ones.
    uniform: int
    more: int
    made_up: int


_SIZES = (_Size(48, 64, 500, 2500, 3000, 4000), _Size(128, 128, 1500, 8000, 6000, 12_000))
# A first, rough model finds the rows that may be near the top.
_SCOUT = _Size(24, 32, 150, 2500, 0, 0)
# Growing has not been seen to mend a larger excess than this.
_HOPELESS = 100
# Few real rows can be crossed in only so many ways.
_MADE_UP_PER_ROW, _LEAST_MADE_UP = 8, 800
_LEAST_CHECKED = 60


def distill(
    blend: Scorer, sample: TrainingSample, offered: Rows, weights: Floats, standard: Standard, deadline: float = np.inf
) -> tuple[Scorer, Compaction]:
    """The model to deliver. `sample` was drawn from the `offered` rows, which stand for so many of the table's."""
    teacher = teacher_of(blend, sample.scaling)
    if not len(teacher.columns):
        return only_linear(teacher), Compaction(True, 0, 0, 0, 0, 0.0)
    random = np.random.default_rng(sample.seed)
    with one_blas_thread():
        school = _School(teacher, pool_of(sample, offered, weights, random), random)
        for size in _SIZES:
            model, fidelity, checked = school.attempt(size, standard)
            if model is not None or fidelity.excess > _HOPELESS or time.monotonic() > deadline:
                break
    hyperplanes = size.hyperplanes if model is None else len(model.signs)
    account = Compaction(model is not None, hyperplanes, checked, fidelity.top, fidelity.shared, fidelity.auc_loss)
    return blend if model is None else model, account


class _School:
    """Keeps every row that the teacher has scored, since that is the costly part."""

    def __init__(self, teacher: Teacher, pool: Pool, random: np.random.Generator) -> None:
        self.teacher, self.pool, self.random = teacher, pool, random
        self.chances = pool.chances(_SCOUT.uniform)
        self.rows = np.flatnonzero(pool.draws < self.chances)
        self.real = Examples.of(teacher, take_rows(pool.X, self.rows))
        self.made_up = self.real.take(np.zeros(0, np.intp))

    def attempt(self, size: _Size, standard: Standard) -> tuple[CompactScorer | None, Fidelity, int]:
        """A faithful model or None, how it fared, and on how many rows."""
        self._add_real_rows(size)
        held_out = self.pool.held_out[self.rows]
        taught, checked = (self.real.take(np.flatnonzero(rows)) for rows in (~held_out, held_out))
        count = min(size.made_up, (_LEAST_MADE_UP + _MADE_UP_PER_ROW * len(taught)) * size.made_up // _SIZES[0].made_up)
        # The second half has made-up parents too, and so reaches further up than any real row.
        for half in (count - len(self.made_up)) // 2, (count - len(self.made_up)) // 2:
            self.made_up = self.made_up.joined(self._crossed(taught, half))
        examples, stands_for = taught.joined(self.made_up), self._stands_for[held_out]
        if len(checked) < _LEAST_CHECKED:
            checked = checked.joined(self._crossed(self.real, 4 * _LEAST_CHECKED, evenly=True))
            stands_for = np.ones(len(checked))

        weights = self._emphasis(examples)
        ramps = fit_bends(examples.values, self.teacher.curves, examples.targets, weights, size.bends)
        targets = targets_of(ramps, examples, weights)
        planes = targets.place_planes(size.hyperplanes, size.steps, self.random)
        model = frozen(self.teacher, ramps, targets.weigh(planes))
        fidelity = standard.check(checked.scores, model.score(checked.X), stands_for)
        self.log = fidelity
        if fidelity.excess > 1:
            return None, fidelity, len(checked)
        examples = examples.joined(checked)
        network = targets_of(ramps, examples, self._emphasis(examples)).weigh(planes)
        return frozen(self.teacher, ramps, network), fidelity, len(checked)

    @property
    def _stands_for(self) -> Floats:
        return np.asarray((self.pool.weights / self.chances)[self.rows])

    def _add_real_rows(self, size: _Size) -> None:
        pool, depths = self.pool, None
        if len(pool) > size.uniform + size.more:
            taught = self.real.take(np.flatnonzero(~pool.held_out[self.rows]))
            weights = self._emphasis(taught)
            ramps = fit_bends(taught.values, self.teacher.curves, taught.targets, weights, _SCOUT.bends)
            targets = targets_of(ramps, taught, weights)
            network = targets.weigh(targets.place_planes(_SCOUT.hyperplanes, _SCOUT.steps, self.random))
            guesses = frozen(self.teacher, ramps, network).score(pool.X)
            depths = 1 - placements(guesses, guesses, pool.weights)
        chances = np.maximum(self.chances, pool.chances(size.uniform, size.more, depths))
        added = np.flatnonzero((self.chances <= pool.draws) & (pool.draws < chances))
        self.chances, self.rows = chances, np.append(self.rows, added)
        if len(added):
            self.real = self.real.joined(Examples.of(self.teacher, take_rows(pool.X, added)))

    def _depths(self, examples: Examples) -> Floats:
        """The share of the table that the blend ranks higher."""
        return 1 - placements(examples.scores, self.real.scores, self._stands_for)

    def _emphasis(self, examples: Examples) -> Floats:
        return np.asarray((self._depths(examples) + 0.03) ** -0.5)

    def _crossed(self, parents: Examples, count: int, *, evenly: bool = False) -> Examples:
        chances = 1 / (self._depths(parents) + 0.02)
        chances = np.ones(len(parents)) if evenly else chances + chances.mean()
        points = np.column_stack([np.interp(v, *curve) for v, curve in zip(parents.values.T, self.teacher.curves, strict=True)]).astype(np.float32)
        return Examples.of(self.teacher, cross_rows(self.teacher, parents.X, points, chances, count, self.random))
