"""Columns that give the label away by themselves."""

import shlex
from collections.abc import Iterator

import numpy as np
import polars as pl
from scipy.special import bdtrc

from aucrank._columns.kinds import Column
from aucrank._columns.schema import Schema
from aucrank._core.labels import GROUP_NAMES, N, P, U
from aucrank._core.types import Bools, Floats, Ints
from aucrank._io.table import Block


def find_leaks(schema: Schema, sample: Block, groups: Ints) -> list[str]:
    """A warning for each column in which one simple rule holds nearly every positive, and few of the other rows.

    AUC would miss most leaks: the unlabeled rows hide positives, which the leak matches too.
    """
    positive, warnings = groups == P, []
    if not positive.any():
        return []
    for column, cells in zip(schema.columns, schema.read(sample), strict=True):
        found = [
            (float(rule[groups == other].mean()), int(rule[positive].sum()), other)
            for rule in _rules(column, cells.values, positive)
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


def _rules(column: Column, values: Floats | pl.Series, positive: Bools) -> Iterator[Bools]:
    """Simple sets of rows, each drawn tightly around the positives."""
    series = values if isinstance(values, pl.Series) else pl.Series(values, nan_to_null=True)
    missing = series.is_null().to_numpy()
    yield missing
    yield ~missing
    if column.kind != "text":
        codes = series.rank("dense").fill_null(0).to_numpy()
        # A positive does not vouch for its own value, or any column of many values would pass.
        yield np.bincount(codes, positive)[codes] - positive > 0
    if not isinstance(values, pl.Series) and len(known := np.sort(values[positive & ~missing])):
        for spared in {0, len(known) // 50, len(known) // 10}:
            yield values >= known[spared]
            yield values <= known[-1 - spared]


def _separates(positives: Bools, others: Bools, hides_positives: bool, columns: int) -> bool:
    hits, total, matched = int(positives.sum()), len(positives), int(others.sum())
    if hits < 0.9 * total or not len(others):
        return False
    # With few rows, one of the many rules tried may fit by chance.
    if bdtrc(hits - 1, total, (matched + hits) / (len(others) + total)) * columns > 1e-3:
        return False
    share = matched / len(others)
    if share <= 0.02 or (hides_positives and share <= 0.05):
        return True
    # A wider rule must be more complete than an honest strong one, which holds nine positives in ten, can seem.
    return hides_positives and share <= 0.5 and hits >= 0.97 * total and bool(bdtrc(hits - 1, total, 0.9) < 0.01)
