"""What a user can say about a file whose form is ambiguous."""

from collections.abc import Collection
from dataclasses import dataclass
from numbers import Integral

from aucrank._core.errors import InputError

FORMATS = ("csv", "tsv", "xlsx", "parquet", "jsonl", "arff", "libsvm", "ris")
# The most rows that a title, a header or a footer can have.
EDGE_ROWS = 30
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}


@dataclass(frozen=True)
class ReadOptions:
    """Each field is the flag of the same name. None leaves it to be guessed."""

    separator: str | None = None
    encoding: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    quote: str | None = None  # One character, or "none".
    sheet: str | None = None  # A name, or a number counted from 1.
    format: str | None = None
    skip_footer: int | None = None  # Rows at the end that are not data. Empty ones do not count.
    header_rows: int | None = None  # The first holds the names, and the others, such as units, are left out.
    table: str | None = None  # In a database, as is the query.
    query: str | None = None

    def __post_init__(self) -> None:
        if self.separator is not None:
            object.__setattr__(self, "separator", _SEPARATORS.get(self.separator.lower(), self.separator))
        if self.separator is not None and not _is_mark(self.separator):
            raise InputError(f"--separator is {self.separator!r}. Give one ASCII character, or 'tab'.")
        if self.quote not in (None, "none") and (not _is_mark(self.quote) or self.quote == self.separator):
            raise InputError(f"--quote is {self.quote!r}. Give one ASCII character besides the separator, or 'none'.")
        for flag, count, least, most in (
            ("--skip-rows", self.skip_rows, 0, 10**9),
            ("--skip-footer", self.skip_footer, 0, EDGE_ROWS),
            ("--header-rows", self.header_rows, 1, EDGE_ROWS),
        ):
            if count is not None and not (isinstance(count, Integral) and least <= count <= most):
                raise InputError(f"{flag} is {count!r}. Give a number of rows from {least} to {most:,}.")
        for flag, text in (("--table", self.table), ("--query", self.query)):
            if not isinstance(text, str | None):
                raise InputError(f"{flag} is a {type(text).__name__}. Give it as a string.")
        if self.table is not None and self.query is not None:
            raise InputError("--table and --query both say what to read. Leave one out.")
        if self.header_rows and self.header is False:
            raise InputError("--header-rows and --no-header contradict each other. Leave one out.")
        if self.format not in (None, *FORMATS):
            raise InputError(f"--format is {self.format!r}. Give one of {', '.join(FORMATS)}.")
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise InputError(f"--encoding {self.encoding!r} is unknown. Try utf-8, cp1252 or utf-16.") from None

    def unused(self, used: Collection[str]) -> list[str]:
        """The flags that are given, apart from these fields."""
        given = (name for name, value in vars(self).items() if value is not None and name not in used)
        return [f"--{name.replace('_', '-')}" for name in given]


def _is_mark(text: str | None) -> bool:
    return text is not None and len(text) == 1 and text.isascii() and text not in "\r\n\0"
