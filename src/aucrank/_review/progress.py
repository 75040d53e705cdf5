"""From a review's checks to its status."""

import numpy as np

from aucrank._evaluation.stopping import assess_stopping, random_draws
from aucrank._reporting.status import Status
from aucrank._review.ledger import Ledger

_OUTDATED = "The table has changed, as another process has found. Open the project again to take in the change."
# Whether the loop draws is told for a batch of this size.
_USUAL_BATCH = 20


def status_of(ledger: Ledger, unchecked: int, skipped: int, recall: float, *, is_outdated: bool) -> Status:
    checks, evidence = ledger.checks(unchecked), ledger.evidence(unchecked)
    stopping = plain = assess_stopping(evidence, recall)
    if not np.array_equal(checks.found, evidence.found):
        plain = assess_stopping(checks, recall)
    # The evidence takes a draw that was passed over for a positive. Here it must not count as one that was found.
    found, passed_over = int(checks.found.sum()), ledger.passed_over()
    at_least = (
        0.0 if is_outdated else stopping.recall_at_least * (found / (found + len(passed_over)) if passed_over else 1)
    )
    can_stop = stopping.can_stop and at_least >= recall
    return Status(
        checked=len(checks.found),
        found=found,
        unchecked=unchecked,
        skipped=skipped,
        drawn=int(checks.drawn.sum()),
        recall=recall,
        can_stop=bool(can_stop),
        recall_at_least=float(at_least),
        recent_hit_rate=plain.recent_hit_rate,
        recent_checks=int(plain.recent_checks),
        remaining=None if stopping.remaining is None else float(stopping.remaining),
        remaining_low=int(stopping.remaining_low),
        remaining_high=min(int(stopping.remaining_high) + len(passed_over), unchecked),
        warnings=(_OUTDATED,) * is_outdated,
        _draws_next=bool(unchecked and random_draws(evidence, recall, min(_USUAL_BATCH, unchecked))),
        _awaits_answers=not can_stop and not ledger.skipped.isdisjoint(passed_over),
    )
