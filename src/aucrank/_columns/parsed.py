"""What the survey has made of a block's text, kept so that a table in memory is parsed only once."""

from dataclasses import dataclass

import polars as pl

from aucrank._core.types import Floats, Ints


@dataclass(frozen=True)
class ParsedColumn:
    # The cells without most of their repeats, and each row's place among them. None where every row has its own.
    texts: pl.Series
    places: Ints | None
    # The texts' values by kind and style, for each pair that reads every cell that is not missing.
    values: dict[tuple[str, str], Floats]

    def __getitem__(self, rows: slice) -> "ParsedColumn":
        if self.places is not None and len(self.texts) < len(self.places[rows]):
            return ParsedColumn(self.texts, self.places[rows], self.values)
        own = rows if self.places is None else self.places[rows]
        return ParsedColumn(self.texts[own], None, {key: values[own] for key, values in self.values.items()})
