"""Types of Parquet and Arrow columns that polars refuses, or passes on without their meaning."""

import json
import re
from typing import Any

import numpy as np
import polars as pl
import pyarrow

from aucrank._io.nested import cell_text

# polars knows only the zones of whole hours by their offset, and decimals of up to 38 digits.
_REFUSED = re.compile(r"tz=[-+](?!(0[0-9]|1[0-2]):00)|decimal256")
_PERIOD_UNITS = {"Y-DEC": "Y", "A-DEC": "Y", "M": "M", "D": "D", "h": "h", "H": "h", "min": "m", "s": "s"}
# A month of an INTERVAL has 30 days, as in DuckDB's and PostgreSQL's comparisons.
_INTERVAL_MILLISECONDS = np.array([30 * 86_400_000, 86_400_000, 1])


def declared_types(file: Any) -> dict[str, str]:
    """The columns of a `pyarrow.parquet.ParquetFile` that polars cannot read rightly, with their logical types."""
    logical = {column.path: column.converted_type for column in file.schema}
    return {
        field.name: logical.get(field.name, "")
        for field in file.schema_arrow
        if logical.get(field.name) in ("INTERVAL", "JSON") or _REFUSED.search(str(field.type))
    }


def from_arrow(cells: Any, logical_type: str) -> pl.Series:
    """One of the `declared_types`."""
    if logical_type == "INTERVAL":
        packed = b"".join(cell or bytes(12) for cell in cells.to_pylist())
        lengths = np.frombuffer(packed, "<i4").reshape(-1, 3) @ _INTERVAL_MILLISECONDS
        cells = pyarrow.array(lengths, pyarrow.duration("ms"), mask=cells.is_null().to_numpy(zero_copy_only=False))
    elif pyarrow.types.is_timestamp(cells.type):
        cells = cells.cast(pyarrow.timestamp(cells.type.unit, "UTC"))
    else:
        cells = pyarrow.array([None if cell is None else cell_text(cell) for cell in cells.to_pylist()], "string")
    return pl.Series(cells)


def without_extension(column: pl.Series) -> pl.Series:
    """The values that an extension type stores. A pandas Period is spelled as in a data frame, or else counted."""
    if not isinstance(column.dtype, pl.BaseExtension):
        return column
    stored = column.alias("").ext.storage()
    if column.dtype.ext_name() == "pandas.period":
        frequency = json.loads(column.dtype.ext_metadata() or "{}").get("freq", "")
        if frequency.startswith("Q"):
            stored = (stored // 4 + 1970).cast(pl.String) + "Q" + (stored % 4 + 1).cast(pl.String)
        elif unit := _PERIOD_UNITS.get(frequency):
            starts = stored.fill_null(0).to_numpy().astype(f"M8[{unit}]").astype(f"M8[{unit.replace('h', 'm')}]")
            stored = pl.Series(np.datetime_as_string(starts)).set(stored.is_null(), None)
    return stored.alias(column.name)
