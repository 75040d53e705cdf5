"""One round's fit: the models that suit the input, and their blend."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from aucrank._blend.review.columns import UNLABELED_WORTH, AdditiveModel, fit_forest, fit_kernel
from aucrank._blend.review.documents import DocumentModel, Documents
from aucrank._blend.review.member import Fitted, Lesson
from aucrank._core.hashing import scramble
from aucrank._core.labels import GROUPS, N, P, U
from aucrank._core.matrices import take_rows
from aucrank._core.protocols import Scorer
from aucrank._core.rows import Rows
from aucrank._core.sampling import spread_evenly
from aucrank._core.types import Bools, Floats, Ints, Matrix
from aucrank._features.composed import ScaledScorer, SumScorer
from aucrank._features.robust_scaling import RobustScaling, fit_robust_scaling
from aucrank._validation.cross_fitting import inverse_spread
from aucrank._validation.weighted_labels import WeightedLabels
from aucrank._validation.weighting import stacked_weights

# The rows from which the scaling is found.
_SAMPLE_ROWS = 5000
# The most rows of P, N and U that a round learns from, which bounds its time.
_LESSON_ROWS = (5000, 10_000, 1000)
# The shares of the focused kernel, the plain one, the forest and the additive model.
_SHARES = np.array([0.22, 0.2, 0.22, 0.36])
# Before any evidence, the texts count as much as this many ordinary features.
_TEXT_WORTH = 40
# The share of the commonest columns beside a linear model of all, before any evidence.
_WIDE_PRIOR = 0.3
# The record counts from this many positives on, and outweighs the prior from so many.
_LEAST_POSITIVES, _PRIOR_POSITIVES = 5, 10
# With a smaller share, the ordinary columns would only slow the scoring.
_LEAST_SHARE = 0.02
# Beside texts they get one kernel on so few rows of P, N and U, until it earns them this share.
_TRIAL_ROWS, _FULL_FIT_SHARE = (80, 100, 70), 0.25


@dataclass(frozen=True)
class Prepared:
    """Rows in the forms that the models read. Labels play no part, so they serve round after round."""

    # The ordinary columns, robustly scaled, and the documents. Either may be absent.
    points: Floats | None
    documents: Matrix | None


@dataclass(frozen=True)
class ReviewBlend:
    on_documents: list[Fitted]
    on_points: list[Fitted]
    # For each of those in turn. They give the sum a standard deviation of about 1 on unlabeled rows.
    factors: Floats
    scaling: RobustScaling | None
    share_on_points: float

    def scores(self, rows: Ints) -> Floats:
        """Of prepared rows."""
        members = zip([*self.on_documents, *self.on_points], self.factors, strict=True)
        return sum((factor * member.scores(rows) for member, factor in members if factor), np.zeros(len(rows)))

    @cached_property
    def scorer(self) -> Scorer:
        columns = self._column_scorer([member.scorer for member in self.on_points])
        if columns is None:
            assert self.document_scorer is not None
            return self.document_scorer
        return SumScorer((columns,) if self.document_scorer is None else (self.document_scorer, columns))

    @cached_property
    def document_scorer(self) -> Scorer | None:
        return self.on_documents[0].scorer(float(self.factors[0])) if self.on_documents else None

    @cached_property
    def rough_column_scorer(self) -> Scorer | None:
        """The rest of the score, for sifting many rows."""
        return self._column_scorer([member.rough_scorer or member.scorer for member in self.on_points])

    def _column_scorer(self, members: list[Callable[[float], Scorer]]) -> Scorer | None:
        if self.scaling is None or not self.share_on_points:
            return None
        factors = self.factors[len(self.on_documents) :].tolist()
        return ScaledScorer(self.scaling, SumScorer(tuple(make(f) for make, f in zip(members, factors, strict=True))))


class ReviewLearner:
    """Keeps what one round can take over from the last: the scaling, and the linear models' solutions."""

    def __init__(self, rows: Rows, seed: int) -> None:
        """The labels of `rows` play no part."""
        drawn = spread_evenly(np.arange(len(rows)), seed) < 2**32 * _SAMPLE_ROWS / len(rows)
        sample = rows if drawn.all() else rows.take(np.flatnonzero(drawn))
        self._seed, self._scaling = seed, _ordinary_scaling(sample)
        self._additive = None if self._scaling is None else AdditiveModel(self._scaling.transform(sample.X), seed)
        self._text: DocumentModel | None = None
        if sample.layout.texts:
            self._text = DocumentModel(Documents.of_texts(sample), sample)
        elif self._scaling is None or not self._scaling.complete:
            self._text = DocumentModel(Documents.of_columns(sample), sample)

    def prepare(self, X: Matrix) -> Prepared:
        points = None if self._scaling is None else np.ascontiguousarray(self._scaling.transform(X))
        return Prepared(points, None if self._text is None else self._text.documents.transform(X))

    def lesson(self, rows: Rows) -> Lesson:
        """What to learn from, out of rows of which some are positive. It does not read their features."""
        counted = np.arange(len(rows)) if rows.weights is None else np.flatnonzero(_counted(rows))
        draws = scramble(rows.positions[counted].astype(np.uint64), self._seed)
        chosen, stands_for = [], np.ones(len(GROUPS))
        for group, most in zip(GROUPS, _LESSON_ROWS, strict=True):
            members = np.flatnonzero(rows.groups[counted] == group)
            if len(members) > most:
                members, stands_for[group] = members[draws[members].argpartition(most)[:most]], len(members) / most
            chosen.append(counted[members[draws[members].argsort()]])
        taken = np.concatenate(chosen)
        keys = scramble(rows.positions[taken].astype(np.uint64) if rows.keys is None else rows.keys[taken], self._seed)
        labels = WeightedLabels(rows.groups[taken], np.ones(len(taken)), np.unique(keys, return_inverse=True)[1])
        weights, unlabeled = stands_for[labels.groups] / labels.unit_totals(labels.weights), labels.groups == U
        if unlabeled.any():
            shares = np.ones(len(chosen[U])) if rows.weights is None else rows.weights[chosen[U]]
            # The last few unlabeled rows are the very ones to be ranked, and must not be learned as negatives.
            weights[unlabeled] = shares / shares.sum() * min(UNLABELED_WORTH, 0.15 * len(shares))
        return Lesson(taken, replace(labels, weights=weights), keys)

    def fit(self, prepared: Prepared, lesson: Lesson) -> ReviewBlend:
        points = prepared.points
        on_documents = [] if self._text is None else [self._text.fit(prepared.documents, lesson)]
        if points is None or self._additive is None:
            return self._blend(on_documents, [], np.zeros(0), lesson)
        if on_documents:
            trial = fit_kernel(points, lesson, bandwidth=1.3, ridge=0.3, focus=1.2, most_rows=_TRIAL_ROWS)
            if (blend := self._blend(on_documents, [trial], np.ones(1), lesson)).share_on_points < _FULL_FIT_SHARE:
                return blend
        on_points = [
            fit_kernel(points, lesson, bandwidth=1.3, ridge=0.3, focus=1.2),
            fit_kernel(points, lesson, bandwidth=0.8, ridge=0.2, focus=0),
            fit_forest(points, lesson, self._seed),
            self._additive.fit(points, lesson),
        ]
        return self._blend(on_documents, on_points, _SHARES, lesson)

    def _blend(
        self, on_documents: list[Fitted], on_points: list[Fitted], shares: Floats, lesson: Lesson
    ) -> ReviewBlend:
        held_out, groups = np.column_stack([fit.held_out for fit in [*on_documents, *on_points]]), lesson.labels.groups
        lower = groups == (U if np.count_nonzero(groups == U) >= 30 else N)
        factors = inverse_spread(held_out[lower]) if np.count_nonzero(lower) >= 30 else inverse_spread(held_out)
        factors[len(on_documents) :] *= shares
        share = float(bool(on_points))
        if on_points and on_documents:
            # The additive model, which is the fourth, has seen its rows.
            on_columns = held_out[:, 1:4] @ factors[1:4] / shares[:3].sum()
            share = self._share_by_record(np.column_stack([held_out[:, 0] * factors[0], on_columns]), lesson)
            factors *= np.repeat([1 - share, share], [1, len(shares)])
        return ReviewBlend(on_documents, on_points, factors, self._scaling, share)

    def _share_by_record(self, sides: Floats, lesson: Lesson) -> float:
        """The ordinary columns' share, by how well the documents and they rank rows that they did not see."""
        assert self._text is not None and self._scaling is not None
        width = len(self._scaling.columns)
        prior = width / (width + _TEXT_WORTH) if self._text.sample.layout.texts else _WIDE_PRIOR
        n_positives = lesson.labels.sizes[P]
        weights = stacked_weights(lesson.pairs, sides, n_positives) if n_positives >= _LEAST_POSITIVES else np.zeros(2)
        record = weights[1] / weights.sum() if weights.any() else prior
        share = float(np.average([prior, record], weights=[_PRIOR_POSITIVES, n_positives]))
        return share if share >= _LEAST_SHARE else 0.0


def review_scorer(rows: Rows, seed: int) -> Scorer:
    """A single round, on rows of which some are positive."""
    learner = ReviewLearner(rows, seed)
    lesson = learner.lesson(rows)
    prepared = learner.prepare(take_rows(rows.X, lesson.rows))
    return learner.fit(prepared, replace(lesson, rows=np.arange(len(lesson.rows)))).scorer


def _counted(rows: Rows) -> Bools:
    """A label always counts. With --time, an unlabeled row from outside the labeled period does not."""
    assert rows.weights is not None
    return np.asarray((rows.groups != U) | (rows.weights > 0))


def _ordinary_scaling(sample: Rows) -> RobustScaling | None:
    """Of the columns that are part of no text, if any of them varies."""
    is_ordinary = np.ones(sample.n_features, dtype=bool)
    for text in sample.layout.texts:
        is_ordinary[[*text.terms, *text.embedding, *([] if text.missing is None else [text.missing])]] = False
    columns = np.flatnonzero(is_ordinary)
    if not len(columns):
        return None
    starts = ((int(columns.searchsorted(v.start)), len(v)) for v in sample.layout.vectors if is_ordinary[v.start])
    vectors = [range(start, start + size) for start, size in starts]
    scaling = fit_robust_scaling(sample.X[:, columns], np.ones(len(sample)), vectors)
    return replace(scaling, columns=columns[scaling.columns])
