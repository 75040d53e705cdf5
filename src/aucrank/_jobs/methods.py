"""The values of --method. A method is one row here. The module is light, so that --help can list them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Method:
    # A name in `aucrank`, and its arguments.
    estimator: str
    arguments: Mapping[str, Any]


# The columns have been scaled already, and scaling them again would blow up rare categories and n-grams.
_AS_ENCODED = {"standardize": False}

METHODS = {
    "auto": Method("AutoRanker", {}),
    "samult": Method("SAMULT", _AS_ENCODED),
    "sampura": Method("SAMPURA", _AS_ENCODED),
    "ranksvm": Method("RankSVM", _AS_ENCODED),
    "k-hyperplane": Method("KHyperplane", _AS_ENCODED),
    "kernel": Method("KernelRankSVM", _AS_ENCODED),
    "boosted": Method("BoostedRanker", {}),
    "additive": Method("SAMULT", _AS_ENCODED | {"features": "additive"}),
}
