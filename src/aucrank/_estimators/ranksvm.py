"""The linear ranking SVM."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from aucrank._estimators.online import LossRanker


@dataclass(repr=False, eq=False)
class RankSVM(LossRanker):
    """Minimize the mean pair loss + alpha·‖w‖² without listing pairs: O(n log n + nd) a pass.

    On P and N this is RankSVM with C = 1 / (2·alpha·n_P·n_N). On P and U it is PU-RSVM. With all three groups the risk
    is `SAMULT`'s, under this loss.

    Args:
        alpha: The penalty, or "cv" to tune it.
        loss: "squared_hinge" (Newton), "squared" (closed form) or "hinge" (averaged Pegasos on sampled pairs).
        gamma, standardize, n_folds: As for `SAMULT`.
        solver: Newton's variant: "line_search" (PRSVM) or "trust_region" (RSVMT). Both reach the same optimum.
        tol: Newton stops when the objective is within about this share of its minimum.
        max_iter: The most Newton steps (default 100), or the number of Pegasos steps (default 5,000).
        random_state: Seeds the folds and the sampled pairs.
        max_fpr: Train and tune for the partial AUC up to this false positive rate, such as 0.05: pair each row only
            with that top share of the group below it. None takes all pairs.
    """

    _: KW_ONLY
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
