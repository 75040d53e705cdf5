"""The model file: one zip that holds model.json and .npy arrays."""

import hashlib
import io
import json
import lzma
import math
import os
import tokenize
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aucrank._core.errors import InputError
from aucrank._core.files import replacing
from aucrank._core.version import VERSION
from aucrank._storage.encoding import UnknownContentError, decode, encode

FORMAT = 1
MAX_UNPACKED_BYTES = 8 << 30
MAX_JSON_BYTES = 512 << 20

_INDEX = "model.json"
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError),
    *(ValueError, TypeError, LookupError, ArithmeticError, SyntaxError, tokenize.TokenError),
)


def write_archive(model: Any, path: str | os.PathLike[str]) -> None:
    with replacing(path) as temporary:
        pack_archive(model, temporary, path)


def pack_archive(model: Any, file: Path, name: str | os.PathLike[str]) -> None:
    """Write straight to `file`, which messages call `name`. The same model always gives the same bytes."""
    arrays: dict[int, tuple[str, NDArray[Any]]] = {}

    def store(array: NDArray[Any]) -> str:
        return arrays.setdefault(id(array), (f"arrays/{len(arrays)}.npy", array))[0]

    index = {"format": FORMAT, "library": "aucrank", "library_version": VERSION, "model": encode(model, store)}
    index["checksum"] = _checksum(index["model"], dict(arrays.values()))
    text = json.dumps(index, indent=1, allow_nan=False)
    _require_size(name, len(text), len(text) + sum(array.nbytes + 256 for _, array in arrays.values()))
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_entry(_INDEX), text)
        for entry, array in arrays.values():
            with archive.open(_entry(entry), "w", force_zip64=array.nbytes > 1 << 30) as member:
                np.save(member, array, allow_pickle=False)


def read_archive(path: str | os.PathLike[str]) -> tuple[Any, bool]:
    """The content, and whether a checksum vouches for it. The earliest files have none."""
    try:
        file = open(path, "rb")  # noqa: PTH123, SIM115  Opened apart, to tell a missing file from a damaged one.
    except OSError as error:
        raise InputError(f"Cannot open the model {path}: {error.strerror}. Check the path.") from error
    try:
        with file, zipfile.ZipFile(file) as archive:
            _require_size(path, archive.getinfo(_INDEX).file_size, sum(item.file_size for item in archive.infolist()))
            index = json.loads(archive.read(_INDEX))
            if index["library"] != "aucrank" or type(index["format"]) is not int or index["format"] < 1:
                raise ValueError("it names no format of ours")
            if index["format"] > FORMAT:
                raise UnknownContentError(f"format {index['format']}")
            arrays = {name: _read_array(archive.read(name)) for name in archive.namelist() if _is_array(name)}
            if "checksum" in index and index["checksum"] != _checksum(index["model"], arrays):
                raise ValueError("its content was changed after it was saved")
            return decode(index["model"], arrays.__getitem__), "checksum" in index
    except InputError:
        raise
    except UnknownContentError as error:
        raise InputError(
            f"The model {path} is from a newer aucrank: it uses {error}, which version {VERSION} cannot read. "
            "Upgrade aucrank."
        ) from error
    except MemoryError:
        raise InputError(f"The model {path} does not fit in memory. Use a larger machine, or fit again.") from None
    except _DAMAGE as error:
        raise damaged(path, error) from error


def damaged(path: str | os.PathLike[str], cause: object) -> InputError:
    return InputError(f"{path} is damaged, or is not an aucrank model ({cause}). Restore it from a copy or fit again.")


def _checksum(model: Any, arrays: Mapping[str, NDArray[Any]]) -> str:
    """A zip's own checksums are made anew by any tool that edits it. This one is part of the format."""
    digest = hashlib.sha256(json.dumps(model).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode())
        digest.update(np.ascontiguousarray(array).ravel().data)
    return digest.hexdigest()


def _is_array(name: str) -> bool:
    return name.startswith("arrays/") and name.endswith(".npy")


def _entry(name: str) -> zipfile.ZipInfo:
    entry = zipfile.ZipInfo(name)
    entry.compress_type, entry.external_attr = zipfile.ZIP_DEFLATED, 0o644 << 16
    return entry


def _read_array(data: bytes) -> NDArray[Any]:
    # np.load would allocate whatever the header claims before finding that the data is not there.
    stream = io.BytesIO(data)
    if np.lib.format.read_magic(stream) != (1, 0):
        raise ValueError("an array has an unknown header")
    shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    if dtype.kind not in "biuf" or math.prod(shape) * dtype.itemsize != len(data) - stream.tell():
        raise ValueError("an array does not match its header")
    stream.seek(0)
    return np.asarray(np.load(stream, allow_pickle=False))


def _require_size(path: str | os.PathLike[str], json_bytes: int, all_bytes: int) -> None:
    if json_bytes > MAX_JSON_BYTES or all_bytes > MAX_UNPACKED_BYTES:
        raise InputError(
            f"The model {path} unpacks to {all_bytes:,} bytes, past the limit of {MAX_UNPACKED_BYTES >> 30} GiB "
            f"({MAX_JSON_BYTES >> 20} MiB for {_INDEX}). Fit a smaller model."
        )
