"""One draw's measurements of AutoRanker. All run on one thread, and times are CPU seconds of the fit."""

import time
import warnings

import numpy as np
from sklearn.metrics import roc_auc_score

from aucrank import AutoRanker, BoostedRanker, RankingWarning
from benchmarks.quality.blends import beside_the_blend, watching_distillation
from benchmarks.quality.draws import Draw
from benchmarks.quality.peers import default_lightgbm, ranking_figures

REVIEWED_ROWS = 100
ROUNDS = 3


def measure_auto(data, draw: Draw, seed: int) -> dict:
    X, X_test = data.features(draw.train, draw.test)
    started = time.process_time()
    with watching_distillation() as seen:
        model = _fit(X, draw.shown, seed)
    seconds = time.process_time() - started
    truth, scores, unlabeled = data.truth[draw.test], model.decision_function(X_test), np.isnan(draw.shown)
    result = {
        **ranking_figures(truth, scores),
        "seconds": seconds,
        "compact": beside_the_blend(model, seen, X_test, truth),
        "weights": {member.family: member.weight for member in model.selection_.members},
        "review_suspected": model.selection_.review is not None,
    }
    if unlabeled.any() and model.quality_.auc_pu:
        listed = roc_auc_score(data.truth[draw.train][unlabeled], model.decision_function(X[unlabeled]))
        held_out = model.out_of_fold_
        result |= {
            "listed_auc": listed,
            "stated": model.quality_.auc_pu.as_dict(),
            "fresh_pu": _against_all(truth, result["auc"]),
            "delong_width": _delong_width(*(held_out.scores[held_out.groups == group] for group in (0, 2))),
        }
    return result


def measure_list(data, positives: int, seed: int) -> dict:
    """The job itself: a whole table, some known positives, and the true AUC of all the other rows."""
    X, shown = _whole_table(data, positives, seed)
    started = time.process_time()
    model = _fit(X, shown, seed)
    fitted = time.process_time()
    scores = model.decision_function(X)
    return {
        "auc": roc_auc_score(data.truth[np.isnan(shown)], scores[np.isnan(shown)]),
        "seconds": fitted - started,
        "rows_per_second": len(shown) / (time.process_time() - fitted),
    }


def shared_by_two_seeds(data, positives: int, seed: int) -> int:
    """How many of the top 100 rows of a whole table two fits agree on, from the same labels."""
    X, shown = _whole_table(data, positives, seed)
    scores = (_fit(X, shown, 2 * seed + turn).decision_function(X)[np.isnan(shown)] for turn in (0, 1))
    return len(np.intersect1d(*(np.argsort(-values, kind="stable")[:100] for values in scores)))


def _whole_table(data, positives: int, seed: int):
    rows, shown = np.arange(len(data.truth)), np.full(len(data.truth), np.nan)
    shown[np.random.default_rng(seed).choice(rows[data.truth == 1], positives, replace=False)] = 1
    return data.features(rows, rows[:1])[0], shown


def measure_review(data, draw: Draw, seed: int, *, declared: bool) -> dict:
    """Label the top of the list and refit, round after round. Round 0 is before any review."""
    X, X_test = data.features(draw.train, draw.test)
    shown, reviewed, rounds = draw.shown.copy(), np.zeros(len(draw.shown), dtype=bool), []
    while True:
        model = _fit(X, shown, seed, reviewed if declared else None)
        auc = roc_auc_score(data.truth[draw.test], model.decision_function(X_test))
        rounds.append(
            {
                "auc": auc,
                "stated": model.quality_.auc.value,
                "detected": model.selection_.review is not None,
                "cautioned": model.selection_.top_is_known,
            }
        )
        if len(rounds) > ROUNDS:
            return {"rounds": rounds}
        unlabeled = np.flatnonzero(np.isnan(shown))
        # On the smallest sets a round takes half of what is left, so that there is still a list to rank.
        top = unlabeled[np.argsort(-model.decision_function(X[unlabeled]))[: min(REVIEWED_ROWS, len(unlabeled) // 2)]]
        shown[top], reviewed[top] = data.truth[draw.train][top], True


def measure_supervised(data, draw: Draw, seed: int, method: str) -> dict:
    """Default LightGBM or BoostedRanker on fully labeled rows."""
    X, X_test = data.features(draw.train, draw.test)
    started = time.process_time()
    if method == "boosted":
        score = BoostedRanker(random_state=seed).fit(X, draw.shown).decision_function
    else:
        score = default_lightgbm(X, draw.shown, seed).booster_.predict
    seconds = time.process_time() - started
    return {"auc": roc_auc_score(data.truth[draw.test], score(X_test)), "seconds": seconds}


def _fit(X, shown, seed, reviewed=None) -> AutoRanker:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RankingWarning)  # What they say is read from `selection_`.
        return AutoRanker(random_state=seed).fit(X, shown, reviewed=reviewed)


def _against_all(truth, auc: float) -> float:
    """The AUC of the test set's positives against all its rows, as unlabeled rows would be."""
    return (1 - truth.mean()) * auc + truth.mean() / 2


def _delong_width(upper, lower) -> float:
    """The width of the plain 95% DeLong interval, from every pair."""
    wins = (upper[:, None] > lower) + 0.5 * (upper[:, None] == lower)
    return 2 * 1.96 * np.sqrt(wins.mean(axis=1).var(ddof=1) / len(upper) + wins.mean(axis=0).var(ddof=1) / len(lower))
