"""Codes that look like numbers, such as 00501, and the spellings that a code gets on its way through other programs."""

import re

import polars as pl

from aucrank._columns.evidence import ColumnSurvey

# Of codes that differ in length, at least this share starts with a zero. Fewer are slips among ordinary numbers.
_LEAST_PADDED = 0.05


def padded_code(survey: ColumnSurvey) -> str | None:
    """An example, if the column's numbers are codes with leading zeros."""
    numbers = survey.of("number")
    # The examples are the first in alphabetical order, so they show a leading zero if any cell has one.
    example = next((key for key in numbers.examples.get("claimed", ()) if re.fullmatch("0[0-9]+", key)), None)
    if example is None or "native" in numbers.histograms:
        return None
    tally = survey.tally.compacted
    digits, padded = (tally.keys.str.contains(pattern).fill_null(False) for pattern in ("^[0-9]+$", "^0[0-9]+$"))
    rows, padded_rows = (tally.counts[some.to_numpy()].sum() for some in (digits, padded))
    alike = tally.keys.filter(digits).str.len_bytes().n_unique() == 1
    return example if rows >= 0.9 * tally.counts.sum() and (alike or padded_rows >= _LEAST_PADDED * rows) else None


def bare(keys: pl.Series) -> pl.Series:
    """Keys without a number's outer zeros, and without the apostrophe that guards a formula. `sql_bare` repeats it."""
    trimmed = keys.str.replace(r"^(-?[0-9]*)(?:\.0*|(\.[0-9]*[1-9])0*)$", "${1}${2}")
    trimmed = trimmed.str.replace(r"^0+([0-9]*(\.[0-9]*)?)$", "${1}")
    return trimmed.str.replace("^'[' ]*([-+=@])", "${1}").replace("", "0")
