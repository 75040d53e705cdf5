"""Rows for the blend to score between and around the real ones, most a cross of two that are alike."""

import numpy as np
from scipy import sparse

from aucrank._blend.compact.examples import Examples
from aucrank._blend.compact.network import draw_in_proportion
from aucrank._blend.compact.teacher import Teacher
from aucrank._core.matrices import is_sparse, take_rows
from aucrank._core.types import Floats, Matrix

# The second parent is the nearest of so many rows, in at most so many dimensions. It gives this share of the columns.
_CANDIDATES, _DIMENSIONS, _SHARE = 6, 32, 0.4
# A column with more knots than this is a measurement, whose values may also move a little.
_FEW_VALUES = 12
# In a table of measurements alone, this share of the rows is not crossed, and moves along so many gaps between others.
_WHOLE_SHARE, _GAPS = 0.5, 3


def cross_rows(teacher: Teacher, parents: Examples, chances: Floats, count: int, random: np.random.Generator) -> Matrix:
    """`chances` say how often each row is a parent."""
    values, draws = parents.values, draw_in_proportion(chances, count)
    bent = [np.interp(column, *curve) for column, curve in zip(values.T, teacher.curves, strict=True)]
    points = np.array(bent, dtype=np.float32).T.copy()
    if points.shape[1] > _DIMENSIONS:
        points = points @ random.standard_normal((points.shape[1], _DIMENSIONS), dtype=np.float32)
    candidates = draws[random.integers(count, size=(_CANDIDATES, count))]
    own = points[draws]
    distances = np.array([np.einsum("ij,ij->i", gaps, gaps) for gaps in (points[rows] - own for rows in candidates)])
    partners = candidates[np.where(distances > 0, distances, np.inf).argmin(axis=0), np.arange(count)]

    first, second = values[draws], values[partners]
    crossed = np.where(random.random(first.shape, dtype=np.float32) < _SHARE, second, first)
    measured = np.flatnonzero([len(curve.knots) > _FEW_VALUES for curve in teacher.curves])
    moves = random.integers(-16, 17, (count, len(measured))) / 64
    # An outlier must not throw its partner's value far out of the column's usual range.
    reach = np.array(
        [np.ptp((knots := teacher.curves[j].knots)[len(knots) // 6 : -(len(knots) // 6)]) for j in measured]
    )
    moved = crossed[:, measured] + moves * (second[:, measured] - first[:, measured]).clip(-reach, reach)
    # Crossing breaks the ties between measurements. So some rows stay whole, and move as the rows vary together.
    whole = np.flatnonzero(random.random(count) < _WHOLE_SHARE * len(measured) / values.shape[1])
    ends = values[:, measured][draws[random.integers(count, size=(2, _GAPS, len(whole)))]]
    steps = (random.integers(-32, 33, (_GAPS, len(whole), 1)) / 64 * (ends[0] - ends[1]).clip(-reach, reach)).sum(0)
    crossed[whole], moved[whole] = first[whole], first[whole][:, measured] + steps
    crossed[:, measured] = moved.clip(values.min(axis=0)[measured], values.max(axis=0)[measured])
    return _with_columns(take_rows(parents.X, draws), teacher, crossed)


def _with_columns(X: Matrix, teacher: Teacher, values: Floats) -> Matrix:
    if not is_sparse(X):
        X = X.astype(np.float64)
        X[:, teacher.columns] = values
        return X
    others, new = X.astype(np.float64), sparse.csr_array(values)
    others.data[np.isin(others.indices, teacher.columns)] = 0
    placed = sparse.csr_array((new.data, teacher.columns[new.indices].astype(np.int32), new.indptr), X.shape)
    return others + placed.sorted_indices()
