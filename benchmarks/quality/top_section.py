"""What training for the partial AUC gains at the top of the list, and what it costs."""

import time
import warnings

import numpy as np
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

from aucrank import BoostedRanker, KernelRankSVM, KHyperplane, RankSVM
from benchmarks.quality.bench import Bench
from benchmarks.quality.draws import few_labels
from benchmarks.quality.sections import complete, table

_SETS = ("ijcnn1", "covtype", "rare/annthyroid", "rare/celeba")
_MAX_FPR = 0.1
_MODELS = (
    RankSVM(alpha=1e-3),
    KHyperplane(alpha=1e-3),
    KernelRankSVM(100, bandwidth=0.7, alpha=1e-4),
    BoostedRanker(100),
)


def _measure(data, seed: int) -> list:
    draw = few_labels(data.truth, 150, 0, seed)
    (X, X_test), truth = data.features(draw.train, draw.test), data.truth[draw.test]

    def figures(model, max_fpr: float | None) -> list[float]:
        started = time.process_time()
        with warnings.catch_warnings(action="ignore"):
            scores = clone(model).set_params(max_fpr=max_fpr).fit(X, draw.shown).decision_function(X_test)
        return [roc_auc_score(truth, scores, max_fpr=0.05), roc_auc_score(truth, scores), time.process_time() - started]

    return [[figures(model, max_fpr) for max_fpr in (None, _MAX_FPR)] for model in _MODELS]


def top(bench: Bench, draws: int) -> str:
    def results(seed: int) -> list:
        return [bench.on_set("top", (name, seed), lambda data: _measure(data, seed)) for name in _SETS]

    rows = [
        [type(model).__name__, *(f"{plain[i]:.3f} → {topped[i]:.3f}" for i in (0, 1)), f"{topped[2] / plain[2]:.1f} ×"]
        for model, (plain, topped) in zip(_MODELS, np.mean(complete(draws, results), axis=(0, 1)), strict=True)
    ]
    return table([f"Without → with max_fpr={_MAX_FPR}", "Partial AUC up to 5%", "AUC", "Time"], rows)
