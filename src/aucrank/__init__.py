"""Rank unlabeled rows from a few labeled ones, by exact and fast AUC maximization.

The public names are listed in __init__.pyi. Each is imported on first use, so that the command line starts quickly.
"""

import lazy_loader

__getattr__, _, _names = lazy_loader.attach_stub(__name__, __file__)
# aucrank.torch needs an extra, so `import *` and `help` must not reach for it.
__all__ = [name for name in _names if name != "torch"]


def __dir__() -> list[str]:
    return list(__all__)
