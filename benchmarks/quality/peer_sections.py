"""AutoRanker against its peers with a few labels, on each half of the data sets."""

import numpy as np

from benchmarks.quality.bench import Bench
from benchmarks.quality.draws import REGIMES
from benchmarks.quality.halves import CONFIRMATION, DESIGN
from benchmarks.quality.peers import OUTLIER_PEERS, PEERS
from benchmarks.quality.sections import complete, table
from benchmarks.quality.sets import RARE

_FIGURES = {"auc": "AUC × 100", "average_precision": "Average precision × 100"}


def _against_peers(bench: Bench, draws: int, names: tuple[str, ...]) -> str:
    cells = [(name, regime) for name in names for regime in REGIMES]

    def means(figure: str, get, methods=None) -> np.ndarray:
        """By set, regime and method."""
        found = complete(draws, lambda seed: [get(*cell, seed) for cell in cells])
        values = [[[r[m][figure] for m in methods] if methods else [r[figure]] for r in results] for results in found]
        return np.mean(values, axis=0).reshape(len(names), len(REGIMES), -1)

    parts, by_set, is_rare = [], [[name] for name in names], np.isin(names, RARE)
    for figure, title in _FIGURES.items():
        auto, peers = 100 * means(figure, bench.auto)[..., 0], 100 * means(figure, bench.peers, PEERS)
        outliers, best = 100 * means(figure, bench.outlier_peers, OUTLIER_PEERS), peers.max(axis=2)
        methods = dict(zip(PEERS, np.moveaxis(peers, 2, 0), strict=True))
        methods["the best of those on each set, in hindsight"] = best
        methods |= dict(zip(OUTLIER_PEERS, np.moveaxis(outliers, 2, 0), strict=True))
        methods |= {"**AutoRanker**": auto, "its lead over that best": auto - best}
        rows = [
            [name, *(f"{x:.2f}" for x in (*v.mean(axis=0), v.mean(), v[is_rare].mean()))] for name, v in methods.items()
        ]
        parts.append(table([title, *REGIMES, "all", "rare-class sets"], rows))
        for row, ours, theirs in zip(by_set, auto, best, strict=True):
            row += [f"{ours.mean():.1f}", " ".join(f"{lead:+.1f}" for lead in ours - theirs)]
    ours, theirs = (
        means("seconds", bench.auto).mean(axis=(1, 2)),
        means("seconds", bench.peers, PEERS).sum(axis=2).mean(axis=1),
    )
    rows = [[*row, f"{a:.1f}", f"{b:.1f}"] for row, a, b in zip(by_set, ours, theirs, strict=True)]
    header = ["Set", "AUC", "lead by regime", "average precision", "lead by regime", "seconds", "the five peers'"]
    return "\n\n".join(
        [*parts, table(header, rows), f"A fit takes {ours.sum() / theirs.sum():.2f} of the five's time."]
    )


def design(bench: Bench, draws: int) -> str:
    return _against_peers(bench, draws, DESIGN)


def confirmation(bench: Bench, draws: int) -> str:
    return _against_peers(bench, draws, CONFIRMATION)


def steadiness(bench: Bench, draws: int) -> str:
    names = ("telco", "adult", "caravan", "bank", "hotel", "rare/mammography", "rare/campaign", "rare/wilt")
    shared = np.mean(complete(draws, lambda seed: [bench.two_seeds(name, seed) for name in names]), axis=0)
    return table(
        ["100 P", *names, "mean"], [["shared by two seeds' top 100", *(f"{x:.1f}" for x in (*shared, shared.mean()))]]
    )


PEER_SECTIONS = {section.__name__: section for section in (design, confirmation, steadiness)}
