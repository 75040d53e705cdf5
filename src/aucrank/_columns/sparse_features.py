"""The features of a LIBSVM file, which come as a matrix and not as named columns."""

import numpy as np
from scipy import sparse

from aucrank._core.records import record
from aucrank._core.types import Floats, Ints, Matrix


@record("column.sparse")
class SparseFeatures:
    """The features of a LIBSVM file that were ever nonzero, each divided by its largest magnitude."""

    indices: Ints
    largest: Floats

    @staticmethod
    def of(indices: Ints, values: Floats) -> "SparseFeatures":
        """From the column indices and the values of a matrix's entries."""
        used, positions = np.unique(indices[values != 0].astype(np.int64), return_inverse=True)
        largest = np.zeros(len(used))
        np.maximum.at(largest, positions, np.abs(values[values != 0]))
        return SparseFeatures(used, largest)

    def merge(self, other: "SparseFeatures") -> "SparseFeatures":
        return self.of(np.concatenate([self.indices, other.indices]), np.concatenate([self.largest, other.largest]))

    def encode(self, X: Matrix) -> Matrix:
        places = np.searchsorted(self.indices, X.indices).clip(max=len(self.indices) - 1)
        known = self.indices[places] == X.indices
        starts = np.concatenate([[0], np.cumsum(known)])[X.indptr]
        data = X.data[known] / self.largest[places[known]]
        return sparse.csr_array((data, places[known], starts), shape=(X.shape[0], len(self.indices)))
