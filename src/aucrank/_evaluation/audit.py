"""An audit: a stratified random sample of a list, and what its checked labels say about the whole list."""

import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from aucrank._core.errors import InputError
from aucrank._core.labels import P, U
from aucrank._core.types import Ints
from aucrank._evaluation.auc import Scores
from aucrank._evaluation.checks import read_scores
from aucrank._evaluation.intervals import LEVEL, Estimate, edge

# With the checks, these columns are all that reading a sheet back needs. Stratum 1 is the shortlist.
SHEET_COLUMNS = ("audit_order", "stratum", "stratum_size", "stratum_drawn", "list_size")

_Join = Callable[[list[float]], float]

_LOWER_STRATA = 3
_REMEDY = f"Leave the columns {', '.join(SHEET_COLUMNS)} as they were drawn."


@dataclass(frozen=True)
class Sheet:
    """The positions of the drawn rows, in the order to check them, and the `SHEET_COLUMNS` to write beside them."""

    rows: Ints
    columns: dict[str, Ints]


@dataclass(frozen=True)
class Audit:
    """The shortlist's precision and recall, and the list's share of positives."""

    rows: int
    shortlist: int
    checked: int
    # Unchecked rows before the last checked one, and after it.
    skipped: int
    not_reached: int
    # Rows of the list in strata without any check. With any, recall and the share have no estimate.
    unseen: int
    # Checked positives below the shortlist.
    missed: int
    precision: Estimate
    # Also None when no positive was found.
    recall: Estimate | None
    positive_share: Estimate | None

    def as_dict(self) -> dict[str, Any]:
        return asdict(self) | {"confidence": LEVEL}


def draw_audit(scores: Scores, shortlist: int, *, within: int = 100, below: int = 100, seed: int = 0) -> Sheet:
    """Draw `within` rows from the `shortlist` best, and `below` from the rest, more densely near the top.

    The rows come shuffled, so that their place tells the checker nothing and stopping early leaves a random sample.
    """
    rows = len(scores)
    if min(rows, shortlist, within) < 1 or below < 0:
        raise InputError("An audit needs a list, a shortlist and a sample of at least one row each.")
    # Best first, with ties in their given order.
    ranked = rows - 1 - read_scores(scores, rows)[::-1].argsort(kind="stable")[::-1]
    shortlist = min(shortlist, rows)
    edges = np.unique(np.geomspace(shortlist, rows, min(max(below // 10, 1), _LOWER_STRATA) + 1).round().astype(int))
    sizes = np.diff(edges, prepend=0)
    drawn = np.append(min(within, shortlist), _allocate(below, sizes[1:]))
    rng = np.random.default_rng(seed)
    places = [
        start + rng.choice(stop - start, count, replace=False)
        for (start, stop), count in zip(pairwise([0, *edges]), drawn, strict=True)
    ]
    order = rng.permutation(int(drawn.sum()))
    strata = np.repeat(np.arange(len(sizes)), drawn)[order]
    columns = np.arange(1, len(order) + 1), strata + 1, sizes[strata], drawn[strata], np.full(len(order), rows)
    return Sheet(ranked[np.concatenate(places)[order]], dict(zip(SHEET_COLUMNS, columns, strict=True)))


def _allocate(total: int, sizes: Ints) -> Ints:
    """Share out the draws by the square root of the strata's sizes, and at most every row of each."""
    drawn = np.zeros(len(sizes), dtype=np.int64)
    for _ in range(min(total, int(sizes.sum()))):
        drawn[np.where(drawn < sizes, np.sqrt(sizes) / (drawn + 1e-9), 0).argmax()] += 1
    return drawn


def read_audit(columns: Mapping[str, Ints], groups: Ints) -> Audit:
    """Estimate from a checked sheet, in any row order. `groups` is P or N for a checked row and U for a blank one.

    Rows after the last checked one count as never drawn. Any other unchecked or removed row may have been passed over
    for a reason, so the intervals allow for it being either.
    """
    order, strata, sizes, drawn, rows = _checked_design(columns)
    checked, positive = groups != U, groups == P
    if not (checked & (strata == 1)).any():
        raise InputError("No row of the shortlist (stratum 1) is checked. Fill in the sheet from the top.")
    reached = order <= order[checked].max()
    gaps = int(order[checked].max() - reached.sum())
    totals, skipped = [], gaps + int((reached & ~checked).sum())
    for stratum in np.unique(strata[checked]):
        member = strata == stratum
        size, removed = int(sizes[member][0]), int(drawn[member][0] - member.sum())
        blank = int((member & reached & ~checked).sum()) + min(removed, gaps)
        totals.append(_positives_in(size, int((member & checked).sum()), int((member & positive).sum()), blank))
    shortlist = int(sizes[strata == 1][0])
    unseen = rows - int(sizes[checked][np.unique(strata[checked], return_index=True)[1]].sum())
    # Sampling errors partly cancel between strata, but the doubt about unchecked rows does not.
    join: _Join = math.fsum if skipped else lambda margins: math.hypot(*margins)
    return Audit(
        rows=rows,
        shortlist=shortlist,
        checked=int(checked.sum()),
        skipped=skipped,
        not_reached=int((~reached).sum()),
        unseen=unseen,
        missed=int((positive & (strata > 1)).sum()),
        precision=totals[0].mapped(lambda count: count / shortlist),
        recall=_recall(totals[0], _summed(totals[1:], join), join) if positive.any() and not unseen else None,
        positive_share=None if unseen else _summed(totals, join).mapped(lambda count: count / rows),
    )


def _checked_design(columns: Mapping[str, Ints]) -> tuple[Ints, Ints, Ints, Ints, int]:
    for name in SHEET_COLUMNS:
        if name not in columns:
            raise InputError(f"The audit sheet has no column {name!r}. {_REMEDY}")
        values = np.asarray(columns[name])
        if values.dtype.kind not in "iuf" or not ((values >= 1) & (values == values.round())).all():
            raise InputError(
                f"The audit sheet's column {name!r} must hold a whole number above 0 in every row. {_REMEDY}"
            )
    order, strata, sizes, drawn, rows = (np.asarray(columns[name], dtype=np.int64) for name in SHEET_COLUMNS)
    if not len(order):
        raise InputError("The audit sheet has no rows. Draw a sample and check it.")
    places, repeats = np.unique(order, return_counts=True)
    if repeats.max() > 1:
        raise InputError(f"audit_order {places[repeats.argmax()]} appears twice. Keep each row of one sheet once.")
    designs, present = np.unique(np.column_stack([strata, sizes, drawn]), axis=0, return_counts=True)
    consistent = len(designs) == len(np.unique(strata)) and (rows == rows[0]).all() and designs[:, 1].sum() <= rows[0]
    if not consistent or (present > designs[:, 2]).any() or (designs[:, 2] > designs[:, 1]).any():
        raise InputError(f"The audit sheet's strata do not add up: it was edited, or joins two sheets. {_REMEDY}")
    return order, strata, sizes, drawn, int(rows[0])


def _positives_in(size: int, checked: int, found: int, blank: int) -> Estimate:
    """The positives among `size` rows, with exact hypergeometric bounds."""
    draws = checked + blank
    low, high = size - _most_positives(size, draws, draws - found), _most_positives(size, draws, found + blank)
    return Estimate(min(max(size * found / checked, low), high), low, high)


def _most_positives(size: int, draws: int, found: int) -> float:
    """The largest count of positives under which finding so few is not too unlikely."""
    from scipy.stats import hypergeom  # Slow to import, and only an audit needs it.

    def plausible(count: float) -> bool:
        return bool(hypergeom.cdf(found, size, math.floor(count), draws) > (1 - LEVEL) / 2)

    return float(math.floor(edge(plausible, found, size - (draws - found))))


def _summed(parts: list[Estimate], join: _Join) -> Estimate:
    value = sum(part.value for part in parts)
    down, up = join([part.value - part.low for part in parts]), join([part.high - part.value for part in parts])
    return Estimate(value, max(value - down, 0.0), value + up)


def _recall(inside: Estimate, outside: Estimate, join: _Join) -> Estimate:
    """Every r for which the interval of (1 − r)·inside − r·outside holds zero."""

    def plausible(r: float) -> bool:
        gap = (1 - r) * inside.value - r * outside.value
        if gap > 0:
            return gap <= join([(1 - r) * (inside.value - inside.low), r * (outside.high - outside.value)])
        return -gap <= join([(1 - r) * (inside.high - inside.value), r * (outside.value - outside.low)])

    value = inside.value / (inside.value + outside.value)
    return Estimate(value, edge(plausible, value, 0.0), edge(plausible, value, 1.0))
