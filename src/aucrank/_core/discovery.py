"""Folders in which adding a file is all that it takes to add a part."""

import pkgutil
from importlib import import_module
from types import ModuleType


def modules_of(package: str) -> list[ModuleType]:
    """Import every module of a package, in alphabetical order."""
    found = pkgutil.iter_modules(import_module(package).__path__, f"{package}.")
    return [import_module(module.name) for module in found]
