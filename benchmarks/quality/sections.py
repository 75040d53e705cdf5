"""The benchmark's questions. Each section measures what it needs and returns Markdown."""

from functools import reduce
from operator import getitem

import numpy as np

from benchmarks.quality.bench import Bench
from benchmarks.quality.draws import REGIMES
from benchmarks.quality.sets import ELEVEN, LARGE, SEMI_SUPERVISED
from benchmarks.quality.trust import SHAPES

# The sets with 3,000 unlabeled rows, or nearly, and a test set large enough to stand for fresh rows.
LARGER = ("phishing", "magic04", "ijcnn1", "skin", "covtype", "usps", "telco", "adult", "bank", "caravan")


class NotMeasuredError(Exception):
    """The cache holds no whole draw of a section."""


def table(header, rows) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def complete(draws: int, measure) -> list:
    """The draws, each a flat list of results, in which nothing is missing."""
    found = [results for results in map(measure, range(draws)) if None not in results]
    if not found:
        raise NotMeasuredError
    return found


def hundred(bench: Bench, draws: int) -> str:
    names = ("telco", "adult", "bank", "sms")
    found = complete(draws, lambda seed: [bench.whole_table(name, seed) for name in names])
    figures = {
        "auc": ("true AUC of the other rows", ".3f"),
        "seconds": ("seconds to fit", ".1f"),
        "rows_per_second": ("rows scored a second", ",.0f"),
    }
    rows = [
        [title, *(format(mean, style) for mean in np.mean([[r[figure] for r in results] for results in found], axis=0))]
        for figure, (title, style) in figures.items()
    ]
    return table([f"100 P, {len(found)} draws", *names], rows)


def tenth(bench: Bench, draws: int) -> str:
    found = complete(draws, lambda seed: [bench.tenth_labeled(name, seed) for name in SEMI_SUPERVISED])
    aucs = np.mean([[result["auc"] for result in results] for results in found], axis=0)
    listed = ", ".join(f"{name} {auc:.3f}" for name, auc in zip(SEMI_SUPERVISED, aucs, strict=True))
    return f"Mean test AUC over {len(found)} draws: **{aucs.mean():.4f}**. By set: {listed}."


def full(bench: Bench, draws: int) -> str:
    rows = []
    for method, title in (("lightgbm", "LightGBM, defaults"), ("auto", "AutoRanker"), ("boosted", "BoostedRanker")):
        results = [bench.fully_labeled(name, method) for name in LARGE]
        cells = [f"{r['auc']:.5f} ({r['seconds']:.1f} s)" if r else "not run" for r in results]
        rows.append([title, *cells, f"{np.mean([r['auc'] for r in results]):.5f}" if all(results) else ""])
    return table(["Test AUC", *LARGE, "mean"], rows)


def review(bench: Bench, draws: int) -> str:
    rows = []
    for declared in (True, False):
        found = complete(draws, lambda seed, d=declared: [bench.review(name, seed, declared=d) for name in ELEVEN])
        runs = [result["rounds"] for results in found for result in results]
        figures = {"auc": "test AUC", "stated": "stated P-U AUC"}
        figures |= {} if declared else {"detected": "share detected", "cautioned": "share with only a caution"}
        for figure, title in figures.items():
            means = np.mean([[step[figure] for step in run] for run in runs], axis=0)
            label = f"{'Declared' if declared else 'Undeclared'} ({len(runs)} runs): {title}"
            rows.append([label, *(f"{mean:.3f}" for mean in means)])
    return table(["30 P", "before", "round 1", "round 2", "round 3"], rows)


def negatives(bench: Bench, draws: int) -> str:
    def measure(seed):
        return [
            r for name in ELEVEN for r in (bench.review(name, seed, declared=True), bench.with_negatives(name, seed))
        ]

    found = complete(draws, measure)
    without = np.mean([result["rounds"][0]["auc"] for results in found for result in results[::2]])
    added = np.mean([result["auc"] for results in found for result in results[1::2]])
    return f"Mean test AUC over {len(found)} draws: {without:.3f} with 30 P, {added:.3f} with 100 random N added."


def honesty(bench: Bench, draws: int) -> str:
    """Twice as many draws as elsewhere, since a coverage needs hundreds."""
    keys = [(name, regime, seed) for seed in range(2 * draws) for name in LARGER for regime in REGIMES]
    results = [result for key in keys if (result := bench.auto(*key))]
    keys = [(name, regime, seed) for seed in range(draws) for name in ELEVEN for regime in REGIMES]
    eleven = [result for key in keys if (result := bench.auto(*key))]
    if not results or not eleven:
        raise NotMeasuredError
    value, low, high = (np.array([r["stated"][part] for r in results]) for part in ("value", "low", "high"))
    fresh, delong = (np.array([r[figure] for r in results]) for figure in ("fresh_pu", "delong_width"))

    def listed_gap(results):
        return f"{np.mean([result['listed_auc'] - result['auc'] for result in results]):+.4f}"

    with_negatives = [r for key in keys if key[1] == "30 P + 30 N" and (r := bench.auto(*key))]
    rows = [
        ["Intervals that cover the P-U AUC on fresh rows", f"{np.mean((low <= fresh) & (fresh <= high)):.1%}"],
        ["Mean optimism of the stated AUC", f"{np.mean(value - fresh):+.4f}"],
        ["Mean width over DeLong's", f"{np.mean(high - low) / delong.mean():.2f}"],
        ["True AUC on the U trained on, less that on fresh rows", listed_gap(results)],
        [f"The same over {len(eleven)} draws of the 11 sets", listed_gap(eleven)],
        [
            f"Random negatives taken for a review, in {len(with_negatives)} draws of the 11 sets",
            sum(result["review_suspected"] for result in with_negatives),
        ],
    ]
    return table([f"{len(results)} draws of the larger sets", ""], rows)


def trust(bench: Bench, draws: int) -> str:
    """Forty times as many draws as elsewhere for each coverage, on small tables."""

    def results(scenario: str, count: int) -> list:
        return [found[0] for found in complete(count, lambda seed: [bench.trust(scenario, seed)])]

    def said(found: list, verdict: str) -> str:
        return f"{np.mean([result['verdict'] == verdict for result in found]):.1%}"

    def mean(found: list, *keys: str) -> str:
        return f"{np.mean([reduce(getitem, keys, result) for result in found]):.3f}"

    coverage = []
    for scenario in (*SHAPES, "early positives"):
        found = results(scenario, 40 * draws)
        covered = np.mean([r["stated"]["low"] <= r["fresh"] <= r["stated"]["high"] for r in found])
        coverage.append([scenario, len(found), f"{covered:.1%}", mean(found, "stated", "value"), mean(found, "fresh")])
    null, ordinary = results("meaningless labels", 40 * draws), results("ordinary tables", 12 * draws)
    verdicts = [
        ['"Useful", with labels drawn from all entities', len(null), said(null, "useful")],
        ['"Doubtful", with 100 random true positives', len(ordinary), said(ordinary, "doubtful")],
    ]
    periods = []
    for name in ("bank", "hotel"):
        timed = results(f"early {name}", draws)
        for title, found in ((name, [result["plain"] for result in timed]), (f"{name}, --time", timed)):
            periods.append([title, mean(found, "stated", "value"), mean(found, "true"), said(found, "doubtful")])
    bills = results("telco bills", draws)
    return "\n\n".join(
        [
            table(["Table", "Draws", "The interval covers", "Stated AUC", "On fresh entities"], coverage),
            table(["Verdict", "Draws", "Share"], verdicts),
            table(["Early positives", "Stated AUC", "True AUC of all rows", "Doubtful"], periods),
            f"Telco's bills: {mean(bills, 'true')} with --one-per-id, {mean(bills, 'once')} from one row each.",
        ]
    )


RANKING_SECTIONS = {section.__name__: section for section in (hundred, tenth, full, review, negatives, honesty, trust)}
