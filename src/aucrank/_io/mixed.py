"""Joining frames in which a column has different types, as the files of a folder may.

A cast to a common type would change cells: a date beside a blank column of floats would become a count of days. So
such a column is joined as a struct with a field for each type, and each cell is later read as its own part's would be.
No reader gives a block any other struct.
"""

from collections.abc import Callable, Sequence
from functools import reduce

import polars as pl


def joined_keeping_types(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    if all(frame.dtypes == frames[0].dtypes for frame in frames):
        return pl.concat(frames, rechunk=True)
    return pl.DataFrame({name: _joined([frame[name].alias("") for frame in frames]) for name in frames[0].columns})


def typed_fields(column: pl.Series) -> list[pl.Series]:
    """The column once for each of its types, with null in the rows of the other types."""
    return column.alias("").struct.unnest().get_columns() if column.dtype == pl.Struct else [column]


def merged_text(column: pl.Series, spell: Callable[[pl.Series], pl.Series]) -> pl.Series:
    texts = (spell(field).set(field.is_null(), None) for field in typed_fields(column))
    return reduce(pl.Series.fill_null, texts).alias(column.name)


def _joined(pieces: list[pl.Series]) -> pl.Series:
    # The type of a blank column is only its writer's guess.
    typed = [{field.dtype: field for field in typed_fields(piece) if field.count()} for piece in pieces]
    dtypes = list(dict.fromkeys(dtype for fields in typed for dtype in fields)) or [pl.String()]
    columns = [
        pl.concat(
            [
                fields[dtype] if dtype in fields else pl.Series(dtype=dtype).clear(len(piece))
                for piece, fields in zip(pieces, typed, strict=True)
            ],
            rechunk=True,
        ).alias(str(place))
        for place, dtype in enumerate(dtypes)
    ]
    return columns[0] if len(columns) == 1 else pl.DataFrame(columns).to_struct()
