"""Rank unlabeled rows from a few labeled ones, by exact and fast AUC maximization.

Names are imported on first use, so that the command line starts without scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from aucrank._core.version import VERSION as __version__

if TYPE_CHECKING:
    from aucrank import baselines as baselines
    from aucrank import metrics as metrics
    from aucrank._core.errors import InputError as InputError
    from aucrank._core.errors import RankingWarning as RankingWarning
    from aucrank._core.labels import encode_labels as encode_labels
    from aucrank._estimators.auto import AutoRanker as AutoRanker
    from aucrank._estimators.base import auc_scorer as auc_scorer
    from aucrank._estimators.boosted import BoostedRanker as BoostedRanker
    from aucrank._estimators.k_hyperplane import KHyperplane as KHyperplane
    from aucrank._estimators.k_hyperplane import LocalCoder as LocalCoder
    from aucrank._estimators.kernel import KernelRankSVM as KernelRankSVM
    from aucrank._estimators.model_selection import PNUKFold as PNUKFold
    from aucrank._estimators.model_selection import out_of_fold_scores as out_of_fold_scores
    from aucrank._estimators.one_vs_rest import OneVsRestRanker as OneVsRestRanker
    from aucrank._estimators.ranksvm import RankSVM as RankSVM
    from aucrank._estimators.samult import SAMPURA as SAMPURA
    from aucrank._estimators.samult import SAMULT as SAMULT
    from aucrank._jobs.api import rank as rank
    from aucrank._jobs.persistence import load as load
    from aucrank._jobs.persistence import save as save

_MODULES = ("baselines", "metrics")
_HOMES = {
    "AutoRanker": "_estimators.auto",
    "BoostedRanker": "_estimators.boosted",
    "InputError": "_core.errors",
    "KHyperplane": "_estimators.k_hyperplane",
    "KernelRankSVM": "_estimators.kernel",
    "LocalCoder": "_estimators.k_hyperplane",
    "OneVsRestRanker": "_estimators.one_vs_rest",
    "PNUKFold": "_estimators.model_selection",
    "RankSVM": "_estimators.ranksvm",
    "RankingWarning": "_core.errors",
    "SAMPURA": "_estimators.samult",
    "SAMULT": "_estimators.samult",
    "auc_scorer": "_estimators.base",
    "encode_labels": "_core.labels",
    "load": "_jobs.persistence",
    "out_of_fold_scores": "_estimators.model_selection",
    "rank": "_jobs.api",
    "save": "_jobs.persistence",
}
__all__ = ["__version__", *_MODULES, *_HOMES]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"aucrank.{name}")
    if name in _HOMES:
        return getattr(import_module(f"aucrank.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'aucrank' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
