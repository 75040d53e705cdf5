"""SAMULT and SAMPURA (Xie and Li, AAAI 2018): the squared pair loss over P, N and U, in closed form."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from aucrank._core.arguments import read_count, read_option
from aucrank._core.protocols import FeatureMap
from aucrank._core.risks import RandomHalves, Risk
from aucrank._core.rows import Source
from aucrank._estimators.inputs import MOST_HYPERPLANES, is_cv
from aucrank._estimators.online import OnlineRanker
from aucrank._estimators.pairwise import PairwiseRanker
from aucrank._features.kernel import BANDWIDTHS, DEFAULT_KERNEL_LANDMARKS, fit_kernel_maps
from aucrank._features.local_coding import DEFAULT_LANDMARKS, fit_local_coding
from aucrank._features.ramps import fit_ramps
from aucrank._training.recipe import Recipe


class _NamedFeatures(PairwiseRanker):
    """A feature map chosen by name."""

    features: Any
    n_landmarks: Any

    def _feature_maps(self, source: Source, recipe: Recipe) -> Iterable[FeatureMap] | None:
        name = read_option("features", self.features, ("linear", "additive", "k-hyperplane", "kernel"))
        most = MOST_HYPERPLANES if name == "k-hyperplane" else math.inf
        count = None if self.n_landmarks is None else read_count("n_landmarks", self.n_landmarks, most=most)
        standardize, seed = recipe.standardize, recipe.seed
        if name == "additive":
            return [fit_ramps(source, standardize=standardize, seed=seed)]
        if name == "k-hyperplane":
            return [fit_local_coding(source, count or DEFAULT_LANDMARKS, standardize=standardize, seed=seed)]
        if name == "kernel":
            count = count or DEFAULT_KERNEL_LANDMARKS
            bandwidths = BANDWIDTHS if self._compares_maps() else BANDWIDTHS[:1]
            return fit_kernel_maps(source, count, bandwidths, standardize=standardize, seed=seed)
        return None

    def _compares_maps(self) -> bool:
        return self.features == "kernel" and is_cv(self.alpha)


@dataclass(repr=False, eq=False)
class SAMULT(_NamedFeatures, OnlineRanker):
    """Rank by treating the unlabeled rows as both positive and negative.

    Minimizes γ·R(P,N) + (1 − γ)·(R(P,U) + R(U,N)) + alpha·‖w‖², where R is the mean of (1 − wᵀ(x − x'))² over pairs.
    With two groups only, the risk is their one R. One pass over the rows, O(nd² + d³), serves all of the tuning.

    Args:
        gamma: γ from 0 to 1; "cv" to tune it; or three weights for the P-N, P-U and U-N pairs.
        alpha: The penalty, or "cv" to tune it.
        standardize: Whether the penalty applies to standardized columns. Turn it off for text features.
        features: "linear", or a non-linear map: "additive", "k-hyperplane" or "kernel". The kernel's bandwidth is
            tuned along with alpha.
        n_landmarks: For "k-hyperplane" (default 6) and "kernel" (default 300).
        n_folds: The number of tuning folds. It shrinks where a group has fewer rows.
        random_state: Seeds the folds and landmarks.

    >>> import numpy as np
    >>> X = np.arange(1.0, 21.0)[:, None]
    >>> y = np.where(X[:, 0] >= 18, 1, np.nan)
    >>> SAMULT().fit(X, y).score(X, y)
    1.0
    """

    _: KW_ONLY
    gamma: float | str | Sequence[float] = "cv"
    alpha: float | str = "cv"
    standardize: bool = True
    features: str = "linear"
    n_landmarks: int | None = None
    n_folds: int = 5
    random_state: Any = 0


@dataclass(repr=False, eq=False)
class SAMPURA(_NamedFeatures):
    """Average the models that come from dealing the unlabeled rows to the two classes at random.

    Each member minimizes R(P ∪ U⁺, N) + R(P, N ∪ U⁻) + alpha·‖w‖² for its own split of U into halves. U is hashed into
    about 40 buckets, of which a member takes half, so all members cost one pass over the rows.

    Args:
        n_estimators: The number of members.
        alpha, standardize, features, n_landmarks, n_folds: As for `SAMULT`.
        random_state: Seeds the splits too.
    """

    _: KW_ONLY
    n_estimators: int = 20
    alpha: float | str = "cv"
    standardize: bool = True
    features: str = "linear"
    n_landmarks: int | None = None
    n_folds: int = 5
    random_state: Any = 0

    def _risks(self, seed: int) -> tuple[Risk, ...]:
        return (RandomHalves(read_count("n_estimators", self.n_estimators), seed),)
