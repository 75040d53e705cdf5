"""Where to cut the list, and what to expect above the cut.

A cut is a number of rows, never a score. Held-out scores come from fold models, whose scale is not the final model's,
but the share of the list that lies above a cut carries over, also from a sample of the list to all of it.
"""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Protocol

import numpy as np

from aucrank._core.arguments import read_count, require_fraction
from aucrank._core.errors import InputError
from aucrank._core.labels import N, P, U
from aucrank._core.types import Floats
from aucrank._evaluation.curve import Curve, discovery_share, first_reaching
from aucrank._evaluation.intervals import Estimate, share_bounds


class Judged(Protocol):
    """What a cut reads of a `Quality`."""

    @property
    def counts(self) -> tuple[float, ...]: ...

    @property
    def curve(self) -> Curve: ...

    def shares(self, positive_share: float | None = None) -> list[float]: ...


@dataclass(frozen=True)
class Cut:
    """The top `size` of a list of `rows`: the unlabeled rows, or all rows when every one is labeled."""

    size: int
    rows: int
    # None without known positives.
    recall: Estimate | None
    # For each positive share worth showing.
    precision: dict[float, Estimate]
    # The recall that was asked for, and the sizes between which it is truly reached.
    target_recall: float | None = None
    size_range: tuple[int, int] | None = None
    fdr: float | None = None

    def as_dict(self) -> dict[str, Any]:
        by_share = [{"positive_share": share, **figure.as_dict()} for share, figure in self.precision.items()]
        return asdict(self) | {"precision": by_share}


@dataclass(frozen=True)
class CutTarget:
    """What a user asked of a list: at most one of `top`, `recall` and `fdr`."""

    top: int | None = None
    recall: float | None = None
    fdr: float | None = None
    positive_share: float | None = None
    # Whether messages name the command line's flags, or the arguments of `Quality.cut`.
    from_flags: bool = True

    def __post_init__(self) -> None:
        top, recall, fdr, _ = self._names
        if sum(value is not None for value in (self.top, self.recall, self.fdr)) > 1:
            raise InputError(f"A list has one cut. Give only one of {top}, {recall} and {fdr}.")
        if self.top is not None:
            read_count(top, self.top, least=int(self.from_flags))
        for name, value in zip(self._names[1:], (self.recall, self.fdr, self.positive_share), strict=True):
            if value is not None:
                require_fraction(name, value, one=name == recall)

    def require(self, counts: Sequence[float]) -> None:
        """Refuse what these numbers of P, N and U cannot give. A job asks before it does any work."""
        top, recall, fdr, share = self._names
        if self.recall is not None and not counts[P]:
            raise InputError(f"{recall} needs known positives. Label some, or use {top}.")
        if self.fdr is not None and not (counts[N] and counts[U]):
            raise InputError(
                f"{fdr} needs unlabeled rows, and known negatives that were drawn at random. "
                f"Label a random sample, or use {recall} or {top}."
            )
        if self.from_flags and self.positive_share is not None and not (counts[P] and counts[U]):
            raise InputError(f"{share} applies only with both known positives and unlabeled rows. Leave it out.")

    def cut(self, quality: Judged | None, rows: int) -> Cut | None:
        """The cut of a list of so many rows, or None if none was asked for."""
        if self.top is not None:
            size = min(int(self.top), rows)
            return cut_at_top(quality, size, rows, self.positive_share) if quality else Cut(size, rows, None, {})
        if self.recall is None and self.fdr is None:
            return None
        if quality is None:
            raise InputError(
                "The quality is unknown, and --recall and --fdr rest on it: judging needs at least 2 distinct rows, "
                "not from a review, in each of two groups. Label more rows, or use --top."
            )
        replace(self, positive_share=None).require(quality.counts)  # Reviewed labels no longer count.
        if self.fdr is not None:
            return _cut_at_fdr(quality, self.fdr, rows, self.positive_share)
        return _cut_at_recall(quality, self.recall or 1, rows, self.positive_share)

    @property
    def _names(self) -> list[str]:
        names = ["top", "recall", "fdr", "positive_share"]
        return [f"--{name.replace('_', '-')}" for name in names] if self.from_flags else names


def cut_at_top(quality: Judged, top: int, rows: int, positive_share: float | None = None) -> Cut:
    """The best `top` of `rows` listed rows."""
    size = min(top, rows)
    if not quality.counts[P] or not size:
        return Cut(size, rows, None, {})
    recall = Estimate(*(float(figure[0]) for figure in recall_at(quality, np.array([size / rows]))))
    shares = quality.shares(positive_share) if quality.counts[U] else [labeled_share(quality)]
    return Cut(size, rows, recall, {share: _precision(recall, share * rows / size) for share in shares})


def _cut_at_recall(quality: Judged, recall: float, rows: int, positive_share: float | None) -> Cut:
    """The shortest list that holds at least this share of the positives on average."""
    listed, known = list_shares(quality), quality.curve.sizes[P]
    # A new positive outranks the k-th of n known ones with chance k/(n + 1), not k/n.
    size = math.ceil(rows * first_reaching(quality.curve.shares[P], listed, recall * (known + 1) / known) - 1e-9)
    _, low, high = recall_at(quality, listed)
    fewest, most = (math.ceil(rows * first_reaching(band, listed, recall) - 1e-9) for band in (high, low))
    cut = cut_at_top(quality, size, rows, positive_share)
    return replace(cut, target_recall=recall, size_range=(min(fewest, size), max(most, size)))


def _cut_at_fdr(quality: Judged, fdr: float, rows: int, positive_share: float | None) -> Cut:
    """The longest list in which at most this share is negative on average. It may be empty."""
    size = math.floor(rows * discovery_share(quality.curve, fdr) + 1e-6)
    return replace(cut_at_top(quality, size, rows, positive_share), fdr=fdr)


def labeled_share(quality: Judged) -> float:
    """The share of positives among the labeled rows."""
    return quality.counts[P] / (quality.counts[P] + quality.counts[N])


def list_shares(quality: Judged) -> Floats:
    """The share of the list at or above each threshold."""
    shares = quality.curve.shares
    return np.asarray(shares[U] if quality.counts[U] else shares[N] + labeled_share(quality) * (shares[P] - shares[N]))


def recall_at(quality: Judged, tops: Floats) -> tuple[Floats, Floats, Floats]:
    """The recall of the top shares `tops` of the list, with its 95% bounds.

    The margin covers both the few known positives and the doubt about where in the scores such a cut falls.
    """
    curve, listed = quality.curve, list_shares(quality)
    # The last of several thresholds with the same share of the list: the cut falls just above the next listed row.
    last = np.append(np.diff(listed) > 0, True)
    first = np.append(True, last[:-1])

    def read(at: Floats) -> Floats:
        left = listed[last].searchsorted(at + 1e-12, "right") - 1
        right = np.minimum(left + 1, last.sum() - 1)
        x, start, end = listed[last], curve.shares[P, last][left], curve.shares[P, first][right]
        along = np.clip((at - x[left]) / np.maximum(x[right] - x[left], 1e-300), 0, 1)
        return np.asarray(start + along * np.maximum(end - start, 0))

    recall = np.where(tops > 0, read(tops), 0.0)
    low, high = share_bounds(recall, curve.sizes[P])
    earlier, later = map(read, share_bounds(tops, curve.sizes[U] or curve.sizes.sum()))
    low = np.maximum(recall - np.hypot(recall - low, recall - earlier), 0)
    high = np.minimum(recall + np.hypot(high - recall, later - recall), 1)
    return recall, np.where(tops < 1, low, 1.0), np.where(tops > 0, high, 0.0)


def _precision(recall: Estimate, positives_per_listed_row: float) -> Estimate:
    return recall.mapped(lambda found: min(found * positives_per_listed_row, 1.0))
