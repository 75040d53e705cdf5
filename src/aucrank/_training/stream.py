"""What a model remembers of its rows, so that `partial_fit` can add more."""

import numpy as np

from aucrank._core.labels import GROUPS
from aucrank._core.moments import CellMoments, Moments, merged
from aucrank._core.protocols import FeatureMap, Scorer
from aucrank._core.records import record
from aucrank._core.risks import PairWeights
from aucrank._core.rows import Rows, Source
from aucrank._core.threads import one_blas_thread
from aucrank._core.types import Floats
from aucrank._features.kernel import KernelMap
from aucrank._features.scorers import LinearScorer
from aucrank._training.moment_route import gather_moments
from aucrank._training.recipe import Choice, Fit, Recipe
from aucrank._training.reservoir import Reservoir

# Moments and a kernel's basis grow as the width squared. `fit` leaves them behind up to these widths: at most 6 MB
# in memory, and 100 kB in a model file.
KEPT_WIDTH = 512
SAVED_WIDTH = 64


@record("stream_tuning")
class Tuning:
    alpha: float
    pair_weights: tuple[float, float, float]
    # The rows of P, N and U at the time.
    counts: Floats

    @classmethod
    def of(cls, choice: Choice, counts: Floats) -> "Tuning":
        assert isinstance(choice.risk, PairWeights)
        return cls(choice.alpha, (choice.risk.pn, choice.risk.pu, choice.risk.un), counts)


@record("stream_head")
class EarlierFit:
    """The `fit` that came before the first batch. Its rows are gone."""

    counts: Floats
    # On the features, or in the units of the input for a linear model.
    coef: Floats
    threshold: float = 0.0


@record("stream")
class Stream:
    seed: int
    # None for a linear model.
    features: FeatureMap | None = None
    # Under the squared loss: the features' moments for P, N and U, the earlier fit's rows included.
    moments: tuple[Moments | None, ...] = (None, None, None)
    tuning: Tuning | None = None
    head: EarlierFit | None = None
    # The fields below cover the batches only.
    reservoir: Reservoir | None = None
    # Under any other loss: the columns' moments, which scale a linear model.
    columns: Moments | None = None
    # And the last solution: on the features, or in the units of the input for a linear model.
    coef: Floats | None = None

    @property
    def counts(self) -> Floats:
        parts = [part.counts for part in (self.head, self.reservoir) if part is not None]
        return np.asarray(np.sum(parts, axis=0))

    @property
    def square_width(self) -> int:
        """The side of the largest square matrix held."""
        widths = [len(moments.mean) for moments in self.moments if moments is not None]
        return max(widths, default=self.features.width if isinstance(self.features, KernelMap) else 0)

    def scorer(self, coef: Floats) -> Scorer:
        return LinearScorer(coef) if self.features is None else self.features.scorer(coef)


def by_group(moments: CellMoments) -> tuple[Moments | None, ...]:
    cells = [[part for cell, part in sorted(moments.cells.items()) if cell % len(GROUPS) == g] for g in GROUPS]
    with one_blas_thread():  # Too little work to repay waking the others.
        return tuple(merged(*parts) if parts else None for parts in cells)


def stream_after(fit: Fit, source: Source, sample: Rows, recipe: Recipe) -> Stream | None:
    """The stream that continues a fit, where one is small enough. It costs no further pass over the source."""
    coef = fit.scorer.coef if isinstance(fit.scorer, LinearScorer) else fit.solution.coef
    moments = Stream.moments
    if recipe.has_closed_form:
        # With fewer rows than features the fit needed no moments, but then the sample holds every row.
        if len(coef) > KEPT_WIDTH or (fit.moments is None and source.counts.sum() >= len(coef)):
            return None
        moments = by_group(fit.moments or gather_moments(sample, fit.features, lambda rows: rows.groups))
    stream = Stream(
        recipe.seed, fit.features, moments, Tuning.of(fit.choice, source.counts), EarlierFit(source.counts, coef)
    )
    return stream if stream.square_width <= KEPT_WIDTH else None
