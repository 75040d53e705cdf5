"""Dask arrays and dataframes, with and without a cluster, against the same rows in memory."""

import subprocess
import sys

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from aucrank import SAMULT, AutoRanker, InputError, OneVsRestRanker, RankSVM, auc_scorer, metrics, out_of_fold_scores
from aucrank._core.sampling import SAMPLE_ROWS
from tests.oracles import assert_close, make_pnu

X, Y = make_pnu(150, 200, SAMPLE_ROWS + 2000)
FRAME = pd.DataFrame(X, columns=list("abcd"))
MODEL = SAMULT(alpha=0.1, gamma=0.5)


@pytest.fixture(params=["threads", "cluster"])
def anywhere(request):
    if request.param == "threads":
        yield
    else:
        with Client(request.getfixturevalue("cluster").address):
            yield


@pytest.mark.usefixtures("anywhere")
def test_arrays_with_misaligned_chunks():
    weights = np.random.default_rng(0).random(len(Y))
    weights[:9000] = 0
    lazy = da.from_array(X, ((9000, 0, len(Y) - 9000), 3)), da.from_array(Y, 5000), da.from_array(weights, 20_000)
    found, expected = clone(MODEL).fit(*lazy), clone(MODEL).fit(X, Y, weights)
    assert_close(found.coef_, expected.coef_)
    scores, classes = found.decision_function(lazy[0]), found.predict(lazy[0])
    assert isinstance(scores, da.Array)
    assert isinstance(classes, da.Array)
    assert_close(scores.compute(), expected.decision_function(X))
    np.testing.assert_array_equal(classes.compute(), expected.predict(X))
    assert found.score(*lazy) == pytest.approx(expected.score(X, Y, weights), abs=1e-12)


@pytest.mark.usefixtures("anywhere")
def test_dataframes_of_unknown_sizes_through_newton():
    frame, kept = dd.from_pandas(FRAME.assign(y=Y), npartitions=3), X[:, 1] > np.quantile(X[:, 1], 0.01)
    frame = frame[frame.b > np.quantile(X[:, 1], 0.01)]
    model = RankSVM(alpha=0.01)
    found, expected = clone(model).fit(frame[list("abcd")], frame.y), model.fit(FRAME[kept], Y[kept])
    assert found.objective_ == pytest.approx(expected.objective_, rel=1e-6)
    assert found.feature_names_in_.tolist() == list("abcd")
    assert_close(expected.decision_function(frame[list("abcd")]).compute(), expected.decision_function(FRAME[kept]))
    with pytest.raises(ValueError, match="same order"):
        found.decision_function(frame[list("bacd")])


@pytest.mark.usefixtures("anywhere")
def test_a_shuffled_dataframe_keeps_each_label_with_its_row():
    frame = dd.from_pandas(FRAME.assign(y=Y)[:3000], npartitions=3).shuffle("a")
    assert_close(clone(MODEL).fit(frame[list("abcd")], frame.y).coef_, clone(MODEL).fit(X[:3000], Y[:3000]).coef_)


@pytest.mark.usefixtures("anywhere")
def test_partitions_whose_columns_disagree_are_named():
    frame = dd.from_pandas(FRAME[:200], npartitions=2).map_partitions(
        lambda part: part[list("abdc")] if part.index[0] else part, meta=FRAME[:0], enforce_metadata=False
    )
    message = r"Partition 1 \(counted from 0\): it has the columns \['a', 'b', 'd', 'c'\]"
    with pytest.raises(InputError, match=message):
        clone(MODEL).fit(frame, Y[:200])
    with pytest.raises(InputError, match=message):
        clone(MODEL).fit(FRAME, Y).decision_function(frame).compute()


def test_unknown_array_sizes_sparse_chunks_and_numpy_labels():
    expected = clone(MODEL).fit(X, Y, 2).coef_
    unknown = dd.from_pandas(FRAME, npartitions=3).values
    assert np.isnan(unknown.shape[0])
    for lazy in (unknown, da.from_array(X, (9000, 4)).map_blocks(sparse.csr_array, meta=sparse.csr_array((0, 0)))):
        model = clone(MODEL).fit(lazy, Y, 2)
        assert_close(model.coef_, expected)
        assert_close(model.decision_function(lazy).compute(), model.decision_function(X))


@pytest.mark.parametrize("labels", [["ham", "spam"], [1, 2], [False, True]])
def test_a_partition_may_hold_one_class(labels):
    frame = dd.from_pandas(pd.DataFrame({"x": np.arange(8.0), "y": np.repeat(labels, 4)}), npartitions=2)
    assert clone(MODEL).fit(frame[["x"]], frame.y).predict(frame[["x"]]).compute().tolist() == list(
        np.repeat(labels, 4)
    )


@pytest.mark.parametrize(
    ("y", "weights", "message"),
    [
        ([1, 0, 1, -1], None, "3 distinct values"),
        ([0, 0, -1, -1], None, "-1 and 0 but no 1"),
        ([1, 2, np.nan, np.nan], None, "NaN beside"),
        ([1, 1, 1, 1], None, "only one class"),
        ([1, 0, 1], None, "inconsistent numbers of samples: 4 and 3"),
        ([1, 0, 1, 0], [1, 1, 1, -1], "Partition 1 .* sample_weight is -1"),
        ([1, 0, 1, 0], [1, 1, 1], "sample_weight has 3 rows"),
    ],
)
def test_the_rules_apply_across_partitions(y, weights, message):
    with pytest.raises(InputError, match=message):
        clone(MODEL).fit(da.from_array(X[:4], 2), da.from_array(y, 2), weights and da.from_array(weights, 2))


def test_dask_is_imported_only_for_its_own_input():
    code = "import sys, aucrank; aucrank.SAMULT().fit([[0], [1]], [0, 1]).score([[0], [1]], [0, 1]); "
    subprocess.run([sys.executable, "-c", code + "assert 'dask' not in sys.modules"], check=True)


@pytest.fixture
def restless():
    """A frame, and the same as a Dask dataframe whose rows come in a new order in each run, as after a shuffle."""
    frame = FRAME.assign(y=Y, w=1 + np.arange(len(Y)) % 3).sort_values("y")[:600]
    frame["kind"] = np.where(frame.y.isna(), None, np.where(frame.b > frame.b.median(), "x", frame.y.astype(str)))
    return frame, dd.from_pandas(frame, npartitions=2).map_partitions(lambda part: part.sample(frac=1))


@pytest.mark.usefixtures("anywhere")
def test_labels_stay_with_their_rows_wherever_dask_input_is_gathered(restless):
    def figures(frame):
        rows, model = frame[list("abcd")], clone(MODEL).fit(FRAME, Y)
        return [
            *clone(MODEL).partial_fit(rows, frame.y, sample_weight=frame.w).coef_,
            metrics.auc(frame.y, model.decision_function(rows), frame.w),
            metrics.delong_test(frame.y, model.decision_function(rows), frame.a).z,
            auc_scorer(make_pipeline(model), rows, frame.y, frame.w),
            np.sort(out_of_fold_scores(MODEL, rows, frame.y, sample_weight=frame.w))[-1],
        ]

    np.testing.assert_allclose(figures(restless[1]), figures(restless[0]), rtol=1e-9)


@pytest.mark.usefixtures("anywhere")
def test_one_vs_rest_keeps_labels_and_each_class_s_scores_with_their_rows(restless):
    def figures(frame):
        rows = frame[list("abcd")]
        model = OneVsRestRanker(MODEL).fit(rows, frame.kind, frame.w)
        return [*model.slopes_, model.score(rows, frame.kind, frame.w), model.decision_function(rows).max(axis=1).sum()]

    np.testing.assert_allclose(figures(restless[1]), figures(restless[0]), rtol=1e-7)


def test_what_cannot_be_matched_to_rows_or_columns_is_refused(restless):
    frame = restless[1]
    with pytest.raises(InputError, match="Persist"):
        AutoRanker().fit(frame[list("abcd")], frame.y, reviewed=frame.y == 0)
    with pytest.raises(ValueError, match="same order"):
        clone(MODEL).partial_fit(frame[list("abcd")], frame.y).partial_fit(frame[list("bacd")], frame.y)
    masked = da.ma.masked_array(da.from_array([1, 0, 0, 0], 2), [False, False, True, True])
    for rows in (X[:4], da.from_array(X[:4], 2)):
        with pytest.raises(InputError, match="masked"):
            clone(MODEL).fit(rows, masked)


def test_reviewed_rows_and_positions_travel_with_their_partitions():
    rows, y = make_pnu(30, 20, 200, gap=2)
    reviewed, model = y == 0, AutoRanker(time_budget=1e-9)
    expected = clone(model).fit(rows, y, reviewed=reviewed)
    found = clone(model).fit(da.from_array(rows, (70, 4)), y, reviewed=reviewed)
    assert found.selection_.review.negatives == 20
    np.testing.assert_array_equal(found.out_of_fold_.rows, expected.out_of_fold_.rows)
    assert_close(found.decision_function(rows), expected.decision_function(rows))
    reviewed[200 + np.isnan(y[200:]).argmax()] = True
    with pytest.raises(InputError, match=f"True at index {200 + np.isnan(y[200:]).argmax()}, but that row is unl"):
        model.fit(da.from_array(rows, (70, 4)), y, reviewed=reviewed)
