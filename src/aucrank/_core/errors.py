"""The errors and the one warning that aucrank raises on purpose."""

import os
import re
import sys
import warnings
from pathlib import Path

_PACKAGE = f"{Path(__file__).parent.parent}{os.sep}"
# After USER: in a URL, unless that is a port, or after password= as in a connection string.
_PASSWORD = re.compile(
    r"(\w:/{1,2}[^\s:/]*:)(?:(?![0-9]+(?:[/\s]|$)).*|\S*)(?=@)|(\w*password=)(?:'[^']*'|[^\s&]+)", re.IGNORECASE
)


def without_passwords(message: str) -> str:
    """A message may quote a database's URL that was given where a file or a flag belongs."""
    return _PASSWORD.sub(r"\1\2***", message)


class InputError(ValueError):
    """The input cannot be used. The message names the cause and the remedy."""

    def __init__(self, *arguments: object) -> None:
        super().__init__(*(without_passwords(text) if isinstance(text, str) else text for text in arguments))


class InstallationError(InputError):
    """A library that aucrank needs does not work on this machine."""


class RankingWarning(UserWarning):
    """A result was produced, but it may not mean what the caller expects."""


def warn(message: str) -> None:
    """Issue a `RankingWarning` that points at the first caller outside aucrank."""
    frame, level = sys._getframe(), 1
    while frame.f_back is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, RankingWarning, stacklevel=level)
