"""From a review's checks to its status."""

from dataclasses import replace

import numpy as np

from aucrank._evaluation.stopping import assess_stopping, random_draws
from aucrank._reporting.status import Status
from aucrank._review.ledger import Ledger

_OUTDATED = "The table has changed, as another process has found. Open the project again to take in the change."
# Whether the loop draws is told for a batch of this size.
_USUAL_BATCH = 20


def status_of(ledger: Ledger, unchecked: int, skipped: int, recall: float, *, is_outdated: bool) -> Status:
    checks, evidence = ledger.checks(unchecked), ledger.evidence(unchecked)
    stopping = plain = assess_stopping(checks, recall)
    if not (np.array_equal(checks.found, evidence.found) and np.array_equal(checks.drawn, evidence.drawn)):
        stopping = assess_stopping(evidence, recall)
    if not ledger.has_own_checks and unchecked:
        stopping = replace(stopping, remaining=None)
    can_stop = (stopping.can_stop or not unchecked) and not is_outdated
    return Status(
        checked=len(checks.found),
        found=int(checks.found.sum()),
        unchecked=unchecked,
        skipped=skipped,
        drawn=int(checks.drawn.sum()),
        recall=recall,
        can_stop=bool(can_stop),
        recall_at_least=0.0 if is_outdated else float(stopping.recall_at_least),
        recent_hit_rate=plain.recent_hit_rate,
        recent_checks=int(plain.recent_checks),
        remaining=None if stopping.remaining is None else float(stopping.remaining),
        remaining_low=int(stopping.remaining_low),
        remaining_high=int(stopping.remaining_high),
        warnings=(_OUTDATED,) * is_outdated,
        _draws_next=bool(unchecked and random_draws(evidence, recall, min(_USUAL_BATCH, unchecked))),
        _awaits_answers=not can_stop and not ledger.skipped.isdisjoint(ledger.passed_over()),
    )
