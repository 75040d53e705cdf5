import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV

from aucrank import SAMULT, PNUKFold, auc_scorer
from tests.oracles import make_pnu


def test_a_polars_frame_with_reordered_columns_is_refused():
    X, y = make_pnu()
    frame = pl.DataFrame(X, schema=list("abcd"))
    with pytest.raises(ValueError, match="same order"):
        SAMULT().fit(frame, y).decision_function(frame.select(list("dcba")))


def test_a_search_with_several_scorers_brings_them_the_weights():
    X, y = make_pnu(20, 20, 0)
    weights, folds, model = 1.0 + 9 * (np.arange(40) % 2), PNUKFold(2), SAMULT(alpha=0.1, gamma=0.5)
    search = GridSearchCV(model, {}, scoring={"a": auc_scorer, "b": "roc_auc"}, refit="a", cv=folds)
    expected = [
        roc_auc_score(y[b], model.fit(X[a], y[a], weights[a]).decision_function(X[b]), sample_weight=weights[b])
        for a, b in folds.split(X, y)
    ]
    assert search.fit(X, y, sample_weight=weights).best_score_ == pytest.approx(np.mean(expected))
