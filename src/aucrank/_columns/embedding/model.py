"""What a model file says of its embedding model, and the check that the files on this machine are the same."""

import platform
import shlex
import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from aucrank._columns.embedding.encoder import Encoder
from aucrank._columns.embedding.files import ModelFiles, asked_for, on_this_machine
from aucrank._columns.embedding.vector_cache import cached_vectors
from aucrank._core.errors import InputError
from aucrank._core.records import record
from aucrank._core.types import Floats

# Threads that start together load a network once.
_loading = threading.Lock()


@record("embedding_model")
class EmbeddingModel:
    """The first three fields are those of `ModelFiles`."""

    name: str
    revision: str | None
    fingerprint: str
    width: int

    @staticmethod
    def named(model: str) -> "EmbeddingModel":
        files = asked_for(model)
        return EmbeddingModel(files.name, files.revision, files.fingerprint, _encoder(files).width)

    def found(self, model: str | None) -> "EmbeddingModel":
        """The same model where --embed points, or else where it was. Other files are refused."""
        if model is not None:
            files = asked_for(model, self.revision if model == self.name else None)
        elif (present := on_this_machine(self.name, self.revision)) is not None:
            files = present
        else:
            download = f"--embed {shlex.quote(self.name)} to download it, or " if self.revision else ""
            raise InputError(
                f"The model embeds its texts with {self.name}, which is not on this machine. "
                f"Pass {download}--embed with the folder that holds it{'' if self.revision else ' now'}."
            )
        if files.fingerprint != self.fingerprint:
            fitted = f"{self.name} at revision {self.revision[:10]}" if self.revision else self.name
            other = "its files have changed since" if files.name == self.name else f"{files.name} has other files"
            raise InputError(
                f"The model was fitted with the embeddings of {fitted}, but {other}, so the scores would be wrong. "
                "Give --embed the model as it was, or fit again."
            )
        return replace(self, name=files.name, revision=files.revision)

    def vectors(self, texts: Sequence[str]) -> Floats:
        """A row of unit length for each text."""
        if not texts:
            return np.zeros((0, self.width))
        with _loading:
            encoder = _encoder(_files(self.name, self.revision, self.fingerprint))
        return cached_vectors(encoder, texts).astype(np.float64)


# These are kept apart from the record, which goes to workers and must stay small.
_encoder = lru_cache(maxsize=2)(Encoder)


@lru_cache(maxsize=2)
def _files(name: str, revision: str | None, fingerprint: str) -> ModelFiles:
    files = on_this_machine(name, revision)
    if files is None or files.fingerprint != fingerprint:
        raise InputError(
            f"The embedding model {name} is missing on the machine {platform.node()}, or has other files there. "
            "With --scheduler, put it in a folder that every worker sees, and give that to --embed."
        )
    return files
