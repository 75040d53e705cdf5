"""Five classifiers and two outlier detectors, on one thread. Every row but the known positives counts as negative."""

import time
import warnings
from types import SimpleNamespace

import numpy as np
from lightgbm import LGBMClassifier
from pulearn import BaggingPuClassifier
from scipy import sparse
from sklearn.ensemble import IsolationForest, RandomForestClassifier
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from aucrank._core.matrices import dense


def logistic(X, y, seed):
    # Sparse input is text, scaled as a block already: scaling each n-gram would only handicap this peer.
    scaler = FunctionTransformer() if sparse.issparse(X) else StandardScaler()
    model = LogisticRegressionCV(
        Cs=np.logspace(-4, 2, 7),
        l1_ratios=(0,),
        cv=5,
        scoring="roc_auc",
        class_weight="balanced",
        max_iter=200,
        use_legacy_attributes=False,
    )
    return make_pipeline(scaler, model).fit(X, y)


def default_lightgbm(X, y, seed):
    return LGBMClassifier(random_state=seed, n_jobs=1, verbose=-1).fit(X, y)


def small_lightgbm(X, y, seed):
    return LGBMClassifier(
        n_estimators=150,
        num_leaves=6,
        learning_rate=0.03,
        class_weight="balanced",
        colsample_bytree=0.5,
        random_state=seed,
        n_jobs=1,
        verbose=-1,
    ).fit(X, y)


def random_forest(X, y, seed):
    forest = RandomForestClassifier(200, min_samples_leaf=10, class_weight="balanced_subsample", random_state=seed)
    return forest.fit(X, y)


def pu_bagging(X, y, seed):
    bagging = BaggingPuClassifier(
        DecisionTreeClassifier(), n_estimators=200, max_samples=int(y.sum()), oob_score=False, random_state=seed
    )
    return bagging.fit(X, y)


PEERS = {
    "logistic regression": logistic,
    "LightGBM, defaults": default_lightgbm,
    "LightGBM, small trees": small_lightgbm,
    "random forest": random_forest,
    "PU bagging": pu_bagging,
}


def isolation_forest(X, y, seed):
    """It learns from no label."""
    forest = IsolationForest(random_state=seed).fit(X)
    return SimpleNamespace(predict_proba=lambda rows: np.outer(-forest.score_samples(rows), [-1, 1]))


def xgbod(X, y, seed):
    """With one detector of each of its five kinds. Its default 41 would take ten times as long."""
    from pyod.models import hbos, iforest, knn, lof, ocsvm, xgbod

    detectors = [knn.KNN(), lof.LOF(), hbos.HBOS(), ocsvm.OCSVM(nu=0.1), iforest.IForest(50, random_state=seed)]
    model = xgbod.XGBOD(detectors, [True, True, False, True, False], random_state=seed)
    # It takes dense rows only, so text gets its commonest terms.
    columns = np.argsort(-(X != 0).sum(axis=0))[:500] if sparse.issparse(X) else slice(None)
    with warnings.catch_warnings(action="ignore"):
        model.fit(dense(X[:, columns]), y)
    return SimpleNamespace(
        predict_proba=lambda rows: np.outer(model.decision_function(dense(rows[:, columns])), [-1, 1])
    )


OUTLIER_PEERS = {"isolation forest": isolation_forest, "XGBOD": xgbod}


def ranking_figures(truth, scores) -> dict:
    return {"auc": roc_auc_score(truth, scores), "average_precision": average_precision_score(truth, scores)}


def measure_peers(peers: dict, data, draw, seed: int) -> dict:
    """Each peer's figures on the test rows, and the CPU seconds of its fit."""
    X, X_test = data.features(draw.train, draw.test)
    results = {}
    for name, fit in peers.items():
        started = time.process_time()
        model = fit(X, (draw.shown == 1).astype(int), seed)
        seconds = time.process_time() - started
        results[name] = {
            **ranking_figures(data.truth[draw.test], model.predict_proba(X_test)[:, 1]),
            "seconds": seconds,
        }
    return results
