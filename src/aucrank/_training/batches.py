"""Learning from one batch at a time.

The squared loss merges each batch into the groups' moments, which is exact. Any other loss is solved on the batch and
the reservoir together, from the last solution. Tuning and the threshold look at the reservoir.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations

import numpy as np

from aucrank._core.errors import InputError
from aucrank._core.labels import GROUPS
from aucrank._core.moments import CellMoments, merged
from aucrank._core.protocols import FeatureMap
from aucrank._core.risks import PairWeights, pairs_of
from aucrank._core.rows import Rows, checked_columns
from aucrank._core.sampling import representative_weights
from aucrank._core.threads import one_blas_thread
from aucrank._core.types import Floats
from aucrank._evaluation.threshold import best_threshold
from aucrank._features.scaling import fit_scaling
from aucrank._solvers.newton import Solution
from aucrank._training.moment_route import MOMENT_WIDTH, MomentRoute, gather_moments
from aucrank._training.pairwise_fit import fit_pairwise
from aucrank._training.recipe import Choice, Fit, Recipe
from aucrank._training.reservoir import Reservoir, empty_reservoir
from aucrank._training.solving import solve
from aucrank._training.stream import Stream, Tuning, by_group

# Up to this many cells, tuning a closed form takes some hundredths of a second, so every batch can afford it.
_ALWAYS_TUNED_CELLS = 1 << 19


def start_stream(batch: Rows, recipe: Recipe, maps: Iterable[FeatureMap] | None, *, compare: bool) -> Stream:
    """An empty stream, with the feature map that its first batch suggests."""
    if maps is None:
        return Stream(recipe.seed)
    if not (compare and can_pair(batch.counts)):
        return Stream(recipe.seed, next(iter(maps)))
    sample = empty_reservoir(batch).after(batch, recipe.seed).rows
    fit = fit_pairwise(sample, sample, recipe, maps, compare=True)
    return Stream(recipe.seed, fit.features, tuning=Tuning.of(fit.choice, batch.counts))


def add_batch(stream: Stream, batch: Rows, recipe: Recipe) -> tuple[Stream, Fit | None]:
    """The stream with a batch of weights above zero in it, and the new model if there are pairs to learn one from."""
    before = stream.reservoir or empty_reservoir(batch)
    reservoir = before.after(batch, stream.seed)
    stream = _with_moments(replace(stream, reservoir=reservoir), batch, recipe)
    if not can_pair(stream.counts if recipe.has_closed_form else reservoir.counts):
        return stream, None
    tuning = _tuning(stream, reservoir, recipe)
    risk = recipe.risks[0] if len(recipe.risks) == 1 else PairWeights(*tuning.pair_weights)
    choice = Choice(risk, tuning.alpha if recipe.alpha is None else recipe.alpha)
    stream = replace(stream, tuning=Tuning.of(choice, tuning.counts))
    if recipe.has_closed_form:
        route = MomentRoute(_cells(stream), len(GROUPS), stream.features, standardize=recipe.standardize)
        scorer, solution = route.solve(choice.risk, choice.alpha)
        return stream, Fit(scorer, stream.features, solution, choice)
    batch_share = float((batch.counts / np.maximum(reservoir.counts, 1)).max())
    solution = _solve_from_last(stream, before.beside(batch), choice, recipe, batch_share)
    stream = replace(stream, coef=solution.coef)
    if stream.head is not None:
        share = _earlier_share(stream, reservoir)
        solution = replace(solution, coef=share * stream.head.coef + (1 - share) * solution.coef)
    return stream, Fit(stream.scorer(solution.coef), stream.features, solution, choice)


def stream_threshold(stream: Stream, scores: Floats) -> float:
    """The best cut of the reservoir's `scores`, averaged with the cut of an earlier fit if there was one."""
    assert stream.reservoir is not None
    rows, own = stream.reservoir.rows, 0.0
    if can_pair(rows.counts):
        own = best_threshold(rows.groups, scores, representative_weights(rows, stream.reservoir.counts))
    if stream.head is None:
        return own
    # A change of weights also moves all scores together, and the earlier cut moves with them.
    carried = stream.head.threshold + float(np.mean(scores - stream.scorer(stream.head.coef).score(rows.X)))
    share = _earlier_share(stream, stream.reservoir)
    return share * carried + (1 - share) * own


def can_pair(counts: Floats) -> bool:
    return bool(np.count_nonzero(counts) > 1)


def _with_moments(stream: Stream, batch: Rows, recipe: Recipe) -> Stream:
    if not recipe.has_closed_form:
        columns = checked_columns(batch)
        return replace(stream, columns=columns if stream.columns is None else merged(stream.columns, columns))
    width = batch.n_features if stream.features is None else stream.features.width
    if width > MOMENT_WIDTH:
        raise InputError(
            f"partial_fit with the squared loss takes at most {MOMENT_WIDTH:,} features, and this model has "
            f'{width:,}. Use fit, or the loss "squared_hinge" of RankSVM or KHyperplane, which takes any number.'
        )
    added = gather_moments(batch, stream.features, lambda rows: rows.groups)
    return replace(stream, moments=by_group(_cells(stream).merge(added)))


def _cells(stream: Stream) -> CellMoments:
    return CellMoments({group: moments for group, moments in enumerate(stream.moments) if moments is not None})


def _tuning(stream: Stream, reservoir: Reservoir, recipe: Recipe) -> Tuning:
    """Tune anew once a group has doubled, so that the cost over a whole stream is that of a few fits."""
    rows, counts, last = reservoir.rows, reservoir.counts, stream.tuning
    if recipe.alpha is not None and len(recipe.risks) == 1:
        return last or Tuning.of(Choice(recipe.risks[0], recipe.alpha), counts)
    if last is not None:
        cheap = recipe.has_closed_form and stream.features is None and reservoir.is_complete
        cheap = cheap and len(rows) * rows.n_features <= _ALWAYS_TUNED_CELLS
        doubled = ((counts > 0) & (counts >= 2 * last.counts)).any()
        # After a fit, its choice stands until the batches hold as many rows as it had.
        if not ((cheap or doubled) and (counts >= last.counts).all() and can_pair(counts)):
            return last
    maps = None if stream.features is None else [stream.features]
    return Tuning.of(fit_pairwise(rows, rows, recipe, maps).choice, counts)


def _solve_from_last(stream: Stream, rows: Rows, choice: Choice, recipe: Recipe, batch_share: float) -> Solution:
    """The result is in the units of `Stream.coef`."""
    assert stream.columns is not None
    scaling = fit_scaling(stream.columns, standardize=recipe.standardize)
    operator = (stream.features or scaling).operator(rows.X)
    units = scaling.factor if stream.features is None else np.ones(stream.features.width)
    start = np.zeros(len(units))
    if stream.coef is not None:
        np.divide(stream.coef, units, out=start, where=units > 0)
    (terms,) = choice.risk.members(rows.counts > 0)
    pairs = pairs_of(terms, rows.groups, rows.weights)
    recipe = replace(recipe, seed=stream.seed + int(stream.counts.sum()))  # Each batch samples other pairs.
    with one_blas_thread():
        solution = solve(recipe, operator, pairs, choice.alpha, start, batch_share=batch_share)
    return replace(solution, coef=solution.coef * units)


def _earlier_share(stream: Stream, reservoir: Reservoir) -> float:
    """How much an earlier fit counts beside the batches: by the precision of each one's pair means."""

    def precision(counts: Floats) -> float:
        return float(sum(a * b / (a + b) for a, b in combinations(counts[counts > 0], 2)))

    assert stream.head is not None
    return precision(stream.head.counts) / (precision(stream.head.counts) + precision(reservoir.counts))
