"""One fit: a feature map, a pair risk and a solver, by the cheapest route that the data's shape allows."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from aucrank._core.errors import InputError
from aucrank._core.labels import GROUPS, U
from aucrank._core.protocols import FeatureMap
from aucrank._core.risks import Risk, cell_of
from aucrank._core.rows import Rows, Source, checked_columns
from aucrank._core.threads import spans
from aucrank._core.types import Floats, Ints
from aucrank._features.scaling import Scaling, fit_scaling
from aucrank._solvers.row_space import row_space
from aucrank._training.moment_route import MOMENT_WIDTH, SPARSE_MOMENT_WIDTH, MomentRoute, gather_moments
from aucrank._training.operator_route import OperatorRoute
from aucrank._training.recipe import Choice, Fit, Recipe
from aucrank._training.tuning import Route, choose
from aucrank._validation.fold_keys import observation_keys
from aucrank._validation.folds import FoldPlan, plan_folds

# The most numbers in the moments of all cells together.
_MOMENT_NUMBERS = 1 << 26
_ROW_SPACE_ROWS = 5000


@dataclass(frozen=True)
class _Layout:
    """How rows fall into cells: as few cells as the tuning and the risk allow."""

    folds: FoldPlan | None
    tunes: bool
    splits_unlabeled: bool

    @property
    def n_cells(self) -> int:
        return len(GROUPS) * (1 if self.folds is None else self.folds.n_slots)

    def most_filled(self, n_groups: int) -> int:
        if self.folds is None:
            return n_groups
        return n_groups * (self.folds.n_folds if self.tunes else 1) + self.splits_unlabeled * self.folds.n_slots

    def cells(self, rows: Rows) -> Ints:
        if self.folds is None:
            return rows.groups
        slots = self.folds.slots(rows.fold_keys)
        coarse = slots % (self.folds.n_folds if self.tunes else 1)
        return cell_of(rows.groups, np.where(rows.groups == U, slots, coarse) if self.splits_unlabeled else coarse)


def fit_pairwise(
    source: Source, sample: Rows, recipe: Recipe, maps: Iterable[FeatureMap] | None = None, *, compare: bool = False
) -> Fit:
    """Tune on `sample` where the recipe asks for it, then solve on all of `source`.

    Without `maps` the model is linear. With `compare`, there are several, and the best on held-out rows is used.
    """
    if np.array_equal(source.counts, sample.counts):
        source = sample
    if np.count_nonzero(source.counts) < len(GROUPS) and not recipe.risks[0].splits_unlabeled:
        recipe = replace(recipe, risks=_distinct_risks(recipe, source))
    tunes = compare or recipe.alpha is None or len(recipe.risks) > 1
    splits = bool(recipe.risks[0].splits_unlabeled and source.counts[U] > 0)
    if tunes and source is sample:  # Blocks of a larger source could not be told what links their rows.
        source = sample = replace(sample, keys=observation_keys(sample)[1])
    layout = _Layout(plan_folds(sample, recipe.n_folds, recipe.seed) if tunes or splits else None, tunes, splits)

    if maps is None and source is sample and not sample.is_sparse and len(sample) < sample.n_features:
        fit = _fit_in_row_space(sample, recipe, layout)
        if fit is not None:
            return fit
    choices: Iterable[FeatureMap | None] = [None] if maps is None else maps
    candidates = (_tuned(source, sample, recipe, features, layout) for features in choices)
    features, route, choice = max(candidates, key=lambda candidate: candidate[2].merit or 0.0)
    scorer, solution = route.solve(choice.risk, choice.alpha)
    return Fit(scorer, features, solution, choice, route.moments if isinstance(route, MomentRoute) else None)


def _distinct_risks(recipe: Recipe, source: Source) -> tuple[Risk, ...]:
    """With two groups, most risks are the same objective: tune over those that differ."""
    seen: dict[object, Risk] = {}
    for risk in recipe.risks:
        (terms,) = risk.members(source.counts > 0)
        seen.setdefault(tuple((term.weight, term.upper.tobytes(), term.lower.tobytes()) for term in terms), risk)
    return tuple(seen.values())


def _tuned(
    source: Source, sample: Rows, recipe: Recipe, features: FeatureMap | None, layout: _Layout
) -> tuple[FeatureMap | None, Route, Choice]:
    width = source.n_features if features is None else features.width
    convex = all(term.weight >= 0 for risk in recipe.risks for term in risk.members(source.counts > 0)[0])
    by_moments = (
        recipe.has_closed_form
        and (width <= (SPARSE_MOMENT_WIDTH if source.is_sparse else MOMENT_WIDTH) or not convex)
        and layout.most_filled(int(np.count_nonzero(source.counts))) * width**2 <= _MOMENT_NUMBERS
    )
    if not (by_moments or convex):  # Conjugate gradients would stop at the first negative curvature, without a word.
        raise InputError(
            f"This risk is not convex, so it is solved from moments, and those of {width:,} columns are past the "
            "memory limit. Use fewer columns, or aucrank.SAMULT, which takes any number."
        )
    route: Route
    if by_moments:
        moments = gather_moments(source, features, layout.cells)
        route = MomentRoute(moments, layout.n_cells, features, standardize=recipe.standardize)
    else:
        mapped = features or fit_scaling(checked_columns(source), standardize=recipe.standardize)
        route = OperatorRoute(source, sample, mapped, layout.cells, layout.n_cells, recipe)
    if layout.folds is None or not layout.tunes:
        return features, route, Choice(recipe.risks[0], recipe.alpha or 0.0)
    return features, route, choose(route, sample, layout.folds, recipe, stop_early=not by_moments)


def _fit_in_row_space(rows: Rows, recipe: Recipe, layout: _Layout) -> Fit | None:
    """Solve on n coordinates instead of d > n columns, unless the n × n Gram matrix is too large or too inexact."""
    if len(rows) > _ROW_SPACE_ROWS:
        return None
    columns = checked_columns(rows)
    scaling = fit_scaling(columns, standardize=recipe.standardize)
    variance = (columns.variance * scaling.factor**2)[scaling.factor > 0]
    if len(variance) == 0 or variance.max() > 1e6 * np.median(variance):
        return None

    blocks = spans(rows.n_features, 2048)

    def scaled(block: slice) -> Floats:
        return Scaling(scaling.centre[block], scaling.factor[block]).operator(rows.X[:, block]).to_array()

    gram = np.zeros((len(rows), len(rows)))
    for block in blocks:
        values = scaled(block)
        gram += values @ values.T
    space = row_space(gram)
    reduced = replace(rows, X=space.coordinates, keys=rows.fold_keys)
    recipe = replace(recipe, standardize=False, variance=float(variance.mean()))
    _, route, choice = _tuned(reduced, reduced, recipe, None, layout)
    _, solution = route.solve(choice.risk, choice.alpha)
    mixture = np.zeros(len(rows))
    mixture[space.pivots] = space.row_weights(solution.coef)
    coef = np.concatenate([mixture @ scaled(block) for block in blocks])
    return Fit(scaling.scorer(coef), None, replace(solution, coef=coef), choice)
