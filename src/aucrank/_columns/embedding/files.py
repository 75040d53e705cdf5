"""Finding a model's files: in a folder, among earlier downloads, or on Hugging Face."""

import hashlib
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from aucrank._columns.embedding.libraries import require_libraries
from aucrank._core.errors import InputError

TOKENIZER, LENGTH_CONFIG, POOLING_CONFIG = "tokenizer.json", "sentence_bert_config.json", "1_Pooling/config.json"
_NETWORKS = ("onnx/model.onnx", "model.onnx")
# The weights of a large network lie beside it.
_NETWORK_ENDINGS = ("", "_data", ".data")
_WANTED = [TOKENIZER, LENGTH_CONFIG, POOLING_CONFIG, *(name + end for name in _NETWORKS for end in _NETWORK_ENDINGS)]
_EXAMPLE = "Xenova/all-MiniLM-L6-v2"


@dataclass(frozen=True)
class ModelFiles:
    # The name on Hugging Face and its commit, or else the folder and None.
    name: str
    revision: str | None
    folder: Path
    network: Path
    # A hash of every file that the vectors depend on. Saved models rely on how it is made.
    fingerprint: str


def asked_for(model: str, revision: str | None = None) -> ModelFiles:
    """The files that --embed names. Only this downloads, and only what the machine lacks."""
    require_libraries()
    path = Path(os.path.expanduser(model))  # noqa: PTH111  That of Path raises for an unknown user.
    if model and path.is_dir():
        return _files_in(path.resolve(), str(path.resolve()), None)
    if path.is_file():
        raise InputError(f"--embed {model} is a file. Give the model's folder, which holds {TOKENIZER}.")
    # A mistyped path is nothing to tell a server.
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", model, re.ASCII) or path.suffix == ".onnx":
        raise InputError(
            f"--embed: there is no folder {model!r}. Give a model's folder, or its whole name on Hugging Face, such as "
            f"{_EXAMPLE}."
        )
    if path.parent.is_dir():
        raise InputError(
            f"--embed: there is no folder {model!r}. It is read as a path because of the folder {path.parent.name!r}. "
            "If it is a name on Hugging Face, run the command from another folder."
        )
    folder = _downloaded_before(model, revision) or _download(model, revision)
    return _files_in(folder, model, folder.name)


def on_this_machine(name: str, revision: str | None) -> ModelFiles | None:
    """The files that a saved model names, without any use of the network."""
    require_libraries()
    folder = Path(name) if revision is None else _downloaded_before(name, revision)
    return _files_in(folder, name, revision) if folder and folder.is_dir() else None


def _downloaded_before(name: str, revision: str | None) -> Path | None:
    from huggingface_hub import errors, get_cached_repo_tree, snapshot_download

    with suppress(errors.CachedRepoTreeNotFoundError, errors.LocalEntryNotFoundError, errors.HFValidationError):
        # Without the list of its files, a download that another program made of a few would pass for the whole.
        get_cached_repo_tree(name, revision=revision)
        return Path(snapshot_download(name, revision=revision, allow_patterns=_WANTED, local_files_only=True))
    return None


def _download(name: str, revision: str | None) -> Path:
    from huggingface_hub import errors, snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    try:
        with disable_progress_bars():
            return Path(snapshot_download(name, revision=revision, allow_patterns=_WANTED))
    except Exception as error:  # Those of its HTTP clients come through too.
        cause = error.__cause__ if isinstance(error, errors.LocalEntryNotFoundError) and error.__cause__ else error
        status = cause.response.status_code if isinstance(cause, errors.HfHubHTTPError) else None
        if status in (401, 403, 404) or isinstance(cause, errors.HFValidationError):
            raise InputError(
                f"--embed: {name!r} is no folder here, and Hugging Face offers no model of that name"
                f"{f' at revision {revision}' if revision else ''}. Check the spelling. For a private or gated model, "
                "log in first: hf auth login"
            ) from error
        raise InputError(
            f"Cannot download {name} from Hugging Face ({brief(cause)}). Check the connection and the disk, or copy "
            "the model's folder to this machine and give that to --embed."
        ) from error


def _files_in(folder: Path, name: str, revision: str | None) -> ModelFiles:
    network = next((folder / place for place in _NETWORKS if (folder / place).is_file()), None)
    if network is None or not (folder / TOKENIZER).is_file():
        raise InputError(
            f"The embedding model {name} has no {TOKENIZER if network else ' or '.join(_NETWORKS)}. "
            f"--embed needs a model in ONNX form with its {TOKENIZER}, such as {_EXAMPLE}."
        )
    paths = [Path(f"{network}{end}") for end in _NETWORK_ENDINGS]
    digest = hashlib.sha256()
    for path in filter(Path.exists, [*paths, folder / TOKENIZER, folder / LENGTH_CONFIG, folder / POOLING_CONFIG]):
        try:
            with path.open("rb") as file:
                digest.update(path.name.encode() + hashlib.file_digest(file, "sha256").digest())
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}. Check the file's permissions.") from error
    return ModelFiles(name, revision, folder, network, digest.hexdigest())


def brief(error: BaseException) -> str:
    """A library's message, to quote inside a sentence."""
    return " ".join(str(error).split())[:300].rstrip(".") or type(error).__name__
