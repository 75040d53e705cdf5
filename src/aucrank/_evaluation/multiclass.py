"""AUCs for more than two classes, with one column of scores a class."""

from dataclasses import dataclass
from itertools import permutations

import numpy as np
from numpy.typing import ArrayLike

from aucrank._core.dask_collections import in_memory
from aucrank._core.errors import InputError
from aucrank._core.labels import as_vector, missing_labels, read_weights
from aucrank._core.types import Floats, Ints
from aucrank._evaluation.auc import Scores
from aucrank._evaluation.checks import group_auc, read_scores


@dataclass(frozen=True)
class ClassScores:
    """The labeled rows: each one's class as a column number, the score columns and the weights."""

    codes: Ints
    columns: list[Scores]
    weights: Floats | None

    def macro_auc(self) -> float:
        aucs = [
            group_auc((self.codes == code).astype(np.int8), column, self.weights, (1, 0))
            for code, column in enumerate(self.columns)
        ]
        return float(np.mean(aucs))

    def hand_till(self) -> float:
        pairs = permutations(range(len(self.columns)), 2)
        return float(np.mean([group_auc(self.codes, self.columns[a], self.weights, (a, b)) for a, b in pairs]))


def read_classes(
    y: ArrayLike, scores: ArrayLike, classes: ArrayLike | None, sample_weight: ArrayLike | None
) -> ClassScores:
    """Match labels to score columns, and leave out the unlabeled rows."""
    y, scores, sample_weight = in_memory(y, scores, sample_weight)
    labels = as_vector(y)
    labeled = ~missing_labels(labels)
    try:
        found, codes = np.unique(labels[labeled], return_inverse=True)
    except TypeError:
        raise InputError("y mixes text and numbers. Name every class in the same way.") from None
    names = found.tolist() if classes is None else np.asarray(classes).ravel().tolist()
    if len(names) < 2 or len(names) != len(found) or set(names) != set(found.tolist()):
        raise InputError(
            f"y holds the classes {found.tolist()}. It needs at least two, and labeled rows for exactly those in "
            "`classes`. Mark unlabeled rows with NaN or None."
        )
    headers = list(getattr(scores, "columns", names))
    if classes is None and headers != names and set(headers) == set(names):
        raise InputError(f"The score columns are named {headers}, which is not sorted order. Pass that as classes=.")
    table = np.ma.asarray(scores) if np.ma.is_masked(scores) else np.asarray(scores)
    if table.shape != (len(labels), len(names)):
        raise InputError(
            f"The scores have shape {table.shape}. Give {len(labels)} rows, and a column for each of {names}."
        )
    weights = read_weights(sample_weight, len(labels))
    return ClassScores(
        np.array([names.index(name) for name in found.tolist()])[codes],
        [read_scores(column, len(labels))[labeled] for column in table.T],
        None if weights is None else weights[labeled],
    )
