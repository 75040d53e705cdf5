"""The experiments of Xie and Li: Tables 2 and 3, and the learning curves of Figures 1 and 2."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from aucrank import SAMPURA, SAMULT, RankingWarning, RankSVM
from aucrank.baselines import PNUAUC, PUAUC, SSRankBoost
from aucrank.metrics import auc
from benchmarks.quality.draws import Draw, share_labeled
from benchmarks.reproduce.data import DataSet
from benchmarks.reproduce.protocol import Protocol, Results

FEW_REPETITIONS = ("ijcnn1", "madelon")
# The paper does not name its three. These are its three largest sets that a linear model can learn.
CURVE_SETS = ("german", "phishing", "ijcnn1")
MAIN_SHARE = 0.1
_CURVE_POINTS = 7
_LEAST_CURVE_ROWS = 100


class TunedLogistic:
    """Logistic regression on standardized columns, with C chosen by 5-fold AUC."""

    def __init__(self, random_state: int) -> None:
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray) -> "TunedLogistic":
        scaled, candidates = StandardScaler().fit_transform(X), np.logspace(-3, 2, 6)
        folds = StratifiedKFold(min(5, int(y.sum()), int((1 - y).sum())), shuffle=True, random_state=self.random_state)
        points = np.zeros(len(candidates))
        for train, held_out in folds.split(X, y):
            for index, C in enumerate(candidates):
                coef = LogisticRegression(C=C, solver="liblinear").fit(scaled[train], y[train]).coef_[0]
                points[index] += auc(y[held_out], scaled[held_out] @ coef)
        best = LogisticRegression(C=candidates[points.argmax()], solver="liblinear")
        self.decision_function = make_pipeline(StandardScaler(), best).fit(X, y).decision_function
        return self


@dataclass(frozen=True)
class Method:
    # The groups that it is shown.
    groups: str
    build: Callable
    takes_share: bool = False

    def fit(self, data: DataSet, draw: Draw, seed: int):
        unlabeled = np.isnan(draw.shown)
        members = {"P": draw.shown == 1, "N": draw.shown == 0, "U": unlabeled}
        shown = np.any([members[group] for group in self.groups], axis=0)
        share = [float(data.truth[draw.train[unlabeled]].mean())] if self.takes_share else []
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RankingWarning)  # A poor fit counts, at whatever AUC it gets.
            return self.build(*share, random_state=seed).fit(data.rows(draw.train[shown]), draw.shown[shown])


METHODS = {
    "Supervised": Method("PN", SAMULT),
    "Log. Reg.": Method("PN", TunedLogistic),
    "SSRankBoost": Method("PNU", SSRankBoost),
    "PNU-AUC": Method("PNU", PNUAUC, takes_share=True),
    "SAMULT": Method("PNU", SAMULT),
    "SAMPURA": Method("PNU", SAMPURA),
    "PU-RSVM": Method("PU", RankSVM),
    "PU-AUC": Method("PU", PUAUC, takes_share=True),
    "SAMULT P+U": Method("PU", SAMULT),
}
CLOSED_FORMS = ("Supervised", "PNU-AUC", "SAMULT", "SAMPURA", "PU-AUC", "SAMULT P+U")


def compare_methods(data: DataSet, share: float, protocol: Protocol, results: Results) -> dict[str, list[float]]:
    """Each method's test AUC in each repetition. All methods get the same draws."""
    seeds = range(protocol.few_repetitions if data.name in FEW_REPETITIONS else protocol.repetitions)

    def measure(method: Method) -> dict:
        draws = ((share_labeled(data.truth, share, seed, protocol.most_rows), seed) for seed in seeds)
        return {"auc": [_test_auc(method.fit(data, draw, seed), data, draw) for draw, seed in draws]}

    return {
        name: results.get("methods", data, (f"{share:.0%} labeled", name), partial(measure, METHODS[name]))["auc"]
        for name in (METHODS if share == MAIN_SHARE else CLOSED_FORMS)
    }


def learning_curves(data: DataSet, protocol: Protocol, results: Results) -> dict:
    return results.get("curves", data, ("learning curves",), partial(_measure_curves, data, protocol))


def _measure_curves(data: DataSet, protocol: Protocol) -> dict:
    """Test AUC, and the cosine to the model of all rows and labels, as [method][repetition][size]."""
    seeds = range(protocol.few_repetitions)
    draws = [share_labeled(data.truth, MAIN_SHARE, seed, protocol.most_rows) for seed in seeds]
    fractions = np.geomspace(min(_LEAST_CURVE_ROWS / len(draws[0].train), 1), 1, _CURVE_POINTS)
    # Cosines are taken on standardized columns, so that no column's unit decides them.
    std = data.X.std(axis=0, dtype=np.float64)
    rows = np.concatenate([draws[0].train, draws[0].test])
    best = SAMULT().fit(data.rows(rows), data.truth[rows]).coef_ * std
    found: dict = {"rows": [len(_part(draws[0], fraction).train) for fraction in fractions]}
    for seed, draw in enumerate(draws):
        parts = [_part(draw, fraction) for fraction in fractions]
        for name, method, shown in (
            ("Fully supervised", "Supervised", [Draw(p.train, data.truth[p.train], p.test) for p in parts]),
            ("SAMULT", "SAMULT", parts),
            ("SAMULT P+U", "SAMULT P+U", parts),
        ):
            models = [METHODS[method].fit(data, part, seed) for part in shown]
            found.setdefault("auc", {}).setdefault(name, []).append([_test_auc(m, data, draw) for m in models])
            found.setdefault("cosine", {}).setdefault(name, []).append([_cosine(m.coef_ * std, best) for m in models])
    return found


def _part(draw: Draw, fraction: float) -> Draw:
    """The same fraction of P, N and U, with at least one row of each."""
    groups = [np.flatnonzero(mask) for mask in (draw.shown == 1, draw.shown == 0, np.isnan(draw.shown))]
    kept = np.concatenate([rows[: max(1, round(fraction * len(rows)))] for rows in groups])
    return Draw(draw.train[kept], draw.shown[kept], draw.test)


def _test_auc(model, data: DataSet, draw: Draw) -> float:
    return auc(data.truth[draw.test], model.decision_function(data.rows(draw.test)))


def _cosine(first: np.ndarray, second: np.ndarray) -> float:
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) or 1.0))
