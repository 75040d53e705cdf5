"""From the blend to a compact model: teach one, check it, and let it grow or keep the blend."""

import time
from dataclasses import dataclass

import numpy as np

from aucrank._blend.compact.fidelity import Standard
from aucrank._blend.compact.pool import pool_of
from aucrank._blend.compact.student import Shape, only_linear, teach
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


_ATTEMPTS = (_Attempt(Shape(48, 64, 600), 2500, 3000, 4000), _Attempt(Shape(128, 128, 1500), 8000, 6000, 12_000))
# Growing about halves the loss, so it is not tried beyond this multiple of what is allowed.
_HOPELESS = 4
# So few rows understate what the smaller model loses, so it is not tried. On still fewer, both lose as little.
_TOO_FEW_TO_CHECK = range(150, 1500)
# Fewer real rows than this get fewer made-up ones in proportion, down to this share.
_MANY_ROWS, _LEAST_SHARE = 300, 0.2


def distill(
    blend: Scorer, sample: TrainingSample, offered: Rows, weights: Floats, standard: Standard, deadline: float = np.inf
) -> tuple[Scorer, Compaction]:
    """The model to deliver. `sample` was drawn from the `offered` rows, each of which stands for `weights` rows."""
    teacher = teacher_of(blend, sample.scaling, offered.X)
    if not len(teacher.columns):
        return only_linear(teacher), Compaction(True, 0, 0, 0, 0, 0.0)
    random = np.random.default_rng(sample.seed)
    pool = pool_of(sample, offered, weights, random)
    share = np.clip(len(pool) / _MANY_ROWS, _LEAST_SHARE, 1)
    attempts = _ATTEMPTS[-1:] if len(pool) in _TOO_FEW_TO_CHECK and time.monotonic() < deadline else _ATTEMPTS
    with one_blas_thread():
        rows = TransferSet(teacher, pool, _ATTEMPTS[0].uniform, random)
        for attempt in attempts:
            rows.grow(attempt.uniform, attempt.more, round(share * attempt.made_up))
            taught, (checked, stands_for) = rows.taught(), rows.held_out()
            student = teach(teacher, taught, rows.weights(taught), attempt.shape, random)
            found = standard.check(checked.scores, student.scorer().score(checked.X), stands_for)
            evidence = len(checked), found.top, found.shared, found.auc_loss
            if found.excess <= 1:
                model = student.also_taught(checked, rows.weights(checked)).scorer()
                return model, Compaction(True, len(model.signs), *evidence)
            if found.excess > _HOPELESS or time.monotonic() > deadline:
                break
    return blend, Compaction(False, attempt.shape.hyperplanes, *evidence)
