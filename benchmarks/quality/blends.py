"""The blend behind a compact model, from the same fit."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from unittest import mock

import numpy as np
from sklearn.metrics import roc_auc_score

from aucrank._blend import search

TOP = 100


@contextmanager
def watching_distillation() -> Iterator[dict]:
    """After a fit, the dict holds its `blend` and the `seconds` that distilling took."""
    seen, distill = {}, search.distill

    def watched(blend, *arguments, **options):
        started = time.process_time()
        result = distill(blend, *arguments, **options)
        seen.update(blend=blend, seconds=time.process_time() - started)
        return result

    with mock.patch.object(search, "distill", watched):
        yield seen


def beside_the_blend(model, seen: dict, X, truth: np.ndarray) -> dict:
    """What the delivered model gains on the blend, on test rows."""
    ours, theirs = model.decision_function(X), seen["blend"].score(X)
    listed, best = (np.argsort(-scores, kind="stable")[:TOP] for scores in (ours, theirs))
    return {
        "auc": roc_auc_score(truth, ours) - roc_auc_score(truth, theirs),
        "precision": truth[listed].mean() - truth[best].mean(),
        "shared": len(np.intersect1d(listed, best)) / len(best),
        "delivered": float(model.selection_.compaction.delivered),
        "seconds": seen["seconds"],
    }
