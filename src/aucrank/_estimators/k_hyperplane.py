"""AUC maximization with K hyperplanes, and its coder as a transformer."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from aucrank._core.arguments import read_count, read_flag, read_number
from aucrank._core.dask_collections import in_memory
from aucrank._core.labels import U, read_weights
from aucrank._core.matrices import map_rows
from aucrank._core.protocols import FeatureMap
from aucrank._core.rows import Rows, Source
from aucrank._core.types import Floats
from aucrank._estimators.inputs import MOST_HYPERPLANES, checked_result, forget_fit, read_matrix, read_seed
from aucrank._estimators.online import LossRanker
from aucrank._features.local_coding import DEFAULT_LANDMARKS, DEFAULT_LOCALITY, LocalCoding, fit_local_coding
from aucrank._training.recipe import Fit, Recipe


def _fit_coding(estimator: "KHyperplane | LocalCoder", source: Source, seed: int) -> LocalCoding:
    return fit_local_coding(
        source,
        read_count("n_landmarks", estimator.n_landmarks, most=MOST_HYPERPLANES),
        locality=read_number("locality", estimator.locality),
        standardize=read_flag("standardize", estimator.standardize),
        seed=seed,
    )


@dataclass(repr=False, eq=False)
class KHyperplane(LossRanker):
    """Blend K linear rankers by how near a row lies to each one's landmark: f(x) = Σ γ_k(x)·(w_k·x + c_k).

    The hyperplanes are learned together, without building the n × K(d + 1) feature matrix. Unlabeled rows place the
    landmarks and enter the risk as in `SAMULT`. The Newton variants are the paper's LAUC and LAUCT.

    Args:
        n_landmarks: K. It shrinks where there are fewer distinct rows.
        locality: As for `LocalCoder`.
        alpha, loss, gamma, solver, tol, max_iter, n_folds, max_fpr: As for `RankSVM`.
        standardize: Whether distances and the penalty use standardized columns.
        random_state: Seeds the landmarks too.

    Attributes:
        landmarks_, coef_: One row per hyperplane, in the units of the input.
        offsets_: Each hyperplane's c_k.
    """

    n_landmarks: int = DEFAULT_LANDMARKS
    _: KW_ONLY
    locality: float = DEFAULT_LOCALITY
    alpha: float | str = "cv"
    loss: str = "squared_hinge"
    gamma: float | str | Sequence[float] = 0.5
    standardize: bool = True
    solver: str = "line_search"
    tol: float = 1e-6
    max_iter: int | None = None
    n_folds: int = 5
    random_state: Any = 0
    max_fpr: float | None = None

    def _feature_maps(self, source: Source, recipe: Recipe) -> Iterable[FeatureMap]:
        return [_fit_coding(self, source, recipe.seed)]

    def _describe(self, fit: Fit) -> None:
        super()._describe(fit)
        coding = fit.features
        assert isinstance(coding, LocalCoding)
        self.landmarks_ = coding.scaling.restore(coding.landmarks)
        self.coef_, self.offsets_ = coding.hyperplanes(fit.solution.coef)


@dataclass(repr=False, eq=False)
class LocalCoder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Write each row as a mix of k-means landmarks: locality-constrained linear coding.

    A row's code γ minimizes ‖x − Σ γ_k·b_k‖² + μ·Σ ‖x − b_k‖²·γ_k² subject to Σ γ_k = 1.

    Args:
        n_landmarks: The length of a code. It shrinks where there are fewer distinct rows.
        locality: μ. A larger value puts more of the code on the nearest landmarks.
        standardize: Whether distances use standardized columns.
        random_state: Seeds the landmarks.

    Attributes:
        landmarks_: One row per landmark, in the units of the input.
    """

    n_landmarks: int = DEFAULT_LANDMARKS
    _: KW_ONLY
    locality: float = DEFAULT_LOCALITY
    standardize: bool = True
    random_state: Any = 0

    def fit(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Place the landmarks. `y` is ignored."""
        forget_fit(self)
        X, sample_weight = in_memory(X, sample_weight)
        X = read_matrix(X, self, reset=True)
        rows = Rows(X, np.full(X.shape[0], U, dtype=np.int8), read_weights(sample_weight, X.shape[0]))
        self.coding_ = _fit_coding(self, rows, read_seed(self.random_state))
        self.landmarks_ = self.coding_.scaling.restore(self.coding_.landmarks)
        return self

    def transform(self, X: Any) -> Floats:
        """One code a row, which sums to 1."""
        check_is_fitted(self)
        width = self._n_features_out
        return checked_result(partial(map_rows, self.coding_.codes, width=width, tail=(width,)), read_matrix(X, self))

    @property
    def _n_features_out(self) -> int:
        return len(self.landmarks_)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coding_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
