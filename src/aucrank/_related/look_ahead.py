"""Signs that the summaries hold events, or a silence, from after the known cases were confirmed."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

import numpy as np
from scipy.special import bdtrc

from aucrank._columns import Schema, find_leaks
from aucrank._columns.cells import Cells, as_floats
from aucrank._columns.leaks import Rule, one_row_each, tightest_rule
from aucrank._core.labels import GROUP_NAMES, known_group
from aucrank._core.types import Floats, Hashes, Ints
from aucrank._io.table import Block
from aucrank._related.recipe import measure_name
from aucrank._related.summary_column import SummaryColumn, summary_columns, without_summaries

# An entity stops abruptly if its own pace would leave so long a silence at the end less often than this.
_ABRUPT = 0.05
# It takes so many days with events to have a pace.
_LEAST_DAYS = 3
# Of the known cases with a pace, at least this share stop abruptly, so many times the others' share, and not by chance.
_LEAST_SHARE, _LEAST_RATIO, _CHANCE = 0.3, 3, 1e-3
# The most of the other rows that a rule may hold, if it asks for an amount, or only for having an event of some kind.
# Honest summaries often hold all known cases and many others, since the cases are among the most active.
_WIDEST_AMOUNT, _WIDEST_PRESENCE = 0.05, 0.25


def find_all_leaks(
    schema: Schema, sample: Block, groups: Ints, entities: Hashes | None = None, *, is_fitted: bool = False
) -> list[str]:
    """`find_leaks` for the table's own columns, and at most one warning for each table of events."""
    warnings = find_leaks(without_summaries(schema), sample, groups, entities, is_fitted=is_fitted)
    if not (summaries := summary_columns(schema)) or not (groups == known_group(groups)).any():
        return warnings
    rows = np.arange(len(groups)) if entities is None else one_row_each(entities, groups)
    sample, groups = replace(sample, frame=sample.frame[rows]), groups[rows]
    for noun, own in groupby(sorted(summaries, key=lambda column: column.noun), lambda column: column.noun):
        columns = list(own)
        for sign in (*_silence(noun, sample, groups), *_giveaway(columns, sample, groups))[:1]:
            remedy = "Pass --as-of with a date before the first case was confirmed"
            remedy = remedy if columns[0].measure.days else "Leave out the events that followed a confirmation"
            warnings.append(f"The {noun!r} may give the label away: {sign} {remedy}.")
    return warnings


def _silence(noun: str, sample: Block, groups: Ints) -> Iterator[str]:
    """Cases that were simply never very active are silent too, so each silence is set against its own pace."""
    if measure_name(noun, "active days") not in sample.frame.columns:
        return
    days, span, silence = (
        as_floats(sample.column(measure_name(noun, statistic)))
        for statistic in ("active days", "span in days", "days since last")
    )
    paced, is_known = days >= _LEAST_DAYS, groups == known_group(groups)
    abrupt = paced & (_chance_of_silence(days, span, silence) < _ABRUPT)
    known, others = int((paced & is_known).sum()), int((paced & ~is_known).sum())
    hits, usual = int((abrupt & is_known).sum()), int((abrupt & ~is_known).sum())
    if not known or not others or hits < known * max(_LEAST_SHARE, _LEAST_RATIO * usual / others):
        return
    if bdtrc(hits - 1, known, (hits + usual) / (known + others)) <= _CHANCE:
        yield (
            f"they stop abruptly for {hits:,} of the {known:,} known {GROUP_NAMES[known_group(groups)]}s that have "
            f"several, typically {np.median(silence[abrupt & is_known]):,.0f} days before the cut-off, but for only "
            f"{usual / others:.0%} of the other rows. If that followed their confirmation, as with a frozen account, "
            "the model finds cases that are known already."
        )


def _chance_of_silence(days: Floats, span: Floats, silence: Floats) -> Floats:
    """That all active days after the first, had they fallen at random until the cut-off, would end as early."""
    return np.asarray(((span + 1) / (span + 1 + silence)) ** (days - 1))


def _giveaway(columns: list[SummaryColumn], sample: Block, groups: Ints) -> Iterator[str]:
    if found := [(rule, column.name) for column in columns for rule in _rules(column, sample, groups, len(columns))]:
        rule, name = min(found, key=lambda pair: (round(pair[0].share, 2), -pair[0].hits, len(pair[1])))
        yield (
            f"by itself, {name!r} picks out {rule}. If such events follow a confirmation, as a chargeback does, the "
            "model finds cases that are known already."
        )


def _rules(column: SummaryColumn, sample: Block, groups: Ints, n_columns: int) -> Iterator[Rule]:
    views = [(cells := column.read(sample.column(column.name)), _WIDEST_AMOUNT)]
    if column.measure.statistic in ("count", "share"):
        views.append((Cells(np.where(cells.values > 0, 1.0, np.nan)), _WIDEST_PRESENCE))
    for view, widest in views:
        if (rule := tightest_rule(column, view, groups, n_columns)) and rule.share <= widest:
            yield rule
