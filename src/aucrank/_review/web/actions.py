"""Recording what a tab sends. The tab may be sending it again, and another may have decided the same row meanwhile."""

from dataclasses import dataclass
from typing import Any

from aucrank._core.errors import InputError
from aucrank._review.decisions import Decision
from aucrank._review.loop import Loop
from aucrank._review.project import Answer


@dataclass(frozen=True)
class Action:
    token: str
    key: str
    # A decision, and the answer that the tab saw the row to have. Or else the token of the decision to undo.
    answer: Answer | None
    note: str | None
    was: str | None
    undoes: str | None


def perform(loop: Loop, action: Action) -> dict[str, Any] | None:
    """None if the project now reflects the action. Otherwise the `problem`, and in a conflict the answer `now`."""
    try:
        return _decide(loop, action) if action.undoes is None else _undo(loop, action)
    except InputError as error:
        return {"problem": str(error)}


def _decide(loop: Loop, action: Action) -> dict[str, Any] | None:
    standing = loop.current().get(action.key)
    now = standing and standing.answer
    if standing and now != action.was:
        if (now == action.answer and action.note in (None, standing.note)) or _is_recorded(loop, action.token):
            return None
        if now != "skip":  # Which is no verdict to protect.
            return {"problem": f"Another tab or program has meanwhile marked it {standing.answer.title()}.", "now": now}
    assert action.answer is not None
    loop.record([Decision(action.key, action.answer, action.note)], action.token)
    return None


def _undo(loop: Loop, action: Action) -> dict[str, Any] | None:
    if loop.undo(action.token, of=action.undoes) or not (standing := loop.current().get(action.key)):
        return None
    problem = f"Another tab or program marked it {standing.answer.title()}, so that was left as it is."
    return {"problem": problem, "now": standing.answer}


def _is_recorded(loop: Loop, token: str) -> bool:
    return any(entry.token == token for entry in loop.history())
