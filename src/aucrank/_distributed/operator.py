"""One operator over the operators of many parts. A product moves a vector and one number a row, never the rows."""

import pickle
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import chain
from typing import Any, Protocol

import numpy as np

from aucrank._core.protocols import Operator
from aucrank._core.rows import Design
from aucrank._core.types import Floats, Ints
from aucrank._distributed.executors import Held

# `take` copies rows into memory up to this size, and only where they are few or drawn with repeats.
_FETCH_BYTES = 1 << 27
_FETCH_SHARE = 1 / 8


class _Calls(Protocol):
    def __call__(self, method: str, arguments: Mapping[int, Any], /) -> Iterator[Any]:
        """One method of the operators whose numbers are the keys, each with its own argument."""


@dataclass(frozen=True)
class Stack:
    """Operators one below the other, wherever they lie. Each product is one round of calls."""

    calls: _Calls
    # Each operator's first row, and then the number of rows.
    bounds: Ints
    width: int
    row_bytes: float = 0.0

    @property
    def shape(self) -> tuple[int, int]:
        return int(self.bounds[-1]), self.width

    def matvec(self, coef: Floats) -> Floats:
        scores, filled = np.empty(self.shape[0]), np.flatnonzero(np.diff(self.bounds)).tolist()
        for index, part in zip(filled, self.calls("matvec", dict.fromkeys(filled, coef)), strict=True):
            scores[self.bounds[index] : self.bounds[index + 1]] = part
        return scores

    def rmatvec(self, values: Floats) -> Floats:
        return np.asarray(reduce(np.add, self.calls("rmatvec", self._dealt(values))))

    def gram(self, weights: Floats) -> tuple[Floats, ...]:
        grams: Iterator[tuple[Floats, ...]] = self.calls("gram", self._dealt(weights))
        return reduce(lambda first, second: tuple(a + b for a, b in zip(first, second, strict=True)), grams)

    def take(self, rows: Ints) -> Operator:
        """A copy in memory of a small sample. Many rows stay where they are, behind a view."""
        ascending = bool((rows[1:] > rows[:-1]).all())
        distinct, places = (rows, None) if ascending else np.unique(rows, return_inverse=True)
        few = not ascending or len(rows) <= _FETCH_SHARE * self.shape[0]
        if not (few and 0 < len(distinct) * max(self.row_bytes, 1) <= _FETCH_BYTES):
            return _View(self, rows)
        fetched = _stack_of(self.pieces(distinct))
        return fetched if places is None else _View(fetched, places)

    def pieces(self, rows: Ints) -> list[Operator]:
        """Copies of some ascending rows, one for each block that holds any."""
        cuts = np.searchsorted(rows, self.bounds)
        filled = np.flatnonzero(np.diff(cuts)).tolist()
        arguments = {index: rows[cuts[index] : cuts[index + 1]] - self.bounds[index] for index in filled}
        return list(chain.from_iterable(self.calls("pieces", arguments)))

    def _dealt(self, values: Floats) -> dict[int, Floats]:
        """Each operator's share of the values. Those with only zeros add nothing, but one is needed for the shape."""
        shares = {index: share for index, share in enumerate(np.split(values, self.bounds[1:-1])) if len(share)}
        return {index: share for index, share in shares.items() if share.any()} or dict([shares.popitem()])


@dataclass(frozen=True)
class _View:
    """Some rows of an operator, in any order and with repeats, without a copy."""

    whole: Operator
    rows: Ints

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), self.whole.shape[1]

    def matvec(self, coef: Floats) -> Floats:
        return self.whole.matvec(coef)[self.rows]

    def rmatvec(self, values: Floats) -> Floats:
        return self.whole.rmatvec(self._spread(values))

    def gram(self, weights: Floats) -> tuple[Floats, ...]:
        return self.whole.gram(self._spread(weights))

    def take(self, rows: Ints) -> Operator:
        return self.whole.take(self.rows[rows])

    def _spread(self, values: Floats) -> Floats:
        return np.bincount(self.rows, values, minlength=self.whole.shape[0]).astype(np.float64, copy=False)


@dataclass(frozen=True)
class _Nonzeros:
    """A vector of mostly zeros, as it travels."""

    length: int
    places: Ints
    values: Floats

    def unpacked(self) -> Floats:
        vector = np.zeros(self.length)
        vector[self.places] = self.values
        return vector


def joined_design(held: Held[Design], n_parts: int) -> Design:
    """The design of all rows from the held designs of each part's blocks. Only cells and weights are fetched."""
    parts = list(held.map(_summaries, dict.fromkeys(range(n_parts))))
    blocks = list(chain.from_iterable(parts))
    bounds = _bounds([sum(len(block.cells) for block in part) for part in parts])

    def calls(method: str, arguments: Mapping[int, Any]) -> Iterator[Any]:
        return held.map(_on_part, {part: (method, _packed(argument)) for part, argument in arguments.items()})

    operator = Stack(calls, bounds, blocks[0].width, sum(block.n_bytes for block in blocks) / bounds[-1])
    weights = [block.weights for block in blocks if block.weights is not None]
    cells = np.concatenate([block.cells for block in blocks])
    return Design(operator, cells, np.concatenate(weights) if weights else None)


@dataclass(frozen=True)
class _Summary:
    cells: Ints
    weights: Floats | None
    width: int
    n_bytes: int


def _summaries(designs: Sequence[Design], _: None) -> list[_Summary]:
    def summary(design: Design) -> _Summary:
        arrays: list[pickle.PickleBuffer] = []
        outline = pickle.dumps(design.operator, 5, buffer_callback=arrays.append)
        n_bytes = len(outline) + sum(len(array.raw()) for array in arrays)
        # Copies, since a view of a spilled block would keep its pages mapped and its file open.
        weights = None if design.weights is None else design.weights.copy()
        return _Summary(design.cells.copy(), weights, design.operator.shape[1], n_bytes)

    return [summary(design) for design in designs]


def _on_part(designs: Sequence[Design], call: tuple[str, Any]) -> Any:
    method, argument = call
    stack = _stack(lambda index: designs[index].operator, len(designs))
    return getattr(stack, method)(argument.unpacked() if isinstance(argument, _Nonzeros) else argument)


def _stack_of(operators: Sequence[Operator]) -> Operator:
    return operators[0] if len(operators) == 1 else _stack(operators.__getitem__, len(operators))


def _stack(operator: Callable[[int], Operator], count: int) -> Stack:
    """Operators in this process, each of which is looked up only for the moment of its use."""

    def calls(method: str, arguments: Mapping[int, Any]) -> Iterator[Any]:
        for index, argument in arguments.items():
            yield [operator(index).take(argument)] if method == "pieces" else getattr(operator(index), method)(argument)

    shapes = [operator(index).shape for index in range(count)]
    return Stack(calls, _bounds([n_rows for n_rows, _ in shapes]), shapes[0][1])


def _bounds(sizes: Sequence[int]) -> Ints:
    return np.cumsum([0, *sizes])


def _packed(vector: Any) -> Any:
    if vector.dtype.kind != "f" or 2 * np.count_nonzero(vector) >= len(vector):
        return vector
    places = np.flatnonzero(vector)
    return _Nonzeros(len(vector), places.astype(np.min_scalar_type(len(vector))), vector[places])
