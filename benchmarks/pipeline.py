"""A grid search over TableEncoder and AutoRanker on raw adult rows, beside `aucrank.rank`.

Run as `python -m benchmarks.pipeline --data DIR`. Both learn from the official training part, with some positives known
and every other row unlabeled, and both are measured on the official test part.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import aucrank

KNOWN = 100
GRID = {"tableencoder__ignore": [(), ("fnlgwt",)]}


def read(path: Path) -> tuple[pd.DataFrame, np.ndarray]:
    frame = pd.read_csv(path)
    return frame.drop(columns="target"), frame["target"].str.contains(">").to_numpy()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.pipeline", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder with tables/")
    parser.add_argument("--draws", type=int, default=3)
    options = parser.parse_args()
    (train, truth), (test, test_truth) = (
        read(options.data / "tables" / f"adult-{part}.csv.gz") for part in ("train", "test")
    )
    print("| Draw | Grid search | aucrank.rank | Difference | Chosen |\n|---|---|---|---|---|")
    for seed in range(options.draws):
        y = np.full(len(train), np.nan)
        y[np.random.default_rng(seed).choice(np.flatnonzero(truth), KNOWN, replace=False)] = 1
        pipeline = make_pipeline(aucrank.TableEncoder(), aucrank.AutoRanker())
        search = GridSearchCV(pipeline, GRID, cv=aucrank.PNUKFold(3), scoring=aucrank.auc_scorer, error_score="raise")
        searched = aucrank.metrics.auc(test_truth, search.fit(train, y).decision_function(test))
        model = aucrank.rank(train.assign(known=y), label="known", positive=1).model
        ranked = aucrank.metrics.auc(test_truth, model.score(test)["score"])
        print(
            f"| {seed} | {searched:.4f} | {ranked:.4f} | {searched - ranked:+.4f} | {search.best_params_} |", flush=True
        )


if __name__ == "__main__":
    main()
