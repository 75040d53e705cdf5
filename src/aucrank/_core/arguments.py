"""Checks of single arguments and flags. Each names the argument, and says what to give instead."""

import numbers
from collections.abc import Collection
from typing import Any

import numpy as np

from aucrank._core.errors import InputError


def read_count(name: str, value: Any, *, least: int = 1, most: float = np.inf, also: str = "") -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
        bounds = f"of at least {least}" if most == np.inf else f"from {least} to {most:,}"
        raise InputError(f"{name} is {value!r}. Give a whole number {bounds}{also}.")
    return int(value)


def read_number(name: str, value: Any, *, zero: bool = False, also: str = "") -> float:
    number = float(value) if isinstance(value, numbers.Real) and not isinstance(value, bool) else np.nan
    if not (np.isfinite(number) and (number >= 0 if zero else number > 0)):
        raise InputError(f"{name} is {value!r}. Give a number {'of at least' if zero else 'above'} 0{also}.")
    return number


def read_option(name: str, value: Any, options: Collection[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise InputError(f"{name} is {value!r}. Give one of {', '.join(map(repr, options))}.")
    return value


def read_flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} is {value!r}. Give True or False.")
    return bool(value)


def require_fraction(name: str, value: Any, *, zero: bool = False, one: bool = False) -> None:
    """Refuse a value outside (0, 1), with either end allowed on request."""
    if not isinstance(value, numbers.Real):
        raise InputError(f"{name} has the type {type(value).__name__}. Give one number, such as 0.2 for 20%.")
    if not (0 < float(value) < 1 or (zero and value == 0) or (one and value == 1)):
        bounds = f"{'at least' if zero else 'above'} 0 and {'at most' if one else 'below'} 1"
        raise InputError(f"{name} is {value}, but it must be {bounds}. Write 20% as 0.2.")
