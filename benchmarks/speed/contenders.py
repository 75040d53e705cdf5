"""One adapter for our estimators, and one for each rival."""

import signal
import warnings

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, RidgeClassifier

from aucrank._core.labels import read_labels
from aucrank._core.risks import PairWeights, pairs_of
from aucrank._solvers.losses import RiskAt, SquaredHinge
from benchmarks.speed.harness import Contender
from benchmarks.speed.tasks import Task

_SURVIVAL_SECONDS = 20


def ours(name: str, model, task: Task, optimum: float | None = None) -> Contender:
    def judge(fitted) -> str:
        gap = "" if optimum is None else _gap(task, fitted.coef_, model.alpha, optimum)
        return _auc(task, fitted.decision_function(task.test_X)) + gap

    return Contender(name, lambda: clone(model).fit(task.X, task.y), judge)


def bare_gram(task: Task) -> Contender:
    return Contender("X.T @ X", lambda: task.X.T @ task.X)


def ridge(task: Task) -> Contender:
    return _classifier(RidgeClassifier(), task)


def logistic(task: Task) -> Contender:
    return _classifier(LogisticRegression(), task)


def lightgbm(task: Task) -> Contender:
    from lightgbm import LGBMClassifier

    y = task.two_valued
    return Contender(
        "LightGBM",
        lambda: LGBMClassifier(verbose=-1).fit(task.X, y),
        lambda fitted: _auc(task, fitted.booster_.predict(task.test_X)),
    )


def survival_svm(task: Task, alpha: float, optimum: float) -> Contender:
    """The smaller class fails first and the larger is censored later, which gives it our pairs.

    It also pairs the tied failures with each other in a random order, and has no way to leave those pairs out.
    """
    from sksurv.svm import FastSurvivalSVM
    from sksurv.util import Surv

    positive = task.y == 1
    model = FastSurvivalSVM(alpha=1 / (alpha * positive.sum() * (~positive).sum()), random_state=0)
    sign, failed = (-1, positive) if positive.mean() < 0.5 else (1, ~positive)
    outcome = Surv.from_arrays(failed, 2.0 - failed)

    def fit():
        def stop(*_):
            raise TimeoutError

        signal.signal(signal.SIGALRM, stop)
        signal.alarm(_SURVIVAL_SECONDS)
        try:
            return _quietly(clone(model), task.X, outcome)
        except TimeoutError:
            return None
        finally:
            signal.alarm(0)

    def judge(fitted) -> str:
        if fitted is None:
            return "stopped unfinished, so its ratio is a lower bound"
        coef = sign * fitted.coef_
        return _auc(task, task.test_X @ coef) + _gap(task, coef, alpha, optimum)

    return Contender("FastSurvivalSVM", fit, judge, slow=True)


def _classifier(model, task: Task) -> Contender:
    y = task.two_valued
    return Contender(
        type(model).__name__,
        lambda: _quietly(clone(model), task.X, y),
        lambda fitted: _auc(task, fitted.decision_function(task.test_X)),
    )


def _quietly(model, X, y):
    """Rivals run with their default limits, and may warn that they reached them."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return model.fit(X, y)


def _gap(task: Task, coef: np.ndarray, alpha: float, optimum: float) -> str:
    """RankSVM's objective in double precision, on columns that are standardized already."""
    (terms,) = PairWeights(1, 0, 0).members(np.array([True, True, False]))
    risk = RiskAt(SquaredHinge, pairs_of(terms, read_labels(task.y).groups), task.X @ coef).value
    return f", objective {(risk + alpha * coef @ coef) / optimum - 1:.0e} above the optimum"


def _auc(task: Task, scores: np.ndarray) -> str:
    return f"test AUC {task.test_auc(scores):.4f}"
