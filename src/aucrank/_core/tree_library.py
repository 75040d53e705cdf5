"""LightGBM, which is imported only where trees are used."""

from typing import Any

from aucrank._core.errors import InstallationError


def lightgbm() -> Any:
    """The module. Its wheels bring no OpenMP runtime, which a new Mac or a slim container lacks."""
    try:
        import lightgbm
    except OSError as error:
        raise InstallationError(
            f"Trees need LightGBM, which cannot be loaded ({' '.join(str(error).split())[:300]}). The usual cause is "
            "a missing OpenMP library. On macOS run: brew install libomp. On Debian or Ubuntu: apt install libgomp1. "
            "On Windows, install the Visual C++ Redistributable. Or fit without trees: --method additive."
        ) from error
    return lightgbm
