"""LIBSVM files. Feature j is column j of the sparse block, so files counted from 0 and from 1 both keep their names."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from aucrank._core.errors import InputError
from aucrank._io import limits
from aucrank._io.reading.text import TextFile
from aucrank._io.table import Block, Table

LABEL = "label"
_LINE = re.compile(r"\s*([-+]?[\d.]+|\?)?(\s*qid:\d+)?(\s+\d+:[-+.\w]+)*+\s*(#.*)?")


def looks_like_libsvm(lines: Sequence[str]) -> bool:
    fitting = [line for line in lines if _LINE.fullmatch(line)]
    return len(fitting) >= 0.8 * len(lines) and any(re.match(r"[^#]*\s\d+:", line) for line in fitting)


def open_libsvm(file: TextFile) -> Table:
    return Table(file.name, (LABEL,), (LibsvmPart(file),), label_column=LABEL)


@dataclass(frozen=True)
class LibsvmPart:
    file: TextFile

    def blocks(self, columns: Sequence[str] | None = None) -> Iterator[Block]:
        from scipy.sparse import csr_array  # Slow to import, and no other format needs it.

        for rows, entries in _parsed(self.file):
            positions = tuple(entries[name].to_numpy().astype(np.int32) for name in ("row", "index"))
            shape = rows.height, positions[1].max(initial=0) + 1
            matrix = csr_array((entries["value"].to_numpy(), positions), shape=shape)
            yield Block(rows.select(LABEL), self.file.locator(rows["line"]), matrix, ".")


def _parsed(file: TextFile) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """For each chunk, its rows (line, label) and its entries (row, index, value)."""
    tokens, token = pl.col("tokens"), pl.col("token")
    labeled = ~tokens.list.first().str.contains(":", literal=True)
    for batch in file.batches(1):
        rows = (
            pl.DataFrame(batch, schema={"line": pl.Int64, "tokens": pl.String}, orient="row")
            .with_columns(tokens.str.replace("#.*", "").str.extract_all(r"\S+"))
            .filter(tokens.list.len() > 0)
            .with_columns(pl.when(labeled).then(tokens.list.first().replace("?", None)).alias(LABEL))
            .with_columns(tokens.list.slice(labeled.cast(pl.Int64)))
            .with_row_index("row")
        )
        pair = token.str.splitn(":", 2).struct
        entries = (
            rows.select("row", "line", token=tokens)
            .explode("token")
            .filter(~token.str.starts_with("qid:"))
            .with_columns(
                index=pair.field("field_0").cast(pl.Int64, strict=False),
                value=pair.field("field_1").cast(pl.Float64, strict=False),
            )
        )
        _check(file, entries)
        if rows.height:
            yield rows, entries


def _check(file: TextFile, entries: pl.DataFrame) -> None:
    index = pl.col("index")
    for line, found in entries.filter(index > limits.LIBSVM_INDEX.most).select("line", "index").head(1).rows():
        limits.LIBSVM_INDEX.check(found, file.at(line))
    unrepeated = (pl.col("row").cast(pl.Int64) * (limits.LIBSVM_INDEX.most + 1) + index).is_first_distinct()
    valid = ((index >= 0) & pl.col("value").is_finite() & unrepeated).fill_null(False)
    for line, token in entries.filter(~valid).select("line", "token").head(1).rows():
        raise InputError(
            f"{file.at(line)} holds {token[:60]!r}. Write each feature once, as INDEX:VALUE with a finite number."
        )
