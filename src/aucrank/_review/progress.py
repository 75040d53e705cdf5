"""From a review's checks to its status."""

from collections.abc import Sequence

import numpy as np

from aucrank._evaluation.stopping import assess_stopping, is_held_up, random_draws
from aucrank._reporting.status import Status
from aucrank._review.ledger import Ledger

_OUTDATED = "The table has changed, as another process has found. Open the project again to take in the change."
# Whether the loop draws is told for a batch of this size.
_USUAL_BATCH = 20


def status_of(ledger: Ledger, unchecked: int, skipped: Sequence[str], recall: float, *, is_outdated: bool) -> Status:
    checks, evidence = ledger.checks(unchecked), ledger.evidence(unchecked, skipped)
    stopping = plain = assess_stopping(evidence, recall)
    if not np.array_equal(checks.found, evidence.found):
        plain = assess_stopping(checks, recall)
    can_stop = stopping.can_stop and not is_outdated
    is_waiting = not is_outdated and is_held_up(evidence, recall)
    # A row is often skipped because it may be positive.
    in_doubt = 0 if can_stop else len(skipped)
    return Status(
        checked=len(checks.found),
        found=int(checks.found.sum()),
        unchecked=unchecked,
        skipped=len(skipped),
        drawn=int(checks.drawn.sum()),
        recall=recall,
        can_stop=bool(can_stop),
        recall_at_least=0.0 if is_outdated else float(stopping.recall_at_least),
        recent_hit_rate=plain.recent_hit_rate,
        recent_checks=int(plain.recent_checks),
        remaining=None if stopping.remaining is None else float(stopping.remaining),
        remaining_low=int(stopping.remaining_low),
        remaining_high=min(int(stopping.remaining_high) + in_doubt, unchecked),
        warnings=(_OUTDATED,) * is_outdated,
        _draws_next=bool(unchecked and not is_waiting and random_draws(evidence, recall, min(_USUAL_BATCH, unchecked))),
        _is_held_up=is_waiting and bool(skipped),
    )
