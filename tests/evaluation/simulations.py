"""How often each stated level holds. The tests use few draws; `python -m tests.evaluation.simulations` uses more."""

import numpy as np
from scipy.special import ndtr, ndtri

from aucrank import metrics
from aucrank._core.labels import N, P, U
from aucrank._evaluation.audit import draw_audit, read_audit
from aucrank._evaluation.cuts import CutTarget, cut_at_top
from aucrank._evaluation.quality import assess


def gaussians(rng, auc, positives, negatives, unlabeled, share=0.0):
    """Groups, scores, and the truth of the unlabeled rows from the best score down."""
    groups = np.repeat([P, N, U], [positives, negatives, unlabeled])
    truth = (groups == P) | ((groups == U) & (rng.random(len(groups)) < share))
    scores = rng.normal(size=len(groups)) + truth * np.sqrt(2) * ndtri(auc)
    return groups, scores, truth[groups == U][np.argsort(-scores[groups == U])]


def covers(figure, truth):
    return figure.low <= truth <= figure.high


def means(trial, draws):
    rng = np.random.default_rng(0)
    return np.mean([trial(rng) for _ in range(draws)], axis=0)


def auc_coverage(auc, positives, share, draws):
    """Coverage, and mean width relative to DeLong's."""

    def trial(rng):
        groups, scores, _ = gaussians(rng, auc, positives, 0, 500, share)
        ours, theirs = assess(groups, scores).auc_pu, metrics.delong_interval(groups == P, scores)
        return covers(ours, (1 - share) * auc + share / 2), ours.high - ours.low, theirs.high - theirs.low

    coverage, ours, theirs = means(trial, draws)
    return coverage, ours / theirs


def cross_fitted_coverage(shift, draws):
    """Coverage of the final model's AUC by five-fold scores, for a difference of means in 50 columns."""
    groups = np.repeat([P, U], [30, 300])
    folds = np.arange(330) % 5

    def trial(rng):
        X = rng.normal(size=(330, 50))
        X[:30, 0] += shift

        def fit(rows):
            w = X[rows & (groups == P)].mean(axis=0) - X[rows & (groups == U)].mean(axis=0)
            return w / np.linalg.norm(w)

        scores = np.choose(folds, [X @ fit(folds != fold) for fold in range(5)])
        return covers(assess(groups, scores).auc_pu, ndtr(shift * fit(folds >= 0)[0] / np.sqrt(2)))

    return means(trial, draws)


def bound_and_fdr(auc, labels, share, fdr, draws):
    """How often the bound holds, its mean, the false discovery rate and the share of positives found."""

    def trial(rng):
        groups, scores, truth = gaussians(rng, auc, labels, labels, 2000, share)
        quality = assess(groups, scores)
        listed = truth[: CutTarget(fdr=fdr).cut(quality, 2000).size]
        false = (~listed).sum() / max(len(listed), 1)
        return quality.share_bound >= share, quality.share_bound, false, listed.sum() / truth.sum()

    return means(trial, draws)


def recall_cuts(positives, draws):
    """The mean recall when 0.8 is asked for, and the coverage of its size range and of the top tenth's recall."""

    def trial(rng):
        groups, scores, truth = gaussians(rng, 0.9, positives, 0, 3000, 0.2)
        quality, found = assess(groups, scores), truth.cumsum() / truth.sum()
        cut = CutTarget(recall=0.8).cut(quality, 3000)
        in_range = cut.size_range[0] <= found.searchsorted(0.8) + 1 <= cut.size_range[1]
        return found[cut.size - 1], in_range, covers(cut_at_top(quality, 300, 3000).recall, found[299])

    return means(trial, draws)


def audit_coverage(inside, outside, draws):
    """Coverage of precision, recall and share for the top 1,000 of 20,000, and precision's half-width."""
    truth = np.random.default_rng(1).random(20_000) < np.repeat([inside, outside], [1000, 19_000])

    def trial(rng):
        sheet = draw_audit(-np.arange(20_000), 1000, seed=rng.integers(2**32))
        audit = read_audit(sheet.columns, np.where(truth[sheet.rows], P, N))
        return (
            covers(audit.precision, truth[:1000].mean()),
            covers(audit.recall, truth[:1000].sum() / truth.sum()),
            covers(audit.positive_share, truth.mean()),
            (audit.precision.high - audit.precision.low) / 2,
        )

    return means(trial, draws)


AUC_CASES = [(0.5, 30, 0), (0.8, 5, 0.1), (0.99, 5, 0), (0.99, 30, 0), (0.9, 30, 0.1), (0.9, 100, 0.3)]
CUT_CASES = [(0.98, 1000, 0.3, 0.1), (0.999999, 100, 0.3, 0.1), (0.85, 30, 0.3, 0.3)]
AUDIT_CASES = [(0.5, 0.1), (0.8, 0.005), (0.9, 0.0)]

if __name__ == "__main__":
    for simulation, cases in (
        (auc_coverage, AUC_CASES),
        (cross_fitted_coverage, [(0,), (1,), (2,)]),
        (bound_and_fdr, CUT_CASES),
        (recall_cuts, [(10,), (100,)]),
        (audit_coverage, AUDIT_CASES),
    ):
        print(simulation.__doc__)
        for case in cases:
            print("   ", case, np.round(simulation(*case, draws=500), 3), flush=True)
