"""What the user can say about columns."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from aucrank._columns.column import Column
from aucrank._columns.date_parsing import ORDERS
from aucrank._columns.kinds import KINDS
from aucrank._core.errors import InputError

_TYPES = [name for name, kind in KINDS.items() if kind.selectable]


@dataclass(frozen=True)
class ColumnOptions:
    # Columns that are not features: the label, the ID and whatever the user ignores.
    ignore: tuple[str, ...] = ()
    types: Mapping[str, str] = field(default_factory=dict)
    decimal: str | None = None
    date_order: str | None = None

    def __post_init__(self) -> None:
        for name, kind in self.types.items():
            if kind not in _TYPES:
                raise InputError(f"--type {name}={kind} names no type. Use one of: {', '.join(_TYPES)}.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal takes '.' or ',', not {self.decimal!r}.")
        if self.date_order not in (None, *ORDERS):
            raise InputError(f"--date-order takes one of {', '.join(ORDERS)}, not {self.date_order!r}.")

    def style_of(self, kind: type[Column]) -> str | None:
        return getattr(self, kind.style_option, None)
