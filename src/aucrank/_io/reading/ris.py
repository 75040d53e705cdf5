"""Citations as RIS, or in the MEDLINE format that PubMed exports under the same extension."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from aucrank._core.errors import InputError
from aucrank._io import limits
from aucrank._io.batching import batched_by_size
from aucrank._io.reading.text import CHUNK_BYTES, TextFile, split_lines
from aucrank._io.table import Block, Table

# The column that holds each whole record as RIS.
RECORD = "ris"
# Databases use different tags for one field, and each has many of its own, which would only tell the databases apart.
# So every file gets these columns, each from the first of its tags that a record has.
_FEATURES = {
    "title": ("TI", "T1"),
    "abstract": ("AB", "N2"),
    "year": ("PY", "Y1", "DA"),
    "type": ("TY",),
}
_OTHERS = {"id": ("ID", "AN", "U2", "DO"), "doi": ("DO",), "label": ("LB",), "notes": ("N1",)}
# Each database spells these in its own way, so a model could tell known papers by where they were exported from.
_OTHERS |= {"keywords": ("KW",), "authors": ("AU", "A1"), "journal": ("T2", "JF", "JO", "JA", "J2")}
_TAGS = {tag: tag for tags in (_FEATURES | _OTHERS).values() for tag in tags}
_FROM_MEDLINE = {"PMID": "AN", "FAU": "AU", "CN": "AU", "JT": "T2", "TA": "J2", "VI": "VL", "IP": "IS", "PG": "SP"}
_FROM_MEDLINE |= {"IS": "SN", "MH": "KW", "OT": "KW", "PT": "M3", "BTI": "T2", "DP": "DA", "PL": "CY"}
_FROM_MEDLINE |= {tag: tag for tag in ("TI", "AB", "AD", "LA", "PB")}
_TAGGED = re.compile(r"[A-Z][A-Z0-9]  -")
# A tag as a web page or a word processor leaves it.
_RETYPED_TAG = re.compile(r"^([A-Z][A-Z0-9])\s{2}[-–—]\s?")
_END = re.compile(r"ER {1,2}-\s*")


def looks_like_ris(text: str) -> bool:
    """Some databases put a few lines about the export above the first record."""
    return re.match(r"\s*PMID- |(?:.*\n){0,20}?TY  - ", text) is not None


def open_ris(file: TextFile) -> Table:
    if next(_records(file), None) is None:
        raise InputError(f"{file.name} holds no RIS record, which starts with 'TY  - '. Check it, or pass --format.")
    return Table(file.name, (*_OTHERS, *_FEATURES, RECORD), (RisPart(file),), not_features=(*_OTHERS, RECORD))


@dataclass(frozen=True)
class RisPart:
    file: TextFile

    def blocks(self, columns: Sequence[str] | None = None) -> Iterator[Block]:
        names = (*_OTHERS, *_FEATURES, RECORD) if columns is None else columns
        for batch in batched_by_size(_records(self.file), lambda record: sum(map(len, record[1])), CHUNK_BYTES):
            rows = [_cells(lines) for _, lines in batch]
            frame = pl.DataFrame({name: pl.Series([row[name] for row in rows], dtype=pl.String) for name in names})
            yield Block(frame, self.file.locator([line for line, _ in batch]), decimal_hint=".")


def _cells(lines: list[str]) -> dict[str, str | None]:
    import rispy  # No other format needs it.

    # rispy would take a continued keyword or author for a new one.
    unwrapped = re.sub(rf"\n(?!{_TAGGED.pattern}) *", " ", "\n".join(lines))
    (tags,) = rispy.loads(
        unwrapped, mapping=_TAGS, list_tags=list(_TAGS), delimiter_tags_mapping={}, skip_unknown_tags=True
    )
    values = {tag: value if isinstance(value, str) else "; ".join(filter(None, value)) for tag, value in tags.items()}
    cells = {name: next(filter(None, map(values.get, own)), None) for name, own in (_OTHERS | _FEATURES).items()}
    year = re.search("[0-9]{4}", cells["year"] or "")
    return cells | {"year": year[0] if year else None, RECORD: "\n".join(lines)}


def _records(file: TextFile) -> Iterator[tuple[int, list[str]]]:
    """Each record's first line and its lines as RIS. rispy drops a record that lacks its end, and counts no lines."""
    start, size, record = 0, 0, list[str]()
    for first, text in file.chunks():
        for number, marked in enumerate(split_lines(text), first):
            # Exports are often joined with their byte-order marks.
            line = _RETYPED_TAG.sub(r"\1  - ", marked.lstrip("\ufeff"))
            if record and (_END.fullmatch(line) or line.startswith("PMID- ") or _starts_another(record, line)):
                yield start, _as_ris(record)
                record = []
            if record:
                record += [line] if line.strip() else []
                size += len(line)
            elif line.startswith("PMID- ") or (_TAGGED.match(line) and not line.startswith("ER")):
                start, size, record = number, 0, [line]
        limits.LINE_LENGTH.check(size, file.at(start))
    if record and not record[0].startswith("PMID"):
        raise InputError(f"{file.at(start)} starts a record that has no end, 'ER  -'. Check that the file is whole.")
    if record:
        yield start, _as_ris(record)


def _starts_another(record: list[str], line: str) -> bool:
    return line.startswith("TY  -") and any(earlier.startswith(("TY  -", "PMID- ")) for earlier in record)


def _as_ris(lines: list[str]) -> list[str]:
    """With its type first and its end last, as importers need."""
    if lines[0].startswith("PMID- "):
        lines = list(_from_medline(lines))
    kind = next((line for line in lines if line.startswith("TY  -")), "TY  - GEN")
    return [kind, *(line for line in lines if not line.startswith(("TY  -", "ER  -"))), "ER  - "]


def _from_medline(lines: list[str]) -> Iterator[str]:
    """The fields that RIS has a tag for."""
    fields = re.findall(r"^([A-Z]{2,4}) *- (.*)", re.sub(r"\n +", " ", "\n".join(map(str.rstrip, lines))), re.MULTILINE)
    tags = {tag for tag, _ in fields}
    yield "TY  - JOUR" if "BTI" not in tags else "TY  - CHAP" if "TI" in tags else "TY  - BOOK"
    names = _FROM_MEDLINE | ({} if "TI" in tags else {"BTI": "TI"}) | ({} if "FAU" in tags else {"AU": "AU"})
    yield from (f"{names[tag]}  - {value}" for tag, value in fields if tag in names)
    yield from [f"PY  - {value[:4]}" for tag, value in fields if tag == "DP"]
    yield from [f"DO  - {value[:-6]}" for tag, value in fields if tag in ("LID", "AID") and value.endswith(" [doi]")][
        :1
    ]
