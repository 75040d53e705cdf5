"""How near `partial_fit` comes to `fit` under the hinge losses.

Run as `python -m benchmarks.online FILE`, on a Parquet file of numeric columns and a two-valued label column.
"""

import argparse

import numpy as np
import polars as pl
from sklearn.base import clone

import aucrank
from aucrank._core.labels import read_labels
from aucrank._core.risks import PairWeights, pairs_of
from aucrank._solvers.losses import RiskAt, SquaredHinge, mean_hinge


def objective(model: aucrank.RankSVM, X: np.ndarray, y: np.ndarray) -> float:
    """The objective on every row."""
    groups, scores = read_labels(y).groups, X @ model.coef_
    pairs = pairs_of(PairWeights(1, 0, 0).members(np.array([True, True, False]))[0], groups)
    risk = mean_hinge(pairs, scores) if model.loss == "hinge" else RiskAt(SquaredHinge, pairs, scores).value
    return risk + model.alpha_ * float(np.sum((model.coef_ * X.std(axis=0)) ** 2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--label", default="y")
    parser.add_argument("--batch", type=int, default=5000)
    options = parser.parse_args()
    frame = pl.read_parquet(options.file).sample(fraction=1, shuffle=True, seed=0)
    X, y = frame.drop(options.label).to_numpy().astype(np.float64), frame[options.label].to_numpy()
    print(f"{X.shape[0]:,} × {X.shape[1]}, groups {np.unique(y, return_counts=True)[1]}")
    for loss in ("squared_hinge", "hinge"):
        model = aucrank.RankSVM(alpha=1e-3, loss=loss)
        target = objective(clone(model).fit(X, y), X, y)
        for name, order in (("shuffled", np.arange(len(y))), ("sorted by label", y.argsort(kind="stable"))):
            online = clone(model)
            for rows in np.split(order, range(options.batch, len(y), options.batch)):
                online.partial_fit(X[rows], y[rows], classes=np.unique(y))
            print(f"{loss}, {name}: objective {objective(online, X, y) / target - 1:+.2%} from fit's {target:.5f}")


if __name__ == "__main__":
    main()
