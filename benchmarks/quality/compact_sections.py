"""The compact model against the blend, mostly from the fits of the sections `design` and `confirmation`."""

from collections.abc import Callable, Collection

import numpy as np

from benchmarks.quality.bench import Bench
from benchmarks.quality.blends import TOP
from benchmarks.quality.draws import REGIMES
from benchmarks.quality.halves import CONFIRMATION, DESIGN
from benchmarks.quality.sections import complete, table

# Each figure's heading, factor and format.
_FIGURES = {
    "auc": ("AUC gained, in points", 100, "+.2f"),
    "precision": (f"precision gained in the top {TOP}", 1, "+.4f"),
    "shared": (f"of the blend's top {TOP}", 1, ".0%"),
    "delivered": ("fits that are compact", 1, ".0%"),
    "seconds": ("seconds to distill", 1, ".2f"),
}
_LONG_SETS = ("bank", "hotel", "mnist", "rare/aloi", "rare/donors", "rare/mammography")
_LONG_REGIMES = ("20 P", "100 P")


def _against_the_blend(draws: int, names: tuple[str, ...], regimes: Collection[str], measure: Callable) -> str:
    found = complete(draws, lambda seed: [measure(name, regime, seed) for name in names for regime in regimes])
    values = [[[result["compact"][figure] for figure in _FIGURES] for result in results] for results in found]
    means = np.mean(values, axis=0).reshape(len(names), len(regimes), -1)
    rows = dict(zip(names, means.mean(axis=1), strict=True)) | dict(zip(regimes, means.mean(axis=0), strict=True))
    rows |= {"**all**": means.mean(axis=(0, 1)), "the lowest of the sets": means.mean(axis=1).min(axis=0)}
    cells = [
        [name, *(format(factor * x, form) for x, (_, factor, form) in zip(row, _FIGURES.values(), strict=True))]
        for name, row in rows.items()
    ]
    return table(["Against the blend", *(heading for heading, *_ in _FIGURES.values())], cells)


def compact_design(bench: Bench, draws: int) -> str:
    return _against_the_blend(draws, DESIGN, REGIMES, bench.auto)


def compact_confirmation(bench: Bench, draws: int) -> str:
    return _against_the_blend(draws, CONFIRMATION, REGIMES, bench.auto)


def compact_large(bench: Bench, draws: int) -> str:
    """On the confirmation half's longer tables, where a second draw of the blend may be the judge."""
    return _against_the_blend(draws, _LONG_SETS, _LONG_REGIMES, bench.many_unlabeled)


COMPACT_SECTIONS = {section.__name__: section for section in (compact_design, compact_confirmation, compact_large)}
