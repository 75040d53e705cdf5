"""What a project keeps of its table and its starting labels, so as to resume without them and to notice a change."""

import io
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from aucrank._core.labels import U
from aucrank._core.types import Bools, Hashes, Ints
from aucrank._jobs.sampled_rows import SampledRows
from aucrank._review.units import places_among


@dataclass(frozen=True)
class Snapshot:
    columns: tuple[str, ...]
    # The columns whose cells stand in for a missing ID, and whether the units are groups. Both are fixed at the start.
    key_columns: tuple[str, ...]
    by_group: bool
    # Each row's key, and a hash of its cells in `key_columns`.
    row_keys: Hashes
    contents: Hashes
    # Each row's starting label, and whether that came from an earlier review.
    groups: Ints
    reviewed: Bools
    # The units' keys, which of those units are to be checked, and the keys of units that the table once had.
    unit_keys: Hashes
    is_unlabeled: Bools
    gone: Hashes
    # Lists of labels, as the ascending keys of their rows, each with its group and whether it was reviewed.
    listed_keys: Hashes
    listed_groups: Ints
    listed_reviewed: Bools
    # The labeled rows from outside the table, and the columns that those lack.
    outside: SampledRows | None
    lacking: tuple[str, ...]

    @property
    def has_lists(self) -> bool:
        return self.outside is not None or bool((self.listed_groups != U).any())

    def gone_from(self, unit_keys: Hashes) -> Hashes:
        seen = np.concatenate([self.gone, self.unit_keys])
        return np.sort(seen[places_among(unit_keys, seen) < 0])

    def has_pool_of(self, other: "Snapshot") -> bool:
        """Whether the same units are to be checked."""
        return np.array_equal(self.unit_keys[self.is_unlabeled], other.unit_keys[other.is_unlabeled])

    def listed_labels(self, row_keys: Hashes) -> tuple[Ints, Bools]:
        places = places_among(self.listed_keys, row_keys)
        return np.append(self.listed_groups, U).astype(np.int8)[places], np.append(self.listed_reviewed, False)[places]

    def packed(self) -> bytes:
        """A NumPy archive, whose checksums show any damage."""
        arrays = {name: np.asarray(value) for name, value in vars(self).items() if name not in ("outside", *_NAMES)}
        arrays |= {name: np.array(getattr(self, name), dtype=str) for name in _NAMES}
        if self.outside is not None:
            self.outside.cells.write_parquet(cells := io.BytesIO())
            arrays |= {
                "outside_cells": np.frombuffer(cells.getvalue(), np.uint8),
                "outside_groups": self.outside.groups,
            }
            if (X := self.outside.sparse) is not None:
                arrays |= {f"outside_{part}": np.asarray(getattr(X, part)) for part in _CSR}
        np.savez(archive := io.BytesIO(), **arrays)  # type: ignore[arg-type]
        return archive.getvalue()

    @staticmethod
    def unpacked(data: bytes) -> "Snapshot":
        arrays = dict(np.load(io.BytesIO(data)))
        own: dict[str, Any] = {name: value for name, value in arrays.items() if not name.startswith("outside_")}
        own |= {name: tuple(arrays[name].tolist()) for name in _NAMES}
        own |= {"by_group": bool(own["by_group"]), "outside": None}
        snapshot = Snapshot(**own)
        if "outside_cells" not in arrays:
            return snapshot
        cells, groups, X = pl.read_parquet(arrays["outside_cells"].tobytes()), arrays["outside_groups"], None
        if "outside_data" in arrays:
            *parts, shape = (arrays[f"outside_{part}"] for part in _CSR)
            X = sparse.csr_array(tuple(parts), tuple(shape))
        rows = SampledRows(cells, X, np.arange(len(groups)), groups, np.zeros(len(groups), dtype=bool))
        return replace(snapshot, outside=rows)


_NAMES = ("columns", "key_columns", "lacking")
_CSR = ("data", "indices", "indptr", "shape")
