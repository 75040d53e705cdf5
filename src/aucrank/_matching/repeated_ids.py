"""With labels from a column, an unlabeled row that has the ID of a positive one is that known positive too."""

from collections import Counter
from dataclasses import replace
from functools import partial

import polars as pl

from aucrank._core.labels import P, U
from aucrank._io.reading.names import listed
from aucrank._io.table import Table
from aucrank._matching.counting import PartMap, count_keys
from aucrank._matching.labeling import LabelLookup, is_among, label_text


def with_shared_ids(lookup: LabelLookup, table: Table, id_column: str, map_parts: PartMap) -> LabelLookup:
    """A negative label does not spread: last month's negative is often what this month's list is to rank."""
    if not (lookup.counts[P] and lookup.counts[U]):
        return lookup
    columns = [lookup.column or "", id_column]
    _, positives = count_keys(table, columns, partial(_count_ids, lookup, P, None), map_parts)
    known = pl.Series([value for value in positives if value.strip()], dtype=pl.String)
    _, shared = count_keys(table, columns, partial(_count_ids, lookup, U, known), map_parts)
    if not shared:
        return lookup
    warning = (
        f"{len(shared):,} IDs of positive rows are also on {shared.total():,} unlabeled rows, which get the label too "
        f"and stay off the list: {listed(shared)}. To rank each row by itself, give --id a column without repeats."
    )
    return replace(lookup, id_column=id_column, positive_ids=shared, warnings=(*lookup.warnings, warning))


def _count_ids(lookup: LabelLookup, group: int, among: pl.Series | None, frame: pl.DataFrame) -> Counter[str]:
    rows = lookup.own_groups(frame) == group
    if among is not None:
        rows &= is_among(frame.to_series(1), among)
    return Counter(label_text(frame.to_series(1).filter(rows)).drop_nulls()) if rows.any() else Counter()
