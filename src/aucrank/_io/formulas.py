"""The leading apostrophe that keeps a spreadsheet from running a CSV cell as a formula.

A text that is apostrophes followed by a formula gains one too, so that `unescaped` undoes `escaped` for every text.
"""

import re

import polars as pl

_FORMULA = r"\s*([=@]|[-+]\s*\S)"
_NUMBER = r"^'*\s*[-+] ?[$€£]? ?[.,]?[0-9][0-9.,'’\p{Zs}]*([eE][-+]?[0-9]+)?\s*[%$€£]?\s*$"
_MAY_BE_ESCAPED = re.compile(r"'\s*+[-+=@]")


def is_formula(text: pl.Series, apostrophes: str = "") -> pl.Series:
    """Whether each text is a formula, after the apostrophes that the pattern allows."""
    found = text.str.contains(f"^{apostrophes}{_FORMULA}").fill_null(False)
    return found & ~text.str.contains(_NUMBER).fill_null(False) if found.any() else found


def escaped(text: pl.Series) -> pl.Series:
    risky = is_formula(text, "'*")
    return text.zip_with(~risky, "'" + text) if risky.any() else text


def unescaped(text: pl.Series) -> pl.Series:
    marked = is_formula(text, "'+")
    return text.zip_with(~marked, text.str.slice(1)) if marked.any() else text


def may_hold_escapes(chunk: str) -> bool:
    return "'" in chunk and _MAY_BE_ESCAPED.search(chunk) is not None
