"""The main job on data whose truth is known: hide most labels, rank, and count the hidden positives at the top."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from sklearn.datasets import load_breast_cancer

from aucrank._evaluation.auc import pair_auc
from aucrank._evaluation.cuts import CutTarget
from aucrank._jobs.fitting import fit_table
from aucrank._jobs.options import Input, LabelOptions, Learning
from aucrank._jobs.ranking import Report, rank_fitted
from aucrank._jobs.running import Runner

_KNOWN = 25
_TOPS = (25, 50, 100, 200)


@dataclass(frozen=True)
class Demo:
    report: Report
    story: str
    # For each length of list: the hidden positives in it, and how many a random order would have there.
    found: dict[int, tuple[int, float]]
    true_auc: float


def run_demo(runner: Runner, seed: int) -> Demo:
    learning, data = Learning(seed=seed), load_breast_cancer()
    malignant = data.target == 0
    table = pl.DataFrame(data.data, schema=data.feature_names.tolist()).with_row_index("sample", offset=1)
    known = np.random.default_rng(seed).choice(np.flatnonzero(malignant), _KNOWN, replace=False) + 1
    fitted = fit_table(runner, Input(table, "sample"), LabelOptions(positives=known.tolist()), learning, CutTarget())
    frames, report = rank_fitted(runner, replace(fitted, table_name="the breast cancer samples"), reasons=0)
    ranked = pl.concat(frames)
    hidden, scores = malignant[ranked["sample"].to_numpy() - 1], ranked["score"].to_numpy()
    story = (
        f"scikit-learn's breast cancer data has {len(malignant)} tumours, {malignant.sum()} of them malignant. "
        f"aucrank was told of {_KNOWN} malignant ones and of no benign one. "
        f"It ranked the other {len(hidden)}, which hide {hidden.sum()} positives."
    )
    found = {top: (int(hidden[:top].sum()), float(top * hidden.mean())) for top in _TOPS}
    return Demo(report, story, found, pair_auc(scores[hidden], scores[~hidden]))
