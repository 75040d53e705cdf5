"""The split of the data sets into a half that may shape AutoRanker, and a half that only measures it.

1. Sets from one source stay together.
2. The eleven sets that shaped the first AutoRanker are design sets.
3. The papers' other sets are for confirmation.
4. The tables and the rare-class sets that are left are dealt in turn, in alphabetical order, design first.
"""

from benchmarks.quality.sets import ELEVEN, LARGE, RARE, SEMI_SUPERVISED, TABLES

# Each goes where the set that it names goes.
_SAME_SOURCE = {
    "german": "credit-g",
    "credit-a": "australian",
    "rare/cover": "covtype",
    "rare/musk": "clean1",
    "rare/mnist": "mnist",
    "rare/campaign": "bank",
    "rare/thyroid": "rare/annthyroid",
    "rare/cardiotocography": "rare/cardio",
}
_ALL = tuple(dict.fromkeys((*SEMI_SUPERVISED, *LARGE, *TABLES, *RARE)))
_DEALT = sorted({*TABLES, *RARE} - set(_SAME_SOURCE), key=lambda name: name.removeprefix("rare/"))

DESIGN = tuple(name for name in _ALL if _SAME_SOURCE.get(name, name) in (*ELEVEN, *_DEALT[::2]))
CONFIRMATION = tuple(name for name in _ALL if name not in DESIGN)
