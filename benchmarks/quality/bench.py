"""Every measurement, cached as one JSON file, so that a run resumes where it stopped."""

import json
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.quality import measures, sets, trust
from benchmarks.quality.draws import REGIMES, few_labels, fully_labeled, share_labeled
from benchmarks.quality.peers import OUTLIER_PEERS, PEERS, measure_peers


@dataclass(frozen=True)
class Bench:
    """Each method returns one draw's figures. Without `data`, it returns None for those that are not cached."""

    data: Path | None
    cache: Path
    # The Python of an environment that has ASReview.
    asreview: Path | None = None

    def peers(self, name: str, regime: str, seed: int):
        return self._with_few_labels("peers", partial(measure_peers, PEERS), name, regime, seed)

    def outlier_peers(self, name: str, regime: str, seed: int):
        return self._with_few_labels("outlier-peers", partial(measure_peers, OUTLIER_PEERS), name, regime, seed)

    def auto(self, name: str, regime: str, seed: int):
        return self._with_few_labels("auto", measures.measure_auto, name, regime, seed)

    def many_unlabeled(self, name: str, regime: str, seed: int):
        return self._with_few_labels("many-unlabeled", measures.measure_auto, name, regime, seed, most=30_000)

    def _with_few_labels(
        self, kind: str, measure: Callable, name: str, regime: str, seed: int, most: int | None = None
    ):
        def on_a_draw(data):
            return measure(data, few_labels(data.truth, *REGIMES[regime], seed, most), seed)

        return self.on_set(kind, (name, regime, seed), on_a_draw)

    def two_seeds(self, name: str, seed: int):
        return self.on_set("two-seeds", (name, seed), lambda data: measures.shared_by_two_seeds(data, 100, seed))

    def whole_table(self, name: str, seed: int):
        return self.on_set("hundred", (name, seed), lambda data: measures.measure_list(data, 100, seed))

    def tenth_labeled(self, name: str, seed: int):
        def measure(data):
            return measures.measure_auto(data, share_labeled(data.truth, 0.1, seed), seed)

        return self.on_set("tenth", (name, seed), measure)

    def fully_labeled(self, name: str, method: str):
        def measure(data):
            draw = fully_labeled(data.truth, data.official_test, 0)
            if method == "auto":
                return measures.measure_auto(data, draw, 0)
            return measures.measure_supervised(data, draw, 0, method)

        return self.on_set("full", (name, method), measure)

    def with_negatives(self, name: str, seed: int):
        def measure(data):
            return measures.measure_auto(data, few_labels(data.truth, 30, 100, seed), seed)

        return self.on_set("negatives", (name, seed), measure)

    def review(self, name: str, seed: int, *, declared: bool):
        """Starts from the rows of `with_negatives`, with the negatives unlabeled."""

        def measure(data):
            draw = few_labels(data.truth, 30, 100, seed)
            draw = replace(draw, shown=np.where(draw.shown == 1, 1, np.nan))
            return measures.measure_review(data, draw, seed, declared=declared)

        return self.on_set("declared" if declared else "undeclared", (name, seed), measure)

    def trust(self, scenario: str, seed: int):
        return self.stored("trust", (scenario, seed), lambda: trust.measure(self.data, scenario, seed))

    def on_set(self, kind: str, key: tuple, measure: Callable):
        return self.stored(kind, key, lambda: measure(sets.load(self.data, key[0])))

    def stored(self, kind: str, key: tuple, measure: Callable):
        path = self.cache / kind / (re.sub(r"[^\w.-]+", "_", " ".join(map(str, key))) + ".json")
        if not path.exists():
            if self.data is None:
                return None
            print(kind, *key, file=sys.stderr, flush=True)
            text = json.dumps(measure())
            path.parent.mkdir(parents=True, exist_ok=True)
            unfinished = path.with_suffix(".part")
            unfinished.write_text(text)
            unfinished.replace(path)
        return json.loads(path.read_text())
