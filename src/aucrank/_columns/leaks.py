"""Columns that give the label away by themselves, and dates that show the positives to be from one period."""

import math
import shlex
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import bdtrc

from aucrank._columns.cells import Cells, as_written
from aucrank._columns.column import Column
from aucrank._columns.schema import Schema
from aucrank._core.hashing import scramble
from aucrank._core.labels import GROUP_NAMES, N, P, U, known_group
from aucrank._core.types import Bools, Floats, Hashes, Ints
from aucrank._io.table import Block

# Labels crowd into a period if the first share of them lie in one that holds at most the second share of the others.
_CROWDED = ((0.95, 0.6), (0.75, 0.25))
_CHANCE = 1e-3


@dataclass(frozen=True, order=True)
class Rule:
    """A set of rows that holds `hits` of the `known` rows of `group`, and a `share` of the `other` group."""

    share: float
    hits: int
    other: int
    known: int
    group: int

    def __str__(self) -> str:
        share = f"only {self.share:.0%}" if self.share >= 0.01 else "under 1%"
        cases, others = GROUP_NAMES[self.group], GROUP_NAMES[self.other]
        return f"{self.hits:,} of {self.known:,} known {cases}s but {share} of the {others} rows"


def find_leaks(
    schema: Schema, sample: Block, groups: Ints, entities: Hashes | None = None, *, is_fitted: bool = False
) -> list[str]:
    """A warning for each column in which one simple rule holds nearly every known case, and few of the other rows.

    The known cases are the positives, or else the negatives. AUC would miss most leaks: the unlabeled rows hide
    positives, which the leak matches too. A range of dates is not called a leak, since other columns would stand in for
    the date if it were left out. Each entity counts once. With `is_fitted`, the remedies are those for an evaluation.
    """
    counted = np.arange(len(groups)) if entities is None else one_row_each(entities, groups)
    groups = groups[counted]
    group = known_group(groups)
    warnings = []
    if not (groups == group).any():
        return []
    for column, all_cells in zip(schema.columns, schema.read(sample), strict=True):
        cells, flagged = all_cells[counted], shlex.quote(column.name)
        if column.is_time:
            remedy = f"Pass --time {flagged} to compare them with rows of the same period."
            written = sample.column(column.name).gather(counted)
            if crowded := _crowded_period(column.name, written, np.asarray(cells.values), groups, group):
                warnings.append(f"{crowded} {'Evaluate on rows of that period alone.' if is_fitted else remedy}")
        if rule := tightest_rule(column, cells, groups, len(schema.columns)):
            warnings.append(
                f"Column {column.name!r} may leak the label: by itself it picks out {rule}. If it is filled in after "
                f"the outcome is known, {'fit again with' if is_fitted else 'pass'} --ignore {flagged}."
            )
    return warnings


def tightest_rule(column: Column, cells: Cells, groups: Ints, n_columns: int) -> Rule | None:
    """Of the column's rules that set the known cases apart, the one that holds the fewest other rows."""
    group = known_group(groups)
    known, others = groups == group, (U, N) if group == P else (U,)
    rules = np.array([cells.missing, ~cells.missing, *(() if column.is_time else column.leak_rules(cells, known))])
    found = (
        Rule(float(rule[groups == other].mean()), int(rule[known].sum()), other, int(known.sum()), group)
        for rule in rules[rules[:, known].sum(axis=1) >= 0.9 * known.sum()]
        for other in others
        if _separates(rule[known], rule[groups == other], (group, other) == (P, U), n_columns)
    )
    return min(found, default=None)


def one_row_each(entities: Hashes, groups: Ints) -> Ints:
    """A random row of each entity, and a labeled one if it has any."""
    order = np.lexsort((scramble(np.arange(len(groups), dtype=np.uint64)), groups))
    return np.sort(order[np.unique(entities[order], return_index=True)[1]])


def _crowded_period(name: str, written: pl.Series, times: Floats, groups: Ints, group: int) -> str | None:
    """A warning if the period of most of this group's rows holds too few of the other rows to be chance."""
    other = U if (groups == U).any() else N
    known = np.flatnonzero((groups == group) & ~np.isnan(times))
    known, others = known[times[known].argsort()], np.sort(times[(groups == other) & ~np.isnan(times)])
    if len(known) < 4 or not len(others):
        return None
    for most, few in _CROWDED:
        inside = math.ceil(most * len(known))
        firsts, lasts = known[: len(known) - inside + 1], known[inside - 1 :]
        shares = (others.searchsorted(times[lasts], "right") - others.searchsorted(times[firsts], "left")) / len(others)
        best = int(shares.argmin())
        # Any period holds its own two ends, so those are no evidence.
        chance = bdtrc(inside - 3, len(known) - 2, max(shares[best], 1 / len(others))) * len(known)
        if shares[best] <= few and chance <= _CHANCE:
            first, last = as_written(written.gather([firsts[best], lasts[best]]))
            return (
                f"The known {GROUP_NAMES[group]}s crowd into one period: {inside:,} of {len(known):,} have {name!r} "
                f"from {first} to {last}, as only {shares[best]:.0%} of the {GROUP_NAMES[other]} rows do. The model "
                f"may have learned the period, and not what marks a {GROUP_NAMES[group]}."
            )
    return None


def _separates(positives: Bools, others: Bools, hides_positives: bool, columns: int) -> bool:
    hits, total, matched = int(positives.sum()), len(positives), int(others.sum())
    if not len(others):
        return False
    # With few rows, one of the many rules tried may fit by chance.
    if bdtrc(hits - 1, total, (matched + hits) / (len(others) + total)) * columns > _CHANCE:
        return False
    share = matched / len(others)
    if share <= 0.02 or (hides_positives and share <= 0.05):
        return True
    # An honest, strong rule may hold 90% of the positives. A rule this wide must hold significantly more.
    return hides_positives and share <= 0.5 and hits >= 0.97 * total and bool(bdtrc(hits - 1, total, 0.9) < 0.01)
