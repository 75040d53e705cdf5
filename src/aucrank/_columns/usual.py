"""What is usual in a column: the values that a reason measures a cell against, and the words for the contrast."""

import numpy as np
import polars as pl

from aucrank._columns.cells import Cells, as_text, keys_of, parse_booleans, shorten
from aucrank._columns.dates import show_date
from aucrank._columns.kinds import Category, Column, Quantity, Text
from aucrank._core.types import Floats

# Each usual value costs one more scoring of the rows. One that is far rarer than the commonest is not worth that.
_MOST_VALUES, _LEAST_RATIO = 4, 0.05
# What a number or a date gains on its way through a typed format.
_IDLE_END = r"^(?:(-?[0-9]+)\.0|([-0-9]{10})[ T]00:00:00(?:\.0+)?|(.+:[0-9]{2})\.0+([-+][0-9:]+)?)$"


def usual_cells(column: Column, rows: int) -> tuple[Cells, Floats]:
    """A few values that stand for the column's other rows, and their weights, which add up to 1.

    With the commonest level alone, that level could never be a reason, however much it raises the score.
    """
    if isinstance(column, Text):
        return Cells(pl.Series([""])), np.ones(1)
    if column.kind in ("number", "date") and isinstance(column, Quantity) and 2 * column.missing <= rows:
        return Cells(np.array([column.typical])), np.ones(1)
    commonest = sorted(_counts(column, rows).items(), key=lambda item: -item[1])[:_MOST_VALUES]
    values, counts = zip(*(item for item in commonest if item[1] >= _LEAST_RATIO * commonest[0][1]), strict=True)
    cells = pl.Series(values, dtype=pl.String) if isinstance(column, Category) else np.array(values, dtype=float)
    return Cells(cells), np.array(counts) / sum(counts)


def compare(column: Quantity | Category, cells: pl.Series, rows: int) -> list[str]:
    """Each cell as written, beside the median or its own share of the `rows` that the model was fitted on."""
    counts, keys, found = _counts(column, rows), keys_of(cells), []
    if cells.dtype.is_float():
        cells = cells.cast(pl.Float64).round_sig_figs(7 if cells.dtype == pl.Float32 else 14)
    written = as_text(cells).str.replace(_IDLE_END, "${1}${2}${3}${4}")
    values = parse_booleans(keys).tolist() if column.kind == "boolean" else keys.to_list()
    for cell, key, value in zip(written, keys, values, strict=True):
        if key is None:
            found.append(f"{column.name} is missing ({_share(column.missing, rows)})")
            continue
        if isinstance(column, Quantity) and column.kind != "boolean":
            remark = "usually missing" if 2 * column.missing > rows else f"typical {_median(column, key)}"
        elif isinstance(column, Category) and column.hash_bits:
            remark = "one of very many values"
        else:
            remark = _share(counts.get(value, 0), rows)
        found.append(f"{column.name} = {shorten(' '.join(cell.split()))} ({remark})")
    return found


def _counts(column: Quantity | Category, rows: int) -> dict[str | float | None, int]:
    """The rows of each value, and under None those without one. The median stands for all numbers or dates."""
    filled = rows - column.missing
    counts: dict[str | float | None, int] = {None: column.missing}
    if isinstance(column, Category):
        counts.update(zip(column.levels, column.counts or [1] * len(column.levels), strict=True))
    elif column.kind == "boolean":
        false = int(column.below[np.searchsorted(column.cuts, 1.0)])
        counts.update({0.0: false, 1.0: filled - false})
    else:
        counts[column.typical] = filled
    return counts if any(counts.values()) else {None: 1}


def _share(count: int, rows: int) -> str:
    return f"as in {min(count / rows, 0.99):.0%} of rows" if 100 * count >= rows else "as in under 1% of rows"


def _median(column: Quantity, beside: str) -> str:
    """The median, in the style of the cell beside which it is shown."""
    if column.kind == "date":
        return show_date(column.typical)
    factor, sign = (100, "%") if "%" in beside else (1, "")
    typical = factor * column.typical
    # The median comes from a histogram, so digits finer than a hundredth of the spread mean nothing.
    digits = 2 - int(np.floor(np.log10(min(factor * column.scale, abs(typical) or 1.0))))
    text = f"{round(typical, digits if typical % 1 else 0):.12g}{sign}"
    return text.replace(".", column.style)
