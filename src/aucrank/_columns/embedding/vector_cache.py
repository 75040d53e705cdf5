"""The vectors made so far, on disk: an SQLite file for each model, which threads and processes can share."""

import hashlib
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from aucrank._columns.embedding.encoder import Encoder
from aucrank._core.errors import InputError
from aucrank._core.threads import in_threads, spans

_FOLDER_VARIABLE = "AUCRANK_CACHE"
# The most work that an interruption loses.
_TEXTS_PER_COMMIT = 256
_WAIT_SECONDS = 120


def cached_vectors(encoder: Encoder, texts: Sequence[str]) -> NDArray[np.float32]:
    """A row for each text. Those that the cache lacks are embedded on all cores, and added to it."""
    found = dict[str, bytes]()
    distinct = list(dict.fromkeys(texts))
    with _opened(encoder.identity) as cache:
        for some in spans(len(distinct), _TEXTS_PER_COMMIT):
            keys = {hashlib.sha256(text.encode()).digest(): text for text in distinct[some]}
            query = f"SELECT text_hash, vector FROM vectors WHERE text_hash IN ({','.join('?' * len(keys))})"
            stored = dict(cache.execute(query, list(keys)).fetchall())
            new = _embedded(encoder, {key: text for key, text in keys.items() if key not in stored})
            if new:
                with cache:
                    cache.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", new.items())
            found |= {keys[key]: vector for key, vector in (stored | new).items()}
    return np.frombuffer(b"".join(found[text] for text in texts), np.float32).reshape(len(texts), encoder.width)


def _embedded(encoder: Encoder, texts: dict[bytes, str]) -> dict[bytes, bytes]:
    vectors = dict[bytes, bytes]()
    in_threads(lambda key: encoder.vector(texts[key]).tobytes(), list(texts), vectors.__setitem__)
    return vectors


@contextmanager
def _opened(identity: str) -> Iterator[sqlite3.Connection]:
    from platformdirs import user_cache_dir

    root = Path(os.environ.get(_FOLDER_VARIABLE) or user_cache_dir("aucrank", appauthor=False)).expanduser()
    path = root / "embeddings" / f"{identity}.sqlite"
    try:
        # A vector tells much about its text, so other users are kept out.
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=_WAIT_SECONDS)) as cache:
            cache.execute("CREATE TABLE IF NOT EXISTS vectors (text_hash BLOB PRIMARY KEY, vector BLOB NOT NULL)")
            yield cache
    except (OSError, sqlite3.OperationalError) as error:
        raise InputError(
            f"Cannot keep the embeddings in {path.parent} ({getattr(error, 'strerror', error)}). Make that folder "
            f"writable, free some space there, or name another in the environment variable {_FOLDER_VARIABLE}."
        ) from error
    except sqlite3.DatabaseError as error:
        raise InputError(f"The cache {path} is damaged ({error}). Delete it, and it will be made again.") from error
