"""The fully labeled public data sets, and the features that every method gets."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from aucrank._columns import ColumnOptions, infer_schema, survey
from aucrank._io.reading import open_table
from aucrank._io.table import Block

ELEVEN = (
    *("australian", "credit-g", "fourclass", "wdbc", "vehicle", "phishing"),
    *("magic04", "ijcnn1", "skin", "covtype", "usps"),
)
SEMI_SUPERVISED = (
    *("australian", "breast", "breastw", "clean1", "colic", "colic.orig", "credit-a", "credit-g", "fourclass"),
    *("german", "haberman", "heart", "house", "ijcnn1", "madelon", "parkinsons", "phishing", "vehicle", "vote", "wdbc"),
)
LARGE = ("usps", "magic04", "ijcnn1", "mnist", "skin", "covtype")
RARE = tuple(
    f"rare/{name}"
    for name in (
        *("aloi", "annthyroid", "campaign", "cardio", "cardiotocography", "celeba", "cover", "donors", "fault"),
        *("ionosphere", "mammography", "mnist", "musk", "smtp", "thyroid", "vowels", "waveform", "wilt"),
    )
)
# The file, its label column, the positive value, and the columns that leak the label.
TABLES = {
    "telco": ("telco-churn.csv", "Churn", "Yes", ()),
    "adult": ("adult-train.csv.gz", "target", ">50K", ()),
    "bank": ("bank-full.csv.gz", "y", "yes", ("duration",)),
    "caravan": ("caravan.csv.gz", "Purchase", "Yes", ()),
    "hotel": ("hotel-bookings.csv.gz", "is_canceled", "1", ("reservation_status", "reservation_status_date")),
    "sms": ("sms-spam.tsv", "1", "spam", ()),
}


@dataclass(frozen=True)
class NumericSet:
    X: np.ndarray
    truth: np.ndarray
    official_test: np.ndarray | None

    def features(self, train, test):
        return self.X[train].astype(float), self.X[test].astype(float)


@dataclass(frozen=True)
class TableSet:
    block: Block
    truth: np.ndarray

    def features(self, train, test):
        """aucrank's own encoding, learned from the training rows."""
        blocks = [replace(self.block, frame=self.block.frame[rows]) for rows in (train, test)]
        schema = infer_schema(survey(blocks[0], ColumnOptions()), ColumnOptions()).schema
        return schema.transform(blocks[0]), schema.transform(blocks[1])


@cache
def load(folder: Path, name: str) -> NumericSet | TableSet:
    if name in TABLES:
        file, label, positive, leaks = TABLES[name]
        blocks = list(open_table(folder / "tables" / file).blocks())
        frame = pl.concat(block.frame for block in blocks)
        truth = (frame[label].str.strip_chars() == positive).to_numpy().astype(float)
        return TableSet(replace(blocks[0], frame=frame.drop(label, *leaks)), truth)
    frame = pl.read_parquet((folder if name.startswith("rare/") else folder / "papers") / f"{name}.parquet")
    official_test = (frame["split"] == "test").to_numpy() if "split" in frame else None
    X = frame.drop("y", "split", "class", strict=False).to_numpy()
    return NumericSet(X, frame["y"].to_numpy().astype(float), official_test)
