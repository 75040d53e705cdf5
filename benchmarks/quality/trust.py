"""Whether `aucrank.rank` tells the truth about tables whose rows are not independent, or not labeled at random."""

import warnings
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

import aucrank
from benchmarks.quality import sets

KNOWN, ENTITIES, FRESH = 30, 800, 2500
MIXED = ("telco", "adult", "bank", "magic04", "covtype", "hotel")
# One or two category columns of a table.
CATEGORIES = (
    ("telco", ["Contract"]),
    ("telco", ["Contract", "InternetService"]),
    ("adult", ["relationship"]),
    ("adult", ["education", "marital_status"]),
    ("bank", ["poutcome", "contact"]),
    ("hotel", ["deposit_type", "market_segment"]),
)
SHAPES = ("random labels", "repeated entities", "near copies", "few distinct rows")


def measure(folder: Path, scenario: str, seed: int) -> dict:
    random = np.random.default_rng([seed, *scenario.encode()])
    if scenario in SHAPES:
        return _shaped(folder, scenario, seed, random, informative=True)
    if scenario == "meaningless labels":
        return _shaped(folder, SHAPES[seed % len(SHAPES)], seed // len(SHAPES), random, informative=False)
    if scenario == "early positives":
        return _early(_dated(folder, ("bank", "hotel")[seed % 2]), 4000, random)
    if scenario in ("early bank", "early hotel"):
        return _early(_dated(folder, scenario.split()[1]), 20_000, random, compare=True)
    if scenario == "telco bills":
        return _bills(_table(folder, "telco"), random)
    assert scenario == "ordinary tables"
    table = _table(folder, tuple(sets.TABLES)[seed % len(sets.TABLES)])
    table = _drawn(table, 6000, random).with_row_index("entity")
    return _stated(_rank(table, _known(table, 100, random)))


def _shaped(folder: Path, shape: str, seed: int, random, *, informative: bool) -> dict:
    """Each row of a real set is an entity. The model is tested on other entities of the same shape."""
    if shape == "few distinct rows":
        name, columns = CATEGORIES[seed % len(CATEGORIES)]
        whole = _table(folder, name).select(*columns, "truth")
    else:
        names = (*MIXED, "sms") if shape != "repeated entities" else MIXED
        whole = _table(folder, names[seed % len(names)])
    size = ENTITIES // 2 if shape in ("repeated entities", "near copies") else ENTITIES
    whole = _drawn(whole, size + FRESH, random).with_row_index("entity")
    table, fresh = whole[:size], whole[size:]
    known = _known(table if informative else table.with_columns(truth=True), KNOWN, random)
    if shape == "repeated entities":
        table, fresh = (_varied(part, random.integers(1, 7, part.height), 0.3, random) for part in (table, fresh))
    if shape == "near copies":  # Each copy has an ID of its own, so nothing declares them.
        table, fresh = (_varied(part, np.full(part.height, 2), 0.02, random) for part in (table, fresh))
        known = np.flatnonzero(table["entity"].is_in(known)).tolist()
        table = table.with_columns(entity=pl.int_range(table.height))
    result = _rank(table, known)
    return _stated(result) | {"fresh": _fresh_auc(result, table, known, fresh)}


def _early(whole: pl.DataFrame, size: int, random, *, compare: bool = False) -> dict:
    """60 positives from the first three months. The fresh rows are of that period too."""
    whole = _drawn(whole, whole.height, random).with_row_index("entity")
    early = pl.col("date") < pl.col("date").min().dt.truncate("1mo").dt.offset_by("3mo")
    whole = whole.with_columns(early=early)
    table, fresh = whole[:size], whole[size:].filter("early")[:6000]
    n_known = min(60, table.filter("early")["truth"].sum() * 2 // 3)
    known = _known(table.filter("early"), n_known, random)
    result = _rank(table.drop("early"), known, time="date")
    found = _stated(result) | {"fresh": _fresh_auc(result, table.filter("early"), known, fresh)}
    if compare:
        plain = _rank(table.drop("early"), known)
        found |= {"true": _true_auc(result, table), "plain": _stated(plain) | {"true": _true_auc(plain, table)}}
    return found


def _bills(customers: pl.DataFrame, random) -> dict:
    """Six monthly bills for each customer, against the table itself."""
    customers = customers.with_row_index("entity")
    known, month = _known(customers, 60, random), pl.Series(np.arange(6).repeat(customers.height))
    charge = pl.col("MonthlyCharges") * pl.Series(1 + 0.05 * random.normal(size=len(month)))
    bills = pl.concat([customers] * 6).with_columns(
        tenure=(pl.col("tenure") - month).clip(0),
        MonthlyCharges=charge.round(2),
        TotalCharges=(pl.col("TotalCharges") - pl.col("MonthlyCharges") * month).clip(0).round(2),
    )
    result = _rank(bills, known, one_per_id=True)
    return _stated(result) | {
        "true": _true_auc(result, customers),
        "once": _true_auc(_rank(customers, known), customers),
    }


def _rank(table: pl.DataFrame, known: list, **options):
    with warnings.catch_warnings(action="ignore", category=aucrank.RankingWarning):
        return aucrank.rank(table.drop("truth"), id="entity", positives=known, **options)


def _stated(result) -> dict:
    return {"verdict": str(result.summary.verdict), "stated": result.summary.quality.auc_pu.as_dict()}


def _true_auc(result, table: pl.DataFrame) -> float:
    listed = result.list.join(table, on="entity")
    return roc_auc_score(listed["truth"], listed["score"])


def _fresh_auc(result, table: pl.DataFrame, known: list, fresh: pl.DataFrame) -> float:
    """The AUC of fresh positives against fresh rows that hold the same share of positives as the unlabeled ones."""
    with warnings.catch_warnings(action="ignore", category=aucrank.RankingWarning):
        auc = roc_auc_score(fresh["truth"], result.model.score(fresh)["score"])
    share = table.remove(pl.col("entity").is_in(known))["truth"].mean()
    return (1 - share) * auc + share / 2


def _drawn(table: pl.DataFrame, size: int, random) -> pl.DataFrame:
    return table[random.permutation(table.height)[:size]]


def _known(table: pl.DataFrame, count: int, random) -> list:
    positives = table.filter("truth")["entity"]
    return positives.gather(random.permutation(len(positives))[: min(count, 2 * len(positives) // 3 + 1)]).to_list()


def _varied(table: pl.DataFrame, repeats, noise: float, random) -> pl.DataFrame:
    """Each row several times, with noise in its numbers (in standard deviations) and a word after its text."""
    rows, changed = table[np.arange(table.height).repeat(repeats)], []
    for column in table.drop("entity", "truth"):
        if column.dtype.is_numeric() and column.n_unique() > 10:
            changed.append(rows[column.name] + noise * column.std() * random.normal(size=rows.height))
        elif column.dtype == pl.String and column.n_unique() > table.height / 2:
            changed.append(rows[column.name] + pl.Series(random.choice([" ok", " thanks", " fwd", ""], rows.height)))
    return rows.with_columns(changed)


@cache
def _table(folder: Path, name: str) -> pl.DataFrame:
    """A set's columns, with numbers as numbers, and its `truth`."""
    data = sets.load(folder, name)
    if name not in sets.TABLES:
        return pl.DataFrame(data.X.astype(float)).with_columns(truth=data.truth == 1)
    columns = []
    for cells in data.block.frame.drop("customerID", strict=False):
        numbers = cells.str.strip_chars().cast(pl.Float64, strict=False)
        columns.append(numbers if numbers.null_count() < 0.01 * len(cells) else cells)
    return pl.DataFrame(columns).with_columns(truth=data.truth == 1)


@cache
def _dated(folder: Path, name: str) -> pl.DataFrame:
    table = _table(folder, name)
    if name == "bank":  # Its rows are in date order from May 2008, and give no year.
        month = ("1 " + table["month"] + " 2000").str.to_date("%d %b %Y").dt.month()
        parts = 2008 + (month.diff().fill_null(0) < 0).cum_sum(), month, table["day"]
    else:
        month = ("1 " + table["arrival_date_month"] + " 2000").str.to_date("%d %B %Y").dt.month()
        parts = table["arrival_date_year"], month, table["arrival_date_day_of_month"]
    return table.with_columns(date=pl.date(*(part.cast(pl.Int32) for part in parts)))
