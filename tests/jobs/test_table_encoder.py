import pickle
import warnings
from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.inspection import permutation_importance
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks as checks

import aucrank
from aucrank import InputError, RankingWarning, TableEncoder
from aucrank._io.reading import open_table, typed
from tests.storage.samples import ENCODER

pytestmark = pytest.mark.filterwarnings("error::aucrank.RankingWarning")
ROWS = 200


@pytest.fixture(scope="module")
def table():
    """A frame with a column of each kind, and labels that follow its plan."""
    random = np.random.default_rng(0)
    risky = random.random(ROWS) < 0.3
    words = ["red", "green", "blue", "fast", "slow", "old", "new", "cheap", "dear", "late"]
    frame = pl.DataFrame(
        {
            "id": [f"C{row:03}" for row in range(ROWS)],
            "plan": np.where(random.random(ROWS) < 0.05 + 0.9 * risky, "Gold", random.choice(["Basic", "?"], ROWS)),
            "paid": [f"${value:,.2f}" if value > 300 else None for value in 1000 * random.lognormal(size=ROWS)],
            "active": random.random(ROWS) < 0.5,
            "opened": [date(2021, 1, 15) + timedelta(days) for days in random.integers(0, 900, ROWS).tolist()],
            "wait": [f"{hours}h {minutes}m" for hours, minutes in random.integers(1, 60, (ROWS, 2))],
            "vector": random.normal(size=(ROWS, 3)).tolist(),
            "page": [f"shop.example/{words[row % 4]}/{row}" for row in range(ROWS)],
            "note": [" ".join(random.choice(words, 8)) for _ in range(ROWS)],
        }
    )
    return frame, np.where(risky & (random.random(ROWS) < 0.6), 1, np.nan)


@pytest.mark.filterwarnings("ignore::aucrank.RankingWarning")
@checks.parametrize_with_checks([TableEncoder()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize(
    "check",
    [
        checks.check_get_feature_names_out_error,
        checks.check_transformer_get_feature_names_out,
        checks.check_transformer_get_feature_names_out_pandas,
        checks.check_set_output_transform,
        checks.check_set_output_transform_pandas,
        checks.check_global_output_transform_pandas,
        checks.check_set_output_transform_polars,
        checks.check_global_set_output_transform_polars,
    ],
)
def test_scikit_learn_checks_of_names_and_output(check):
    check("TableEncoder", TableEncoder())


@pytest.mark.parametrize("library", ["polars", "pandas"])
def test_the_features_are_those_of_rank(table, library, monkeypatch):
    frame, y = table
    schema = aucrank.rank(frame.with_columns(y=y), id="id", label="y", positive=1, method="samult").model.schema
    expected = schema.transform(next(open_table(frame).blocks()))
    monkeypatch.setattr(typed, "BLOCK_CELLS", 700)
    encoder = TableEncoder()
    features = encoder.fit_transform(frame if library == "polars" else frame.to_pandas())
    np.testing.assert_array_equal(features, expected)
    assert len(set(encoder.kinds_.values())) == 8 and list(encoder.left_out_) == ["id"]


def test_each_name_says_what_its_feature_holds(table):
    frame, _ = table
    named = TableEncoder(sparse_output=False).set_output(transform="polars").fit_transform(frame)
    expected = {
        "plan=gold": frame["plan"] == "Gold",
        "plan_missing": frame["plan"] == "?",
        "paid_missing": frame["paid"].is_null(),
        "active": frame["active"],
        "opened_weekday=friday": frame["opened"].dt.weekday() == 5,
        "page_part=blue": frame["page"].str.contains("blue"),
    }
    for name, rows in expected.items():
        assert (named[name] > 0).to_list() == rows.to_list(), name
    mid_month = frame["opened"].dt.day().is_between(4, 26)
    assert ((named["opened_season=march"] > 0) == (frame["opened"].dt.month() == 3)).filter(mid_month).all()
    assert np.corrcoef(named["vector_2"], frame["vector"].list.get(2))[0, 1] > 0.999


def test_names_that_would_collide_stay_distinct():
    frame = pl.DataFrame({"a": [1.5, None, 3], "a_missing": [2.5, 1, 7]})
    assert TableEncoder().fit(frame).get_feature_names_out().tolist() == ["a", "a_missing", "a_missing_2"]


def test_columns_go_by_name_and_the_index_is_no_feature(table):
    frame = table[0].select("id", "plan", "paid").to_pandas()
    frame.index = pd.Index(np.random.default_rng(0).normal(size=ROWS), name="leak")
    encoder = TableEncoder().set_output(transform="pandas").fit(frame)
    features = encoder.transform(frame)
    assert list(encoder.kinds_) == ["paid", "plan"] and features.index.equals(frame.index)
    pd.testing.assert_frame_equal(encoder.transform(frame[["paid", "plan"]].assign(new=1)), features)
    pd.testing.assert_frame_equal(encoder.transform(frame[:1]), features[:1])
    assert encoder.transform(frame[:0]).shape == (0, features.shape[1])
    with pytest.raises(InputError, match="X lacks 'plan'"):
        encoder.transform(frame[["paid"]])


def test_the_dtype_of_a_column_does_not_change_its_features(table):
    frame = table[0].select("plan", "paid", "active", zip=pl.int_range(pl.len()) % 3 + 10001).to_pandas()
    encoder = TableEncoder(types={"zip": "category"}).fit(frame)
    nullable = frame.convert_dtypes(), frame.convert_dtypes(dtype_backend="pyarrow")
    for other in (*nullable, frame.astype("category"), frame.astype(object), frame.astype({"zip": float})):
        np.testing.assert_array_equal(encoder.transform(other), encoder.transform(frame))


def test_columns_that_cannot_be_found_by_name_are_refused(table):
    frame = table[0].select("plan", "paid")
    for call in (TableEncoder().fit, TableEncoder().fit(frame).transform):
        with pytest.raises(InputError, match="several columns named 'paid'"):
            call(frame.to_pandas()[["plan", "paid", "paid"]])
        for other in (frame.to_arrow(), frame.lazy(), frame.to_dicts(), frame.to_dict()):
            with pytest.raises(InputError, match="into a pandas or polars frame"):
                call(other)


@pytest.mark.parametrize("convert", [np.asarray, lambda frame: frame.to_numpy().tolist()], ids=["objects", "lists"])
def test_an_array_is_read_as_its_frame(table, convert):
    frame = table[0].select("active", "opened", "paid", "plan").to_pandas()
    np.testing.assert_array_equal(TableEncoder().fit_transform(convert(frame)), TableEncoder().fit_transform(frame))


def test_drift_and_unreadable_cells_are_warned_of(table):
    frame = table[0].select("plan", "paid")
    changed = frame.with_columns(plan=pl.lit("Platinum"))
    with pytest.warns(RankingWarning, match="'plan' has categories that the model has not seen"):
        TableEncoder(ignore="paid").fit(frame.filter(pl.col("plan") != "?")).transform(changed)
    encoder = TableEncoder(allow_drift=["plan", "paid"]).fit(frame)
    assert np.isfinite(encoder.transform(changed)).all()
    with pytest.warns(RankingWarning, match="'paid' has 200 values that cannot be read as a number"):
        encoder.transform(frame.with_columns(paid=pl.lit("a lot")))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"ignore": "plam"}, "X has no column 'plam'"),
        ({"types": {"plan": "colour"}}, "names no type"),
        ({"allow_drift": "plam"}, "X has no column 'plam'"),
        ({"sparse_output": "yes"}, "True or False"),
        ({"ignore": "plan"}, "no column to learn from"),
    ],
)
def test_bad_arguments_are_refused(table, arguments, message):
    with pytest.raises(InputError, match=message):
        TableEncoder(**arguments).fit_transform(table[0].select("id", "plan"))


def test_the_output_is_sparse_on_request(table):
    frame = table[0].select("plan", "paid")
    features = TableEncoder(sparse_output=True).fit_transform(frame)
    assert sparse.issparse(features)
    np.testing.assert_array_equal(features.toarray(), TableEncoder().fit_transform(frame))
    with pytest.raises(InputError, match="Pass sparse_output=False"):
        TableEncoder(sparse_output=True).set_output(transform="pandas").fit_transform(frame)


def test_embeddings_are_named_and_saved(table, tmp_path):
    frame = table[0].select("note").head(20)
    encoder = TableEncoder(embed=ENCODER, sparse_output=False).fit(frame)
    features, names = encoder.transform(frame), encoder.get_feature_names_out()
    assert len(names) == features.shape[1] and names[0] == "note_embedding_0" and features[:, 0].any()
    aucrank.save(encoder, tmp_path / "encoder.zip")
    np.testing.assert_array_equal(aucrank.load(tmp_path / "encoder.zip").transform(frame), features)


def test_a_grid_search_on_raw_rows_goes_through_a_model_file(table, tmp_path):
    frame, y = table[0].select("id", "plan", "paid", "wait").to_pandas(), table[1]
    pipeline = make_pipeline(TableEncoder(), aucrank.SAMULT(alpha=0.1))
    grid = {"tableencoder__ignore": [["plan"], ["wait"]]}
    best = (
        GridSearchCV(pipeline, grid, cv=aucrank.PNUKFold(3), scoring=aucrank.auc_scorer).fit(frame, y).best_estimator_
    )
    assert best[0].ignore == ["wait"]
    aucrank.save(best, tmp_path / "pipeline.zip")
    for copy in (aucrank.load(tmp_path / "pipeline.zip"), pickle.loads(pickle.dumps(best))):
        np.testing.assert_array_equal(copy.decision_function(frame), best.decision_function(frame))
        np.testing.assert_array_equal(copy.fit(frame, y).decision_function(frame), best.decision_function(frame))
    found = permutation_importance(best, frame, y, scoring=aucrank.auc_scorer, n_repeats=1, random_state=0)
    assert frame.columns[found.importances_mean.argmax()] == "plan"


def test_a_model_file_keeps_the_output_and_any_naming_of_columns(table, tmp_path):
    frame, y = table[0].select("id", "plan", "paid").to_pandas().set_axis(range(3), axis=1), table[1]
    encoder = TableEncoder(ignore=frame.columns[:1], types={1: "category"}, allow_drift={2})
    pipeline = make_pipeline(encoder, aucrank.SAMULT(alpha=0.1)).set_output(transform="pandas").fit(frame, y)
    aucrank.save(pipeline, tmp_path / "model.zip")
    loaded = aucrank.load(tmp_path / "model.zip")
    pd.testing.assert_frame_equal(loaded[0].transform(frame), encoder.transform(frame))
    pd.testing.assert_frame_equal(loaded[0].fit_transform(frame), encoder.transform(frame))
    assert loaded.set_params(samult=aucrank.SAMULT(alpha=5))[-1].alpha == 5


def test_a_model_file_takes_only_a_fitted_pipeline_of_our_own_steps(table, tmp_path):
    frame, y = table[0].select("plan"), table[1]
    with pytest.raises(InputError, match="not fitted"):
        aucrank.save(make_pipeline(TableEncoder().fit(frame), aucrank.SAMULT()), tmp_path / "model.zip")
    with pytest.raises(InputError, match="cannot write a StandardScaler"):
        aucrank.save(make_pipeline(TableEncoder(), StandardScaler()).fit(frame), tmp_path / "model.zip")
    cached = make_pipeline(TableEncoder(), aucrank.SAMULT(), memory=str(tmp_path / "cache")).fit(frame, y)
    aucrank.save(cached, tmp_path / "model.zip")
    assert aucrank.load(tmp_path / "model.zip").memory is None


def test_it_serves_inside_a_column_transformer(table):
    frame = table[0].to_pandas()
    with warnings.catch_warnings(action="error"):
        both = ColumnTransformer([("raw", TableEncoder(), ["active", "wait"])]).set_output(transform="pandas")
        assert both.fit_transform(frame).columns.tolist() == ["raw__active", "raw__wait"]
