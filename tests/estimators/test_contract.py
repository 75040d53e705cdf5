"""scikit-learn's own checks of every estimator."""

import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import aucrank

ESTIMATORS = [
    aucrank.SAMULT(),
    aucrank.SAMULT(features="additive", alpha=0.1),
    aucrank.SAMPURA(n_estimators=3),
    aucrank.RankSVM(n_folds=2),
    aucrank.RankSVM(alpha=0.01, loss="hinge", max_iter=100),
    aucrank.KHyperplane(3, alpha=0.01),
    aucrank.KernelRankSVM(10, alpha=0.01, bandwidth=1),
    aucrank.LocalCoder(3),
    aucrank.OneVsRestRanker(aucrank.SAMULT(alpha=0.1, gamma=0.5)),
    aucrank.CalibratedRanker(aucrank.SAMULT(alpha=0.1, gamma=0.5), n_folds=2, random_labels=True),
    aucrank.BoostedRanker(20),
    aucrank.AutoRanker(),
    aucrank.baselines.PNUAUC(0.3),
    aucrank.baselines.PUAUC(0.3, alpha=0.1),
    aucrank.baselines.SSRankBoost(n_estimators=20),
]


def expected_failures(estimator):
    if getattr(estimator, "loss", None) == "hinge":
        reason = "Pairs are drawn at random, so a weight and a repeated row agree only in expectation."
    elif isinstance(estimator, aucrank.CalibratedRanker):
        reason = "Its one distinct negative cannot be held out, and is refused. test_calibrated checks the weights."
    else:
        return {}
    return {f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")}


@pytest.mark.filterwarnings("ignore:The probabilities are rough")
@parametrize_with_checks(ESTIMATORS, expected_failed_checks=expected_failures)
def test_scikit_learn_checks(estimator, check):
    check(estimator)
