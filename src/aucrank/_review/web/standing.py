"""Where the review stands, as the screen Progress shows it."""

from dataclasses import replace
from typing import Any

import numpy as np

from aucrank._reporting.wording import percent
from aucrank._review.loop import Loop

_MOST_STEPS = 300


def standing_of(loop: Loop) -> dict[str, Any]:
    status, found = loop.status(), loop.checks().found
    # A count of the random rows would betray each one as it rose.
    verdict, *account = replace(status, drawn=0).sentences()
    rate, left = status.recent_hit_rate, status.remaining
    bounds = "too early to say" if left is None else f"{status.remaining_low:,} to {status.remaining_high:,}"
    figures = [
        (f"{status.found:,}", f"found in {status.checked:,} checked"),
        ("–", "recent hit rate") if rate is None else (percent(rate), f"hit rate in the last {status.recent_checks:,}"),
        ("–" if left is None else f"{left:,.0f}", f"positives may remain ({bounds})"),
        (f"{int(100 * status.recall_at_least + 1e-9)}%", "recall or more, with 95% confidence"),
    ]
    places = np.flatnonzero(found)
    finds = np.unique(np.linspace(0, len(places) - 1, min(len(places), _MOST_STEPS)).astype(int))
    steps = [(int(places[find]) + rise, find + rise) for find in finds.tolist() for rise in (0, 1)]
    return {
        "checked": status.checked,
        "found": status.found,
        "skipped": status.skipped,
        "canStop": status.can_stop,
        "verdict": verdict,
        "account": account,
        "figures": figures,
        "steps": [(0, 0), *steps, (len(found), len(places))],
        "warnings": [*status.warnings, *loop.warnings],
    }
