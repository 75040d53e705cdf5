"""ASReview's default model on one review. It runs as a script in ASReview's own environment, with JSON in and out."""

import json
import sys
import time

import numpy as np
import pandas as pd
from asreview import ActiveLearningCycle
from asreview.models.models import get_ai_config


def reading_order(X, truth: np.ndarray, known: list[int], size: int) -> dict:
    cycle, seconds = ActiveLearningCycle.from_meta(get_ai_config()["value"]), []
    labeled = np.array(known)
    while len(labeled) < len(truth):
        started = time.process_time()
        unlabeled = np.setdiff1d(np.arange(len(truth)), labeled)
        cycle.fit(X[labeled], truth[labeled])
        labeled = np.append(labeled, unlabeled[cycle.rank(X[unlabeled])[:size]])
        seconds.append(time.process_time() - started)
    return {"found": truth[labeled[len(known) :]].tolist(), "seconds": seconds}


if __name__ == "__main__":
    job = json.load(sys.stdin)
    features = ActiveLearningCycle.from_meta(get_ai_config()["value"]).transform(pd.DataFrame(job["texts"]))
    json.dump(
        [reading_order(features, np.array(job["truth"]), known, job["size"]) for known in job["starts"]], sys.stdout
    )
