"""Columns that give the label away by themselves."""

import shlex

import numpy as np
from scipy.special import bdtrc

from aucrank._columns.schema import Schema
from aucrank._core.labels import GROUP_NAMES, N, P, U
from aucrank._core.types import Bools, Ints
from aucrank._io.table import Block


def find_leaks(schema: Schema, sample: Block, groups: Ints) -> list[str]:
    """A warning for each column in which one simple rule holds nearly every positive, and few of the other rows.

    AUC would miss most leaks: the unlabeled rows hide positives, which the leak matches too.
    """
    positive, warnings = groups == P, []
    if not positive.any():
        return []
    for column, cells in zip(schema.columns, schema.read(sample), strict=True):
        rules = np.array([cells.missing, ~cells.missing, *column.leak_rules(cells, positive)])
        found = [
            (float(rule[groups == other].mean()), int(rule[positive].sum()), other)
            for rule in rules[rules[:, positive].sum(axis=1) >= 0.9 * positive.sum()]
            for other in (U, N)
            if _separates(rule[positive], rule[groups == other], other == U, len(schema.columns))
        ]
        if found:
            share, hits, other = min(found)
            warnings.append(
                f"Column {column.name!r} may leak the label: by itself it picks out {hits:,} of {positive.sum():,} "
                f"known positives but {f'only {share:.0%}' if share >= 0.01 else 'under 1%'} of the "
                f"{GROUP_NAMES[other]} rows. If it is filled in after the "
                f"outcome is known, pass --ignore {shlex.quote(column.name)}."
            )
    return warnings


def _separates(positives: Bools, others: Bools, hides_positives: bool, columns: int) -> bool:
    hits, total, matched = int(positives.sum()), len(positives), int(others.sum())
    if not len(others):
        return False
    # With few rows, one of the many rules tried may fit by chance.
    if bdtrc(hits - 1, total, (matched + hits) / (len(others) + total)) * columns > 1e-3:
        return False
    share = matched / len(others)
    if share <= 0.02 or (hides_positives and share <= 0.05):
        return True
    # An honest, strong rule may hold 90% of the positives. A rule this wide must hold significantly more.
    return hides_positives and share <= 0.5 and hits >= 0.97 * total and bool(bdtrc(hits - 1, total, 0.9) < 0.01)
