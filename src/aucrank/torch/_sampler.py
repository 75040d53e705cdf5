"""Batches that hold some of each group."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from aucrank._core.arguments import read_count
from aucrank._core.errors import InputError
from aucrank._core.labels import GROUPS, group_totals, read_labels, require_two_groups
from aucrank._core.types import Ints

_DEFAULT_PART = 8


class PNUBatchSampler(torch.utils.data.Sampler[list[int]]):
    """A `batch_sampler` for a `DataLoader`, whose every batch holds some of each group that `y` has.

    An epoch shows every row, and so the rows of a small group many times. No batch holds a row twice. Since `AUCLoss`
    takes a mean over each group, this favours none of them.

    Args:
        y: Each row's label: 1 for positive, 0 or −1 for negative, and NaN for unlabeled.
        batch_size: The rows in a batch.
        min_per_group: The fewest rows of each group in a batch, or all of a smaller group. An eighth of the batch by
            default. The rest of the batch is shared out by the groups' sizes.
        random_state: The seed. Each epoch has a new order. Give each process of a distributed job its own seed.
    """

    def __init__(self, y: Any, batch_size: int, *, min_per_group: int | None = None, random_state: int = 0) -> None:
        groups = read_labels(y.detach().cpu().double().numpy() if isinstance(y, torch.Tensor) else y).groups
        require_two_groups(group_totals(groups))
        self._members = [rows for group in GROUPS if len(rows := np.flatnonzero(groups == group))]
        counts, batch_size = np.array([len(rows) for rows in self._members]), read_count("batch_size", batch_size)
        least = max(batch_size // _DEFAULT_PART, 1) if min_per_group is None else min_per_group
        self._sizes = np.minimum(read_count("min_per_group", least), counts)
        if self._sizes.sum() > batch_size:
            raise InputError(
                f"batch_size is {batch_size}, but {least} of each group take {self._sizes.sum()} rows. "
                "Raise it, or lower min_per_group."
            )
        for _ in range(min(batch_size, len(groups)) - self._sizes.sum()):
            self._sizes[(counts / self._sizes).argmax()] += 1
        self._length = int(np.ceil(counts / self._sizes).max())
        self._random = np.random.default_rng(read_count("random_state", random_state, least=0))

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[list[int]]:
        streams = [self._stream(rows, size) for rows, size in zip(self._members, self._sizes, strict=True)]
        for _ in range(self._length):
            # Shuffled, so that each slice of a batch that is split between devices is as mixed as the whole.
            yield self._random.permutation(np.concatenate([next(stream) for stream in streams])).tolist()

    def _stream(self, rows: Ints, size: int) -> Iterator[Ints]:
        """Shuffled passes over a group. A pass fills up its last batch with its first rows."""
        while True:
            yield from np.resize(self._random.permutation(rows), (-(-len(rows) // size), size))
