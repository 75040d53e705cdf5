"""Which files of a folder or glob hold the table's rows."""

import glob
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

from aucrank._core.errors import InputError

# Hidden files, a job's markers and unfinished output, and what file managers and downloads leave in a folder.
_NOT_DATA = re.compile(
    r"(?:[._]|~\$)[^=]*|\..*\.crc|desktop\.ini|(eh)?thumbs\.db|icon\r|@eadir|lost\+found|\$recycle\.bin"
    r"|system volume information|.*(_\$folder\$|:zone\.identifier|\._copying_)",
    re.IGNORECASE,
)
# Table formats whose folders keep replaced and deleted rows, by a path that only they have.
_LOGGED_FORMATS = {"metadata/*.metadata.json": "an Iceberg", ".hoodie": "a Hudi"}
# With these, a live file still holds deleted rows, or holds its columns under other names.
_DELTA_FEATURES = ("deletionVectors", "columnMapping")


def data_files(path: Path) -> list[Path]:
    """The files in a folder, or those that a glob matches, in order."""
    matches = [path] if path.is_dir() else map(Path, glob.glob(str(path), recursive=True))  # noqa: PTH207
    files = {file for match in matches if _is_asked_for(match, path) for file in _files_in(match)}
    stored = {file.absolute().parent for file in files if file.suffix in (".parquet", ".orc", ".avro")}
    for folder in sorted({above for parent in stored for above in (parent, *parent.parents)}):
        for sign, what in _LOGGED_FORMATS.items():
            if any(folder.glob(sign)):
                raise _needs_export(folder, f"{what} table")
        if (folder / "_delta_log").is_dir():
            live = _live_delta_files(folder)
            files = {file for file in files if folder not in file.absolute().parents or file.resolve() in live}
    return sorted(files - {file for folder in {file.parent for file in files} for file in _replaced_in(folder)})


def _replaced_in(folder: Path) -> Iterator[Path]:
    """Databricks leaves overwritten parts in place for a while, and lists them in its markers."""
    for marker in folder.glob("_committed_*"):
        with suppress(ValueError, KeyError, TypeError):
            yield from (folder / name for name in json.loads(marker.read_bytes())["removed"])


def _is_asked_for(match: Path, pattern: Path) -> bool:
    """A name such as _temporary counts only if the pattern spells its start."""
    return all(
        any(part[0] == name[0] and (part == name or fnmatch(name, part)) for part in pattern.parts)
        for name in filter(_NOT_DATA.fullmatch, match.parts)
    )


def _files_in(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    for child in path.iterdir():
        if not _NOT_DATA.fullmatch(child.name):
            yield from _files_in(child)


def _live_delta_files(folder: Path) -> set[Path]:
    try:
        import deltalake
    except ImportError:
        raise InputError(
            f"{folder} is a Delta table, and only its log says which files are live. "
            "To read it, run: pip install 'aucrank[delta]'"
        ) from None
    try:
        table = deltalake.DeltaTable(folder)
        features = table.protocol().reader_features or ()
        renames = table.metadata().configuration.get("delta.columnMapping.mode", "none") != "none"
        if renames or any(feature in features for feature in _DELTA_FEATURES):
            raise _needs_export(folder, "a Delta table with deletion vectors or column mapping")
        return {Path(uri).resolve() for uri in table.file_uris()}
    except deltalake.exceptions.DeltaError as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{folder} cannot be read as a Delta table ({cause}). Export it as plain Parquet.") from None


def _needs_export(folder: Path, what: str) -> InputError:
    return InputError(
        f"{folder} is {what}, whose files may hold replaced and deleted rows. Export its live rows as plain Parquet."
    )
