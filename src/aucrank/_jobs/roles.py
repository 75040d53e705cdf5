"""The columns that flags give a role, by the table's own names for them."""

from dataclasses import dataclass, replace

from aucrank._columns import ColumnOptions
from aucrank._core.errors import InputError
from aucrank._io.reading import find_column
from aucrank._io.reading.ris import RECORD
from aucrank._io.table import Table
from aucrank._jobs.options import Input, Learning


@dataclass(frozen=True)
class Roles:
    id: str | None
    group: str | None
    time: str | None
    ignore: tuple[str, ...]
    keep: tuple[str, ...]
    types: dict[str, str]
    # Those that the file itself declares to be categories.
    categories: tuple[str, ...]

    @property
    def unread(self) -> tuple[str, ...]:
        return tuple(name for name in self.ignore if name not in (self.group, self.time))

    def column_options(self, styles: ColumnOptions, left_out: tuple[str | None, ...]) -> ColumnOptions:
        """What to make features of: no column with a role, but for those that are only kept."""
        others = (name for name in (self.id, self.group, self.time, *left_out) if name is not None)
        types = {name: kind for name, kind in self.types.items() if name != self.time}
        ignore = (*self.ignore, *others)
        declared = {name: "category" for name in self.categories if name not in ignore}
        return replace(styles, ignore=ignore, types=declared | types)

    def require_apart_from(self, label_column: str | None) -> None:
        for flag, name in (("--group", self.group), ("--time", self.time)):
            if name is not None and name == label_column:
                raise InputError(f"{flag} and --label both name the column {name!r}. Give each its own column.")

    def require_time_among(self, lacking: tuple[str, ...]) -> None:
        if self.time in lacking:
            raise InputError(f"--time needs the column {self.time!r} in the list of labeled rows too. Add it there.")


def find_roles(table: Table, given: Input, learning: Learning) -> Roles:
    def optional(name: str | None, flag: str) -> str | None:
        return None if name is None else find_column(table, str(name), flag)

    if learning.one_per_id and given.id is None and learning.group is None:
        raise InputError("--one-per-id needs to know which rows belong together. Pass --id or --group.")
    return Roles(
        optional(given.id, "--id"),
        optional(learning.group, "--group"),
        optional(learning.time, "--time"),
        tuple(find_column(table, name, "--ignore") for name in learning.ignore),
        kept_columns(table, given),
        {find_column(table, name, "--type"): kind for name, kind in learning.types.items()},
        table.categories,
    )


def kept_columns(table: Table, given: Input) -> tuple[str, ...]:
    if given.as_ris and RECORD not in table.columns:
        raise InputError(f"{table.name} is not a RIS file, so its list cannot be written as RIS. Write .csv or .xlsx.")
    return tuple(dict.fromkeys(find_column(table, name, "--keep") for name in (*given.keep, *[RECORD] * given.as_ris)))
