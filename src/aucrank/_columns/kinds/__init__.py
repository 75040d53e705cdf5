"""The column kinds, one a module. A subclass of `Column` in any module of this folder is found by itself."""

from importlib import import_module
from pkgutil import iter_modules

from aucrank._columns.column import CLASS_OF_COLUMN_KIND

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

KINDS = dict(sorted(CLASS_OF_COLUMN_KIND.items(), key=lambda item: item[1].precedence))
