"""How a table and its starting labels differ from what the project last saw, in words."""

import numpy as np

from aucrank._core.hashing import scramble
from aucrank._core.types import Hashes
from aucrank._io.reading.names import listed
from aucrank._review.identity import content_hashes
from aucrank._review.snapshot import Snapshot
from aucrank._review.table import HeldTable


def changes_since(before: Snapshot, table: HeldTable) -> list[str]:
    now = table.snapshot
    if _is_same(before, now):
        return []
    changes, relabeled = _table_changes(before, now), _relabeled(before, table)
    warnings = [f"{table.name} has changed since the project last saw it: {'; '.join(changes)}."] if changes else []
    if changes and table.roles.id is None and not np.isin(before.row_keys, now.row_keys).all():
        warnings.append("Without --id a row is known by its cells, so an edited row counts as gone and added.")
    if relabeled:
        warnings.append(f"The starting labels have changed, and the new ones hold: {'; '.join(relabeled)}.")
    if not now.has_pool_of(before):
        warnings.append("Every decision is kept, but only the checks from now on can show that the review may stop.")
    return [" ".join(warnings)] if warnings else []


def _is_same(before: Snapshot, now: Snapshot) -> bool:
    """The usual case, which needs no sorting."""
    names = ("columns", "row_keys", "contents", "groups", "reviewed", "unit_keys")
    alike = all(np.array_equal(getattr(before, name), getattr(now, name)) for name in names)
    return alike and _outside_hashes(before) == _outside_hashes(now)


def _table_changes(before: Snapshot, now: Snapshot) -> list[str]:
    (old_keys, old_counts, old_sums), (new_keys, new_counts, new_sums) = _by_key(before), _by_key(now)
    _, old, new = np.intersect1d(old_keys, new_keys, assume_unique=True, return_indices=True)
    kept = int(np.minimum(old_counts[old], new_counts[new]).sum())
    differ = (old_sums[old] != new_sums[new]) & (old_counts[old] == new_counts[new])
    comparable = {*before.key_columns} & {*before.columns} == {*now.key_columns} & {*now.columns}
    counts = {
        "added": len(now.row_keys) - kept,
        "gone": len(before.row_keys) - kept,
        "edited": differ.sum() * comparable,
    }
    columns = {"new": (now.columns, before.columns), "missing": (before.columns, now.columns)}
    differing = {what: [name for name in some if name not in others] for what, (some, others) in columns.items()}
    return [
        *(f"{count:,} row{'s' * int(count > 1)} {what}" for what, count in counts.items() if count),
        *(f"{what} column{'s' * (len(names) > 1)} {listed(names)}" for what, names in differing.items() if names),
    ]


def _by_key(snapshot: Snapshot) -> tuple[Hashes, Hashes, Hashes]:
    """Each distinct key, its number of rows, and a hash of their cells."""
    order = snapshot.row_keys.argsort()
    keys, starts, counts = np.unique(snapshot.row_keys[order], return_index=True, return_counts=True)
    return keys, counts.astype(np.uint64), np.add.reduceat(scramble(snapshot.contents[order]), starts)


def _relabeled(before: Snapshot, table: HeldTable) -> list[str]:
    now = table.snapshot
    old, new = (scramble(side.row_keys) + (side.groups + 3 * side.reviewed).astype(np.uint64) for side in (before, now))
    rows = np.flatnonzero(~np.isin(new, old))
    rows = rows[np.isin(now.row_keys[rows], before.row_keys)]
    found = []
    if len(rows):
        names = listed(table.names_at(rows[:3]))
        found.append(f"{len(rows):,} row{'s have' if len(rows) > 1 else ' has'} another label, such as {names}")
    if _outside_hashes(before) != _outside_hashes(now):
        found.append("the labeled rows from outside the table differ")
    return found


def _outside_hashes(snapshot: Snapshot) -> list[int]:
    if (rows := snapshot.outside) is None:
        return []
    return sorted((content_hashes(rows, rows.cells.columns) + rows.groups.astype(np.uint64)).tolist())
