"""AutoRanker's fit without its class, so that the default command need not wait for scikit-learn to load."""

import time
from typing import Any

import numpy as np

from aucrank._blend.search import fit_blend
from aucrank._core.arguments import read_flag, read_number
from aucrank._core.errors import warn
from aucrank._core.protocols import Scorer
from aucrank._core.rows import Rows, Source
from aucrank._evaluation.quality import OutOfFold, Quality
from aucrank._reporting.selection import Selection

# The rest of a time budget is kept for the final fit and the account.
_SEARCH_SHARE = 0.6


def learn_blend(
    source: Source, sample: Rows, seed: int, time_budget: Any, compact: Any
) -> tuple[Scorer, Selection, OutOfFold | None, Quality | None]:
    budget = np.inf if time_budget is None else read_number("time_budget", time_budget, also=", or None")
    deadline = time.monotonic() + _SEARCH_SHARE * budget
    scorer, selection, out_of_fold, quality = fit_blend(
        source, sample, seed, deadline, compact=read_flag("compact", compact)
    )
    for sentence in selection.warnings():
        warn(sentence)
    return scorer, selection, out_of_fold, quality
