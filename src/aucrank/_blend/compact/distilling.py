"""From the blend to a compact model: teach one, check it, and let it grow or keep the blend."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from aucrank._blend.compact.examples import Examples
from aucrank._blend.compact.fidelity import Fidelity, Standard
from aucrank._blend.compact.pool import pool_of
from aucrank._blend.compact.student import Shape, Student, only_linear, teach
from aucrank._blend.compact.teacher import teacher_of
from aucrank._blend.compact.transfer_set import TransferSet
from aucrank._core.protocols import Scorer
from aucrank._core.rows import Rows
from aucrank._core.threads import one_blas_thread
from aucrank._core.types import Floats
from aucrank._reporting.compaction import Compaction
from aucrank._training.sample import TrainingSample


@dataclass(frozen=True)
class _Attempt:
    shape: Shape
    # The real rows that are drawn alike, those added from the top of the list, and the made-up ones.
    uniform: int
    more: int
    made_up: int


_FIRST = _Attempt(Shape(48, 64, 600), 2500, 3000, 4000)
_MORE_ROWS = _Attempt(Shape(48, 64, 1500), 8000, 6000, 12_000)
_GROWN = replace(_MORE_ROWS, shape=Shape(128, 128, 1500))
# Growing about halves the loss, so it is not tried beyond this multiple of what is allowed.
_HOPELESS = 4
# So few rows understate what the first model loses, so it is not tried. On still fewer, both lose as little.
_TOO_FEW_TO_CHECK = range(150, 1500)
# Fewer real rows than this get fewer made-up ones in proportion, down to this share.
_MANY_ROWS, _LEAST_SHARE = 300, 0.2
# From so many rows on, quick scoring repays second chances: a second draw of the blend as the judge, and more rows.
_ROWS_FOR_SECOND_CHANCES = 5000
# Each chance is one more to pass by luck, so a model that could still grow gets only this share of the loss in AUC.
_SECOND_CHANCE_SHARE = 0.5


def distill(
    blend: Scorer,
    sample: TrainingSample,
    offered: Rows,
    weights: Floats,
    standard: Standard,
    deadline: float = np.inf,
    *,
    change_by_chance: Callable[[], Scorer] | None = None,
    shrinks: bool = False,
) -> tuple[Scorer, Compaction]:
    """The model to deliver. `sample` was drawn from the `offered` rows, which `weights` make stand for the table.

    Args:
        change_by_chance: What a second draw adds to the blend's scores. It is called only if a first check fails.
        shrinks: Whether a smaller model is tried too, and delivered if it does as well.
    """
    teacher = teacher_of(blend, sample.scaling, offered.X)
    if not len(teacher.columns):
        return only_linear(teacher), Compaction(True, 0, 0, 0, 0, 0.0)
    random = np.random.default_rng(sample.seed)
    pool = pool_of(sample, offered, weights, random)
    share = np.clip(len(pool) / _MANY_ROWS, _LEAST_SHARE, 1)
    change = cache(change_by_chance) if change_by_chance and len(pool) >= _ROWS_FOR_SECOND_CHANCES else None

    def has_time() -> bool:
        return time.monotonic() < deadline

    with one_blas_thread():
        rows = TransferSet(teacher, pool, _FIRST.uniform, random)
        for attempt in _attempts(len(pool), has_time=has_time()):
            rows.grow(attempt.uniform, attempt.more, round(share * attempt.made_up))
            taught, (checked, stands_for) = rows.taught(), rows.held_out()
            student = teach(teacher, taught, rows.weights(taught), attempt.shape, random)
            examine = partial(_examined, standard, checked, stands_for)
            found, judge = examine(student, None), None
            if not _will_do(found, attempt) and change and has_time() and (moves := change().score(checked.X)).any():
                judge = checked.scores + moves
                found = examine(student, judge)
            if _will_do(found, attempt) or found.excess > _HOPELESS or not has_time():
                break
        if found.excess > 1:
            return blend, _account(found, len(checked), attempt.shape.hyperplanes)
        if shrinks and has_time():
            shape = replace(attempt.shape, hyperplanes=attempt.shape.hyperplanes // 3, bends=attempt.shape.bends // 2)
            smaller = teach(teacher, taught, rows.weights(taught), shape, random)
            if (other := examine(smaller, judge)).is_as_good_as(found):
                student, found = smaller, other
        model = student.also_taught(checked, rows.weights(checked)).scorer()
    return model, _account(found, len(checked), len(model.signs))


def _attempts(n_rows: int, *, has_time: bool) -> tuple[_Attempt, ...]:
    if n_rows in _TOO_FEW_TO_CHECK and has_time:
        return (_GROWN,)
    return (_FIRST, _MORE_ROWS, _GROWN) if n_rows >= _ROWS_FOR_SECOND_CHANCES else (_FIRST, _GROWN)


def _examined(standard: Standard, rows: Examples, weights: Floats, student: Student, judge: Floats | None) -> Fidelity:
    return standard.check(rows.scores, student.scorer().score(rows.X), weights, judge)


def _will_do(found: Fidelity, attempt: _Attempt) -> bool:
    is_second_chance = attempt is _MORE_ROWS or (attempt is _FIRST and found.shared_by_blend is not None)
    return found.excess <= 1 and (not is_second_chance or found.auc_excess <= _SECOND_CHANCE_SHARE)


def _account(found: Fidelity, n_checked: int, hyperplanes: int) -> Compaction:
    evidence = found.top, found.shared, found.auc_loss, found.shared_by_blend
    return Compaction(found.excess <= 1, hyperplanes, n_checked, *evidence)
