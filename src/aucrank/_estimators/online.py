"""The rankers that also learn a batch at a time."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import NotFittedError

from aucrank._core.arguments import read_count, read_number, read_option
from aucrank._core.dask_collections import in_memory
from aucrank._core.errors import InputError, warn
from aucrank._core.labels import GROUP_NAMES, GROUPS, Labels, N, OneClassError, P, U, read_weights
from aucrank._core.matrices import require_finite
from aucrank._core.rows import Rows, Source
from aucrank._estimators.inputs import (
    distinct_labels,
    read_labels_among,
    read_matrix,
    read_max_fpr,
    read_seed,
    read_vector,
)
from aucrank._estimators.pairwise import GammaRanker
from aucrank._solvers.losses import LOSSES
from aucrank._training.batches import add_batch, can_pair, start_stream, stream_threshold
from aucrank._training.intercept import warn_if_constant
from aucrank._training.recipe import Fit, Recipe
from aucrank._training.stream import KEPT_WIDTH, SAVED_WIDTH, Stream, stream_after

# These only steer the solve, so they may change between batches. The others shape what a stream has kept.
_ADJUSTABLE = ("alpha", "gamma", "max_iter", "n_folds", "random_state", "solver", "tol")
_STREAM_ATTRIBUTES = ("stream_", "_unsaved_stream", "stream_arguments_", "stream_labels_")
_FEW_LANDMARK_ROWS = 50


class OnlineRanker(GammaRanker):
    """Adds `partial_fit`. The attributes that begin with `stream_` are its state, and are not public."""

    def partial_fit(
        self, X: Any, y: ArrayLike, classes: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Add a batch to what `fit` or earlier batches taught. A batch may hold only one group.

        With the squared loss the weights are exactly those of one `fit` on all rows, given the same alpha, gamma and
        landmarks. The first batch places the landmarks. The hinge losses, "cv" and the threshold use a uniform sample
        of at most 20,000 rows a group, which the model keeps.

        Args:
            classes: The two labels. Needed only if they are not 1 and 0 or −1, and the first batch lacks one.
        """
        stream = self._stream_so_far()
        X, y, sample_weight = in_memory(X, y, sample_weight)
        X = read_matrix(X, self, reset=stream is None)
        require_finite(X)
        labels, seen = self._read_batch_labels(read_vector(y, X.shape[0]), classes, stream)
        batch = Rows(X, labels.groups, read_weights(sample_weight, X.shape[0]))
        if batch.weights is not None:
            batch = batch.take(np.flatnonzero(batch.weights))
        recipe = self._recipe(read_seed(self.random_state) if stream is None else stream.seed)
        stream, fit = add_batch(stream or self._start_stream(batch, recipe), batch, recipe)

        # Nothing is stored before this point, so a refused batch leaves the model as it was.
        self._forget_stream()
        self.stream_, self.stream_arguments_, self.stream_labels_ = stream, self._fixed_arguments(), seen
        self.classes_ = labels.classes
        if fit is not None:
            self._adopt_batch_fit(fit, stream)
        elif stream.head is not None:
            warn(
                "The batches since fit hold only one group, and fit kept no rows to pair them with. They are kept, "
                "and will count once a batch brings another group."
            )
        return self

    def _read_training(self, *inputs: Any) -> tuple[Source, NDArray[Any]]:
        self._forget_stream()
        return super()._read_training(*inputs)

    def _fit_recipe(self, source: Source, sample: Rows, recipe: Recipe) -> Fit:
        self._forget_stream()
        fit = super()._fit_recipe(source, sample, recipe)
        stream = stream_after(fit, source, sample, recipe)
        if stream is not None:
            self.__dict__["stream_" if stream.square_width <= SAVED_WIDTH else "_unsaved_stream"] = stream
            self.stream_arguments_ = self._fixed_arguments()
        return fit

    def _require_scorer(self) -> None:
        if hasattr(self, "stream_") and not hasattr(self, "scorer_") and self.stream_.head is None:
            group = int(self.stream_.counts.argmax())
            raise NotFittedError(
                f"This {type(self).__name__} cannot score yet: all {self.stream_.counts[group]:,.0f} rows so far are "
                f"{GROUP_NAMES[group]}. Call partial_fit with rows of another group."
            )
        super()._require_scorer()

    def _forget_stream(self) -> None:
        for name in _STREAM_ATTRIBUTES:
            self.__dict__.pop(name, None)

    def _fixed_arguments(self) -> dict[str, Any]:
        return {name: value for name, value in self.get_params(deep=False).items() if name not in _ADJUSTABLE}

    def _stream_so_far(self) -> Stream | None:
        stream: Stream | None = self.__dict__.get("stream_") or self.__dict__.get("_unsaved_stream")
        if stream is None:
            if hasattr(self, "scorer_"):
                raise InputError(
                    f"partial_fit cannot continue this fit, and would forget its rows: fit keeps what is needed for "
                    f"up to {KEPT_WIDTH} features (fewer if they are sparse), and its model file for up to "
                    f"{SAVED_WIDTH}. Give the first rows to partial_fit too, on a new estimator."
                )
            return None
        for name, value in self._fixed_arguments().items():
            if value != self.stream_arguments_.get(name, value):
                raise InputError(
                    f"{name} is {value!r}, but the earlier rows were learned with {self.stream_arguments_[name]!r}. "
                    "Set it back, or start again with fit or a new estimator."
                )
        if stream.head is not None and stream.reservoir is None:
            return replace(stream, head=replace(stream.head, threshold=-self.intercept_))
        return stream

    def _read_batch_labels(
        self, values: NDArray[Any], classes: ArrayLike | None, stream: Stream | None
    ) -> tuple[Labels, NDArray[Any]]:
        """The batch's groups, and every label value so far. The label rules apply to all batches together."""
        declared = values[:0] if classes is None else read_vector(classes)
        if len(declared) > len(GROUPS):  # Weights of 0 and 1, put where `fit` takes them, would pass for labels.
            raise InputError(
                f"classes has {len(declared):,} entries. Give the two labels, and pass weights as sample_weight=."
            )
        if stream is None:
            try:
                labels = read_labels_among(values, declared)
            except OneClassError as error:
                raise InputError(f"{error} Or name both labels with classes=.") from None
            return labels, distinct_labels(declared, values)
        earlier = self.stream_labels_ if stream.reservoir is not None else self._labels_of_fit(stream)
        lead = f"This batch is labeled unlike the earlier rows, whose labels are {earlier.tolist()}."
        try:
            labels = read_labels_among(values, distinct_labels(earlier, declared))
        except InputError as error:
            raise InputError(f"{lead} Taken together: {error}") from None
        seen = distinct_labels(earlier, declared, values)
        if (read_labels_among(earlier, seen).groups != read_labels_among(earlier, earlier).groups).any():
            raise InputError(
                f"{lead} With it, the positive label would be {labels.classes.tolist()[1]!r}, and earlier rows would "
                "change sides. Start again, and name both labels with classes= in the first call."
            )
        return labels, seen

    def _labels_of_fit(self, stream: Stream) -> NDArray[Any]:
        value_of = {P: self.classes_[1:], N: self.classes_[:1], U: np.array([np.nan])}
        return distinct_labels(*(value_of[group] for group in GROUPS if stream.counts[group] > 0))

    def _start_stream(self, batch: Rows, recipe: Recipe) -> Stream:
        maps = self._feature_maps(batch, recipe)
        if maps is not None and (len(batch) < _FEW_LANDMARK_ROWS or batch.counts[[P, N]].max() == len(batch)):
            warn(
                f"The first batch fixes this model's landmarks or knots for good, and its {len(batch):,} rows are few "
                "or all of one class. Begin with a batch of a few hundred rows that is typical of the whole."
            )
        return start_stream(batch, recipe, maps, compare=self._compares_maps())

    def _adopt_batch_fit(self, fit: Fit, stream: Stream) -> None:
        assert stream.reservoir is not None
        scores = fit.scorer.score(stream.reservoir.rows.X)
        self.scorer_, self.intercept_ = fit.scorer, -stream_threshold(stream, scores)
        self._describe(fit)
        if can_pair(stream.reservoir.counts):
            warn_if_constant(scores)


class LossRanker(OnlineRanker):
    """A choice of loss and solver."""

    loss: Any
    solver: Any
    tol: Any
    max_iter: Any
    max_fpr: Any

    def _recipe(self, seed: int) -> Recipe:
        recipe = replace(
            super()._recipe(seed),
            loss=read_option("loss", self.loss, LOSSES),
            trust_region=read_option("solver", self.solver, ("line_search", "trust_region")) == "trust_region",
            tol=read_number("tol", self.tol),
            max_iter=None if self.max_iter is None else read_count("max_iter", self.max_iter),
            max_fpr=read_max_fpr(self.max_fpr),
        )
        if recipe.max_fpr and recipe.loss != "squared_hinge":
            raise InputError(
                f'max_fpr needs the loss "squared_hinge", and loss is {recipe.loss!r}. Leave one of them out.'
            )
        if recipe.alpha == 0 and not recipe.has_closed_form:
            raise InputError("alpha is 0, but a hinge loss has no single minimum without a penalty. Raise alpha.")
        return recipe
