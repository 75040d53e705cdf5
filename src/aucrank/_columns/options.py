"""What the user can say about columns."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from aucrank._columns.dates import ORDERS
from aucrank._core.errors import InputError

TYPES = ("number", "category", "date", "text")


@dataclass(frozen=True)
class ColumnOptions:
    # Columns that are not features: the label, the ID and whatever the user ignores.
    ignore: tuple[str, ...] = ()
    types: Mapping[str, str] = field(default_factory=dict)
    decimal: str | None = None
    date_order: str | None = None

    def __post_init__(self) -> None:
        for name, kind in self.types.items():
            if kind not in TYPES:
                raise InputError(f"--type {name}={kind} names no type. Use one of: {', '.join(TYPES)}.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal takes '.' or ',', not {self.decimal!r}.")
        if self.date_order not in (None, *ORDERS):
            raise InputError(f"--date-order takes one of {', '.join(ORDERS)}, not {self.date_order!r}.")
