"""Which reader a file gets: by --format, then by its content, then by its extension."""

import re
from dataclasses import replace
from pathlib import Path

from aucrank._core.errors import InputError
from aucrank._io.read_options import ReadOptions
from aucrank._io.reading.arff import open_arff
from aucrank._io.reading.delimited import open_delimited
from aucrank._io.reading.jsonl import open_jsonl
from aucrank._io.reading.libsvm import looks_like_libsvm, open_libsvm
from aucrank._io.reading.ris import looks_like_ris, open_ris
from aucrank._io.reading.text import CHUNK_BYTES, TextFile, guess_encoding, opened
from aucrank._io.reading.typed import open_parquet
from aucrank._io.table import Table

_MAGIC = {b"PAR1\x15": "parquet", b"PK\x03\x04": "xlsx"}
_FOREIGN = {
    rb"\xd0\xcf\x11\xe0": "an old or encrypted Excel",
    rb"\xfd7zXZ": "an xz",
    rb"\x28\xb5\x2f\xfd": "a zstd",
    rb"BZh[1-9]1AY&SY": "a bzip2",
    rb"7z\xbc\xaf": "a 7z",
    rb"ARROW1\0": "an Arrow or Feather",
    rb"Obj\x01": "an Avro",
    rb"%PDF-": "a PDF",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html[ >]|\?xml )": "an HTML or XML",
}
_DATABASES = {rb"SQLite format 3\0": "sqlite", rb"(?s).{8}DUCK.{4}\0{4}": "duckdb"}
_EXTENSIONS = {"svm": "libsvm", "json": "jsonl", "ndjson": "jsonl", "pq": "parquet", "nbib": "ris"} | {
    kind: kind for kind in ("csv", "tsv", "libsvm", "jsonl", "arff", "parquet", "xlsx", "ris")
}
_LINE_READERS = {"jsonl": open_jsonl, "libsvm": open_libsvm, "ris": open_ris}
_LAYOUT = ("header", "header_rows", "skip_rows", "skip_footer")
# The flags that each format obeys. The others obey only --encoding.
_FLAGS = {"parquet": (), "xlsx": (*_LAYOUT, "sheet")} | dict.fromkeys(
    ("csv", "tsv"), (*_LAYOUT, "encoding", "separator", "quote")
)


def open_file(path: Path, name: str, options: ReadOptions, reading: int) -> Table:
    with opened(path, name) as stream:
        head = stream.read(CHUNK_BYTES)
    if not head:
        raise InputError(f"{name} is empty. Check the export that made it.")
    for magic, scheme in _DATABASES.items():
        if re.match(magic, head):
            raise InputError(f"{name} is a database. Name it as {scheme}:///{name}, with --table NAME or --query SQL.")
    for magic, what in _FOREIGN.items():
        if re.match(magic, head):
            raise InputError(f"{name} is {what} file. Save it as xlsx, Parquet, or plain or gzip CSV.")
    by_magic = next((kind for magic, kind in _MAGIC.items() if head.startswith(magic)), None)
    kind = options.format or by_magic or _EXTENSIONS.get(path.name.lower().removesuffix(".gz").rpartition(".")[2])
    if kind == "parquet":
        return _noting_unused_flags(open_parquet(path, name), kind, options)
    if kind == "xlsx":
        from aucrank._io.reading.xlsx import open_xlsx  # Keeps fastexcel out of the other formats' start-up.

        return _noting_unused_flags(open_xlsx(path, name, options), kind, options)
    file = TextFile(path, name, options.encoding or guess_encoding(head))
    kind = kind or _by_content(file)
    if options.format == "tsv":
        options = replace(options, separator=options.separator or "\t")
    if kind == "arff":
        table = open_arff(file, obeys_dates=reading > 1)
    else:
        table = _LINE_READERS[kind](file) if kind in _LINE_READERS else open_delimited(file, options)
    table = _noting_unused_flags(table, kind, options)
    if options.encoding is None and file.encoding != "utf-8":
        return replace(table, guesses=(f"read the text as {file.encoding} (--encoding overrides this)", *table.guesses))
    return table


def _noting_unused_flags(table: Table, kind: str, options: ReadOptions) -> Table:
    """Name the flags that a format has no use for. They are no error, since a folder may mix formats."""
    unused = options.unused(("format", *_FLAGS.get(kind, ("encoding",))))
    return replace(table, guesses=(*table.guesses, *(f"{flag} has no effect on the format {kind}" for flag in unused)))


def _by_content(file: TextFile) -> str:
    text = next(file.chunks(), (1, ""))[1]
    if re.match(r'\s*(\[\s*)?\{\s*"', text):
        return "jsonl"
    if re.match(r"(\s*+%.*+)*+\s*+@relation", text, re.IGNORECASE):
        return "arff"
    if looks_like_ris(text):
        return "ris"
    starts = [line[:2000].rpartition(" ")[0] if len(line) > 2000 else line for line in text.split("\n")[:100]]
    return "libsvm" if looks_like_libsvm(starts) else "csv"
