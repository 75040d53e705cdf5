"""A column's features as SQL expressions."""

from typing import NamedTuple


class Indicators(NamedTuple):
    """A run of features, of which the one that `code` counts to is `value`. Any other code, or NULL, sets none."""

    code: str
    width: int
    value: float


class SqlFeatures(NamedTuple):
    # In the order of the features. A text is the expression of a single one.
    parts: list[str | Indicators]
    # Where this is not true, the cell cannot be read as the model would read it, and the score is NULL.
    readable: str | None = None


def flag(condition: str, value: float) -> str:
    return f"CASE WHEN {condition} THEN {value:g} ELSE 0 END"
