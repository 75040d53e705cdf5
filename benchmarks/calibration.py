"""How well `aucrank.rank(probability=True)` is calibrated, for each kind of evidence.

Run as `python -m benchmarks.calibration --data DIR [EVIDENCE ...]`. A fifth of each table is kept back as new rows. The
expected calibration error is the mean gap between the probability and the true rate, in ten bins of equal width.
"""

import argparse
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import aucrank
from aucrank._jobs.auditing import draw_sheet
from aucrank._jobs.options import Input
from benchmarks.quality import sets

TABLES = ("adult", "bank", "telco")


def calibration_error(probabilities: pl.Series, truth: np.ndarray) -> float:
    found = probabilities.to_numpy()
    return float(np.abs(np.bincount(np.minimum(10 * found, 9).astype(int), found - truth)).sum() / len(found))


def rank(frame: pl.DataFrame, truth: np.ndarray, known: np.ndarray, **options):
    labels = pl.Series(np.where(known, truth, np.nan)).fill_nan(None)
    negative = 0 if (known & (truth == 0)).any() else None
    return aucrank.rank(frame.with_columns(known=labels), label="known", positive=1, negative=negative, **options)


def first(rows: np.ndarray, count: int) -> np.ndarray:
    """The rows come shuffled, so the first are a random sample."""
    return rows & (rows.cumsum() <= count)


def by_labels(truth, ranked):
    return ranked(np.arange(len(truth)) < 300, probability=True, random_labels=True)


def by_share(truth, ranked):
    known = first(truth == 1, 100)
    return ranked(known, probability=True, positive_share=truth[~known].mean())


def by_negatives(truth, ranked):
    return ranked(first(truth == 1, 500) | first(truth == 0, 500), probability=True, method="samult")


def by_audit(truth, ranked):
    known = first(truth == 1, 100)
    listed = ranked(known, method="samult").list
    sheet, _ = draw_sheet(Input.of(listed), top=listed.height // 10, within=100, below=200, seed=0)
    checked = sheet.with_columns(positive=pl.Series(truth[sheet["row"] - 1] == 1))
    return ranked(known, probability=True, audit=checked, method="samult")


EVIDENCE = {"labels": by_labels, "share": by_share, "negatives": by_negatives, "audit": by_audit}


def measure(data: sets.TableSet, evidence: str, seed: int) -> tuple[float, float] | None:
    """The error on the list and on new rows, or None if aucrank refuses."""
    order = np.random.default_rng(seed).permutation(len(data.truth))
    new, own = np.split(order, [len(order) // 5])
    frame, truth = data.block.frame[own], data.truth[own]
    try:
        result = EVIDENCE[evidence](truth, partial(rank, frame, truth))
    except aucrank.InputError as error:
        if "robabilities" not in str(error):
            raise
        return None
    return (
        calibration_error(result.list["probability"], truth[result.list["row"] - 1]),
        calibration_error(result.model.score(data.block.frame[new])["probability"], data.truth[new]),
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.calibration", description=__doc__)
    parser.add_argument("evidence", nargs="*", metavar="EVIDENCE", help=f"any of {', '.join(EVIDENCE)}; default: all")
    parser.add_argument("--data", type=Path, required=True, help="the folder with tables/")
    parser.add_argument("--draws", type=int, default=5)
    options = parser.parse_args()
    warnings.simplefilter("ignore", aucrank.RankingWarning)
    print("| Evidence | Table | On the list | On new rows | Worst draw | Refused |\n|---|---|---|---|---|---|")
    for evidence in options.evidence or EVIDENCE:
        for name in TABLES:
            draws = [measure(sets.load(options.data, name), evidence, seed) for seed in range(options.draws)]
            errors = np.array([draw for draw in draws if draw])
            figures = [f"{value:.3f}" for value in (*errors.mean(axis=0), errors.max())] if len(errors) else [""] * 3
            print("|", " | ".join([evidence, name, *figures, str(draws.count(None))]), "|", flush=True)


if __name__ == "__main__":
    main()
