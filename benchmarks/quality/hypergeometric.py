"""The rival stopping rule: the hypergeometric test of Callaghan and Müller-Hansen (2020)."""

import math

import numpy as np
from scipy.stats import hypergeom


def can_stop(found: np.ndarray, unchecked: int, recall: float) -> bool:
    """Whether some latest stretch of the checks, taken as a random sample, rejects a recall below the target at 5%."""
    places = np.flatnonzero(found)
    # The fewest unchecked positives that would put the recall below the target.
    missed = math.floor(round(len(places) / recall, 9)) + 1 - len(places)
    if missed > unchecked:
        return True
    # Of the stretches with equally many finds, the longest has the smallest p-value: it starts just after a find.
    lengths = len(found) - np.append(0, places + 1)
    finds = np.arange(len(places), -1, -1)
    arguments = np.array([finds, unchecked + lengths, missed + finds, lengths])
    # The p-value is slow to compute, and is not small unless the stretch has fewer finds than expected.
    is_sparse = finds * (unchecked + lengths) < (missed + finds) * lengths
    return bool((hypergeom.cdf(*arguments[:, is_sparse]) < 0.05).any())
