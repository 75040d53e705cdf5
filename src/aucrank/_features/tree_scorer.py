"""A frozen sum of trees."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from aucrank._core.errors import InputError
from aucrank._core.matrices import dense, is_sparse
from aucrank._core.records import record
from aucrank._core.tree_library import lightgbm
from aucrank._core.types import Floats, Matrix


@record("tree_scorer")
class TreeScorer:
    # The trees in LightGBM's text format.
    model: str
    weight: float = 1.0

    def score(self, X: Matrix) -> Floats:
        X = sparse.csr_matrix(X) if is_sparse(X) else X if X.dtype == np.float32 else dense(X)
        return np.asarray(self.weight * self._booster.predict(X, raw_score=True))

    def __getstate__(self) -> dict[str, Any]:
        return {"model": self.model, "weight": self.weight}

    @cached_property
    def _booster(self) -> Any:
        library = lightgbm()
        try:
            return library.Booster(model_str=self.model)
        except library.basic.LightGBMError as error:
            raise InputError(f"The model's trees cannot be read ({error}). Fit it again.") from error
