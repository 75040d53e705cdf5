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
_LONGER = _Attempt(Shape(48, 64, 1500), 8000, 6000, 12_000)
_GROWN = replace(_LONGER, shape=Shape(128, 128, 1500))
# From so many rows on, quick scoring repays further tries, and enough rows are held out for a second draw to judge by.
_LARGE = 5000
# Scoring a table of so many rows takes longer than teaching a smaller model, which may do as well.
_LONG = 500_000
# Growing about halves the loss, so it is not tried beyond this multiple of what is allowed.
_HOPELESS = 4
# So few rows understate what the smaller model loses, so it is not tried. On still fewer, both lose as little.
_TOO_FEW_TO_CHECK = range(150, 1500)
# Fewer real rows than this get fewer made-up ones in proportion, down to this share.
_MANY_ROWS, _LEAST_SHARE = 300, 0.2


def distill(
    blend: Scorer,
    sample: TrainingSample,
    offered: Rows,
    weights: Floats,
    standard: Standard,
    deadline: float = np.inf,
    redraw: Callable[[], Scorer] | None = None,
) -> tuple[Scorer, Compaction]:
    """The model to deliver. `sample` was drawn from the `offered` rows, each of which stands for `weights` rows.

    `redraw` tells how other random choices would move the blend's scores. It is called only if a first check fails.
    """
    teacher = teacher_of(blend, sample.scaling, offered.X)
    if not len(teacher.columns):
        return only_linear(teacher), Compaction(True, 0, 0, 0, 0, 0.0)
    random = np.random.default_rng(sample.seed)
    pool = pool_of(sample, offered, weights, random)
    share = np.clip(len(pool) / _MANY_ROWS, _LEAST_SHARE, 1)
    attempts = _attempts(len(pool), has_time=time.monotonic() < deadline)
    redrawn = cache(redraw) if redraw is not None and len(pool) >= _LARGE else None
    with one_blas_thread():
        rows = TransferSet(teacher, pool, _FIRST.uniform, random)
        for attempt in attempts:
            rows.grow(attempt.uniform, attempt.more, round(share * attempt.made_up))
            taught, (checked, stands_for) = rows.taught(), rows.held_out()
            student = teach(teacher, taught, rows.weights(taught), attempt.shape, random)
            examine = partial(_examined, standard, checked, stands_for)
            found, judge = examine(student, None), None
            if found.excess > 1 and redrawn is not None and (moves := redrawn().score(checked.X)).any():
                judge = checked.scores + moves
                found = examine(student, judge)
            if found.excess <= 1 and weights.sum() >= _LONG and time.monotonic() < deadline:
                smaller = teach(teacher, taught, rows.weights(taught), _smaller(attempt.shape), random)
                if (other := examine(smaller, judge)).is_as_good_as(found):
                    student, found = smaller, other
            if not 1 < found.excess <= _HOPELESS or time.monotonic() > deadline:
                break
        evidence = len(checked), found.top, found.shared, found.auc_loss, found.shared_by_blend
        if found.excess > 1:
            return blend, Compaction(False, attempt.shape.hyperplanes, *evidence)
        model = student.also_taught(checked, rows.weights(checked)).scorer()
    return model, Compaction(True, len(model.signs), *evidence)


def _examined(standard: Standard, rows: Examples, weights: Floats, student: Student, judge: Floats | None) -> Fidelity:
    return standard.check(rows.scores, student.scorer().score(rows.X), weights, judge)


def _smaller(shape: Shape) -> Shape:
    return replace(shape, hyperplanes=shape.hyperplanes // 3, bends=shape.bends // 2)


def _attempts(n_rows: int, *, has_time: bool) -> tuple[_Attempt, ...]:
    if n_rows in _TOO_FEW_TO_CHECK and has_time:
        return (_GROWN,)
    return (_FIRST, _LONGER, _GROWN) if n_rows >= _LARGE else (_FIRST, _GROWN)
