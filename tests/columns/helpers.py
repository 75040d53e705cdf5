from dataclasses import replace
from functools import reduce

import numpy as np
import polars as pl

from aucrank._columns import ColumnOptions, Survey, infer_schema, survey
from aucrank._io.table import Block


def block(data, **fields):
    return Block(pl.DataFrame(data), lambda row: f"t.csv, line {row + 2}", **fields)


def infer(data, size=10**9, **options):
    options = ColumnOptions(**options)
    surveys = (survey(block(part), options) for part in pl.DataFrame(data).iter_slices(size))
    return infer_schema(reduce(Survey.merge, surveys), options)


def mutated(texts, alphabet, count, seed):
    """Near misses: each text with up to two characters replaced, inserted or removed."""
    rng, results = np.random.default_rng(seed), []
    for text in map(str, rng.choice(texts, count)):
        for _ in range(rng.integers(3)):
            at = rng.integers(len(text) + 1)
            text = text[:at] + rng.choice([*alphabet, ""]) + text[at + rng.integers(2) :]
        results.append(text)
    return results


def as_first_released(schema):
    """The schema without the ways of reading that came later, as an old model file gives it."""
    later = ("serials", "respells", "composes")
    columns = (replace(c, **{name: False for name in later if hasattr(c, name)}) for c in schema.columns)
    return replace(schema, columns=tuple(columns))
