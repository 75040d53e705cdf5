"""Ranking grocery households from their purchases, and the warning that events give the label away."""

import warnings
from datetime import datetime, timedelta
from functools import cache, partial
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

import aucrank
from benchmarks.quality.bench import Bench
from benchmarks.quality.sections import complete, table

KNOWN = 60
ID, WHEN = "household_id", pl.col("transaction_timestamp")
START, JULY = datetime(2017, 1, 1), datetime(2017, 7, 1)
# Who counts as positive, given the purchases and the redemptions from the cut-off on.
TARGETS = ("redeem a coupon later", "buy fuel later", "never buy again", "are drawn at random")
LEAKS = (
    "frozen on any day",
    "frozen in the last 45 days",
    "half of them frozen",
    "a table of calls that follow a confirmation",
)


@cache
def _tables(folder: Path) -> tuple[pl.DataFrame, pl.DataFrame]:
    names = ("purchases.csv.gz", "coupon_redemptions.csv")
    return tuple(
        pl.read_csv(folder / "events" / name, try_parse_dates=True, infer_schema_length=None) for name in names
    )


def _positives(folder: Path, target: str, cutoff: datetime) -> np.ndarray:
    """Of the households that have a purchase before the cut-off."""
    purchases, redemptions = _tables(folder)
    households, later = purchases.filter(cutoff > WHEN)[ID].unique().sort().to_numpy(), purchases.filter(cutoff <= WHEN)
    chosen = {
        "redeem a coupon later": redemptions.filter(pl.col("redemption_date") >= cutoff.date())[ID],
        "buy fuel later": later.filter(department="FUEL")[ID],
        "never buy again": np.setdiff1d(households, later[ID]),
        "are drawn at random": households,
    }
    return np.intersect1d(households, chosen[target])


def _ranked(data, known: np.ndarray, **options):
    with warnings.catch_warnings(action="ignore", category=aucrank.RankingWarning):
        return aucrank.rank(data, id=ID, positives=known.tolist(), **options)


def measure_coupons(folder: Path, seed: int) -> dict:
    """The true AUC among the unlabeled households, from --related and from a count, a sum and two dates."""
    positives = _positives(folder, TARGETS[0], JULY)
    known = np.random.default_rng(seed).choice(positives, KNOWN, replace=False)
    age = (pl.lit(JULY) - WHEN).dt.total_days()
    by_hand = _tables(folder)[0].filter(WHEN < JULY).group_by(ID)
    by_hand = by_hand.agg(pl.len(), pl.sum("sales_value"), last=age.min(), first=age.max()).sort(ID)
    results = {
        "related": _ranked(None, known, related=folder / "events" / "purchases.csv.gz", as_of="2017-06-30"),
        "by hand": _ranked(by_hand, known),
    }
    return {name: roc_auc_score(np.isin(r.list[ID], positives), r.list["score"]) for name, r in results.items()}


def measure_warning(folder: Path, scenario: str, seed: int) -> dict:
    """A draw has a cut-off from May to November, and 20, 60 or 120 known cases. Leaks take the targets in turn."""
    random = np.random.default_rng([seed, *scenario.encode()])
    cutoff = datetime(2017, int(random.integers(5, 12)), 1)
    positives = _positives(folder, scenario if scenario in TARGETS else TARGETS[seed % len(TARGETS)], cutoff)
    known = random.choice(positives, min((20, 60, 120)[seed % 3], len(positives) // 2), replace=False)
    purchases = _tables(folder)[0].filter(cutoff > WHEN)
    related, reach = {"purchases": purchases}, 45 if scenario == LEAKS[1] else (cutoff - START).days
    confirmed = [cutoff - timedelta(int(days)) for days in random.integers(1, reach, len(known))]
    cases = pl.DataFrame({ID: known, "confirmed": confirmed})
    if scenario == LEAKS[3]:
        others = purchases.sample(100, seed=seed).select(ID, confirmed=WHEN)
        related["calls"] = pl.concat([cases.head(round(0.95 * len(known))), others])
    elif scenario in LEAKS:
        frozen = purchases.join(cases.head(len(known) // (2 if scenario == LEAKS[2] else 1)), ID, how="left")
        related["purchases"] = frozen.filter((pl.col("confirmed") > WHEN).fill_null(True)).drop("confirmed")
    households = purchases.select(pl.col(ID).unique().sort())
    summary = _ranked(households, known, related=related, method="samult").summary
    return {"warned": any("may give the label away" in text for text in summary.warnings)}


def events(bench: Bench, draws: int) -> str:
    found = complete(draws, lambda seed: [bench.stored("coupons", (seed,), partial(measure_coupons, bench.data, seed))])
    rows = []
    for name, title in (("related", "--related"), ("by hand", "count, spend and dates by hand")):
        aucs = [result[name] for (result,) in found]
        rows.append([title, f"{np.mean(aucs):.4f}", " ".join(f"{auc:.3f}" for auc in aucs)])
    return table(["Summaries", "True AUC", "Each draw"], rows)


def look_ahead(bench: Bench, draws: int) -> str:
    def measure(scenario: str, seed: int):
        return bench.stored("look-ahead", (scenario, seed), partial(measure_warning, bench.data, scenario, seed))

    titles = {f"Honest: the positives {name}": name for name in TARGETS} | {f"Leak: {name}": name for name in LEAKS}
    found = complete(6 * draws, lambda seed: [measure(name, seed) for name in titles.values()])
    warned = np.sum([[result["warned"] for result in results] for results in found], axis=0)
    rows = [[title, f"{count} of {len(found)}"] for title, count in zip(titles, warned, strict=True)]
    return table(["Events", "Warned"], rows)


EVENT_SECTIONS = {section.__name__: section for section in (events, look_ahead)}
