"""The kernel ranking SVM."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from aucrank._core.arguments import read_count, read_option
from aucrank._core.protocols import FeatureMap
from aucrank._core.rows import Source
from aucrank._estimators.inputs import is_cv, read_tunable
from aucrank._estimators.online import LossRanker
from aucrank._features.kernel import BANDWIDTHS, DEFAULT_KERNEL_LANDMARKS, KernelMap, fit_kernel_maps
from aucrank._training.recipe import Fit, Recipe


@dataclass(repr=False, eq=False)
class KernelRankSVM(LossRanker):
    """`RankSVM` in the space of a kernel: scores Kβ, with the penalty alpha·βᵀKβ.

    Args:
        n_landmarks: The number of k-means Nyström landmarks, for any number of rows; or None for the exact kernel,
            which takes at most 12,000 rows and about 3.5 GB there.
        kernel: "rbf", exp(−‖x − x'‖² / 2σ²), or "linear".
        bandwidth: σ, in units of the rows' root-mean-square distance from their mean; or "cv" to tune it.
        alpha, loss, gamma, solver, tol, max_iter, n_folds, max_fpr: As for `RankSVM`.
        standardize: Whether distances use standardized columns.
        random_state: Seeds the landmarks too.

    Attributes:
        bandwidth_: The bandwidth used, or None for the linear kernel.
    """

    n_landmarks: int | None = DEFAULT_KERNEL_LANDMARKS
    _: KW_ONLY
    kernel: str = "rbf"
    bandwidth: float | str = "cv"
    alpha: float | str = "cv"
    loss: str = "squared_hinge"
    gamma: float | str | Sequence[float] = 0.5
    standardize: bool = True
    solver: str = "line_search"
    tol: float = 1e-7
    max_iter: int | None = None
    n_folds: int = 5
    random_state: Any = 0
    max_fpr: float | None = None

    def _feature_maps(self, source: Source, recipe: Recipe) -> Iterable[FeatureMap]:
        count = None if self.n_landmarks is None else read_count("n_landmarks", self.n_landmarks)
        bandwidth = read_tunable("bandwidth", self.bandwidth)
        bandwidths: Sequence[float | None] = BANDWIDTHS if bandwidth is None else [bandwidth]
        if read_option("kernel", self.kernel, ("rbf", "linear")) == "linear":
            bandwidths = [None]
        return fit_kernel_maps(source, count, bandwidths, standardize=recipe.standardize, seed=recipe.seed)

    def _compares_maps(self) -> bool:
        return is_cv(self.bandwidth) and self.kernel == "rbf"

    def _describe(self, fit: Fit) -> None:
        super()._describe(fit)
        assert isinstance(fit.features, KernelMap)
        self.bandwidth_ = fit.features.bandwidth
