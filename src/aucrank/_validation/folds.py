"""The one fold plan: folds from a seeded hash of each row's fold key.

Rows with equal keys share a fold, even across groups, and neither the rows' order nor their partitioning matters. Rows
are first dealt into a few dozen slots. A fold is every n-th slot, and SAMPURA's members each take half of the slots.
"""

from dataclasses import dataclass

import numpy as np

from aucrank._core.hashing import scramble
from aucrank._core.labels import GROUPS, P, U
from aucrank._core.rows import Rows
from aucrank._core.types import Hashes, Ints

MAX_FOLDS = 1000

_LEAST_SLOTS = 40
# Past this many distinct rows the hash alone spreads a group evenly enough.
_MOST_DEALT = 2000


@dataclass(frozen=True)
class FoldPlan:
    # 1 where there are too few distinct rows to hold any out.
    n_folds: int
    n_slots: int
    seed: int
    # The distinct rows of P, N and U that the plan saw.
    distinct: Ints
    # The rows of small groups, which are dealt in turn so that every fold gets its share.
    dealt_keys: Hashes
    dealt_slots: Ints

    def slots(self, fold_keys: Hashes) -> Ints:
        keys = scramble(fold_keys, self.seed)
        slots = ((keys >> np.uint64(32)) * np.uint64(self.n_slots) >> np.uint64(32)).astype(np.int16)
        if len(self.dealt_keys):
            # A look at the low bits rules out most rows far faster than a search would.
            possible = np.zeros(1 << 16, dtype=bool)
            possible[self.dealt_keys.astype(np.uint16)] = True
            rows = np.flatnonzero(possible[keys.astype(np.uint16)])
            places = np.searchsorted(self.dealt_keys, keys[rows]).clip(max=len(self.dealt_keys) - 1)
            found = self.dealt_keys[places] == keys[rows]
            slots[rows[found]] = self.dealt_slots[places[found]]
        return slots

    def of(self, fold_keys: Hashes) -> Ints:
        """Each row's fold."""
        return self.slots(fold_keys) % self.n_folds


def plan_folds(sample: Rows, n_folds: int, seed: int) -> FoldPlan:
    """Folds stratified over P, N and U: fewer than `n_folds` where a group has too few distinct rows."""
    keys = scramble(sample.fold_keys, seed)
    counted = True if sample.weights is None else sample.weights > 0
    by_group = [_distinct(keys[(sample.groups == group) & counted]) for group in GROUPS]
    distinct = np.array([len(group) for group in by_group])
    # Beside P and U, a stray negative or two must not cost folds.
    divisible = distinct[[P, U]] if distinct[[P, U]].min() > 1 else distinct[distinct > 1]
    n_folds = int(min(n_folds, divisible.min())) if len(divisible) > 1 else 1
    n_slots = -(-_LEAST_SLOTS // n_folds) * n_folds

    dealt_keys, dealt_slots = keys[:0], np.zeros(0, dtype=np.int16)
    for group in sorted(by_group, key=len):
        if len(group) <= _MOST_DEALT:
            shared = np.isin(dealt_keys, group, kind="sort")  # NumPy 2.0.0's default overflows on hashes.
            fresh = group[~np.isin(group, dealt_keys, kind="sort")]
            # Keys shared with an earlier group have their folds already. Begin with the folds that got fewest.
            turn = np.bincount(dealt_slots[shared] % n_folds, minlength=n_folds).argsort(kind="stable")
            places = np.arange(len(fresh)) % n_slots
            dealt_keys = np.concatenate([dealt_keys, fresh])
            dealt_slots = np.concatenate([dealt_slots, places - places % n_folds + turn[places % n_folds]])
    order = dealt_keys.argsort()
    return FoldPlan(n_folds, n_slots, seed, distinct, dealt_keys[order], dealt_slots[order])


def _distinct(keys: Hashes) -> Hashes:
    keys = np.sort(keys)
    return keys[np.append(True, keys[1:] != keys[:-1])] if len(keys) else keys
