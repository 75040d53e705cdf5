"""Where the review stands, as the screen Progress shows it."""

from typing import Any

import numpy as np

from aucrank._reporting.status import Status
from aucrank._reporting.wording import percent
from aucrank._review.loop import Loop

_MOST_STEPS = 300


def standing_of(loop: Loop) -> dict[str, Any]:
    status, found = loop.status(), loop.checks().found
    # The guaranteed recall is in words only. It is far too low until late, and as a figure would pass for an estimate.
    verdict, *account = dict(status.sections())["Stop?"]
    places = np.flatnonzero(found)
    finds = np.unique(np.linspace(0, len(places) - 1, min(len(places), _MOST_STEPS)).astype(int))
    steps = [(int(places[find]) + rise, find + rise) for find in finds.tolist() for rise in (0, 1)]
    return {
        "checked": status.checked,
        "found": status.found,
        "skipped": status.skipped,
        "canStop": status.can_stop,
        "isHeldUp": status._is_held_up,
        "verdict": verdict,
        "account": account,
        "figures": _figures(status),
        "steps": [(0, 0), *steps, (len(found), len(places))],
        "warnings": [*status.warnings, *loop.warnings],
    }


def _figures(status: Status) -> list[tuple[str, str]]:
    """Without the count of random rows, which would betray each one as it rose."""
    rate, left = status.recent_hit_rate, status.remaining
    if not status.unchecked:
        remaining = ("0", "positives remain")
    elif left is None:
        remaining = ("–", "too early to say how many positives remain")
    else:
        bounds = f"{status.remaining_low:,} to {status.remaining_high:,}"
        remaining = (bounds, f"positives may remain; the best guess is {left:,.0f}")
    return [
        (f"{status.found:,}", f"found in {status.checked:,} checked"),
        ("–", "recent hit rate") if rate is None else (percent(rate), f"hit rate in the last {status.recent_checks:,}"),
        (f"{status.unchecked:,}", "unchecked" + f", {status.skipped:,} of them skipped" * bool(status.skipped)),
        remaining,
    ]
