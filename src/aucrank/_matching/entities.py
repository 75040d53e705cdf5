"""Which entity, such as a customer or a household, each row belongs to."""

from collections.abc import Iterable
from hashlib import blake2b

import numpy as np
import polars as pl

from aucrank._core.hashing import scramble
from aucrank._core.types import Hashes, Ints
from aucrank._matching.labeling import label_text


def entity_keys(columns: Iterable[pl.Series], positions: Ints) -> Hashes:
    """A key from each row's first cell that is not blank. A row with none is an entity by itself."""
    keys = pl.Series(scramble(positions.astype("uint64")))
    for place, cells in reversed(list(enumerate(columns))):
        text = label_text(cells).str.strip_chars()
        keys = text.hash(place).zip_with((text != "").fill_null(False), keys)
    return keys.to_numpy()


def id_digests(cells: pl.Series) -> Hashes:
    """Slower than `entity_keys`, but the same in every version of polars, so a model file can keep them."""
    return text_digests(label_text(cells).fill_null("").str.strip_chars().to_list())


def text_digests(texts: Iterable[str]) -> Hashes:
    return np.frombuffer(b"".join(blake2b(text.encode(), digest_size=8).digest() for text in texts), "<u8")
