"""Labels: from what a user passes as `y` to the three groups P, N and U."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Final

import numpy as np
from numpy.typing import ArrayLike, NDArray

from aucrank._core.errors import InputError
from aucrank._core.types import Bools, Floats, Ints

# A row's group. The codes index per-group arrays everywhere.
P: Final = 0
N: Final = 1
U: Final = 2
GROUPS: Final = (P, N, U)
GROUP_NAMES: Final = ("positive", "negative", "unlabeled")

_REMEDY = (
    "Use 1 for positive, 0 or -1 for negative and NaN for unlabeled, or say what each value means with "
    "aucrank.encode_labels(y, positive=..., negative=..., unlabeled=...)."
)
_RECODED = " If scikit-learn's cross_val_predict made these out of 0, 1 and NaN, use aucrank.out_of_fold_scores."


class OneClassError(InputError):
    """Every label has the same value, and nothing says whether it is the positive one."""


@dataclass(frozen=True)
class Labels:
    """Each row's group, and the user's (negative, positive) values."""

    groups: Ints
    classes: NDArray[Any]


def read_labels(y: ArrayLike) -> Labels:
    """Assign rows to groups, refusing every coding whose meaning would be a guess.

    A single group passes, since one batch of a stream may hold only one. See `require_two_groups`.
    """
    values = as_vector(y)
    if values.dtype == object:
        values = _without_objects(values)
    unlabeled = np.isnan(values) if values.dtype.kind == "f" else np.zeros(len(values), dtype=bool)
    has_unlabeled = bool(unlabeled.any())
    found = _distinct(values[~unlabeled] if has_unlabeled else values)
    classes = _classes(found, has_unlabeled)
    groups = (values != classes[1]).astype(np.int8)
    groups += unlabeled
    return Labels(groups, classes)


def require_two_groups(counts: ArrayLike) -> None:
    """Refuse labels that give no pair to compare. `counts` holds the size or weight of P, N and U."""
    present = [name for name, count in zip(GROUP_NAMES, np.asarray(counts), strict=True) if count > 0]
    if len(present) < 2:
        found = f"only one class: every row is {present[0]}" if present else "no rows"
        raise InputError(
            f"The labels hold {found}. A ranking needs at least two of positive, negative and unlabeled rows, "
            "each with a weight above zero."
        )


def group_totals(groups: Ints, weights: Floats | None = None) -> Floats:
    """The row count, or the weight, of P, N and U."""
    if weights is None:
        return np.array([np.count_nonzero(groups == group) for group in GROUPS], dtype=np.float64)
    return np.bincount(groups, weights, minlength=len(GROUPS)).astype(np.float64)


def random_groups(groups: Ints, reviewed: Bools | None) -> Ints:
    """The groups with reviewed rows back in U. Only the labels that remain are a random sample of their kind."""
    return groups if reviewed is None else np.where(reviewed, U, groups).astype(np.int8)


def judged_pair(counts: ArrayLike) -> tuple[int, int]:
    """The (upper, lower) groups that a ranking is scored on: P-N without U, else P-U, or U-N without P."""
    require_two_groups(counts)
    present = np.asarray(counts) > 0
    if not present[U]:
        return P, N
    return (P, U) if present[P] else (U, N)


def read_weights(sample_weight: ArrayLike | None, n_rows: int) -> Floats | None:
    """Check row weights. None stands for a weight of 1 on every row."""
    if sample_weight is None:
        return None
    if np.ma.is_masked(sample_weight):
        raise InputError("sample_weight is a masked array, and its mask would be ignored. Fill it with 0 first.")
    try:
        weights = np.asarray(sample_weight, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"sample_weight is not numeric ({error}). Give one number for each row.") from None
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise InputError(f"sample_weight has shape {weights.shape}. Give one weight for each of the {n_rows} rows.")
    bad = ~(np.isfinite(weights) & (weights >= 0))
    if bad.any():
        row = int(bad.argmax())
        raise InputError(f"sample_weight is {weights[row]} at index {row}. Weights must be finite and not negative.")
    if n_rows and not weights.any():
        raise InputError("Every sample weight is zero. Give at least some rows a weight above zero.")
    return weights


def encode_labels(y: ArrayLike, *, positive: Any, negative: Any = None, unlabeled: Any = None) -> Floats:
    """Translate any label coding into aucrank's: 1 positive, 0 negative, NaN unlabeled.

    Each argument is one value or a list of values. Missing labels (None, NaN, blank text) are always unlabeled. Any
    other value that no argument accounts for is an error.

    >>> encode_labels([1, 0, -1], positive=1, negative=0, unlabeled=-1)
    array([ 1.,  0., nan])
    """
    values = as_vector(y)
    encoded = np.full(len(values), np.nan)
    missing = missing_labels(values)
    present = values[~missing]
    codes, claimed = np.full(len(present), np.nan), np.zeros(len(present), dtype=bool)
    meanings = (("positive", positive, 1.0), ("negative", negative, 0.0), ("unlabeled", unlabeled, np.nan))
    for name, declared, code in meanings:
        matches = np.zeros(len(present), dtype=bool)
        for value in _declared_values(declared):
            if not _is_missing(value):
                matches |= present == value
            elif name != "unlabeled":
                raise InputError(
                    f"{name} holds {value!r}, but a missing label is always unlabeled. If those rows are known to be "
                    f"{name}, fill in a label for them first."
                )
        if (matches & claimed).any():
            raise InputError(f"{listed_labels(present[matches & claimed])} is given two meanings. Give each value one.")
        codes[matches] = code
        claimed |= matches
    if not claimed.all():
        raise InputError(
            f"y holds {listed_labels(present[~claimed])}, which no argument accounts for. "
            "Add each value to positive=, negative= or unlabeled=."
        )
    encoded[~missing] = codes
    return encoded


def _declared_values(declared: Any) -> list[Any]:
    if declared is None:
        return []
    single = isinstance(declared, str | bytes) or getattr(declared, "ndim", None) == 0
    return list(declared) if isinstance(declared, Iterable) and not single else [declared]


def as_vector(y: ArrayLike) -> NDArray[Any]:
    """One label a row, whatever they mean."""
    if y is None:
        raise InputError(f"aucrank requires y to be passed, but the target y is None. {_REMEDY}")
    values = np.asarray(y)
    if np.ma.is_masked(y):
        raise InputError(f"y is a masked array, and a mask could mean unlabeled or dropped. {_REMEDY}")
    if values.dtype.kind in "US" and isinstance(y, list | tuple):
        values = np.asarray(y, dtype=object)  # NumPy would turn a NaN among strings into the text "nan".
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        raise InputError(f"y should be a 1d array with one label a row, but its shape is {values.shape}.")
    return values


def missing_labels(values: NDArray[Any]) -> Bools:
    if values.dtype.kind == "f":
        return np.asarray(np.isnan(values))
    if values.dtype.kind in "biu":
        return np.zeros(len(values), dtype=bool)
    return np.fromiter(map(_is_missing, values), dtype=bool, count=len(values))


def refuse_spelled_nan(classes: NDArray[Any]) -> None:
    """NumPy and pandas write out a missing value that meets text, and it would then pass for a class."""
    for label in classes.tolist():
        if label in ("nan", "<NA>", b"nan"):
            raise InputError(
                f"y holds the text {label!r}, which is what a missing label becomes in an array of text. Keep y as "
                "numbers or objects, or declare it with aucrank.encode_labels. If it is a class, rename it."
            )


def _is_missing(value: Any) -> bool:
    if isinstance(value, str | bytes):
        return not value.strip()
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def _without_objects(values: NDArray[Any]) -> NDArray[Any]:
    """Object labels as numbers or as text, whichever they all are."""
    types = set(map(type, values))
    if all(issubclass(kind, int | float | np.number | np.bool_) for kind in types):
        return np.array(values.tolist())
    if all(issubclass(kind, str) for kind in types):
        return values
    raise InputError(f"Unknown label type: y mixes {listed_labels(values)}, so its meaning is unclear. {_REMEDY}")


def _distinct(values: NDArray[Any]) -> NDArray[Any]:
    if len(values) and values.dtype.kind in "biuf":  # Two passes are far cheaper than a sort.
        low, high = values.min(), values.max()
        if ((values == low) | (values == high)).all():
            return np.unique(np.array([low, high]))
    return np.unique(values)


def _classes(found: NDArray[Any], has_unlabeled: bool) -> NDArray[Any]:
    seen = set(found.tolist())
    if found.dtype.kind == "f" and np.isinf(found).any():
        raise InputError(f"y contains infinity. {_REMEDY}")
    if missing_labels(found).any():
        raise InputError(f"y holds a blank label, which could mean negative or unlabeled. {_REMEDY}")
    refuse_spelled_nan(found)
    if len(found) > 2:
        continuous = found.dtype.kind == "f" and (found % 1).any()
        lead = "Unknown label type: continuous." if continuous else "Only binary classification is supported."
        hint = _RECODED if found.dtype.kind == "i" and seen == {0, 1, 2} else ""
        raise InputError(f"{lead} y holds {len(found)} distinct values: {listed_labels(found)}. {_REMEDY}{hint}")
    if seen == {-1, 0}:
        raise InputError(f"y holds -1 and 0 but no 1, and libraries disagree on what those two mean. {_REMEDY}")
    if len(found) == 2 and not has_unlabeled:
        return found
    if seen <= {0, 1}:
        return np.array([0, 1], dtype=found.dtype)
    if seen <= {-1, 1}:
        return np.array([-1, 1], dtype=found.dtype)
    if has_unlabeled:
        raise InputError(
            f"y holds NaN beside {listed_labels(found)}, so it is unclear which rows are positive. {_REMEDY}"
        )
    raise OneClassError(f"The labels hold only one class: every row is {listed_labels(found)}. {_REMEDY}")


def listed_labels(values: NDArray[Any], most: int = 8) -> str:
    names = list(dict.fromkeys(map(repr, values.tolist())))
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def known_group(groups: Ints) -> int:
    """The group of the known cases: the positives, or the negatives where there are none."""
    return P if (groups == P).any() else N
