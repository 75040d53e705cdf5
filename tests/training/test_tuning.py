import numpy as np
from scipy import sparse
from sklearn.metrics import roc_auc_score

from aucrank import SAMULT


def test_the_search_for_alpha_reaches_the_strong_penalties_that_text_needs():
    """Under a weak penalty the model memorizes the rare words of the hidden positives, and ranks them last."""
    random, n_rows, n_words = np.random.default_rng(0), 600, 20_000
    truth = random.random(n_rows) < 0.3
    topic = (random.random((n_rows, 60)) < np.where(truth, 0.12, 0.05)[:, None]).astype(float)
    X = sparse.hstack([topic, sparse.random(n_rows, n_words, 1e-3, random_state=0) > 0], format="csr", dtype=float)
    y = np.where(truth & (np.arange(n_rows) < 150), 1, np.nan)
    hidden = np.isnan(y)

    def listed_auc(alpha):
        model = SAMULT(alpha=alpha, standardize=False).fit(X, y)
        return roc_auc_score(truth[hidden], model.decision_function(X[hidden]))

    assert listed_auc("cv") >= max(map(listed_auc, np.logspace(-3, 3, 7))) - 0.03
