"""The errors and the one warning that aucrank raises on purpose."""

import os
import sys
import warnings
from pathlib import Path

_PACKAGE = f"{Path(__file__).parent.parent}{os.sep}"


class InputError(ValueError):
    """The input cannot be used. The message names the cause and the remedy."""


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
