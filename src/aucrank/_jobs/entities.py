"""A table's entities: the rows that share an ID or a value of --group."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from aucrank._core.labels import known_group
from aucrank._core.types import Hashes, Ints
from aucrank._jobs.sampled_rows import SampledRows
from aucrank._matching.entities import entity_keys, id_digests
from aucrank._validation.fold_keys import linked


@dataclass(frozen=True)
class Entities:
    # The first of these whose cell is not blank names a row's entity.
    columns: tuple[str, ...]
    # The column that --one-per-id lists: the IDs if they repeat, and else the groups.
    listed_by: str
    # Groups that share an ID are one entity. This gives such a group the key of another.
    joined: dict[int, int] = field(default_factory=dict)
    # Whether IDs still span several entities, because joining all such groups would leave nothing to hold out.
    splits_ids: bool = False

    @property
    def is_listed(self) -> bool:
        """Whether --one-per-id lists these very entities, and not the IDs within them."""
        return self.listed_by == self.columns[0]

    def keys(self, cells: pl.DataFrame, positions: Ints) -> Hashes:
        keys = entity_keys([cells[name] for name in self.columns], positions)
        return pl.Series(keys).replace(self.joined).to_numpy() if self.joined else keys


def find_entities(sample: SampledRows, id_column: str | None, group_column: str | None) -> Entities | None:
    """None where there are no groups, and no ID repeats."""
    groups = () if group_column is None else (group_column,)
    if id_column is not None:
        ids = entity_keys([sample.frame[id_column]], sample.positions)
        _, first, same = np.unique(ids, return_index=True, return_inverse=True)
        if len(first) < len(ids):
            columns = (*groups, id_column)
            own = Entities(columns, id_column).keys(sample.frame, sample.positions)
            keys = linked(own, np.arange(len(ids)), first[same])
            joined = dict(zip(own[own != keys].tolist(), keys[own != keys].tolist(), strict=True))
            return Entities(columns, id_column, joined, splits_ids=bool((keys != keys[first[same]]).any()))
    return Entities(groups, groups[0]) if groups else None


def known_ids(sample: SampledRows, columns: Iterable[str | None]) -> Hashes:
    """Digests of the IDs and groups of the positives, or else of the negatives."""
    known = sample.groups == known_group(sample.groups)
    digests = [id_digests(sample.frame[name].filter(known)) for name in columns if name is not None]
    return np.setdiff1d(np.concatenate([np.empty(0, np.uint64), *digests]), id_digests(pl.Series([""])))
